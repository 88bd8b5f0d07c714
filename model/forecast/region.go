package forecast

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// Region holds one region's events and forecasts from them. The forecast depends
// on the set of events and heartbeats received, not on their order or batching.
// A Region is not safe for concurrent use.
type Region struct {
	model  *Model
	events events
	clock  clock
	rate   *etas.History // of the store's events, as far as it has read them
	window window        // the trees' view of the events, which adjusts the rate model

	result   Result
	upToDate bool // result is for the present events and clock
}

// NewRegion returns a region with no events.
func NewRegion(m *Model) *Region {
	return &Region{model: m, events: newEvents(m.Region()), rate: m.process.NewHistory(), window: newWindow(m)}
}

// Apply takes a batch that arrived at the time received. Pass input from outside
// through [Screen] first.
//
// Apply calls emit with a forecast for each event that is the region's newest, and for
// one just outside the area that reaches the model's magnitude. It calls emit at most once more,
// if the batch also revised the past or advanced a live clock.
// A result is valid only during the call. If emit is nil, nothing is computed.
//
// If the region refuses some events, Apply takes the others and returns the first cause.
func (r *Region) Apply(b catalog.Batch, received time.Time, emit func(*Result)) (refused error) {
	forecastDue := false
	events := inTimeOrder(b.Events)
	for i := range events {
		e := &events[i]
		change := r.events.store.Apply(*e)
		if change.Err != nil {
			if refused == nil {
				refused = fmt.Errorf("event %q: %w", e.Key(), change.Err)
			}
			continue
		}
		advanced := r.advance(e.Time, received)
		if change.Altered() {
			r.clock.noteChange(e, change.Kind, received)
			r.rate.Rewind(change.Position)
			r.window.invalidate(r.events.invalidate(change.Position))
			r.upToDate = false
		}
		appended := change.Kind == catalog.Appended
		inside := appended && r.events.region.ContainsPoint(e.Latitude, e.Longitude)
		if emit != nil && (inside || appended && e.Mag >= r.model.manifest.Magnitude-catalog.Tolerance) {
			emit(r.forecast(inside))
			forecastDue = false
		} else if change.Altered() && !appended || (advanced || appended) && !r.clock.isBackfill() {
			forecastDue = true
		}
	}
	if moved := r.advance(b.Heartbeat, received); (moved || forecastDue) && emit != nil && !r.clock.now.IsZero() {
		emit(r.forecast(false))
	}
	return refused
}

// inTimeOrder is [catalog.Sort] without changing the caller's events.
func inTimeOrder(events []catalog.Event) []catalog.Event {
	if !slices.IsSortedFunc(events, catalog.Compare) {
		events = slices.Clone(events)
		catalog.Sort(events)
	}
	return events
}

// advance moves the clock forward to t, and reports whether it moved.
func (r *Region) advance(t, received time.Time) bool {
	moved := r.clock.advance(t, received)
	r.upToDate = r.upToDate && !moved
	return moved
}

// Clock returns the time of the newest event or heartbeat, or the zero time.
func (r *Region) Clock() time.Time { return r.clock.now }

// Forecast returns the forecast as of the feed's clock. The result is valid until
// the region is next changed.
func (r *Region) Forecast() *Result {
	if !r.upToDate {
		r.forecast(false)
	}
	return &r.result
}

func (r *Region) forecast(atEvent bool) *Result {
	r.result, r.upToDate = emptyResult(r.model), true
	result := &r.result
	result.Time, result.Backfill, result.AtEvent = r.clock.now, r.clock.isBackfill(), atEvent
	if r.clock.now.IsZero() {
		return result
	}
	outlook := r.outlook()
	if result.Events = len(r.events.times); result.Events > 0 {
		result.Newest = r.events.at(result.Events - 1)
	}
	if result.Ready = r.isReady(outlook); result.Ready {
		r.window.describe(result, r.events.mags, outlook.Completeness())
		r.answer(result, outlook)
	}
	return result
}

// Excluded counts the events that the region leaves out for the given reason.
func (r *Region) Excluded(reason catalog.Exclusion) int { return r.events.store.Count(reason) }

// Outcome reports whether an event of the magnitude came within the days after
// from. The answer is known only once the feed's clock has passed all those days,
// because scoring hits early and misses late would flatter a forecast. It is never
// known if they meet a hole in the feed.
func (r *Region) Outcome(from time.Time, magnitude, days float64) (happened, known bool) {
	start := catalog.Days(from)
	if r.clock.now.IsZero() || catalog.Days(r.clock.now) < start+days {
		return false, false
	}
	if r.catchUp(); (etas.Period{From: start, To: start + days}).Meets(r.rate.Holes(catalog.Days(r.clock.now))) {
		return false, false
	}
	times := r.events.times
	after := func(day float64) int { return sort.Search(len(times), func(i int) bool { return times[i] > day }) }
	reaches := func(mag float64) bool { return mag >= magnitude-catalog.Tolerance }
	return slices.ContainsFunc(r.events.mags[after(start):after(start+days)], reaches), true
}

// Newest returns up to n of the region's newest events, oldest first.
func (r *Region) Newest(n int) []catalog.Event {
	r.events.update()
	first := max(0, len(r.events.times)-n)
	events := make([]catalog.Event, len(r.events.times)-first)
	for i := range events {
		events[i] = r.events.at(first + i)
	}
	return events
}
