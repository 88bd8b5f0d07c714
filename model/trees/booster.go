package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/trees/internal/kernel"
)

// scored is a table with each row's margin so far.
type scored struct {
	table
	margins []float64
	order   []uint32 // row numbers, which each tree sorts into its leaves
}

func newScored(t table, start float64) scored {
	n := len(t.labels)
	return scored{table: t, margins: slices.Repeat([]float64{start}, n), order: make([]uint32, n)}
}

func (s *scored) allRows() []uint32 {
	for i := range s.order {
		s.order[i] = uint32(i)
	}
	return s.order
}

// booster is the state of one training run.
type booster struct {
	*grower
	train, valid scored
	start        float64 // the margin before any tree
	random       *rand.Rand
	metric       func(margin, label float64) float64
	derivatives  []derivative
	residuals    []weighted
	shuffled     []int // feature numbers
}

func newBooster(s *Dataset, valid *Data, p *Params) *booster {
	b := &booster{
		random:      rand.New(rand.NewPCG(mix(p.Seed), 0)),
		metric:      p.rowMetric(),
		derivatives: make([]derivative, len(s.labels)),
	}
	b.shuffled = b.random.Perm(len(s.names))
	threads := newThreadCount(p.Threads)
	if p.Loss == L1 {
		b.residuals = make([]weighted, len(s.labels))
		for i, label := range s.labels {
			b.residuals[i] = weighted{label, weightAt(s.weights, i)}
		}
		b.start = quantile(b.residuals, 0.5)
	} else {
		b.start = stat.Mean(s.labels, s.weights)
	}
	if p.Loss == Logistic {
		b.start = num.Logit(min(max(b.start, 1e-15), 1-1e-15))
	}
	b.train = newScored(s.table, b.start)
	if valid != nil {
		b.valid = newScored(s.binTable(valid, nil, threads), b.start)
	}
	b.grower = newGrower(s, p, threads, max(len(s.labels), len(b.valid.labels)))
	return b
}

// round grows one tree and adds it to every row's margin.
func (b *booster) round() tree {
	bag, rest := b.drawRows()
	b.drawFeatures()
	t := b.grow(bag, b.quantise(bag))
	b.finishLeaves(&t, bag)
	b.route(&t, t.root(), &b.train, rest)
	b.route(&t, t.root(), &b.valid, b.valid.allRows())
	return t
}

// drawRows splits the rows into those that the next tree learns from and the rest.
func (b *booster) drawRows() (bag, rest []uint32) {
	order := b.train.order
	if b.p.Subsample == 1 {
		return b.train.allRows(), nil
	}
	stream, limit := b.random.Uint64(), uint64(b.p.Subsample*(1<<53))
	n := b.divide(order, func(in, out []uint32, first int) (kept int) {
		for i := range in {
			row := uint32(first + i)
			in[kept], out[i-kept] = row, row
			kept += oneIf(mix(stream+uint64(row))>>11 < limit)
		}
		return kept
	})
	if n == 0 {
		return order, nil
	}
	return order[:n], order[n:]
}

