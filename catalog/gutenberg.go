package catalog

import (
	"math"
	"math/bits"

	"github.com/tphakala/simd/f64"
)

// line is the Gutenberg-Richter relation log10 N(>= M) = a - b M.
type line struct{ a, b float64 }

// magnitudeWindow computes the features that depend on a window's magnitudes.
type magnitudeWindow struct {
	mc        float64
	log10     []float64 // of each count up to the window's size
	energies  []energy  // by position in the series, modulo a power of two
	bins      []int32
	logCounts []float64
}

// energy remembers an event's root energy while it stays in the window.
type energy struct{ mag, root float64 }

func newMagnitudeWindow(size int, mc float64) magnitudeWindow {
	w := magnitudeWindow{mc: mc, log10: make([]float64, size+1), energies: make([]energy, 1<<bits.Len(uint(size)))}
	for n := range w.log10 {
		w.log10[n] = math.Log10(float64(n))
	}
	for i := range w.energies {
		w.energies[i].mag = math.NaN()
	}
	return w
}

func pow10(x float64) float64 { return math.Exp(x * math.Ln10) }

// describe fills its part of row. mags starts at position first of the series
// and lasts span days.
func (w *magnitudeWindow) describe(row *[FeatureCount]float64, mags []float64, first int, span float64) {
	n := float64(len(mags))
	lowest, highest := f64.Min(mags), f64.Max(mags)
	var excess, squares float64
	for _, m := range mags {
		excess += m - lowest
		squares += (m - lowest) * (m - lowest)
	}
	spread := math.Sqrt(max(0, squares-excess*excess/n) / (n - 1) / n)
	row[featureMean] = lowest + excess/n
	row[featureRate] = ratio(w.rootEnergy(mags, first), span)

	aki := ratio(math.Log10E, excess/n)
	logCounts := w.exceedances(mags, lowest, highest)
	fits := [2]line{{w.log10[len(mags)] + aki*lowest, aki}, fitLeastSquares(logCounts, lowest)}
	if lowest != w.mc {
		logCounts = w.exceedances(mags, w.mc, highest)
	}
	for k, fit := range fits {
		row[FeatureB+2*k], row[featureA+2*k] = fit.b, fit.a
		row[featureSigB+k] = 2.3 * fit.b * fit.b * spread
		row[featureDef+k] = highest - ratio(fit.a, fit.b)
		row[featureEta+k] = fit.misfit(logCounts, w.mc) / (n - 1)
		row[featureX7+k] = pow10(-3 * fit.b)
		fit.recurrenceTimes(row[featureTr+k*recurrenceCount:][:recurrenceCount], span)
	}
}

// rootEnergy sums the square roots of the energies, log10 E = 11.8 + 1.5 M ergs.
func (w *magnitudeWindow) rootEnergy(mags []float64, first int) (sum float64) {
	energies := w.energies
	for i, m := range mags {
		e := &energies[(first+i)&(len(energies)-1)]
		if e.mag != m {
			*e = energy{m, pow10((11.8 + 1.5*m) / 2)}
		}
		sum += e.root
	}
	return sum
}

// exceedances returns log10 N(>= level) for the levels from, from + 0.1, … up
// to highest. The result is valid until the next call.
func (w *magnitudeWindow) exceedances(mags []float64, from, highest float64) []float64 {
	level := func(m float64) int { return int((m - from + Tolerance) * (1 / binWidth)) }
	levels := level(highest) + 1
	w.bins, w.logCounts = resized(w.bins, levels), resized(w.logCounts, levels)
	bins := w.bins
	clear(bins)
	for _, m := range mags {
		bins[level(m)]++
	}
	count := int32(0)
	for k := levels - 1; k >= 0; k-- {
		count += bins[k]
		w.logCounts[k] = w.log10[count]
	}
	return w.logCounts
}

// fitLeastSquares fits the line, unweighted, to exceedances that start at from.
func fitLeastSquares(logCounts []float64, from float64) line {
	n := float64(len(logCounts))
	middle := (n - 1) / 2
	var sum, moment float64
	for k, y := range logCounts {
		sum += y
		moment += (float64(k) - middle) * y
	}
	b := -ratio(moment, binWidth*n*(n*n-1)/12)
	return line{sum/n + b*(from+binWidth*middle), b}
}

// misfit is the sum of squared residuals of exceedances that start at from.
func (l line) misfit(logCounts []float64, from float64) (sum float64) {
	for k, y := range logCounts {
		residual := y - (l.a - l.b*(from+binWidth*float64(k)))
		sum += residual * residual
	}
	return sum
}

// recurrenceTimes gives the days between events of M4.0, M4.1, … and above.
func (l line) recurrenceTimes(dst []float64, span float64) {
	exponent := l.b*recurrenceFrom - l.a
	if math.Abs(exponent) > 250 { // a product from here could be stuck at 0 or infinity
		for k := range dst {
			dst[k] = span * pow10(exponent+l.b*binWidth*float64(k))
		}
		return
	}
	days, step := span*pow10(exponent), pow10(l.b*binWidth)
	for k := range dst {
		dst[k] = days
		days *= step
	}
}
