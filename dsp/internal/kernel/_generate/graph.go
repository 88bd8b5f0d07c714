package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A graph is straight-line vector arithmetic, which may need more registers than there are.
// Transforms are written as plain formulas on its terms, and it drops repeated and unused work.
type graph struct {
	target
	nodes []*node // in the order that they will run
	known map[formula]*node
}

// A node is one vector: an instruction's result, or a value that lies in memory.
type node struct {
	formula
	instruction func(...Op) // of a formula of the kind other
	home        *Mem        // where it can be read from
	stores      []func(register Op)

	uses     []int // the positions of the nodes that have yet to read it
	register Op
}

type formula struct {
	kind    kind
	a, b, c *node
}

type kind int

const (
	inMemory     kind = iota
	sum               // a + b
	difference        // a - b
	product           // a·b
	productPlus       // a·b + c
	productMinus      // a·b - c
	minusProduct      // c - a·b
	other             // an instruction on a register a and on b, of which either may be missing
)

// A term is a node times a constant, or zero if there is no node. The constant is left for a later
// addition to take in as a fused multiply-add, so most cost nothing.
type term struct {
	scale float64
	*node
}

func (t term) times(scale float64) term {
	if math.Abs(scale) < 1e-12 {
		return term{}
	}
	return term{t.scale * scale, t.node}
}

func same(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func read(m Mem) term { return term{1, &node{home: &m}} }

var constantNodes = map[float32]*node{}

func constantNode(value float64) *node {
	key := float32(value)
	if constantNodes[key] == nil {
		constantNodes[key] = read(constant(value)).node
	}
	return constantNodes[key]
}

func (g *graph) compute(f formula) *node {
	if g.known[f] == nil {
		g.known[f] = &node{formula: f}
		g.nodes = append(g.nodes, g.known[f])
	}
	return g.known[f]
}

// apply adds an instruction whose sources are in Intel's order.
func (g *graph) apply(instruction func(...Op), a, b term) term {
	n := &node{formula: formula{other, g.settle(a), g.settle(b), nil}, instruction: instruction}
	g.nodes = append(g.nodes, n)
	return term{1, n}
}

func (g *graph) add(x, y term) term {
	if x.node == nil {
		return y
	}
	if y.node == nil {
		return x
	}
	unit := func(t term) bool { return same(math.Abs(t.scale), 1) }
	if same(x.scale, -y.scale) {
		if x.scale < 0 {
			x, y = y, x
		}
		if opposite := g.known[formula{difference, y.node, x.node, nil}]; opposite != nil {
			return term{y.scale, opposite}
		}
		return term{x.scale, g.compute(formula{difference, x.node, y.node, nil})}
	}
	if same(x.scale, y.scale) {
		return term{x.scale, g.compute(formula{sum, x.node, y.node, nil})}
	}
	if unit(y) || !unit(x) && math.Abs(y.scale) > math.Abs(x.scale) {
		x, y = y, x
	}
	size := math.Abs(x.scale)
	return term{size, g.fuse(constantNode(math.Abs(y.scale)/size), y.node, y.scale, x)}.times(fusedSign(y.scale, x))
}

func (g *graph) sub(x, y term) term { return g.add(x, y.times(-1)) }

// fuse returns ±a·b ± c, with the signs of sign and of c's scale. If both are negative it returns the opposite.
func (g *graph) fuse(a, b *node, sign float64, c term) *node {
	f := formula{productPlus, a, b, c.node}
	if sign < 0 && c.scale > 0 {
		f.kind = minusProduct
	} else if sign > 0 && c.scale < 0 {
		f.kind = productMinus
	}
	return g.compute(f)
}

// fusedSign returns -1 where fuse returns the opposite.
func fusedSign(sign float64, c term) float64 { return math.Copysign(1, max(sign, c.scale)) }

// mulAdd returns x·y + z.
func (g *graph) mulAdd(x, y, z term) term {
	scale := x.scale * y.scale
	if z.node == nil {
		return term{scale, g.compute(formula{product, x.node, y.node, nil})}
	}
	if !same(math.Abs(scale), math.Abs(z.scale)) {
		return g.add(g.mul(x, y), z)
	}
	return term{math.Abs(scale) * fusedSign(scale, z), g.fuse(x.node, y.node, scale, z)}
}

func (g *graph) mul(x, y term) term { return g.mulAdd(x, y, term{}) }

// settle returns a node with the term's value.
func (g *graph) settle(t term) *node {
	if t.node == nil || same(t.scale, 1) {
		return t.node
	}
	f := formula{product, t.node, constantNode(t.scale), nil}
	opposites := map[kind]formula{
		difference:   {difference, t.b, t.a, nil},
		productMinus: {minusProduct, t.a, t.b, t.c},
		minusProduct: {productMinus, t.a, t.b, t.c},
	}
	if opposite, ok := opposites[t.kind]; ok && same(t.scale, -1) {
		f = opposite
	}
	n := &node{formula: f}
	g.nodes = slices.Insert(g.nodes, slices.Index(g.nodes, t.node)+1, n)
	return n
}

// store writes a term as soon as it is known.
func (g *graph) store(t term, m Mem) { g.whenKnown(t, func(register Op) { VMOVUPS(register, m) }) }

func (g *graph) whenKnown(t term, store func(register Op)) {
	n := g.settle(t)
	n.stores = append(n.stores, store)
}

// shuffle is VSHUFPS.
func (g *graph) shuffle(by U8, a, b term) term {
	return g.apply(func(o ...Op) { VSHUFPS(by, o[0], o[1], o[2]) }, a, b)
}
