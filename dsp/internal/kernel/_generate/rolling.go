package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// Rolling sums are serial, so sixteen stretches of the signal run side by side: a row
// here is one value of each, in two vectors.

func interleave() {
	kernel("interleaveAVX2", "func(dst, x []float32, stride int)", "sets dst[16i+j] to x[i+stride·j], 64 values at a time.")
	dst, x, stride := base("dst"), base("x"), scaled(integer("stride"), floatSize)
	triple := address(Mem{Base: stride, Index: stride, Scale: 2}).Base
	countDown(length("dst"), 4*2*lanes, func() {
		low := address(x)
		for half := range 2 {
			high := address(low.Idx(stride, 4))
			target{}.emit(func(g *graph) { // too small to spill
				for i, column := range g.transposeHalf(0, func(row int) Mem {
					from := []Mem{low, high}[row/4]
					return []Mem{from, from.Idx(stride, 1), from.Idx(stride, 2), from.Idx(triple, 1)}[row%4]
				}) {
					g.store(column, dst.Offset(i*rowSize+half*vectorSize))
				}
			})
			if half == 0 {
				low = address(high.Idx(stride, 4))
			}
		}
		advance(x, 4*floatSize)
		advance(dst, 4*rowSize)
	})
	finish()
}

// rollingVariance takes width runs at a time, which all hold one pivot row. Each run is
// a tail that ends at the pivot and a head that starts there (van Herk, 1992). Nothing
// is ever subtracted from a sum, so a burst leaves no rounding error behind it, and
// measuring from the pivot keeps drift out.
func rollingVariance() {
	kernel("rollingVarianceAVX2", "func(x []float32, tails [][2][16]float32, perSample, perDegree float32)",
		"replaces each row of 16 with the variances of the len(tails) rows from there on.")
	x, width := base("x"), length("tails")
	perSample, perDegree := broadcastParam("perSample"), broadcastParam("perDegree")
	groupSize := scaled(length("tails"), rowSize)
	end := address(x.Idx(length("x"), floatSize))

	Label("group")
	pivotRow := address(x.Idx(groupSize, 1).Offset(-rowSize))
	pivots := [2]vec{load(pivotRow), load(pivotRow.Offset(vectorSize))}
	tails := address(base("tails").Idx(groupSize, 2))
	// sweep walks width rows away from the pivot, and gives use the sums so far.
	sweep := func(step int, use func(offset int, sum, squares vec), next func()) {
		row, rows := address(pivotRow), address(Mem{Base: width}).Base
		sums, squares := [2]vec{zero(), zero()}, [2]vec{zero(), zero()}
		countDown(rows, 1, func() {
			for i, pivot := range pivots {
				d := sub(pivot, row.Offset(i*vectorSize))
				VADDPS(d, sums[i], sums[i])
				use(i*vectorSize, sums[i], accumulate(squares[i], d, d))
			}
			advance(row, step)
			next()
		})
	}
	sweep(-rowSize, func(offset int, sum, squares vec) {
		VMOVUPS(sum, tails.Offset(offset-2*rowSize))
		VMOVUPS(squares, tails.Offset(offset-rowSize))
	}, func() { advance(tails, -2*rowSize) })
	sweep(rowSize, func(offset int, sum, squares vec) {
		total, spread := add(sum, tails.Offset(offset)), add(squares, tails.Offset(offset+rowSize))
		VFNMADD231PS(perSample, mul(total, total), spread)
		VMOVUPS(mul(spread, perDegree), x.Offset(offset))
	}, func() {
		advance(tails, 2*rowSize)
		advance(x, rowSize)
	})
	CMPQ(x.Base, end.Base)
	JB(LabelRef("group"))
	finish()
}
