package forecast

import (
	"math"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/internal/num"
)

// window holds what the trees make of a region's newest events. It does not depend on the clock.
type window struct {
	model     *Model
	extractor *Extractor
	// skipDrivers leaves out the drivers, which cost more than the rest of a forecast.
	skipDrivers bool

	events   int       // that it has read
	features []float64 // nil until the window is full
	picked   []float64 // those that the trees take
	shap     []float64
	margin   float64 // the trees' answer, in log-odds
	drivers  [3]string
}

func newWindow(m *Model) window {
	c, columns := m.manifest, append([]int{featureBPositive}, m.columns...)
	return window{model: m, shap: make([]float64, len(m.columns)+1), extractor: NewExtractor(c.Window, c.Region.Mc, columns, m.tallies)}
}

// read takes the region's events, of which so many are as they were the last time.
func (w *window) read(times, mags []float64, unchanged int) {
	if unchanged == w.events && unchanged == len(times) {
		return
	}
	w.extractor.ssf.Invalidate(unchanged)
	w.events, w.features = len(times), w.extractor.Row(times, mags)
	if w.features == nil || w.model.trees == nil {
		return
	}
	w.picked = num.Pick(w.picked[:0], w.features, w.model.columns)
	w.margin = w.model.trees.Margin(w.picked)
	if !w.skipDrivers {
		w.model.trees.Contributions(w.shap, w.picked)
		w.drivers = w.model.drivers(w.shap[:len(w.picked)])
	}
}

// adjustment returns the number by which the trees multiply the rate.
func (w *window) adjustment() float64 {
	if w.features == nil || w.model.trees == nil {
		return 1
	}
	term := w.model.manifest.TreesTerm
	return math.Exp(term.Weight * term.Centre(w.margin))
}

// describe sets the parts of a result that come from the window. The catalogue is
// complete from the given magnitude.
func (w *window) describe(result *Result, mags []float64, complete float64) {
	if w.features == nil {
		return
	}
	if w.model.trees != nil {
		result.TreesProbability, result.Drivers = num.Sigmoid(w.margin), w.drivers
	}
	result.BValue, result.BPositive = bValue(mags[len(mags)-w.model.manifest.Window:], complete), w.features[featureBPositive]
	result.FeatureNames, result.Features = featureNames[:len(w.features)], w.features
}

// bValue is Aki's estimate from the magnitudes that reach complete, with Utsu's
// allowance of half a step for their rounding.
func bValue(mags []float64, complete float64) float64 {
	var count, excess float64
	for _, mag := range mags {
		if mag >= complete-catalog.Tolerance {
			count, excess = count+1, excess+mag-complete
		}
	}
	if count < MinWindow {
		return math.NaN()
	}
	return math.Log10E / (excess/count + etas.RoundingStep(mags)/2)
}

// drivers names the features whose contributions are largest, either way. It overwrites them.
func (m *Model) drivers(shap []float64) (names [3]string) {
	for rank := range names {
		best := 0
		for i, v := range shap {
			if math.Abs(v) > math.Abs(shap[best]) {
				best = i
			}
		}
		if shap[best] == 0 {
			break
		}
		names[rank], shap[best] = m.manifest.Features[best], 0
	}
	return names
}
