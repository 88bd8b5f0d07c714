package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The long transform sees its input as a matrix of 400 rows and 375 columns. Each kernel takes eight
// neighbouring columns, in two steps, with the rows between the steps in the first-level cache.
const (
	longRows, longColumns = firstRadix * firstRadix, innerRadix * outerRadix

	firstRadix             = 20
	innerRadix, outerRadix = 25, 15
)

// gatherPass transforms the matrix rows q, q+count, q+2·count and so on into the qth radix rows of work.
// If turn is not nil, it changes each input first.
func gatherPass(t target, re, im Mem, columns, radix, count int, turn func(g *graph, j int, a point) point) {
	work := base("work")
	repeat(count, func() {
		// The processor cannot foresee such long strides, so the next columns are asked for.
		for j := range radix {
			PREFETCHT1(re.Offset((j*count*columns + 3*lanes) * floatSize))
			PREFETCHT1(im.Offset((j*count*columns + 3*lanes) * floatSize))
		}
		t.emit(func(g *graph) {
			for k, bin := range g.dft(radix, func(j int) point {
				at := j * count * columns * floatSize
				return turn(g, j, point{read(re.Offset(at)), read(im.Offset(at))})
			}) {
				g.storeRow(bin, work.Offset(k*rowSize))
			}
		})
		advance(re, columns*floatSize)
		advance(im, columns*floatSize)
		advance(work, radix*rowSize)
	})
}

func firstColumns() {
	kernel("firstColumnsAVX2", "func(dstRe, dstIm, re, im []float32, twiddles []complex64, work []float32)",
		"transforms 8 columns of 400 points, and writes them one after another.")
	t := newTarget(false)
	gatherPass(t, base("re"), base("im"), longColumns, firstRadix, firstRadix, func(_ *graph, _ int, a point) point { return a })
	row, twiddles := base("work"), base("twiddles")
	repeat(firstRadix, func() {
		t.emit(func(g *graph) {
			at := func(q int) Mem { return row.Offset(q * firstRadix * rowSize) }
			for q, bin := range g.dft(firstRadix, g.twiddled(at, twiddles)) {
				g.storeRow(bin, at(q))
			}
		})
		advance(row, rowSize)
		advance(twiddles, (firstRadix-1)*twiddleSize)
	})
	rows, dst := base("work"), []Mem{base("dstRe"), base("dstIm")}
	repeat(longRows/lanes, func() {
		for part := range dst {
			t.emit(func(g *graph) {
				for first := 0; first < lanes; first += 4 {
					at := func(row int) Mem { return rows.Offset(row*rowSize + part*vectorSize) }
					for i, column := range g.transposeHalf(first, at) {
						g.store(column, dst[part].Offset((first+i)*longRows*floatSize))
					}
				}
			})
			advance(dst[part], vectorSize)
		}
		advance(rows, lanes*rowSize)
	})
	finish()
}

// secondColumns also applies the twiddle between the two column transforms. That of row 15j+q is the
// product of one for j and one for q, so its table is a tenth of the size of the matrix.
func secondColumns() {
	kernel("secondColumnsAVX2", "func(re, im []float32, twiddles []complex64, laneTwiddles, work []float32)",
		"twiddles and transforms 8 columns of 375 points, in place.")
	t, laneTwiddles := newTarget(false), base("laneTwiddles")
	turn := func(g *graph, j int, a point) point {
		if j == 0 {
			return a
		}
		return g.times(a, g.readSharedRow(laneTwiddles.Offset((j-1)*rowSize)))
	}
	gatherPass(t, base("re"), base("im"), longRows, innerRadix, outerRadix, turn)
	advance(laneTwiddles, (innerRadix-1)*rowSize)
	row, twiddles, re, im := base("work"), base("twiddles"), base("re"), base("im")
	repeat(innerRadix, func() {
		t.emit(func(g *graph) {
			in := g.twiddled(func(q int) Mem { return row.Offset(q * innerRadix * rowSize) }, twiddles)
			for q, bin := range g.dft(outerRadix, func(q int) point { return turn(g, q, in(q)) }) {
				g.store(bin.re, re.Offset(q*innerRadix*longRows*floatSize))
				g.store(bin.im, im.Offset(q*innerRadix*longRows*floatSize))
			}
		})
		advance(row, rowSize)
		advance(twiddles, (outerRadix-1)*twiddleSize)
		advance(re, longRows*floatSize)
		advance(im, longRows*floatSize)
	})
	finish()
}
