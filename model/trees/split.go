package trees

import (
	"math"

	"github.com/labquake/streamd/model/trees/internal/kernel"
)

// cut sends a feature's bins from 1 to bin left.
type cut struct {
	feature, bin int
	missingLeft  bool
}

type split struct {
	cut
	left kernel.Pair
	gain float64
}

// bestSplit returns the leaf's best split, or one with no gain.
func (g *grower) bestSplit(b *openLeaf) split {
	q := g.query(b)
	var (
		best  cut
		score float32
		found kernel.Cuts
	)
	starts := g.data.byRow.Starts
	for group, end := range starts[1:] {
		hist, base := b.hist[starts[group]:end], group*lanes
		// Starting at bin 1 leaves the missing values on the right.
		for first := 1; first >= 0; first-- {
			if first == 0 && [lanes]kernel.Pair(hist) == [lanes]kernel.Pair{} {
				break
			}
			kernel.Scan(&found, hist[first*lanes:], &q)
			for lane, drawn := range g.drawn[base:min(base+lanes, len(g.drawn))] {
				if drawn && found.Score[lane] > score {
					best, score = cut{base + lane, first + int(found.Bin[lane]), first == 0}, found.Score[lane]
				}
			}
		}
	}
	if score == 0 {
		return split{}
	}
	return g.evaluateCut(b, best)
}

func (g *grower) query(b *openLeaf) kernel.Query {
	hessian := float64(b.total.Hessian())
	byRows := (float64(g.p.MinRowsInLeaf) - 0.5) * hessian / float64(b.rows())
	const ceiling = 1e15 // far above any sum, and safe to multiply in float32
	return kernel.Query{
		Gradient:   b.total.Gradient(),
		Hessian:    b.total.Hessian(),
		MinHessian: int32(math.Ceil(max(1, byRows, g.p.MinChildWeight/g.unit.hessian))),
		Lambda:     float32(min(g.p.Lambda/g.unit.hessian, ceiling)),
	}
}

// evaluateCut computes a cut's gain in full precision.
func (g *grower) evaluateCut(b *openLeaf, c cut) split {
	if c.bin == 0 { // only missing values go left; swap the sides, so that the cut has a threshold
		c.bin, c.missingLeft = len(g.data.edges[c.feature]), false
	}
	cells := b.hist[g.data.byRow.Starts[c.feature/lanes]+c.feature%lanes:]
	s := split{cut: c}
	for bin := 1; bin <= c.bin; bin++ {
		s.left += cells[bin*lanes]
	}
	switch missing := cells[0]; {
	case missing == 0: // no row is missing, so later missing values join the larger side
		s.missingLeft = s.left.Hessian() > b.total.Hessian()/2
	case c.missingLeft:
		s.left += missing
	}
	before := g.leafScore(b.total)
	s.gain = g.leafScore(s.left) + g.leafScore(b.total-s.left) - before
	if s.gain <= max(g.p.Gamma, 1e-12*before) { // a gain under the second is rounding error
		return split{}
	}
	return s
}

// leafScore is twice the fall in loss from a leaf's Newton step, to second order.
func (g *grower) leafScore(sum kernel.Pair) float64 {
	gradient, hessian := g.sums(sum)
	return gradient * gradient / hessian
}

func (g *grower) sums(sum kernel.Pair) (gradient, hessian float64) {
	return float64(sum.Gradient()) * g.unit.gradient, float64(sum.Hessian())*g.unit.hessian + g.p.Lambda
}
