package etas

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// The rate at an event is a sum over all earlier events. A tree makes that sum short:
// it lists the terms that matter one by one, and stands for each group of lesser
// terms by one of them, drawn at random and weighted to match. The short sum is
// unbiased for any parameters, and most precise near those that the tree was built for.

// place is a point on the Earth, in km from its centre.
type place [3]float64

func newPlace(latitude, longitude float64) place {
	sinLatitude, cosLatitude := math.Sincos(latitude * radians)
	sinLongitude, cosLongitude := math.Sincos(longitude * radians)
	return place{earthKm * cosLatitude * cosLongitude, earthKm * cosLatitude * sinLongitude, earthKm * sinLatitude}
}

func (p *place) km2(q *place) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return x*x + y*y + z*z
}

// mortonCode interleaves the bits of a latitude and a longitude, so that points with
// close codes are close together.
func mortonCode(latitude, longitude float64) uint64 {
	spread := func(degrees float64) uint64 {
		x := uint64((degrees+360)/720*(1<<31)) & math.MaxUint32
		x = (x | x<<16) & 0x0000ffff0000ffff
		x = (x | x<<8) & 0x00ff00ff00ff00ff
		x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
		x = (x | x<<2) & 0x3333333333333333
		return (x | x<<1) & 0x5555555555555555
	}
	return spread(latitude)<<1 | spread(longitude)
}

// term is one term of a sum. A query estimates it from its strength, width and day.
type term struct {
	place
	strength, width, day float64
	code                 uint64
	index                int
}

func byCode(a, b term) int { return cmp.Compare(a.code, b.code) }

// node bounds the terms from first up to end. Its first child follows it.
type node struct {
	low, high          place
	width, day         float64 // the least and the latest
	first, end, second int32   // second is the other child, or 0 for a leaf
}

func (n *node) km2(p *place) (sum float64) {
	for i, x := range p {
		if d := n.low[i] - x; d > 0 {
			sum += d * d
		} else if d := x - n.high[i]; d > 0 {
			sum += d * d
		}
	}
	return sum
}

func (n *node) include(low, high *place, width, day float64) {
	for i := range low {
		if low[i] < n.low[i] {
			n.low[i] = low[i]
		}
		if high[i] > n.high[i] {
			n.high[i] = high[i]
		}
	}
	n.width, n.day = min(n.width, width), max(n.day, day)
}

type tree struct {
	terms  []term    // in the order of their codes
	before []float64 // the sum of the strengths before each term
	nodes  []node
}

// newTree takes at least one term, sorted by code.
func newTree(terms []term) *tree {
	t := &tree{terms: terms, before: make([]float64, len(terms)+1), nodes: make([]node, 0, len(terms)/2+1)}
	for i := range terms {
		t.before[i+1] = t.before[i] + terms[i].strength
	}
	t.grow(0, len(terms))
	return t
}

func (t *tree) grow(first, end int) {
	const leafTerms = 6
	at, head := len(t.nodes), &t.terms[first]
	n := node{low: head.place, high: head.place, width: head.width, day: head.day, first: int32(first), end: int32(end)}
	t.nodes = append(t.nodes, n)
	if end-first <= leafTerms {
		for i := first + 1; i < end; i++ {
			n.include(&t.terms[i].place, &t.terms[i].place, t.terms[i].width, t.terms[i].day)
		}
		t.nodes[at] = n
		return
	}
	middle := (first + end) / 2
	if differing := head.code ^ t.terms[end-1].code; differing != 0 {
		bit := uint64(1) << (bits.Len64(differing) - 1)
		middle = first + sort.Search(end-first, func(i int) bool { return t.terms[first+i].code&bit != 0 })
	}
	t.grow(first, middle)
	n.second = int32(len(t.nodes))
	t.grow(middle, end)
	for _, child := range [2]*node{&t.nodes[at+1], &t.nodes[n.second]} {
		n.include(&child.low, &child.high, child.width, child.day)
	}
	t.nodes[at] = n
}

// pick is a term of a short sum, which counts weight times.
type pick struct {
	index       int
	km2, weight float64
}

// query gathers the short sum at one place and time.
type query struct {
	place
	day float64
	// law is nil for the background, whose terms do not fade and fall off faster.
	law *omori
	// precision is the largest share of the sum that one drawn term may stand for.
	precision float64
	sum       float64 // the estimate so far
	skip      int     // the index of a term to leave out, or -1
	random    uint64
	picks     []pick
}

