package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// Selectors of VSHUFPS, which works within each half of a vector.
const (
	evens = U8(0x88)
	odds  = U8(0xdd)
)

func shiftAdd() {
	kernel("shiftAddAVX2", "func(dst, x, y []float32, offset float32)", "gives 16 values at a time.")
	dst, x, y, offset := base("dst"), base("x"), base("y"), broadcastParam("offset")
	countDown(length("dst"), 2*lanes, func() {
		for at := 0; at < 2*vectorSize; at += vectorSize {
			VMOVUPS(add(add(offset, x.Offset(at)), y.Offset(at)), dst.Offset(at))
		}
		for _, m := range []Mem{dst, x, y} {
			advance(m, 2*vectorSize)
		}
	})
	finish()
}

const taps = 8

func loadFilter() (h [taps]vec) {
	at := Mem{Base: integer("h")}
	for m := range h {
		h[m] = broadcast(at.Offset(m * floatSize))
	}
	return h
}

// accumulate returns total + a·b, in total's register if there is one yet.
func accumulate(total, a vec, b Op) vec {
	if total == nil {
		return mul(a, b)
	}
	VFMADD231PS(b, a, total)
	return total
}

func analyse() {
	kernel("analyseAVX2", "func(approx, detail, x []float32, h *[8]float32)", "gives 8 of each coefficient at a time.")
	approx, detail, x, h := base("approx"), base("detail"), base("x"), loadFilter()
	countDown(length("approx"), lanes, func() {
		var aEven, aOdd, dEven, dOdd vec // four short chains run faster than two long ones
		for m := 0; m < taps; m += 2 {
			low, high := load(x.Offset(m*floatSize)), load(x.Offset(m*floatSize+vectorSize))
			even, odd := shuffle(evens, low, high), shuffle(odds, low, high)
			aEven, aOdd = accumulate(aEven, even, h[m]), accumulate(aOdd, odd, h[m+1])
			dEven, dOdd = accumulate(dEven, even, h[taps-1-m]), accumulate(dOdd, odd, h[taps-2-m])
		}
		const inOrder = U8(0xd8) // undoes the shuffles' interleaving of halves
		VMOVUPS(apply(VPERMPD, inOrder, add(aEven, aOdd)), approx)
		VMOVUPS(apply(VPERMPD, inOrder, sub(dEven, dOdd)), detail)
		advance(approx, vectorSize)
		advance(detail, vectorSize)
		advance(x, 2*vectorSize)
	})
	finish()
}

func synthesise() {
	unsigned := GLOBL("unsigned", RODATA|NOPTR)
	for lane := range lanes {
		DATA(lane*floatSize, U32(1<<31-1))
	}
	kernel("synthesiseAVX2", "func(dst, approx, detail []float32, h *[8]float32, threshold float32)", "gives 16 values at a time, and reads one more detail than it uses.")
	dst, approx, detail, h := base("dst"), base("approx"), base("detail"), loadFilter()
	threshold := broadcastParam("threshold")
	countDown(length("dst"), 2*lanes, func() {
		var even, odd vec
		for j := range taps / 2 {
			a := load(approx.Offset(j * floatSize))
			even, odd = accumulate(even, a, h[taps-2-2*j]), accumulate(odd, a, h[taps-1-2*j])
		}
		// Most details are under the threshold, in long stretches.
		first, later := load(detail), load(detail.Offset(4*floatSize))
		large := func(d vec) vec { return is(apply(VANDPS, unsigned, d), notLess, threshold) }
		keepFirst, keepLater := large(first), large(later)
		either := apply(VORPS, keepFirst, keepLater)
		VTESTPS(either, either)
		JZ(LabelRef("interleave"))
		VANDPS(keepFirst, first, first)
		VANDPS(keepLater, later, later)
		for j := range taps / 2 {
			d := first
			if j > 0 {
				d = apply(VPALIGNR, U8(j*floatSize), first, later)
			}
			VFMADD231PS(d, h[2*j+1], even)
			VFNMADD231PS(d, h[2*j], odd)
		}
		Label("interleave")
		low, high := apply(VUNPCKLPS, odd, even), apply(VUNPCKHPS, odd, even)
		VMOVUPS(halves(lowHalves, low, high), dst)
		VMOVUPS(halves(highHalves, low, high), dst.Offset(vectorSize))
		advance(approx, vectorSize)
		advance(detail, vectorSize)
		advance(dst, 2*vectorSize)
	})
	finish()
}

// Selectors of VPERM2F128.
const (
	lowHalves  = U8(0x20)
	highHalves = U8(0x31)
)

func halves(which U8, a, b vec) vec {
	v := YMM()
	VPERM2F128(which, b, a, v)
	return v
}

func bandSums() {
	kernel("bandSumsAVX2", "func(dst, spectrum, weights []float32, layout []int32)", "gives 8 bands at a time.")
	dst, weights, layout := base("dst"), base("weights"), base("layout")
	const int32Size = 4
	countDown(length("dst"), lanes, func() {
		spectrum, vectors := base("spectrum"), GP64()
		MOVLQSX(layout, vectors)
		var bins [lanes]Mem
		var sums [lanes]vec
		for i := range bins {
			first := GP64()
			MOVLQSX(layout.Offset((1+i)*int32Size), first)
			bins[i], sums[i] = spectrum.Idx(first, floatSize), zero()
		}
		countDown(vectors, 1, func() {
			for i := range bins {
				accumulate(sums[i], load(bins[i]), weights.Offset(i*vectorSize))
			}
			advance(spectrum, vectorSize)
			advance(weights, lanes*vectorSize)
		})
		pairs := func(a, b vec) vec { return add(shuffle(evens, a, b), shuffle(odds, a, b)) }
		fours := func(v []vec) vec { return pairs(pairs(v[0], v[1]), pairs(v[2], v[3])) }
		a, b := fours(sums[:4]), fours(sums[4:])
		VMOVUPS(add(halves(lowHalves, a, b), halves(highHalves, a, b)), dst)
		advance(dst, vectorSize)
		advance(layout, (1+lanes)*int32Size)
	})
	finish()
}
