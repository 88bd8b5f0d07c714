package kernel

import "sync"

// LongSize is the length of the transform that LongFFT computes.
const LongSize = longRows * longColumns

// The transform takes the four-step form, so that each part fits the first-level
// cache: transform the columns of a matrix, twiddle and transpose, and transform
// the columns again.
const longRows, longColumns = 400, 375

// LongFFT is a complex DFT of LongSize points. It owns its scratch, so it serves one
// goroutine. The zero value is ready to use.
type LongFFT struct{ rows []row }

// Transform sets dstRe and dstIm to the unnormalised forward DFT of re + i·im,
// which they must not overlap.
func (t *LongFFT) Transform(dstRe, dstIm, re, im []float32) {
	dstRe, dstIm, re, im = dstRe[:LongSize], dstIm[:LongSize], re[:LongSize], im[:LongSize]
	if t.rows == nil {
		t.rows = make([]row, longRows)
	}
	tables := sharedLongTables()
	for group := 0; group < longColumns; group += lanes {
		c := groupColumn(group)
		tables.first.transform(t.rows, re[c:], im[c:])
		turn(dstRe[c*longRows:], dstIm[c*longRows:], longRows, t.rows, tables.twiddles[group/lanes*longRows:])
	}
	rows := t.rows[:longColumns]
	for c := 0; c < longRows; c += lanes {
		tables.second.transform(rows, dstRe[c:], dstIm[c:])
		scatter(dstRe[c:], dstIm[c:], longRows, rows)
	}
}

// groupColumn moves the last group of eight columns back to end with the matrix.
func groupColumn(group int) int { return min(group, longColumns-lanes) }

type longTables struct {
	first, second columnFFT
	twiddles      []row
}

var sharedLongTables = sync.OnceValue(func() *longTables {
	t := &longTables{
		first:    newColumnFFT(longColumns, 5, 5, 4, 4),
		second:   newColumnFFT(longRows, 5, 5, 5, 3),
		twiddles: make([]row, 0, (longColumns+lanes-1)/lanes*longRows),
	}
	for group := 0; group < longColumns; group += lanes {
		for k := range longRows {
			t.twiddles = append(t.twiddles, rootRow(LongSize, func(lane int) int { return k * (groupColumn(group) + lane) }))
		}
	}
	return t
})

// A columnFFT transforms eight neighbouring columns of a matrix at once.
type columnFFT struct {
	offsets []int // of the matrix rows, in digit-reversed order
	passes  []pass
}

// newColumnFFT returns the transform for a matrix with that many columns, and as many
// rows as the product of the radices.
func newColumnFFT(columns int, radices ...int) columnFFT {
	f := columnFFT{offsets: []int{0}}
	for _, radix := range radices {
		f.passes = append(f.passes, newPass(radix, len(f.offsets)))
		var offsets []int
		for q := range radix {
			for _, offset := range f.offsets {
				offsets = append(offsets, offset*radix+q*columns)
			}
		}
		f.offsets = offsets
	}
	return f
}

func (f columnFFT) transform(dst []row, re, im []float32) {
	if vector {
		gatherAVX2(dst, re, im, f.offsets)
	} else {
		for k, offset := range f.offsets {
			dst[k] = row{[lanes]float32(re[offset:]), [lanes]float32(im[offset:])}
		}
	}
	for _, p := range f.passes {
		p.apply(dst)
	}
}

// scatter copies the rows to re and im, stride elements apart.
func scatter(re, im []float32, stride int, rows []row) {
	if vector {
		scatterAVX2(re, im, stride, rows)
		return
	}
	for k := range rows {
		copy(re[k*stride:], rows[k].re[:])
		copy(im[k*stride:], rows[k].im[:])
	}
}
