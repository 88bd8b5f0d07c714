package main

import (
	"cmp"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// An allocator gives a graph's nodes their registers, since avo's cannot spill. When none is free,
// it takes that of the value that is needed last (Belady, 1966).
type allocator struct {
	target
	free  []Op
	held  []*node
	slots [spillSlots]*node
	busy  []*node // the sources of the instruction in hand
}

// emit builds a graph and writes its instructions. They use every vector register.
func (t target) emit(build func(g *graph)) {
	g := &graph{target: t, known: map[formula]*node{}}
	build(g)
	nodes := g.needed()
	for at, n := range nodes {
		for _, source := range n.sources() {
			source.uses = append(source.uses, at)
		}
	}
	r := &allocator{target: t, free: t.registers()}
	for _, n := range nodes {
		r.run(n)
	}
}

// needed returns the nodes that some store depends on.
func (g *graph) needed() []*node {
	used := map[*node]bool{}
	for _, n := range slices.Backward(g.nodes) {
		if used[n] = used[n] || n.stores != nil; used[n] {
			used[n.a], used[n.b], used[n.c] = true, true, true
		}
	}
	return slices.DeleteFunc(g.nodes, func(n *node) bool { return !used[n] })
}

func (n *node) sources() []*node {
	return slices.DeleteFunc([]*node{n.a, n.b, n.c}, func(source *node) bool { return source == nil })
}

func (n *node) operand() Op {
	if n.register != nil {
		return n.register
	}
	return *n.home
}

func (r *allocator) run(n *node) {
	r.busy = n.sources()
	for _, source := range r.busy {
		source.uses = source.uses[1:]
	}
	if n.c != nil {
		r.fused(n)
	} else {
		r.plain(n)
	}
	r.held = append(r.held, n)
	for _, store := range n.stores {
		store(n.register)
	}
	r.releaseUnused()
}

func (r *allocator) plain(n *node) {
	a, b := n.a, n.b
	if (n.kind == sum || n.kind == product) && a.register == nil {
		a, b = b, a
	}
	if a != nil {
		r.load(a)
	}
	operands := []Op{b.operand()}
	if a != nil {
		operands = append(operands, a.register)
	}
	r.releaseUnused()
	n.register = r.take()
	instruction := n.instruction
	if n.kind != other {
		instruction = map[kind]func(...Op){sum: VADDPS, difference: VSUBPS, product: VMULPS}[n.kind]
	}
	instruction(append(operands, n.register)...)
}

// fused emits a multiply-add, which overwrites one source and may read one from memory.
func (r *allocator) fused(n *node) {
	forms := map[kind][3]func(...Op){
		productPlus:  {VFMADD231PS, VFMADD213PS, VFMADD132PS},
		productMinus: {VFMSUB231PS, VFMSUB213PS, VFMSUB132PS},
		minusProduct: {VFNMADD231PS, VFNMADD213PS, VFNMADD132PS},
	}[n.kind]
	a, b, c := n.a, n.b, n.c
	cost := func(source *node) int { // of overwriting it
		switch {
		case source.register == nil:
			return 1
		case len(source.uses) > 0:
			return 2
		}
		return 0
	}
	if cost(b) < cost(a) {
		a, b = b, a
	}
	overwritten, form, inRegister, anywhere := c, forms[0], a, b
	if cost(a) < cost(c) {
		overwritten, form, inRegister, anywhere = a, forms[1], b, c
		if b.register == nil {
			form, inRegister, anywhere = forms[2], c, b
		}
	} else if a.register == nil {
		inRegister, anywhere = b, a
	}
	r.load(inRegister)
	operands := []Op{anywhere.operand(), inRegister.register}
	if cost(overwritten) == 0 {
		n.register = r.release(overwritten)
	} else {
		n.register = r.take()
		VMOVUPS(overwritten.operand(), n.register)
	}
	form(append(operands, n.register)...)
}

func (r *allocator) load(n *node) {
	if n.register == nil {
		n.register = r.take()
		r.held = append(r.held, n)
		VMOVUPS(*n.home, n.register)
	}
}

// take returns a register that holds nothing of use.
func (r *allocator) take() Op {
	if len(r.free) > 0 {
		register := r.free[0]
		r.free = r.free[1:]
		return register
	}
	idle := slices.DeleteFunc(slices.Clone(r.held), func(n *node) bool { return slices.Contains(r.busy, n) })
	last := slices.MaxFunc(idle, func(a, b *node) int { return cmp.Compare(a.uses[0], b.uses[0]) })
	if last.home == nil {
		slot := slices.IndexFunc(r.slots[:], func(n *node) bool {
			return n == nil || len(n.uses) == 0 && !slices.Contains(r.busy, n)
		})
		r.slots[slot], last.home = last, new(r.spill.Offset(slot*r.size()))
		VMOVUPS(last.register, *last.home)
	}
	return r.release(last)
}

func (r *allocator) release(n *node) (register Op) {
	r.held = slices.DeleteFunc(r.held, func(held *node) bool { return held == n })
	register, n.register = n.register, nil
	return register
}

func (r *allocator) releaseUnused() {
	for _, n := range slices.Clone(r.held) {
		if len(n.uses) == 0 {
			r.free = append(r.free, r.release(n))
		}
	}
}
