package trees

import (
	"cmp"
	"slices"

	"github.com/labquake/streamd/model/trees/internal/kernel"
)

// grower builds one tree at a time, and owns the scratch for it.
type grower struct {
	data    *Dataset
	p       *Params
	threads threadCount

	// Set by the caller for each tree.
	pairs []kernel.Pair // by row
	unit  derivative    // what one step of a pair is worth
	drawn []bool        // by feature

	// Valid until the next tree.
	cuts  []cut     // by node
	spans []rowSpan // by leaf

	open  []openLeaf
	free  [][]kernel.Pair
	spare []uint32
	kept  []int
}

// rowSpan is where a leaf's rows lie in the bag.
type rowSpan struct{ lo, hi int }

// openLeaf is a leaf that may still be split.
type openLeaf struct {
	rowSpan
	leaf, depth int
	parent      int // a node, or -1
	total       kernel.Pair
	hist        []kernel.Pair
	best        split
}

func (b *openLeaf) rows() int { return b.hi - b.lo }

func newGrower(s *Dataset, p *Params, threads threadCount, maxRowCount int) *grower {
	return &grower{
		data: s, p: p, threads: threads,
		pairs: make([]kernel.Pair, len(s.labels)),
		drawn: make([]bool, len(s.names)),
		spare: make([]uint32, maxRowCount),
		kept:  make([]int, threads),
	}
}

// grow fits a tree to the bag, and sorts the bag by leaf. Leaf values are full Newton steps.
func (g *grower) grow(bag []uint32, total kernel.Pair) tree {
	root := openLeaf{rowSpan: rowSpan{0, len(bag)}, parent: -1, total: total, hist: g.count(bag)}
	t := tree{leaves: []leaf{g.newLeaf(&root)}}
	g.cuts, g.spans = g.cuts[:0], append(g.spans[:0], root.rowSpan)
	g.keepIfSplittable(root)
	for len(g.open) > 0 {
		parent := g.nextLeaf()
		if len(t.leaves) == g.p.MaxLeaves {
			g.release(parent.hist)
			continue
		}
		small, large := g.branch(&t, &parent, bag)
		if small.rows() > large.rows() {
			small, large = large, small
		}
		if len(t.leaves) == g.p.MaxLeaves || !g.canSplit(&small) && !g.canSplit(&large) {
			g.release(parent.hist)
			continue
		}
		small.hist, large.hist = g.count(bag[small.lo:small.hi]), parent.hist
		kernel.Subtract(large.hist, small.hist)
		g.keepIfSplittable(large)
		g.keepIfSplittable(small)
	}
	return t
}

// nextLeaf takes the open leaf with the greatest gain. With no limit on leaves the
// order cannot matter, and going depth first keeps few histograms in memory.
func (g *grower) nextLeaf() openLeaf {
	next := len(g.open) - 1
	if g.p.MaxLeaves > 0 {
		for i := range g.open {
			if g.open[i].best.gain > g.open[next].best.gain {
				next = i
			}
		}
	}
	b := g.open[next]
	g.open = slices.Delete(g.open, next, next+1)
	return b
}

func (g *grower) canSplit(b *openLeaf) bool {
	return b.depth < cmp.Or(g.p.MaxDepth, maxDepth) && b.rows()/2 >= max(1, g.p.MinRowsInLeaf) &&
		float64(b.total.Hessian())*g.unit.hessian >= 2*g.p.MinChildWeight
}

// keepIfSplittable keeps the leaf open if it has a split worth making.
func (g *grower) keepIfSplittable(b openLeaf) {
	if g.canSplit(&b) {
		b.best = g.bestSplit(&b)
	}
	if b.best.gain > 0 {
		g.open = append(g.open, b)
	} else {
		g.release(b.hist)
	}
}

