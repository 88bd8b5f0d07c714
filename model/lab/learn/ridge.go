package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// table is the data of one fit.
type table struct {
	x [][]float64 // NaN is a missing value
	// phase says where in its cycle each row lies, in typical cycles.
	phase, y, weight []float64
}

func (t *table) add(x []float64, phase, y, weight float64) {
	t.x, t.phase, t.y, t.weight = append(t.x, x), append(t.phase, phase), append(t.y, y), append(t.weight, weight)
}

// outlying is the most standard deviations by which a feature counts as unusual.
const outlying = 3.5

// phaseRidge is a linear model whose coefficients change along the cycle. At
// each knot it has a ridge regression on the rows near that phase, and between
// knots it interpolates. A feature enters as its departure from what is usual
// at that phase, which is what tells a long cycle from a short one.
type phaseRidge []knot

type knot struct {
	phase float64
	// Each feature's usual value is level + slope × the distance from the knot's phase.
	level, slope, deviation []float64
	// coefficients are those of 1, that distance and the features.
	coefficients []float64
}

// fitPhaseRidge puts a knot at each of the rising phases that has enough rows
// near it. penalty is the ridge, in the units of the rows' weights.
func (m *fitter) fitPhaseRidge(t *table, phases []float64, penalty float64) phaseRidge {
	var r phaseRidge
	var near table
	for i, phase := range phases {
		reach := 0.0
		for _, neighbour := range phases[max(i-1, 0):min(i+2, len(phases))] {
			reach = max(reach, 2*math.Abs(neighbour-phase))
		}
		near = table{near.x[:0], near.phase[:0], near.y[:0], near.weight[:0]}
		for row, p := range t.phase {
			if d := (p - phase) / reach; math.Abs(d) < 1 {
				near.add(t.x[row], p, t.y[row], t.weight[row]*(1-d*d)*(1-d*d))
			}
		}
		m.pause()
		if k, ok := m.fitKnot(&near, phase, reach, penalty); ok {
			r = append(r, k)
		}
	}
	return r
}

func (m *fitter) fitKnot(t *table, phase, reach, penalty float64) (knot, bool) {
	const fewestRows = 4
	if len(t.y) < fewestRows {
		return knot{}, false
	}
	k := knot{phase: phase}
	k.fitUsual(t)
	// With y as a last column, one product gives both sides of the normal equations.
	n := len(k.level) + 2
	m.design = slices.Grow(m.design[:0], len(t.y)*(n+1))
	design := m.design
	for i, x := range t.x {
		design = append(k.appendTerms(design, x, t.phase[i]), t.y[i])
		floats.Scale(math.Sqrt(t.weight[i]), design[i*(n+1):])
	}
	products := mat.NewSymDense(n+1, nil)
	blas64.Syrk(blas.Trans, 1, blas64.General{Rows: len(t.y), Cols: n + 1, Stride: n + 1, Data: design}, 0, products.RawSymmetric())
	right := mat.NewVecDense(n, nil)
	for j := range n {
		ridge := penalty
		if j < 2 {
			ridge = 0.01 * math.Pow(reach, float64(2*j)) // just enough to keep the line solvable
		}
		products.SetSym(j, j, products.At(j, j)+ridge)
		right.SetVec(j, products.At(j, n))
	}
	var factors mat.Cholesky
	var solution mat.VecDense
	if !factors.Factorize(products.SliceSym(0, n)) || factors.SolveVecTo(&solution, right) != nil {
		return knot{}, false
	}
	k.coefficients = solution.RawVector().Data
	return k, true
}

// fitUsual fits a weighted line in the phase to each feature.
func (k *knot) fitUsual(t *table) {
	type sums struct{ w, p, pp, x, px, xx float64 }
	all := make([]sums, len(t.x[0]))
	for i, row := range t.x {
		w, p := t.weight[i], t.phase[i]-k.phase
		for j, x := range row {
			if s := &all[j]; !math.IsNaN(x) {
				s.w, s.p, s.pp = s.w+w, s.p+w*p, s.pp+w*p*p
				s.x, s.px, s.xx = s.x+w*x, s.px+w*p*x, s.xx+w*x*x
			}
		}
	}
	const least = 1e-6 // keeps rounding errors in a constant feature from passing for a signal
	for _, s := range all {
		p, x := s.p/s.w, s.x/s.w
		covariance := s.px/s.w - p*x
		slope := covariance / (s.pp/s.w - p*p + least)
		k.level, k.slope = append(k.level, x-slope*p), append(k.slope, slope)
		k.deviation = append(k.deviation, math.Sqrt(max(s.xx/s.w-x*x-slope*covariance, least)))
	}
}

func (k *knot) appendTerms(dst, x []float64, phase float64) []float64 {
	distance := phase - k.phase
	dst = append(dst, 1, distance)
	for j, level := range k.level {
		z := (x[j] - level - k.slope[j]*distance) / k.deviation[j]
		switch {
		case z > outlying:
			z = outlying
		case z < -outlying:
			z = -outlying
		case math.IsNaN(z):
			z = 0
		}
		dst = append(dst, z)
	}
	return dst
}

// predict returns NaN if the model has no knots or the phase is NaN.
func (r phaseRidge) predict(x []float64, phase float64) float64 {
	if len(r) == 0 || math.IsNaN(phase) {
		return math.NaN()
	}
	phase = min(max(phase, r[0].phase), r[len(r)-1].phase)
	var terms [2 + maxFeatures]float64
	at := func(k *knot) float64 { return floats.Dot(k.coefficients, k.appendTerms(terms[:0], x, phase)) }
	for i := 1; i < len(r); i++ {
		if before, after := &r[i-1], &r[i]; phase <= after.phase {
			share := (phase - before.phase) / (after.phase - before.phase)
			return (1-share)*at(before) + share*at(after)
		}
	}
	return at(&r[0])
}
