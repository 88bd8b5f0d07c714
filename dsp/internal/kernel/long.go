package kernel

import "sync"

// LongSize is the length of the transform that LongFFT computes.
const LongSize = longRows * longColumns

// The transform takes the four-step form, so that each part fits a cache: transform the columns of
// a matrix, transpose and twiddle, and transform the columns again.
const (
	longRows, longColumns = firstRadix * firstRadix, innerRadix * outerRadix

	firstRadix             = 20
	innerRadix, outerRadix = 25, 15
)

// LongFFT is a complex DFT of LongSize points. It owns its scratch, so it serves one
// goroutine. The zero value is ready to use.
type LongFFT struct {
	work     []float32
	portable *rowFFT
}

// Transform sets dstRe and dstIm to the unnormalised forward DFT of re + i·im,
// which they must not overlap.
func (t *LongFFT) Transform(dstRe, dstIm, re, im []float32) {
	dstRe, dstIm, re, im = dstRe[:LongSize], dstIm[:LongSize], re[:LongSize], im[:LongSize]
	if !vector {
		if t.portable == nil {
			t.portable = newRowFFT()
		}
		t.portable.transform(series{dstRe, dstIm}, series{re, im})
		return
	}
	if t.work == nil {
		t.work = make([]float32, longRows*rowLength)
	}
	tables := sharedLongTables()
	for group := 0; group < longColumns; group += lanes {
		c := min(group, longColumns-lanes) // the last group moves back to end with the matrix
		firstColumnsAVX2(dstRe[c*longRows:], dstIm[c*longRows:], re[c:], im[c:], tables.first, t.work)
	}
	for c := 0; c < longRows; c += lanes {
		secondColumnsAVX2(dstRe[c:], dstIm[c:], tables.second, tables.between[c/lanes], t.work)
	}
}

type longTables struct {
	first, second []complex64
	between       [longRows / lanes][]float32
}

var sharedLongTables = sync.OnceValue(func() *longTables {
	t := &longTables{first: stepTwiddles(firstRadix, firstRadix), second: stepTwiddles(outerRadix, innerRadix)}
	for group := range t.between {
		rows := make([]float32, 0, (innerRadix+outerRadix)*rowLength)
		for j := 1; j < innerRadix; j++ {
			rows = appendRoots(rows, LongSize, j*outerRadix, group*lanes, lanes)
		}
		for q := 1; q < outerRadix; q++ {
			rows = appendRoots(rows, LongSize, q, group*lanes, lanes)
		}
		t.between[group] = rows
	}
	return t
})
