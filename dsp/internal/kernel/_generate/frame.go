package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A real frame of 2,048 samples is transformed as 1,024 complex points, held as 128
// rows of eight: 8 KB, which stays in the first-level cache. Decimation in frequency
// by 4, 4 and 8 works on whole rows; the last 8 works across lanes, by transposing.
const (
	framePoints = 1024
	frameRows   = framePoints / lanes
	quarterRows = frameRows / 4

	// A row of padding keeps the four quarters out of each other's cache sets.
	quarterSize = (quarterRows + 1) * rowSize
	finishedRe  = 4 * quarterSize
	finishedIm  = finishedRe + framePoints*floatSize
)

func framePower() {
	reversed := GLOBL("reversed", RODATA|NOPTR)
	for lane := range lanes {
		DATA(lane*floatSize, U32(lanes-1-lane))
	}
	kernel("framePowerAVX2", "func(dst, frame, taper, twiddles, work []float32)", "gives bins 1 to 1023, and leaves the complex transform in work.\n// dst may be the start of work.")
	// Two rows, aligned so that none straddles cache lines.
	spill := address(AllocLocal(3 * rowSize).Offset(rowSize))
	ANDQ(I32(-rowSize), spill.Base)

	twiddles := base("twiddles")
	taperPass(twiddles)
	rowPass(twiddles, 4, quarterRows/4, dft4)
	rowPass(twiddles, 8, 1, func(in func(int) point, out func(int, point)) { dft8(spill, in, out) })
	lanePass(spill)
	powerPass(twiddles, load(reversed))
	finish()
}

// storeTwiddled returns a dft's output step for rows that are stride bytes apart.
func storeTwiddled(rows Mem, stride int, twiddles Mem) func(int, point) {
	return func(k int, v point) {
		if k > 0 {
			v = v.times(loadRow(twiddles.Offset((k - 1) * rowSize)))
		}
		v.store(rows.Offset(k * stride))
	}
}

// taperPass tapers the frame, splits it into real and imaginary parts, and takes the
// first radix-4 step. Only the first half of the taper is read: the halves sum to 0.5.
func taperPass(twiddles Mem) {
	Comment("Taper and radix 4")
	frame, taper, work := base("frame"), base("taper"), base("work")
	half := load(constant(0.5))
	repeat(quarterRows, func() {
		var weights [2]vec
		dft4(func(j int) point {
			at := j * quarterRows * rowSize
			for i := range weights {
				if j < 2 {
					weights[i] = load(taper.Offset(at + i*vectorSize))
				} else {
					weights[i] = sub(half, weights[i])
				}
			}
			low, high := mul(weights[0], frame.Offset(at)), mul(weights[1], frame.Offset(at+vectorSize))
			return point{shuffle(evens, low, high), shuffle(odds, low, high)}
		}, storeTwiddled(work, quarterSize, twiddles))
		advance(frame, rowSize)
		advance(taper, rowSize)
		advance(work, rowSize)
		advance(twiddles, 3*rowSize)
	})
}

// rowPass takes one step in place, on rows that are span apart within each quarter.
func rowPass(twiddles Mem, radix, span int, transform dft) {
	Commentf("Radix %d", radix)
	work := base("work")
	repeat(4, func() {
		rows, w := address(work), address(twiddles)
		repeat(quarterRows/radix, func() {
			transform(func(j int) point { return loadRow(rows.Offset(j * span * rowSize)) }, storeTwiddled(rows, span*rowSize, w))
			if span == 1 {
				advance(rows, radix*rowSize)
			} else {
				advance(rows, rowSize)
				advance(w, (radix-1)*rowSize)
			}
		})
		advance(work, quarterSize)
	})
	advance(twiddles, span*(radix-1)*rowSize)
}

// lanePass transforms each row across its lanes. Row 8b+c of quarter a gives the
// bins a+4b+16c modulo 128, so eight rows are picked to give eight bins in order.
func lanePass(spill Mem) {
	Comment("Transpose and radix 8")
	work := base("work")
	bins := address(work)
	repeat(8, func() {
		rows := address(work)
		repeat(2, func() {
			var inputs [lanes]point
			dft8(spill, func(j int) point {
				if inputs[j].re == nil {
					// The low half of a row holds points 0, 1, 4, 5 and the high half 2, 3, 6, 7.
					half := func(offset int) [4]vec {
						return transposeHalf(func(row int) Mem {
							return rows.Offset(row%4*quarterSize + row/4*8*rowSize + j/2*vectorSize/2 + offset)
						})
					}
					re, im := half(0), half(vectorSize)
					for i, step := range []int{0, 1, 4, 5} {
						inputs[j+step] = point{re[i], im[i]}
					}
				}
				return inputs[j]
			}, func(k int, v point) {
				VMOVUPS(v.re, bins.Offset(finishedRe+k*frameRows*floatSize))
				VMOVUPS(v.im, bins.Offset(finishedIm+k*frameRows*floatSize))
			})
			advance(rows, 16*rowSize)
			advance(bins, vectorSize)
		})
		advance(work, rowSize)
	})
}

// powerPass turns points k and 1024-k of the complex transform Z into those bins of
// the real one: E ± W·O, with E = Z[k] + conj Z[-k] and O = (Z[k] - conj Z[-k])/i.
func powerPass(twiddles Mem, reversed vec) {
	Comment("Separate and square")
	const last = (framePoints - lanes) * floatSize
	work, dst := base("work"), base("dst")
	up, down := address(work.Offset(floatSize)), address(work.Offset(last))
	dstUp, dstDown := address(dst.Offset(floatSize)), address(dst.Offset(last))
	power := func(v point) vec { return accumulate(mul(v.re, v.re), v.im, v.im) }
	repeat(frameRows/2, func() {
		a := point{load(up.Offset(finishedRe)), load(up.Offset(finishedIm))}
		b := point{apply(VPERMPS, down.Offset(finishedRe), reversed), apply(VPERMPS, down.Offset(finishedIm), reversed)}
		even, odd := point{add(a.re, b.re), sub(a.im, b.im)}, point{add(a.im, b.im), sub(b.re, a.re)}
		low, high := sumAndDifference(even, odd.times(loadRow(twiddles)))
		VMOVUPS(power(low), dstUp)
		VMOVUPS(apply(VPERMPS, power(high), reversed), dstDown)
		advance(up, vectorSize)
		advance(dstUp, vectorSize)
		advance(down, -vectorSize)
		advance(dstDown, -vectorSize)
		advance(twiddles, rowSize)
	})
}
