package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is the registers that graphs are written for. Those of AVX-512 are twice as wide, and
// hold the same eight lanes of two transforms, so one graph gives the same bits on both.
type target struct {
	wide  bool
	spill Mem
}

// spillSlots is the most vectors that a graph may keep on the stack.
const spillSlots = 48

// upperQuads masks the last four lanes of each transform.
var upperQuads = reg.K1

// newTarget reserves the spill slots, aligned so that none straddles cache lines.
func newTarget(wide bool) target {
	t := target{wide: wide}
	t.spill = address(AllocLocal((spillSlots + 1) * t.size()).Offset(t.size()))
	ANDQ(I32(-t.size()), t.spill.Base)
	if wide {
		mask := GP32()
		MOVL(U32(0xf0f0), mask)
		KMOVW(mask, upperQuads)
	}
	return t
}

// size returns the bytes in a register.
func (t target) size() int {
	if t.wide {
		return 2 * vectorSize
	}
	return vectorSize
}

func (t target) registers() (all []Op) {
	width, count := reg.S256, 16
	if t.wide {
		width, count = reg.S512, 32
	}
	for i := range count {
		all = append(all, reg.LookupPhysical(reg.KindVector, reg.Index(i), width))
	}
	return all
}

// readShared reads eight values that are the same for every transform.
func (g *graph) readShared(m Mem) term {
	if !g.wide {
		return read(m)
	}
	return g.apply(func(o ...Op) { VBROADCASTF64X4(o[0], o[1]) }, term{}, read(m))
}

// readEach reads eight values for each transform. Those of the second lie stride bytes further on.
func (g *graph) readEach(m Mem, stride int) term {
	if !g.wide {
		return read(m)
	}
	return g.apply(func(o ...Op) { VINSERTF64X4(U8(1), o[0], o[1], o[2]) }, g.readShared(m), read(m.Offset(stride)))
}

// storeEach is the opposite of readEach.
func (g *graph) storeEach(t term, m Mem, stride int) {
	if !g.wide {
		g.store(t, m)
		return
	}
	g.whenKnown(t, func(register Op) {
		VMOVUPS(register.(reg.Vec).AsY(), m)
		VEXTRACTF64X4(U8(1), register, m.Offset(stride))
	})
}

// joinQuads reads the four lanes from first on, of a and then of b.
func (g *graph) joinQuads(a, b Mem, first int) term {
	const quad = 4 * floatSize
	a, b = a.Offset(first*floatSize), b.Offset(first*floatSize)
	if g.wide {
		return g.apply(func(o ...Op) { VBLENDMPS(o[0], o[1], upperQuads, o[2]) }, read(a), read(b.Offset(-quad)))
	}
	low := g.apply(func(o ...Op) { VBROADCASTF128(o[0], o[1]) }, term{}, read(a))
	return g.apply(func(o ...Op) { VINSERTF128(U8(1), o[0], o[1], o[2]) }, low, read(b))
}