// start begins a sum to which floor will be added.
func (q *query) start(p place, day, floor float64) {
	q.place, q.day, q.sum, q.skip, q.picks = p, day, floor, -1, q.picks[:0]
}

// estimate returns the size of a term of unit strength. It takes Rho as 1/2 and P
// as 1, which need no logarithms.
func (q *query) estimate(km2, width, day float64) float64 {
	s := km2 + width
	if q.law == nil {
		return 1 / (s * s)
	}
	age := q.day - day
	return q.law.tau / (s * math.Sqrt(s) * (age + q.law.c) * (q.law.tau + age))
}

func (q *query) take(t *term, weight float64) {
	if t.index == q.skip {
		return
	}
	km2 := t.km2(&q.place)
	q.sum += weight * t.strength * q.estimate(km2, t.width, t.day)
	q.picks = append(q.picks, pick{t.index, km2, weight})
}

func (q *query) search(t *tree) { q.visit(t, 0, t.nodes[0].km2(&q.place)) }

func (q *query) visit(t *tree, at int32, km2 float64) {
	n := &t.nodes[at]
	strength := t.before[n.end] - t.before[n.first]
	switch {
	case strength*q.estimate(km2, n.width, n.day) < q.precision*q.sum:
		q.random = q.random*6364136223846793005 + 1442695040888963407 // Knuth's generator
		drawn := t.before[n.first] + strength*float64(q.random>>11)/(1<<53)
		low, high := n.first, n.end
		for high-low > 1 {
			if middle := (low + high) / 2; t.before[middle] <= drawn {
				low = middle
			} else {
				high = middle
			}
		}
		if strength > 0 {
			q.take(&t.terms[low], strength/t.terms[low].strength)
		}
	case n.second == 0:
		for i := n.first; i < n.end; i++ {
			q.take(&t.terms[i], 1)
		}
	default:
		near, far := at+1, n.second
		nearKm2, farKm2 := t.nodes[near].km2(&q.place), t.nodes[far].km2(&q.place)
		if farKm2 < nearKm2 {
			near, far, nearKm2, farKm2 = far, near, farKm2, nearKm2
		}
		q.visit(t, near, nearKm2)
		q.visit(t, far, farKm2)
	}
}

// nearest lowers the ascending squared distances in best to those of the terms nearest p.
func (t *tree) nearest(best []float64, p *place, at int32) {
	n := &t.nodes[at]
	if n.km2(p) >= best[len(best)-1] {
		return
	}
	if n.second == 0 {
		for i := n.first; i < n.end; i++ {
			km2 := t.terms[i].km2(p)
			if rank, _ := slices.BinarySearch(best, km2); rank < len(best) {
				copy(best[rank+1:], best[rank:])
				best[rank] = km2
			}
		}
		return
	}
	near, far := at+1, n.second
	if t.nodes[far].km2(p) < t.nodes[near].km2(p) {
		near, far = far, near
	}
	t.nearest(best, p, near)
	t.nearest(best, p, far)
}

// past holds the events so far in trees that grow with age, so that the events of one
// tree have all faded about alike.
type past struct {
	trees  []*tree // the oldest first
	newest []term  // in no tree yet
}

// add appends terms in time order. Adding many at once is quicker.
func (p *past) add(terms ...term) {
	const smallestTree = 16
	p.newest = append(p.newest, terms...)
	for len(p.newest) >= smallestTree {
		n := max(len(p.newest)/2, smallestTree/2)
		oldest := slices.Clone(p.newest[:n])
		slices.SortFunc(oldest, func(a, b term) int { return cmp.Or(byCode(a, b), a.index-b.index) })
		p.trees, p.newest = append(p.trees, newTree(oldest)), p.newest[n:]
	}
	// Two neighbours join once as many events have followed them as the pair holds.
	newer := len(p.newest)
	for i := len(p.trees) - 1; i > 0; i-- {
		if a, b := p.trees[i-1].terms, p.trees[i].terms; len(a)+len(b) <= 2*newer {
			p.trees = slices.Replace(p.trees, i-1, i+1, newTree(merge(a, b)))
			i--
		}
		newer += len(p.trees[i].terms)
	}
}

func merge(a, b []term) []term {
	merged := make([]term, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].code < a[0].code {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

func (p *past) search(q *query) {
	for i := range p.newest {
		q.take(&p.newest[i], 1)
	}
	for _, t := range slices.Backward(p.trees) {
		q.search(t)
	}
}
