// Command generate writes the AVX2 kernel of the package above it.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// kernel holds the registers. Separators are found 64 bytes at a time, so no field waits for the
// conversion of the one before it.
type kernel struct {
	text, start, base, separators, dst, left, layouts, end, length reg.GPVirtual
	point, zero, overNine, tens, hundreds, myriads, halves         reg.VecVirtual
}

func main() {
	ConstraintExpr("!noasm")
	TEXT("scanFields", NOSPLIT, "func(text *byte, at int, limit int, dst *float64, strideBytes int, left int, width int, rewindBytes int, rows int, "+
		"delimiter byte, point byte, layouts *byte) (next int, stillLeft int, rowsLeft int)")
	Pragma("noescape")
	Doc("scanFields converts fields from text[at] on, with left to go in the first row, for up to rows > 0 rows.",
		"It looks for separators in blocks of 64 bytes that start no later than limit, and reads 16 bytes past those.")
	k := kernel{
		text: param("text"), start: param("at"), dst: param("dst"), left: param("left"), layouts: param("layouts"),
		base: GP64(), separators: GP64(), end: GP64(), length: GP64(),
		zero: splat(0x3030303030303030), overNine: splat(0x7676767676767676), tens: splat(0x010a010a010a010a),
		hundreds: splat(0x0001006400010064), myriads: splat(0x0001271000012710), point: XMM(), halves: splat(0x4197d78400000000), // 1e8
	}
	delimiter, newline, rows := YMM(), YMM(), param("rows")
	VPBROADCASTB(address("delimiter"), delimiter)
	VPBROADCASTB(address("point"), k.point)
	VPBROADCASTB(splat('\n'), newline)
	LEAQ(Mem{Base: k.start, Disp: -64}, k.base)

	Label("refill")
	ADDQ(Imm(64), k.base)
	CMPQ(k.base, address("limit"))
	JG(LabelRef("done"))
	k.findSeparators(delimiter, newline)

	Label("field")
	TZCNTQ(k.separators, k.end)
	JCS(LabelRef("refill"))
	BLSRQ(k.separators, k.separators)
	ADDQ(k.base, k.end)
	MOVQ(k.end, k.length)
	SUBQ(k.start, k.length)
	CMPQ(k.left, Imm(1))
	JE(LabelRef("last"))

	CMPB(Mem{Base: k.text, Index: k.end, Scale: 1}, Imm('\n'))
	JE(LabelRef("done"))
	TESTQ(k.length, k.length)
	JZ(LabelRef("empty"))
	k.convert()
	Label("next")
	ADDQ(address("strideBytes"), k.dst)
	DECQ(k.left)
	JMP(LabelRef("field"))

	Label("empty")
	CMPB(address("delimiter"), Imm(' '))
	JE(LabelRef("done"))
	MOVQ(U64(math.Float64bits(math.NaN())), k.length)
	MOVQ(k.length, Mem{Base: k.dst})
	INCQ(k.start)
	JMP(LabelRef("next"))

	Label("last")
	CMPB(Mem{Base: k.text, Index: k.end, Scale: 1}, Imm('\n'))
	JNE(LabelRef("done"))
	TESTQ(k.length, k.length)
	JZ(LabelRef("done"))
	SUBQ(k.isAt(k.end, -1, '\r'), k.length)
	k.convert()
	SUBQ(address("rewindBytes"), k.dst)
	MOVQ(address("width"), k.left)
	DECQ(rows)
	JNZ(LabelRef("field"))

	Label("done")
	Store(k.start, Return("next"))
	Store(k.left, Return("stillLeft"))
	Store(rows, Return("rowsLeft"))
	VZEROUPPER()
	RET()
	Generate()
}

func param(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func address(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func splat(word uint64) reg.VecVirtual {
	scalar, vector := GP64(), XMM()
	MOVQ(U64(word), scalar)
	VMOVQ(scalar, vector)
	VPBROADCASTQ(vector, vector)
	return vector
}

func (k *kernel) findSeparators(delimiter, newline reg.VecVirtual) {
	upper := GP64()
	for i, mask := range []reg.GPVirtual{k.separators, upper} {
		block, a, b := Mem{Base: k.text, Index: k.base, Scale: 1, Disp: 32 * i}, YMM(), YMM()
		VPCMPEQB(block, delimiter, a)
		VPCMPEQB(block, newline, b)
		VPOR(a, b, a)
		VPMOVMSKB(a, mask.As32())
	}
	SHLQ(Imm(32), upper)
	ORQ(upper, k.separators)
}

// isAt returns 1 if the byte at text[index+offset] is char, and otherwise 0.
func (k *kernel) isAt(index reg.GPVirtual, offset int, char byte) reg.GPVirtual {
	is := GP64()
	XORQ(is, is)
	CMPB(Mem{Base: k.text, Index: index, Scale: 1, Disp: offset}, Imm(uint64(char)))
	SETEQ(is.As8())
	return is
}

// convert stores the field's value and moves start past it, or leaves the kernel.
func (k *kernel) convert() {
	CMPQ(k.length, Imm(15))
	JA(LabelRef("done"))
	digits, flags, layout := XMM(), XMM(), GP64()
	VMOVDQU(Mem{Base: k.text, Index: k.start, Scale: 1}, digits)

	// The layout's index is, in four bits each from the top: sign, length, place of the point.
	VPCMPEQB(digits, k.point, flags)
	VPMOVMSKB(flags, layout.As32())
	BTSQ(k.length, layout)
	TZCNTQ(layout, layout)
	minus := k.isAt(k.start, 0, '-')
	SHLQ(Imm(4), minus)
	ADDQ(minus, k.length)
	SHLQ(Imm(4), k.length)
	ADDQ(k.length, layout)
	SHLQ(Imm(5), layout)

	VPSUBB(k.zero, digits, digits)
	VPSHUFB(Mem{Base: k.layouts, Index: layout, Scale: 1}, digits, digits)
	VPADDUSB(k.overNine, digits, flags)
	VPMOVMSKB(flags, k.length.As32())
	TESTQ(k.length, k.length)
	JNZ(LabelRef("done"))

	VPMADDUBSW(k.tens, digits, digits)
	VPMADDWD(k.hundreds, digits, digits)
	VPACKUSDW(digits, digits, digits)
	VPMADDWD(k.myriads, digits, digits)
	VCVTDQ2PD(digits, digits)
	VUNPCKHPD(digits, digits, flags)
	VMULSD(k.halves, digits, digits)
	VADDSD(flags, digits, digits)
	VDIVSD(Mem{Base: k.layouts, Index: layout, Scale: 1, Disp: 16}, digits, digits)
	VMOVSD(digits, Mem{Base: k.dst})
	LEAQ(Mem{Base: k.end, Disp: 1}, k.start)
}
