// Command generate writes the AVX2 kernels of the package above it.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	vectorBytes = 32
	binBytes    = 2 * vectorBytes
)

func main() {
	ConstraintExpr("!noasm")
	accumulate()
	scan()
	Generate()
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

func accumulate() {
	TEXT("accumulateRows", NOSPLIT, "func(hist *int64, table, cells *uint16, strideBytes, lanes int, rows *uint32, n int, pairs *int64, ahead *uint32)")
	Pragma("noescape")
	Doc("accumulateRows is Accumulate for n > 0 rows, with one unrolled loop for each number of lanes.",
		"With each row it prefetches the next 16 bytes of the table's rows listed at ahead.")
	hist, table, cells, stride, width := param("hist"), param("table"), param("cells"), param("strideBytes"), param("lanes")
	rows, n, pairs, ahead := param("rows"), param("n"), param("pairs"), param("ahead")
	row, pair, fetch, end := GP64(), GP64(), GP64(), GP64()
	for count := lanes; count > 0; count-- {
		turn, loop, other := fmt.Sprint("turn", count), fmt.Sprint("loop", count), fmt.Sprint("not", count)
		CMPQ(width, Imm(uint64(count)))
		JNE(LabelRef(other))

		Label(turn)
		MOVL(Mem{Base: ahead}, fetch.As32())
		ADDQ(Imm(4), ahead)
		PREFETCHT1(Mem{Base: pairs, Index: fetch, Scale: 8})
		IMULQ(stride, fetch)
		ADDQ(table, fetch)
		LEAQ(Mem{Base: fetch, Index: stride, Scale: 1}, end)
		PREFETCHT1(Mem{Base: end, Disp: -1})

		Label(loop)
		PREFETCHT1(Mem{Base: fetch})
		MOVL(Mem{Base: rows}, row.As32())
		MOVQ(Mem{Base: pairs, Index: row, Scale: 8}, pair)
		IMULQ(stride, row)
		ADDQ(cells, row)
		for lane := range count {
			cell := GP64()
			MOVWQZX(Mem{Base: row, Disp: 2 * lane}, cell)
			ADDQ(pair, Mem{Base: hist, Index: cell, Scale: 8})
		}
		ADDQ(Imm(4), rows)
		DECQ(n)
		JZ(LabelRef("done"))
		ADDQ(Imm(2*lanes), fetch)
		CMPQ(fetch, end)
		JB(LabelRef(loop))
		JMP(LabelRef(turn))
		Label(other)
	}
	Label("done")
	RET()
}

func scan() {
	TEXT("scanBins", NOSPLIT, "func(scores *[8]float32, cuts *[8]int32, hist *int64, bins int, gradient, hessian, least int32, lambda float32)")
	Pragma("noescape")
	Doc("scanBins is Scan for bins > 0.")
	hist, bins := param("hist"), param("bins")
	spread := func(name string) reg.VecVirtual {
		p, err := Param(name).Resolve()
		if err != nil {
			panic(err)
		}
		v := YMM()
		VBROADCASTSS(p.Addr, v)
		return v
	}
	zeroed := func() reg.VecVirtual {
		v := YMM()
		VPXOR(v, v, v)
		return v
	}
	// Each side's sums run on their own: the left's up from 0, the right's down from the total.
	gr, hr, least, lambda := spread("gradient"), spread("hessian"), spread("least"), spread("lambda")
	gl, hl, best, bestBin := zeroed(), zeroed(), zeroed(), zeroed()
	ones := GLOBL("ones", RODATA|NOPTR)
	for lane := range lanes {
		DATA(4*lane, U32(1))
	}
	bin := zeroed()

	Label("loop")
	g, h := YMM(), YMM() // in the lane order 0 1 4 5 2 3 6 7
	VMOVDQU(Mem{Base: hist}, h)
	VSHUFPS(Imm(0xdd), Mem{Base: hist, Disp: vectorBytes}, h, g)
	VSHUFPS(Imm(0x88), Mem{Base: hist, Disp: vectorBytes}, h, h)
	VPADDD(g, gl, gl)
	VPSUBD(g, gr, gr)
	VPADDD(h, hl, hl)
	VPSUBD(h, hr, hr)

	side := func(gradient, hessian reg.VecVirtual) (square, divisor reg.VecVirtual) {
		square, divisor = YMM(), YMM()
		VCVTDQ2PS(gradient, square)
		VMULPS(square, square, square)
		VCVTDQ2PS(hessian, divisor)
		VADDPS(lambda, divisor, divisor)
		return square, divisor
	}
	score, a := side(gl, hl)
	right, b := side(gr, hr)
	VMULPS(b, score, score)
	VMULPS(a, right, right)
	VADDPS(right, score, score)
	VMULPS(a, b, a)
	VDIVPS(a, score, score)

	mask := YMM()
	VPMINSD(hl, hr, mask)
	VPCMPGTD(mask, least, mask)
	VPANDN(score, mask, score)
	// Scores are never negative, so they compare as integers, which takes fewer cycles.
	VPCMPGTD(best, score, mask)
	VPMAXSD(score, best, best)
	VPAND(bin, mask, mask)
	VPMAXSD(mask, bestBin, bestBin)
	VPADDD(ones, bin, bin)
	ADDQ(Imm(binBytes), hist)
	DECQ(bins)
	JNZ(LabelRef("loop"))

	VPERMQ(Imm(0xd8), best, best)
	VMOVDQU(best, Mem{Base: param("scores")})
	VPERMQ(Imm(0xd8), bestBin, bestBin)
	VMOVDQU(bestBin, Mem{Base: param("cuts")})
	VZEROUPPER()
	RET()
}
