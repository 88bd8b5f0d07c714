package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func moments() {
	kernel("momentsAVX2", "func(x []float32, centre float64) (lo, hi float32, sum, squares float64)", "takes 16 values at a time.")
	x := base("x")
	centre := apply(VBROADCASTSD, place(Param("centre")))
	lo, hi := load(x), load(x)
	var sums, squares [4]vec
	for i := range sums {
		sums[i], squares[i] = zero(), zero()
	}
	countDown(length("x"), 2*lanes, func() {
		first := load(x)
		VMINPS(apply(VMINPS, x.Offset(vectorSize), first), lo, lo)
		VMAXPS(apply(VMAXPS, x.Offset(vectorSize), first), hi, hi)
		for i := range sums {
			d := apply(VCVTPS2PD, x.Offset(i*vectorSize/2))
			VSUBPD(centre, d, d)
			VADDPD(d, sums[i], sums[i])
			VFMADD231PD(d, d, squares[i])
		}
		advance(x, 2*vectorSize)
	})
	var totals [2]vec
	for i, parts := range [][4]vec{sums, squares} {
		total := apply(VADDPD, apply(VADDPD, parts[0], parts[1]), apply(VADDPD, parts[2], parts[3]))
		totals[i] = XMM()
		VEXTRACTF128(U8(1), total, totals[i])
		VADDPD(total.AsX(), totals[i], totals[i])
		VHADDPD(totals[i], totals[i], totals[i])
	}
	VMOVSS(fold(VMINPS, lo), place(Return("lo")))
	VMOVSS(fold(VMAXPS, hi), place(Return("hi")))
	VMOVSD(totals[0], place(Return("sum")))
	VMOVSD(totals[1], place(Return("squares")))
	finish()
}

// packingTable holds, for each 8-bit mask, the numbers of its set lanes as bytes.
func packingTable() Mem {
	table := GLOBL("packing", RODATA|NOPTR)
	for mask := range 1 << lanes {
		var entry uint64
		for lane := lanes - 1; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				entry = entry<<8 | uint64(lane)
			}
		}
		DATA(mask*lanes, U64(entry))
	}
	return table
}

func between() {
	packing := packingTable()
	kernel("betweenAVX2", "func(dst, x []float32, lo, hi float32) (below, kept int)", "takes 16 values at a time.")
	dst, x, table := base("dst"), base("x"), address(packing)
	lo, hi := broadcastParam("lo"), broadcastParam("hi")
	below, kept := zero(), GP64()
	XORQ(kept, kept)
	countDown(length("x"), 2*lanes, func() {
		for i := range 2 {
			v := load(x.Offset(i * vectorSize))
			under, mask, order := is(v, less, lo), GP64(), YMM()
			VPSUBD(under, below, below)
			VMOVMSKPS(apply(VANDNPS, is(v, lessEqual, hi), under), mask.As32())
			VPMOVZXBD(table.Idx(mask, lanes), order)
			VMOVUPS(apply(VPERMPS, v, order), dst.Idx(kept, floatSize))
			POPCNTQ(mask, mask)
			ADDQ(mask, kept)
		}
		advance(x, 2*vectorSize)
	})
	returnCount(below)
	Store(kept, Return("kept"))
	finish()
}

func countPeaks() {
	kernel("countPeaksAVX2", "func(x []float32, support int) int", "takes 32 values at a time, and reads support values beyond each end.")
	x, count := base("x"), zero()
	countDown(length("x"), 4*lanes, func() {
		var centres, peaks [4]vec
		for i := range centres {
			centres[i], peaks[i] = load(x.Offset(i*vectorSize)), YMM()
			VPCMPEQD(centres[i], centres[i], peaks[i])
		}
		left, right := address(x), address(x)
		countDown(integer("support"), 1, func() {
			advance(left, -floatSize)
			advance(right, floatSize)
			for i, centre := range centres {
				for _, side := range []Mem{left, right} {
					VANDPS(is(centre, greater, side.Offset(i*vectorSize)), peaks[i], peaks[i])
				}
			}
		})
		for _, peak := range peaks {
			VPSUBD(peak, count, count)
		}
		advance(x, 4*vectorSize)
	})
	returnCount(count)
	finish()
}

func countCrossings() {
	kernel("countCrossingsAVX2", "func(x []float32, lo, hi float32) int", "pairs each value with the next, so it reads one beyond the end.")
	x, count := base("x"), zero()
	lo, hi := broadcastParam("lo"), broadcastParam("hi")
	countDown(length("x"), lanes, func() {
		a, b := load(x), load(x.Offset(floatSize))
		acrossLo := apply(VXORPS, is(a, less, lo), is(b, less, lo))
		acrossHi := apply(VXORPS, is(a, greater, hi), is(b, greater, hi))
		VPSUBD(apply(VORPS, acrossLo, acrossHi), count, count)
		advance(x, vectorSize)
	})
	returnCount(count)
	finish()
}
