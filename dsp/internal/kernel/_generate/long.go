package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const rowsType = "[]struct{ re, im [8]float32 }"

func radixPass(radix int, transform dft) {
	kernel(fmt.Sprintf("radix%dAVX2", radix), "func(rows "+rowsType+", span int, twiddles []complex64)", "is one pass of decimation in time.")
	rows, stride := base("rows"), scaled(integer("span"), rowSize)
	triple := address(Mem{Base: stride, Index: stride, Scale: 2}).Base
	at := func(j int) Mem {
		return []Mem{rows, rows.Idx(stride, 1), rows.Idx(stride, 2), rows.Idx(triple, 1), rows.Idx(stride, 4)}[j]
	}
	const twiddleSize = 2 * floatSize
	remaining, joined := length("rows"), scaled(integer("span"), radix)
	Label("block")
	twiddles := base("twiddles")
	countDown(integer("span"), 1, func() {
		transform(func(j int) point {
			if j == 0 {
				return loadRow(rows)
			}
			w := twiddles.Offset((j - 1) * twiddleSize)
			return loadRow(at(j)).times(point{broadcast(w), broadcast(w.Offset(floatSize))})
		}, func(k int, v point) { v.store(at(k)) })
		advance(rows, rowSize)
		advance(twiddles, (radix-1)*twiddleSize)
	})
	LEAQ(at(radix-1), rows.Base)
	SUBQ(joined, remaining)
	JG(LabelRef("block"))
	finish()
}

func scaled(n reg.Register, by int) reg.Register {
	IMUL3Q(U32(by), n, n)
	return n
}

func turn() {
	kernel("turnAVX2", "func(re, im []float32, stride int, rows, twiddles "+rowsType+")", "takes 8 rows at a time, and overwrites them.")
	rows, twiddles := base("rows"), base("twiddles")
	countDown(length("rows"), 1, func() {
		loadRow(rows).times(loadRow(twiddles)).store(rows)
		advance(rows, rowSize)
		advance(twiddles, rowSize)
	})
	stride := scaled(integer("stride"), floatSize)
	for part, name := range []string{"re", "im"} {
		rows, dst := base("rows"), base(name)
		countDown(length("rows"), lanes, func() {
			line := address(dst)
			for half := range 2 {
				at := func(row int) Mem { return rows.Offset(row*rowSize + part*vectorSize + half*vectorSize/2) }
				for _, column := range transposeHalf(at) {
					VMOVUPS(column, line)
					ADDQ(stride, line.Base)
				}
			}
			advance(rows, lanes*rowSize)
			advance(dst, vectorSize)
		})
	}
	finish()
}

func gather() {
	kernel("gatherAVX2", "func(rows "+rowsType+", re, im []float32, offsets []int)", "fills each row from its offset in re and im.")
	rows, re, im, offsets := base("rows"), base("re"), base("im"), base("offsets")
	countDown(length("offsets"), 1, func() {
		at := GP64()
		MOVQ(offsets, at)
		point{load(re.Idx(at, floatSize)), load(im.Idx(at, floatSize))}.store(rows)
		advance(rows, rowSize)
		advance(offsets, 8)
	})
	finish()
}

func scatter() {
	kernel("scatterAVX2", "func(re, im []float32, stride int, rows "+rowsType+")", "copies the rows to re and im, stride elements apart.")
	rows, re, im, stride := base("rows"), base("re"), base("im"), scaled(integer("stride"), floatSize)
	countDown(length("rows"), 1, func() {
		v := loadRow(rows)
		VMOVUPS(v.re, re)
		VMOVUPS(v.im, im)
		advance(rows, rowSize)
		ADDQ(stride, re.Base)
		ADDQ(stride, im.Base)
	})
	finish()
}
