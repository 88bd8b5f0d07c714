package learn

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// scale brings one column of one regime to a mean of 0 and a standard deviation
// of 1. The zero value stands for a column that is missing or constant.
type scale struct {
	// A signal is compressed first, because variances and counts have heavy
	// tails: by its logarithm if least is positive, and otherwise by the
	// inverse hyperbolic sine of its distance from middle, in widths.
	least, middle, width float64
	mean, deviation      float64
}

func fitScale(cycles []*cycle, column int, compress bool) scale {
	var values []float64
	for _, c := range cycles {
		values = appendColumn(values, c.Samples, column)
	}
	if len(values) < 2 || floats.Min(values) == floats.Max(values) {
		return scale{}
	}
	var s scale
	if least := floats.Min(values); compress && least > 0 {
		s.least = least / 100
	} else if compress {
		s.middle, s.width = medianAndSpread(values)
		s.width = cmp.Or(s.width, stat.StdDev(values, nil))
	}
	for i, x := range values {
		values[i] = s.compress(x)
	}
	s.mean, s.deviation = stat.MeanStdDev(values, nil)
	return s
}

func (s *scale) usable() bool { return s.deviation > 0 }

func (s *scale) compress(x float64) float64 {
	switch {
	case s.least > 0:
		return math.Log(max(x, s.least))
	case s.width > 0:
		return math.Asinh((x - s.middle) / s.width)
	}
	return x
}

// apply returns NaN for a missing value, and for any value of an unusable column.
func (s *scale) apply(x float32) float64 {
	if !s.usable() {
		return math.NaN()
	}
	return (s.compress(float64(x)) - s.mean) / s.deviation
}

// regime holds what makes the cycles of one regime comparable with another's.
type regime struct {
	cycles []*cycle
	clock  clock
	scales []scale // of each column
}

func (m *fitter) fitRegime(cycles []*cycle, number int) *regime {
	r := &regime{cycles: inRegime(cycles, number), clock: newClock(cycles, number)}
	for j := range m.columns.width() {
		m.pause()
		r.scales = append(r.scales, fitScale(r.cycles, j, j < m.columns.signals))
	}
	return r
}

// maxSignals is the most signals that the models read, which bounds the time of a fit.
const maxSignals = 8

// profile is a scaled column's mean in each tenth of a cycle.
type profile [10]float64

func (r *regime) profile(column int) profile {
	var sums, counts profile
	for _, c := range r.cycles {
		for _, s := range c.Samples {
			if x := r.scales[column].apply(s.Values[column]); !math.IsNaN(x) {
				part := min(int(float64(len(sums))*(s.Time-c.Start)/c.length()), len(sums)-1)
				sums[part], counts[part] = sums[part]+x, counts[part]+1
			}
		}
	}
	for part := range sums {
		sums[part] /= max(counts[part], 1)
	}
	return sums
}

// chooseSignals returns the usable signals that follow the cycle most closely.
func (m *fitter) chooseSignals() []int {
	var chosen []int
	swing := make([]float64, m.columns.signals)
	for j := range swing {
		if m.regime.scales[j].usable() {
			m.pause()
			p := m.regime.profile(j)
			chosen, swing[j] = append(chosen, j), floats.Norm(p[:], 2)
		}
	}
	slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(swing[b], swing[a]) })
	return chosen[:min(len(chosen), maxSignals)]
}

// resembles reports whether the signals run the same course through a cycle in
// both regimes, as they do when only the gain or the speed has changed.
func (r *regime) resembles(other *regime, signals []int) bool {
	const tolerance = 0.25 // root mean square, in standard deviations
	var squares float64
	for _, j := range signals {
		a, b := r.profile(j), other.profile(j)
		distance := floats.Distance(a[:], b[:], 2)
		squares += distance * distance / float64(len(a)*len(signals))
	}
	return squares < tolerance*tolerance
}
