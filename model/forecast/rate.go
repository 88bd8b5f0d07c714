package forecast

import (
	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
)

// The bundle only estimates what happened before a region's first event. The region
// is ready to forecast once that estimate matters little.
const (
	// With a full window, that takes warmDays, or until the estimate is at most
	// maxCarriedShare of the Omori score.
	warmDays        = 30
	maxCarriedShare = 0.2
	// A quiet region needs years to fill its window. The rate model forecasts
	// alone once it has this many days and events.
	rateOnlyDays   = 90
	rateOnlyEvents = 5
)

// rateModel follows the rate of earthquakes in a region. It is given the events
// whole, with their places.
type rateModel struct {
	*Model
	rates *temporal.Rates
}

// invalidate says that the events have changed from position on.
func (m rateModel) invalidate(position int) { m.rates.Invalidate(position) }

// isReady reports whether the events support a forecast on the given day.
func (m rateModel) isReady(events *catalog.Store, day float64) bool {
	n := events.Len()
	if n == 0 {
		return false
	}
	first := events.Times()[0]
	if n <= m.manifest.Window {
		return n >= rateOnlyEvents && day-first >= rateOnlyDays && m.background.Precedes(first)
	}
	if day-first >= warmDays {
		return true
	}
	state := m.rates.At(events.Times(), events.Mags(), day)
	return m.rates.CarriedShare(&state, first, day) <= maxCarriedShare
}

// forecast sets the result's probabilities. The trees adjust them once their window is full.
func (m rateModel) forecast(result *Result, events *catalog.Store, day float64, w *window) {
	state := m.rates.At(events.Times(), events.Mags(), day)
	inputs := m.rates.Inputs(&state)
	result.RateProbability = m.manifest.RateStack.Predict(inputs[:temporal.InputTrees])
	result.Probability = result.RateProbability
	if w.features != nil {
		inputs[temporal.InputTrees] = w.margin
		result.Probability = m.manifest.Stack.Predict(inputs[:])
	}
	result.Table = m.horizons.Table(result.Probability, &state)
}
