// Command generate writes the AVX2 and AVX-512 kernels of the package above it.
//
// Kernels take whole vectors only, at least one loop's worth, and check nothing:
// their Go callers do.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes      = 8
	floatSize  = 4
	vectorSize = lanes * floatSize
	rowSize    = 2 * vectorSize // eight real parts, then eight imaginary ones
	cacheLine  = 64
)

// Predicates of VCMPPS. All are false for NaN but notLess.
const (
	less      = U8(0x11)
	lessEqual = U8(0x12)
	notLess   = U8(0x15)
	greater   = U8(0x1e)
)

type vec = reg.VecVirtual

func main() {
	ConstraintExpr("!noasm")
	moments()
	between()
	countPeaks()
	countCrossings()
	shiftAdd()
	interleave()
	rollingVariance()
	analyse()
	synthesise()
	framePower()
	bandSums()
	firstColumns()
	secondColumns()
	Generate()
}

func kernel(name, signature, doc string) {
	TEXT(name, 0, signature)
	Doc(name + " " + doc)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) Mem            { return Mem{Base: Load(Param(slice).Base(), GP64())} }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }
func advance(m Mem, bytes int)         { ADDQ(I32(bytes), m.Base) }

func address(m Mem) Mem {
	r := GP64()
	LEAQ(m, r)
	return Mem{Base: r}
}

func scaled(n reg.Register, by int) reg.Register {
	IMUL3Q(U32(by), n, n)
	return n
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprint("loop", labels)
}

// countDown runs body, then takes step from n, until n is used up.
func countDown(n reg.Register, step int, body func()) {
	label := newLabel()
	Label(label)
	body()
	SUBQ(I32(step), n)
	JG(LabelRef(label))
}

func repeat(times int, body func()) {
	n := GP64()
	MOVQ(I32(times), n)
	countDown(n, 1, body)
}

// apply emits an instruction into a new register.
func apply(instruction func(...Op), sources ...Op) vec {
	v := YMM()
	instruction(append(sources, v)...)
	return v
}

// In these, the last operand may be in memory.

func load(a Op) vec                  { return apply(VMOVUPS, a) }
func add(a vec, b Op) vec            { return apply(VADDPS, b, a) }
func sub(a vec, b Op) vec            { return apply(VSUBPS, b, a) }
func mul(a vec, b Op) vec            { return apply(VMULPS, b, a) }
func shuffle(by U8, a vec, b Op) vec { return apply(VSHUFPS, by, b, a) }
func is(a vec, how U8, b Op) vec     { return apply(VCMPPS, how, b, a) }
func broadcast(a Op) vec             { return apply(VBROADCASTSS, a) }

// place returns where a scalar parameter or result lies. avo's Load and Store would
// move floats with SSE instructions, which are slow among AVX ones.
func place(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func broadcastParam(name string) vec { return broadcast(place(Param(name))) }

func zero() vec {
	v := YMM()
	VXORPS(v, v, v)
	return v
}

// fold combines the eight 32-bit lanes of v into the first.
func fold(instruction func(...Op), v vec) reg.Register {
	x, other := v.AsX(), XMM()
	VEXTRACTF128(U8(1), v, other)
	instruction(other, x, x)
	for _, by := range []U8{0x4e, 0xb1} {
		VSHUFPS(by, x, x, other)
		instruction(other, x, x)
	}
	return x
}

// returnCount returns the sum of the integer lanes of v as the first result.
func returnCount(v vec) {
	count := GP64()
	VMOVD(fold(VPADDD, v), count.As32())
	Store(count, ReturnIndex(0))
}

var constants = map[float64]Mem{}

// constant returns a vector in memory, of either width, with that value in every lane.
func constant(value float64) Mem {
	if _, ok := constants[value]; !ok {
		constants[value] = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for lane := range 2 * lanes {
			DATA(lane*floatSize, F32(value))
		}
	}
	return constants[value]
}
