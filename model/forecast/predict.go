package forecast

import (
	"fmt"
	"math"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

// A region is warming until what happened before its first event, which the
// bundle's background only estimates, matters little.
const (
	// With a full window: so many days, or so small a share of the Omori score.
	warmDays        = 30
	maxCarriedShare = 0.2
	// A quiet region needs years to fill its window. The rate model forecasts
	// alone once there are so many days and events.
	rateOnlyDays   = 90
	rateOnlyEvents = 5
)

// windowView is what depends on the events and not on the clock.
type windowView struct {
	current  bool
	features []float64 // nil until the window is full
	margin   float64
	drivers  [3]string
}

// envelope says whether the region can forecast, and if not, what it waits for.
func (r *Region) envelope() wire.Envelope {
	if r.isWarm() {
		return wire.NewEnvelope(r.clock, wire.OK)
	}
	c := r.model.manifest
	e := wire.NewEnvelope(r.clock, wire.Warming)
	e.Hint = fmt.Sprintf("needs more history: %d events of M%g+ over %d days, or %d over %d days; it holds %d",
		c.Window+1, c.Region.Mc, warmDays, rateOnlyEvents, rateOnlyDays, r.store.Len())
	return e
}

func (r *Region) isWarm() bool {
	n := r.store.Len()
	if n == 0 {
		return false
	}
	times, day := r.store.Times(), catalog.Days(r.clock)
	first := times[0]
	if n <= r.model.manifest.Window {
		return n >= rateOnlyEvents && day-first >= rateOnlyDays && r.model.background.precedes(first)
	}
	if day-first >= warmDays {
		return true
	}
	state := r.rates.At(times, r.store.Mags(), day)
	return r.rates.carriedShare(&state, first, day) <= maxCarriedShare
}

// forecast computes the result as of the clock.
func (r *Region) forecast(cause *catalog.Event) *Result {
	c, n := r.model.manifest, r.store.Len()
	r.current = true
	r.result = Result{Event: cause, Prediction: wire.CatalogPrediction{
		Envelope: r.envelope(), Region: r.name, Model: r.model.name, Events: n, Backfill: r.isBackfill(),
		Magnitude: c.Magnitude, HorizonDays: c.HorizonDays, BaseRate: wire.Number(c.Stack.BaseRate),
	}}
	p := &r.result.Prediction
	if n > 0 {
		e := r.store.At(n - 1)
		p.EventID, p.EventTime = e.Key(), e.Time
		p.EventMag, p.EventLatitude, p.EventLongitude = wire.Number(e.Mag), wire.Number(e.Latitude), wire.Number(e.Longitude)
	}
	if p.Status == wire.OK {
		r.answer(p)
	}
	return &r.result
}

func (r *Region) answer(p *wire.CatalogPrediction) {
	c := r.model.manifest
	state := r.rates.At(r.store.Times(), r.store.Mags(), catalog.Days(r.clock))
	inputs := r.rates.Inputs(&state)
	probability := c.RateStack.Predict(inputs[:InputTrees])
	p.RateProbability = wire.Number(probability)

	if w := r.viewWindow(); w.features != nil {
		inputs[InputTrees] = w.margin
		probability = c.Stack.Predict(inputs[:])
		p.TreesProbability = wire.Number(num.Sigmoid(w.margin))
		p.BValue, p.BPositive = wire.Number(w.features[catalog.FeatureB]), wire.Number(w.features[featureBPositive])
		p.Driver1, p.Driver2, p.Driver3 = w.drivers[0], w.drivers[1], w.drivers[2]
		r.result.FeatureNames, r.result.Features = featureNames[:len(w.features)], w.features
	}
	p.Probability = wire.Number(probability)
	r.model.horizons.fill(p, probability, &state)
}

func (r *Region) viewWindow() *windowView {
	w := &r.window
	if w.current {
		return w
	}
	*w = windowView{current: true, features: r.extractor.Row(r.store.Times(), r.store.Mags())}
	if w.features == nil {
		return w
	}
	w.margin = r.model.trees.Margin(num.Pick(nil, w.features, r.model.columns))
	if !r.unexplained {
		w.drivers = r.model.drivers(w.features)
	}
	return w
}

// drivers names the features that move the trees' answer most, either way.
func (m *Model) drivers(features []float64) (names [3]string) {
	shap := m.Contributions(features)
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