func (b *booster) drawFeatures() {
	all := b.shuffled
	keep := max(1, int(math.Round(b.p.FeatureFraction*float64(len(all)))))
	if keep < len(all) {
		b.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	for i, feature := range all {
		b.drawn[feature] = i < keep
	}
}

// quantise turns the bag's derivatives into fixed-point pairs, as finely as
// their sums allow, and returns their total.
func (b *booster) quantise(bag []uint32) kernel.Pair {
	gradients, hessians := b.threads.sum(len(bag), func(lo, hi int) (g, h float64) {
		block := b.derivatives[lo:hi]
		b.p.derivatives(block, bag[lo:hi], b.train.margins, b.train.labels)
		if weights := b.train.weights; weights != nil {
			for i, row := range bag[lo:hi] {
				block[i] = derivative{block[i].gradient * weights[row], block[i].hessian * weights[row]}
			}
		}
		for _, d := range block {
			g, h = g+math.Abs(d.gradient), h+d.hessian
		}
		return g, h
	})
	b.unit = derivative{unitFor(gradients), unitFor(hessians)}
	var total atomic.Int64
	b.threads.forEachSpan(len(bag), minRowsPerThread, func(_, lo, hi int) {
		g, h, pairs := 1/b.unit.gradient, 1/b.unit.hessian, b.pairs
		rows, sum := bag[lo:hi], kernel.Pair(0)
		for i, d := range b.derivatives[lo:hi] {
			// No hessian rounds to 0, so that a leaf's value never divides by zero.
			pair := kernel.NewPair(nearest(d.gradient*g), max(1, nearest(d.hessian*h)))
			pairs[rows[i]] = pair
			sum += pair
		}
		total.Add(int64(sum))
	})
	return kernel.Pair(total.Load())
}

// unitFor returns the least power of two that counts total in under 2³⁰ steps.
// A power of two keeps whole numbers, such as row counts, exact.
func unitFor(total float64) float64 {
	_, exponent := math.Frexp(total)
	return math.Ldexp(1, max(exponent, -400)-30)
}

// nearest rounds v to a whole number, by adding a number so large that the sum has no bits for a fraction.
func nearest(v float64) int32 { return int32(math.Float64bits(v + 3<<51)) }

// finishLeaves gives the leaves their final values and adds those to the bag's margins.
func (b *booster) finishLeaves(t *tree, bag []uint32) {
	s := &b.train
	// A thread takes the leaves that start within its share of the rows.
	b.threads.forEachSpan(len(bag), minRowsPerThread, func(_, lo, hi int) {
		for i, at := range b.spans {
			if at.lo < lo || at.lo >= hi {
				continue
			}
			rows, l := bag[at.lo:at.hi], &t.leaves[i]
			if b.p.Loss == L1 { // this loss has no curvature, so a leaf takes the median in place of a Newton step
				residuals := b.residuals[at.lo:at.hi]
				for k, row := range rows {
					residuals[k] = weighted{s.labels[row] - s.margins[row], weightAt(s.weights, int(row))}
				}
				l.value = quantile(residuals, 0.5)
			}
			l.value *= b.p.LearningRate
			addTo(s.margins, rows, l.value)
		}
	})
}

// route sends rows down from a node or leaf, and adds each one's leaf to its margin.
func (b *booster) route(t *tree, at child, s *scored, rows []uint32) {
	if len(rows) == 0 {
		return
	}
	if at.isLeaf() {
		addTo(s.margins, rows, t.leaves[at.leaf()].value)
		return
	}
	n := b.partition(rows, s.columns, b.cuts[at])
	b.route(t, t.nodes[at].left, s, rows[:n])
	b.route(t, t.nodes[at].right, s, rows[n:])
}

func addTo(margins []float64, rows []uint32, value float64) {
	for _, row := range rows {
		margins[row] += value
	}
}

// record adds the latest round to the history.
func (b *booster) record(h *History, trees int) {
	if b.p.TrainCurve {
		h.Train = append(h.Train, b.meanLoss(&b.train))
	}
	if len(b.valid.labels) > 0 {
		h.Valid = append(h.Valid, b.meanLoss(&b.valid))
	}
	if h.Valid == nil || trees == 1 || h.Valid[trees-1] < h.Valid[h.Best-1] {
		h.Best = trees
	}
	if b.p.Watch != nil {
		b.p.Watch(trees, b.valid.margins)
	}
}

func (b *booster) meanLoss(s *scored) float64 {
	total, weight := b.threads.sum(len(s.labels), func(lo, hi int) (total, weight float64) {
		if s.weights == nil && b.p.metric() == L1 { // a call for each row would cost a third as much as small trees do
			for i, margin := range s.margins[lo:hi] {
				total += math.Abs(margin - s.labels[lo+i])
			}
			return total, float64(hi - lo)
		}
		for i := lo; i < hi; i++ {
			w := weightAt(s.weights, i)
			total, weight = total+w*b.metric(s.margins[i], s.labels[i]), weight+w
		}
		return total, weight
	})
	return total / weight
}