// branch turns an open leaf into a node with two leaves, numbered as LightGBM does.
func (g *grower) branch(t *tree, b *openLeaf, bag []uint32) (left, right openLeaf) {
	at, c := len(t.nodes), b.best.cut
	middle := b.lo + g.partition(bag[b.lo:b.hi], g.data.columns, c)
	left = openLeaf{rowSpan: rowSpan{b.lo, middle}, leaf: b.leaf, depth: b.depth + 1, parent: at, total: b.best.left}
	right = openLeaf{rowSpan: rowSpan{middle, b.hi}, leaf: len(t.leaves), depth: b.depth + 1, parent: at, total: b.total - b.best.left}
	if b.parent >= 0 {
		if above := &t.nodes[b.parent]; above.left == leafChild(b.leaf) {
			above.left = child(at)
		} else {
			above.right = child(at)
		}
	}
	t.nodes = append(t.nodes, node{
		feature: int32(c.feature), threshold: g.data.edges[c.feature].threshold(c.bin),
		rule: nanRule(c.missingLeft), gain: b.best.gain,
		left: leafChild(left.leaf), right: leafChild(right.leaf),
	})
	t.leaves[left.leaf], g.spans[left.leaf] = g.newLeaf(&left), left.rowSpan
	t.leaves, g.spans = append(t.leaves, g.newLeaf(&right)), append(g.spans, right.rowSpan)
	g.cuts = append(g.cuts, c)
	return left, right
}

func (g *grower) newLeaf(b *openLeaf) leaf {
	gradient, hessian := g.sums(b.total)
	return leaf{value: -gradient / hessian, count: float64(b.rows())}
}

// count returns the histograms of the given rows.
func (g *grower) count(rows []uint32) []kernel.Pair {
	least := max(minRowsPerThread*lanes/len(g.drawn), 1024)
	parts := make([][]kernel.Pair, g.threads.parts(len(rows), least))
	for i := range parts {
		parts[i] = g.acquire()
	}
	g.threads.forEachSpan(len(rows), least, func(part, lo, hi int) {
		clear(parts[part])
		g.data.byRow.Accumulate(parts[part], rows[lo:hi], g.pairs)
	})
	for _, part := range parts[1:] {
		for i, pair := range part {
			parts[0][i] += pair
		}
		g.release(part)
	}
	return parts[0]
}

func (g *grower) acquire() []kernel.Pair {
	if len(g.free) == 0 {
		return make([]kernel.Pair, slices.Max(g.data.byRow.Starts))
	}
	hist := g.free[len(g.free)-1]
	g.free = g.free[:len(g.free)-1]
	return hist
}

func (g *grower) release(hist []kernel.Pair) { g.free = append(g.free, hist) }

// partition moves the rows that go left to the front, and returns their number.
func (g *grower) partition(rows []uint32, columns [][]uint16, c cut) int {
	// Taking 1 off wraps the missing bin round to the far right.
	wrap := uint16(oneIf(!c.missingLeft))
	return g.divide(rows, func(in, out []uint32, _ int) int {
		return kernel.Partition(in, out, columns[c.feature], wrap, uint16(c.bin)-wrap)
	})
}

// divide shares rows out to separate, which packs those it keeps at the start of in
// and the others at the start of out. It then joins the kept rows, followed by
// the others, and returns the number kept.
func (g *grower) divide(rows []uint32, separate func(in, out []uint32, first int) int) int {
	g.threads.forEachSpan(len(rows), 2*minRowsPerThread, func(part, lo, hi int) {
		g.kept[part] = separate(rows[lo:hi], g.spare[lo:hi], lo)
	})
	parts := g.threads.parts(len(rows), 2*minRowsPerThread)
	total := g.kept[0]
	for part := 1; part < parts; part++ {
		lo, _ := span(len(rows), parts, part)
		total += copy(rows[total:], rows[lo:lo+g.kept[part]])
	}
	for part, end := 0, total; part < parts; part++ {
		lo, hi := span(len(rows), parts, part)
		end += copy(rows[end:], g.spare[lo:hi-g.kept[part]])
	}
	return total
}
