package forecast

import (
	"sort"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
)

// The model takes the time before a region's first event as typical. The region is
// ready to forecast once that guess matters little: after warmDays or a full window
// of events, or at once after an event of warmMagnitude.
const (
	warmDays      = 30
	warmMagnitude = 6
)

// Outlook returns the region's rate model as of the feed's clock, for counts, maps and
// simulated catalogues. It stays valid when the region changes, and may be used on
// another goroutine. It is nil until the region has had an event or a heartbeat.
func (r *Region) Outlook() *etas.Outlook {
	if r.clock.now.IsZero() {
		return nil
	}
	o := r.outlook()
	o.Adjust(r.window.adjustment())
	return o.Clone()
}

// catchUp reads the events that have changed since it was last called.
func (r *Region) catchUp() {
	if !r.caughtUp {
		unchanged := r.events.read()
		r.window.read(r.events.times, r.events.mags, unchanged)
		r.caughtUp = true
	}
}

// outlook returns the rate model's own view, which the trees have not adjusted. It is valid until the next call.
func (r *Region) outlook() *etas.Outlook {
	r.catchUp()
	return r.events.rate.OutlookTo(&r.view, catalog.Days(r.clock.now))
}

func (r *Region) isReady(o *etas.Outlook) bool {
	if times := r.events.store.Times(); len(times) > 0 && o.Day-times[0] >= warmDays || r.window.features != nil {
		return true
	}
	mainshock, found := o.Mainshock()
	return found && mainshock.Mag >= warmMagnitude-catalog.Tolerance
}

// answer sets the result's probabilities and counts.
func (r *Region) answer(result *Result, o *etas.Outlook) {
	c := r.model.manifest
	result.RateProbability = o.Probability(c.Magnitude, c.HorizonDays)
	if adjustment := r.window.adjustment(); adjustment != 1 {
		o.Adjust(adjustment)
	}
	count := o.Count(c.Magnitude, c.HorizonDays)
	low, high := count.Range()
	result.Probability, result.Expected, result.ExpectedLow, result.ExpectedHigh = count.Probability, count.Expected, float64(low), float64(high)
	for i, magnitude := range model.TableMagnitudes {
		if magnitude < c.Region.Mc-catalog.Tolerance {
			continue // the region sees too few of these to be held to an answer
		}
		for j, days := range model.TableDays {
			result.Table[i][j] = o.Probability(magnitude, days)
		}
	}
	if mainshock, found := o.Mainshock(); found {
		store := r.events.store
		i := sort.SearchFloat64s(store.Times(), mainshock.Day)
		for store.Mags()[i] != mainshock.Mag {
			i++
		}
		result.Mainshock, result.LargerDay7 = store.At(i), o.Probability(mainshock.Mag+o.Model().Magnitudes.Step, 7)
	}
}
