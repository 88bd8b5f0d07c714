package trees

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// Contributions fills dst with each feature's exact TreeSHAP value for the row
// x, followed by the bias, so dst is one longer than x. They are in the margin's unit and add up
// to the margin. The bias is the mean margin of the training rows.
//
// These are the path-dependent values of Lundberg, Erion and Lee (2018), which LightGBM gives with
// pred_contrib and XGBoost with pred_contribs.
func (m *Model) Contributions(dst, x []float64) {
	m.checkRow(x)
	if len(dst) != len(x)+1 {
		panic("trees: dst must be one longer than the row")
	}
	clear(dst)
	e := m.explainer()
	for i := range e.stumps {
		s := &e.stumps[i]
		dst[s.feature] += s.credits[oneIf(s.goesLeft(x[s.feature]))]
	}
	w := e.walkers.Get().(*walker)
	defer e.walkers.Put(w)
	w.x, w.dst = x, dst
	for i := range e.plans {
		w.plan = &e.plans[i]
		w.visit(0, w.ones[:len(w.points)], w.scratch[:len(w.points)], w.scratch[len(w.points):])
	}
	w.x, w.dst = nil, nil
	dst[len(x)] = e.bias
}

// A leaf of value v gives feature i the Shapley value
//
//	v (oᵢ-zᵢ) ∫₀¹ ∏ⱼ≠ᵢ fⱼ(t) dt,  where fⱼ(t) = zⱼ(1-t) + oⱼt,
//
// j runs over the features on the leaf's path, zⱼ is the share of training rows
// that pass the path's tests on j, and oⱼ is 1 if x passes them and 0 if not.
// The integrand is a polynomial, so Gauss-Legendre quadrature at half as many
// points as the path has features is exact. One walk carries the product ∏fⱼ
// down the tree at those points and the leaves' sums back up, in time
// proportional to nodes × depth.
type explainer struct {
	stumps  []stump
	plans   []plan
	bias    float64
	walkers sync.Pool
}

// stump is a tree of one split, as most of a forecast's are. Its feature gets the leaf's value less the mean.
type stump struct {
	node
	credits [2]float64 // on the right, and on the left
}

type plan struct {
	*tree
	leftShares []float64 // by node
	points     []point
}

type point struct {
	t, weight float64
	tail      float64 // 1/(1-t)
}

func newExplainer(m *Model) *explainer {
	e := &explainer{}
	rules := map[int][]point{}
	height := 0
	for i := range m.forest {
		t := &m.forest[i]
		nodes := make([]summary, len(t.nodes))
		root := t.summarise(nodes, t.root())
		e.bias += root.mean
		if len(nodes) == 0 {
			continue
		}
		if top := t.nodes[0]; len(nodes) == 1 {
			e.stumps = append(e.stumps, stump{top, [2]float64{t.leaves[top.right.leaf()].value - root.mean, t.leaves[top.left.leaf()].value - root.mean}})
			continue
		}
		n := (min(root.height, len(m.names)) + 1) / 2
		if rules[n] == nil {
			rules[n] = legendre(n)
		}
		p := plan{tree: t, points: rules[n], leftShares: make([]float64, len(nodes))}
		for k, s := range nodes {
			p.leftShares[k] = s.leftShare
		}
		e.plans, height = append(e.plans, p), max(height, root.height)
	}
	e.walkers.New = func() any { return newWalker(len(m.names), height) }
	return e
}

func legendre(n int) []point {
	at, weights := make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(at, weights, 0, 1)
	points := make([]point, n)
	for i := range points {
		points[i] = point{at[i], weights[i], 1 / (1 - at[i])}
	}
	return points
}

// walker is the scratch of one call.
type walker struct {
	*plan
	x, dst        []float64
	z             []float64 // by feature, along the current path; -1 once o is 0
	ones, scratch []float64
}

func newWalker(features, height int) *walker {
	n := (height + 1) / 2
	one := []float64{1}
	return &walker{z: slices.Repeat(one, features), ones: slices.Repeat(one, n), scratch: make([]float64, n*(4*height+1))}
}

// visit takes the product of the factors above a node and sets sum to the total,
// over the leaves below, of each one's value times its whole product.
func (w *walker) visit(at child, product, sum, scratch []float64) {
	if at.isLeaf() {
		value := w.leaves[at.leaf()].value
		for q, p := range product {
			sum[q] = value * p
		}
		return
	}
	n, k := &w.nodes[at], len(product)
	hot, cold, hotShare := n.left, n.right, w.leftShares[at]
	if !n.goesLeft(w.x[n.feature]) {
		hot, cold, hotShare = cold, hot, 1-hotShare
	}
	points, sum := w.points[:k], sum[:k]
	hotProduct, coldProduct, coldSum, inverse := scratch[:k], scratch[k:][:k], scratch[2*k:][:k], scratch[3*k:][:k]
	z := w.z[n.feature]
	if z < 0 { // x has already failed a test on this feature, which was credited there
		for q, p := range product {
			hotProduct[q], coldProduct[q] = p*hotShare, p*(1-hotShare)
		}
	} else { // replace the feature's factor
		for q, p := range product {
			t := points[q].t
			rest := z * (1 - t)
			inverse[q] = 1 / (rest + t)
			p *= inverse[q]
			hotProduct[q], coldProduct[q] = p*(hotShare*rest+t), p*(1-hotShare)*rest
		}
		w.z[n.feature] = z * hotShare
	}
	w.visit(hot, hotProduct, sum, scratch[4*k:])
	w.z[n.feature] = -1
	w.visit(cold, coldProduct, coldSum, scratch[4*k:])
	w.z[n.feature] = z
	if z >= 0 {
		// Each side gets (o-z)/f, less what the test above on this feature will give it.
		credit, hotZ := 0.0, z*hotShare
		for q, p := range points {
			above := (1 - z) * inverse[q]
			credit += p.weight * (sum[q]*((1-hotZ)/(hotZ*(1-p.t)+p.t)-above) - coldSum[q]*(p.tail+above))
		}
		w.dst[n.feature] += credit
	}
	for q, s := range coldSum {
		sum[q] += s
	}
}
