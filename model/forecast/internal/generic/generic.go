// Package generic computes 428 general-purpose time-series features of a window
// of magnitudes. They are the control against which the seismic features are
// judged: tsfresh 0.21's comprehensive set, under its names and with its
// definitions, except the linear trends and those that are undefined for 50 values.
// The values are used as given, without scaling.
package generic

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Count is the number of features.
const Count = 428

// Names returns the features' names, in the order that Extract writes them.
// Some hold quotes, commas and spaces.
func Names() []string {
	var names []string
	for _, f := range families() {
		names = append(names, f.names...)
	}
	return names
}

// Extractor computes the features of windows of one length. It owns its
// scratch, so each goroutine needs its own.
type Extractor struct {
	families []family
	n        float64

	// The current window, and what several families need of it.
	x, sorted, centred, steps []float64
	lo, hi, sum, energy       float64
	mean, variance, std       float64
	correlations              []float64 // by lag
	ranks                     []int     // how many values are smaller

	spare      []float64 // as long as a window
	logs       []float64 // of the counts from 0 to a window's length
	tallies    []int     // all 0 between uses
	codes      []int
	digits     [10]float64
	neighbours []neighbours
	spectra    spectra
	wavelets   wavelets
	fit        regression
}

// NewExtractor returns an extractor for windows of the given length, which must be at least 1.
func NewExtractor(window int) *Extractor {
	if window < 1 {
		panic(fmt.Sprintf("generic: the window has length %d, want at least 1", window))
	}
	e := &Extractor{
		families: families(), n: float64(window),
		sorted: make([]float64, window), centred: make([]float64, window), steps: make([]float64, window-1),
		correlations: make([]float64, min(window, maxLag+1)), ranks: make([]int, window),
		spare: make([]float64, window), logs: make([]float64, window+1),
		tallies: make([]int, maxOrderings), codes: make([]int, window), neighbours: make([]neighbours, window),
		spectra: newSpectra(window), wavelets: newWavelets(window),
	}
	for count := 1; count <= window; count++ {
		e.logs[count] = math.Log(float64(count))
	}
	return e
}

// Extract fills dst, of length [Count], with the features of window, oldest
// value first. A feature that is undefined is NaN, and all are if the window
// holds a value that is not a number within ±1e50. Only sample_entropy can be
// infinite, as in tsfresh. Extract panics if a slice has the wrong length, and
// allocates only in its first calls.
func (e *Extractor) Extract(dst, window []float64) {
	if len(dst) != Count || len(window) != len(e.sorted) {
		panic(fmt.Sprintf("generic: %d features of %d values, want %d of %d", len(dst), len(window), Count, len(e.sorted)))
	}
	for i := range dst {
		dst[i] = math.NaN()
	}
	if slices.ContainsFunc(window, func(v float64) bool { return !(math.Abs(v) <= 1e50) }) {
		return
	}
	e.prepare(window)
	rest := dst
	for _, f := range e.families {
		f.compute(e, rest[:len(f.names)])
		rest = rest[len(f.names):]
	}
}

func (e *Extractor) prepare(x []float64) {
	e.x = x
	copy(e.sorted, x)
	slices.Sort(e.sorted)
	e.lo, e.hi = e.sorted[0], e.sorted[len(x)-1]
	e.sum, e.energy = pairwiseSum(x), floats.Dot(x, x)
	e.mean = min(max(e.sum/e.n, e.lo), e.hi) // rounding must not give equal values a spread
	for i, v := range x {
		e.ranks[i], _ = slices.BinarySearch(e.sorted, v)
		e.centred[i] = v - e.mean
		e.spare[i] = e.centred[i] * e.centred[i]
	}
	e.variance = pairwiseSum(e.spare) / e.n
	e.std = math.Sqrt(e.variance)
	floats.SubTo(e.steps, x[1:], x[:len(x)-1])
	for lag := range e.correlations {
		e.correlations[lag] = ratio(floats.Dot(e.centred[lag:], e.centred[:len(x)-lag]), (e.n-float64(lag))*e.variance)
	}
}

// pairwiseSum adds in NumPy's order. Magnitudes lie on a grid, so one often
// equals the mean, and the last bit then decides on which side it is counted.
func pairwiseSum(x []float64) (sum float64) {
	if len(x) > 128 {
		half := len(x) / 2 &^ 7
		return pairwiseSum(x[:half]) + pairwiseSum(x[half:])
	}
	var s [8]float64
	whole := len(x) &^ 7
	for i, v := range x[:whole] {
		s[i&7] += v
	}
	sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
	for _, v := range x[whole:] {
		sum += v
	}
	return sum
}

// quantile interpolates linearly between sorted values.
func quantile(sorted []float64, level float64) float64 {
	whole, part := math.Modf(level * float64(len(sorted)-1))
	a, b := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return a + (b-a)*part
}

// meanAndVariance divides by the count, and gives zeros for no values.
func meanAndVariance(x []float64) (mean, variance float64) {
	n := float64(max(len(x), 1))
	mean = floats.Sum(x) / n
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	return mean, variance / n
}

// ratio is a/b, or NaN where that is infinite.
func ratio(a, b float64) float64 {
	if r := a / b; !math.IsInf(r, 0) {
		return r
	}
	return math.NaN()
}

func count(x []float64, match func(float64) bool) (n float64) {
	for _, v := range x {
		n += indicator(match(v))
	}
	return n
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func indicator(condition bool) float64 { return float64(oneIf(condition)) }
