// Command generate writes the AVX2 kernel of the package above it.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Where the fields of a layout lie.
const shuffle, text, scale, lastLower, start, kept, layoutSize = 0, 16, 32, 40, 48, 56, 64

func main() {
	ConstraintExpr("!noasm")
	TEXT("putNumbers", NOSPLIT, "func(dst []byte, values []float64, layouts *byte, first int, count int) (written int, done int)")
	Pragma("noescape")
	Doc("putNumbers is putPlain. There are two layouts for each of count binades, from the biased exponent first.")
	out, values, length := Load(Param("dst").Base(), GP64()), Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	layouts, first, count := Load(Param("layouts"), GP64()), Load(Param("first"), GP64()), Load(Param("count"), GP64())
	i, zeros, zero := GP64(), GP64(), XMM()
	XORQ(i, i)
	MOVQ(U64(0x3030302e30), zeros) // 0.000
	VPXOR(zero, zero, zero)
	value := Mem{Base: values, Index: i, Scale: 8}

	Label("number")
	CMPQ(i, length)
	JGE(LabelRef("done"))
	size, minus, layout, upper := GP64(), GP64(), GP64(), GP64()
	MOVQ(value, minus)
	MOVQ(minus, size)
	BTRQ(Imm(63), size)
	MOVQ(size, layout)
	SHRQ(Imm(52), layout)
	SUBQ(first, layout)
	CMPQ(layout, count)
	JCC(LabelRef("done"))
	SHLQ(Imm(7), layout)
	ADDQ(layouts, layout)
	field := func(offset int) Mem { return Mem{Base: layout, Disp: offset} }
	LEAQ(field(layoutSize), upper)
	CMPQ(size, field(lastLower))
	CMOVQHI(upper, layout)

	digits := digitsOf(value, field(scale))
	VPSHUFB(field(shuffle), digits, digits)
	MOVB(Imm('-'), Mem{Base: out})
	SHRQ(Imm(63), minus)
	ADDQ(minus, out)
	MOVQ(zeros, Mem{Base: out})
	ADDQ(field(start), out)
	nonZero, last := XMM(), GP64()
	VPCMPGTB(zero, digits, nonZero)
	VPOR(field(text), digits, digits)
	VMOVDQU(digits, Mem{Base: out})
	VPMOVMSKB(nonZero, last.As32())
	ORQ(field(kept), last)
	BSRQ(last, last)
	LEAQ(Mem{Base: out, Index: last, Scale: 1, Disp: 2}, out)
	MOVB(Imm(','), Mem{Base: out, Disp: -1})
	INCQ(i)
	JMP(LabelRef("number"))

	Label("done")
	VZEROUPPER()
	SUBQ(Load(Param("dst").Base(), GP64()), out)
	Store(out, Return("written"))
	Store(i, Return("done"))
	RET()
	Generate()
}

// digitsOf returns the 12 digits of a scaled value as bytes, in four groups of three with one spare after each.
func digitsOf(value, scale Mem) reg.VecVirtual {
	x, y := YMM(), YMM()
	VBROADCASTSD(value, x)
	VBROADCASTSD(scale, y)
	VANDPD(constant("unsigned", math.MaxInt64), x, x)
	VMULPD(y, x, x)
	VADDPD(floats("half", 0.5), x, x)
	VROUNDPD(Imm(9), x, x) // down

	// Each lane is divided by a power of 1,000. The sum with 1.5 * 2^52 leaves the quotient, rounded to
	// the nearest, in its lowest bits, and the offset makes that the quotient rounded down.
	VSUBPD(floats("offsets", (1e9-1)/2.0, (1e6-1)/2.0, (1e3-1)/2.0, 0), x, x)
	VMOVUPD(floats("integer", 3<<51), y)
	VFMADD231PD(floats("thousandths", 1e-9, 1e-6, 1e-3, 1), x, y)
	VPERMQ(Imm(0b10_01_00_00), y, x)
	VPMULLW(constant("thousands", 0, 1000, 1000, 1000), x, x)
	VPSUBW(x, y, y)

	// A group abc goes to three words, is divided there to a, ab and abc, and loses ten times the word before.
	VPADDW(y, y, y)
	VPSHUFB(constant("spread", 0x0100010001000100, 0x0908090809080908), y, y)
	VPMULHUW(constant("tenths", 32768<<32|3277<<16|328), y, y)
	VPSLLQ(Imm(16), y, x)
	VPMULLW(constant("tens", 0x000a000a000a000a), x, x)
	VPSUBW(x, y, y)
	digits := XMM()
	VEXTRACTI128(Imm(1), y, digits)
	VPACKUSWB(digits, y.AsX(), digits)
	return digits
}

// constant repeats lanes to fill 32 bytes.
func constant(name string, lanes ...uint64) Mem {
	data := GLOBL(name, RODATA|NOPTR)
	for i := range 4 {
		DATA(8*i, U64(lanes[i%len(lanes)]))
	}
	return data
}

func floats(name string, values ...float64) Mem {
	var lanes []uint64
	for _, v := range values {
		lanes = append(lanes, math.Float64bits(v))
	}
	return constant(name, lanes...)
}
