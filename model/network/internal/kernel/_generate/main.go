// Command generate writes the AVX2 and AVX-512 kernels of the package above it.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes  = 4
	vectorBytes = 32

	// Each tile fills 12 of the 16 registers with sums, which hides the latency of FMA.
	tileRows = 6
	dotRows  = 3
	dotCols  = 4
)

// A width is a size of register. A panel is two registers wide, and each column's sum is the same at any width.
type width struct {
	suffix   string
	bytes    int
	register func() reg.VecVirtual
}

var narrow, wide = width{"", vectorBytes, YMM}, width{"Wide", 2 * vectorBytes, ZMM}

func (w width) columns() int { return 2 * w.bytes / floatBytes }

func main() {
	ConstraintExpr("!noasm")
	narrow.packPanel()
	wide.packPanel()
	narrow.productTile()
	wide.productTile()
	dotTile()
	addRowsTile()
	Generate()
}

func (w width) packPanel() {
	TEXT("packPanel"+w.suffix, NOSPLIT, "func(panel *float32, offsets *int, b *float32, stride, depth, step int) int")
	Pragma("noescape")
	Doc(fmt.Sprintf("packPanel%s copies %d columns of depth rows of b to panel, leaving out rows of zeros.", w.suffix, w.columns()),
		"It stores step times the number of each row kept in offsets, and returns their count.")
	panel, offsets, b := param("panel"), param("offsets"), param("b")
	stride, depth, step := param("stride"), param("depth"), param("step")
	kept, offset := zeroed(), zeroed()

	magnitude := YMM() // every bit but the sign, so that -0 is a zero
	VPCMPEQD(magnitude, magnitude, magnitude)
	VPSRLD(Imm(1), magnitude, magnitude)

	Label("row")
	low, high, live := w.register(), w.register(), zeroed()
	VMOVUPS(Mem{Base: b}, low)
	VMOVUPS(Mem{Base: b, Disp: w.bytes}, high)
	VMOVUPS(low, Mem{Base: panel})
	VMOVUPS(high, Mem{Base: panel, Disp: w.bytes})
	MOVQ(offset, Mem{Base: offsets, Index: kept, Scale: 8})
	VORPS(low, high, high)
	if w.bytes > vectorBytes {
		VEXTRACTF64X4(Imm(1), high, low.AsY())
		VORPS(low.AsY(), high.AsY(), high.AsY())
	}
	VPTEST(magnitude, high.AsY())
	SETNE(live.As8())
	ADDQ(live, kept)
	IMUL3Q(U32(2*w.bytes), live, live)
	ADDQ(live, panel)
	LEAQ(Mem{Base: b, Index: stride, Scale: floatBytes}, b)
	ADDQ(step, offset)
	DECQ(depth)
	JNZ(LabelRef("row"))

	Store(kept, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func (w width) productTile() {
	TEXT("productTile"+w.suffix, NOSPLIT, "func(dst *float32, dstStride int, a *float32, aStride int, rows *[6]int, "+
		"panel *float32, offsets *int, depth int, start *float32, startStride int)")
	Pragma("noescape")
	Doc(fmt.Sprintf("productTile%s sets %d columns of each listed row r of dst to", w.suffix, w.columns()),
		"row r of start plus the sum over k < depth of a[r*aStride+offsets[k]] * row k of panel.")
	rows := param("rows")
	var sums [tileRows][2]reg.VecVirtual
	var a [tileRows]reg.Register
	for r := range tileRows {
		start := rowAddress("start", "startStride", rows, r)
		for half := range sums[r] {
			sums[r][half] = w.register()
			VMOVUPS(Mem{Base: start, Disp: half * w.bytes}, sums[r][half])
		}
		a[r] = rowAddress("a", "aStride", rows, r)
	}

	panel, offsets, depth := param("panel"), param("offsets"), param("depth")
	TESTQ(depth, depth)
	JZ(LabelRef("store"))
	Label("step")
	offset, low, high := GP64(), w.register(), w.register()
	MOVQ(Mem{Base: offsets}, offset)
	VMOVUPS(Mem{Base: panel}, low)
	VMOVUPS(Mem{Base: panel, Disp: w.bytes}, high)
	for r := range tileRows {
		weight := w.register()
		VBROADCASTSS(Mem{Base: a[r], Index: offset, Scale: floatBytes}, weight)
		VFMADD231PS(low, weight, sums[r][0])
		VFMADD231PS(high, weight, sums[r][1])
	}
	ADDQ(I32(2*w.bytes), panel)
	ADDQ(Imm(8), offsets)
	DECQ(depth)
	JNZ(LabelRef("step"))

	Label("store")
	for r := range tileRows {
		dst := rowAddress("dst", "dstStride", rows, r)
		for half, sum := range sums[r] {
			VMOVUPS(sum, Mem{Base: dst, Disp: half * w.bytes})
		}
	}
	VZEROUPPER()
	RET()
}

func dotTile() {
	TEXT("dotTile", NOSPLIT, "func(dots *[3][4]float32, a *float32, aRows *[3]int, b *float32, bRows *[4]int, width int)")
	Pragma("noescape")
	Doc("dotTile sets dots[i][j] to the dot product of row aRows[i] of a and row bRows[j] of b.",
		"The width of the rows is a positive multiple of 8.")
	var a [dotRows]reg.Register
	var b [dotCols]reg.Register
	var sums [dotRows][dotCols]reg.VecVirtual
	for i := range a {
		a[i] = rowAddress("a", "width", param("aRows"), i)
		for j := range b {
			sums[i][j] = YMM()
			VXORPS(sums[i][j], sums[i][j], sums[i][j])
		}
	}
	for j := range b {
		b[j] = rowAddress("b", "width", param("bRows"), j)
	}

	k, width := zeroed(), param("width")
	Label("step")
	var left [dotRows]reg.VecVirtual
	for i := range a {
		left[i] = YMM()
		VMOVUPS(Mem{Base: a[i], Index: k, Scale: floatBytes}, left[i])
	}
	for j := range b {
		right := YMM()
		VMOVUPS(Mem{Base: b[j], Index: k, Scale: floatBytes}, right)
		for i := range a {
			VFMADD231PS(left[i], right, sums[i][j])
		}
	}
	ADDQ(Imm(vectorBytes/floatBytes), k)
	CMPQ(k, width)
	JLT(LabelRef("step"))

	dots := param("dots")
	for i, s := range sums {
		VHADDPS(s[1], s[0], s[0])
		VHADDPS(s[3], s[2], s[2])
		VHADDPS(s[2], s[0], s[0])
		VEXTRACTF128(Imm(1), s[0], s[1].AsX())
		VADDPS(s[1].AsX(), s[0].AsX(), s[0].AsX())
		VMOVUPS(s[0].AsX(), Mem{Base: dots, Disp: i * dotCols * floatBytes})
	}
	VZEROUPPER()
	RET()
}

func addRowsTile() {
	TEXT("addRowsTile", NOSPLIT, "func(dst *[64]float32, a *float32, stride int, weights *float32, rows *int, count int)")
	Pragma("noescape")
	Doc("addRowsTile adds 64 columns of each of count > 0 listed rows r of a, times weights[r], to dst.")
	dst, a, stride, weights, rows, count := param("dst"), param("a"), param("stride"), param("weights"), param("rows"), param("count")
	var sums [8]reg.VecVirtual
	for i := range sums {
		sums[i] = YMM()
		VMOVUPS(Mem{Base: dst, Disp: i * vectorBytes}, sums[i])
	}
	Label("row")
	row, weight := GP64(), YMM()
	MOVQ(Mem{Base: rows}, row)
	VBROADCASTSS(Mem{Base: weights, Index: row, Scale: floatBytes}, weight)
	IMULQ(stride, row)
	for i, sum := range sums {
		VFMADD231PS(Mem{Base: a, Index: row, Scale: floatBytes, Disp: i * vectorBytes}, weight, sum)
	}
	ADDQ(Imm(8), rows)
	DECQ(count)
	JNZ(LabelRef("row"))

	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: dst, Disp: i * vectorBytes})
	}
	VZEROUPPER()
	RET()
}

// rowAddress returns the address of row rows[i] of the matrix that two parameters describe.
func rowAddress(base, stride string, rows reg.Register, i int) reg.Register {
	address := param(stride)
	IMULQ(Mem{Base: rows, Disp: 8 * i}, address)
	LEAQ(Mem{Base: param(base), Index: address, Scale: floatBytes}, address)
	return address
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

func zeroed() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}
