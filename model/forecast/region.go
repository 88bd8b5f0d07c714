package forecast

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
)

// Region holds one region's events and forecasts from them. The forecast depends
// on the set of events and heartbeats received, not on their order or batching.
// A Region is not safe for concurrent use.
type Region struct {
	events *catalog.Store
	clock  clock
	rate   rateModel
	window window // the trees' view of the events, which adjusts the rate model

	result   Result
	upToDate bool // result is for the present events and clock
}

// NewRegion returns a region with no events.
func NewRegion(m *Model) *Region {
	return &Region{
		events: catalog.NewStore(m.Region()),
		rate:   rateModel{m, temporal.NewRates(m.manifest.Rate, m.manifest.HorizonDays, m.background)},
		window: newWindow(m),
	}
}

// Apply takes a batch that arrived at the time received. Pass input from outside
// through [Screen] first.
//
// Apply calls emit with a forecast for each event that is the region's newest. It
// calls emit at most once more, if the batch also revised the past or advanced a live
// clock. A result is valid only during the call. If emit is nil, nothing is computed.
//
// If the region refuses some events, Apply takes the others and returns the first cause.
func (r *Region) Apply(b catalog.Batch, received time.Time, emit func(*Result)) (refused error) {
	forecastDue := false
	events := inTimeOrder(b.Events)
	for i := range events {
		e := &events[i]
		change := r.events.Apply(*e)
		if change.Err != nil {
			if refused == nil {
				refused = fmt.Errorf("event %q: %w", e.Key(), change.Err)
			}
			continue
		}
		advanced := r.advance(e.Time, received)
		if change.Altered() {
			r.clock.noteChange(e, change.Kind, received)
			r.rate.invalidate(change.Position)
			r.window.invalidate(change.Position)
			r.upToDate = false
		}
		if change.Kind == catalog.Appended && emit != nil {
			emit(r.forecast(true))
			forecastDue = false
		} else if change.Altered() || advanced && !r.clock.isBackfill() {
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
	r.result, r.upToDate = emptyResult(r.rate.Model), true
	result, day := &r.result, catalog.Days(r.clock.now)
	result.Time, result.Backfill, result.AtEvent = r.clock.now, r.clock.isBackfill(), atEvent
	if result.Events = r.events.Len(); result.Events > 0 {
		result.Newest = r.events.At(result.Events - 1)
	}
	if result.Ready = r.rate.isReady(r.events, day); result.Ready {
		r.window.update(r.events)
		r.window.describe(result)
		r.rate.forecast(result, r.events, day, &r.window)
	}
	return result
}

// Excluded counts the events that the region leaves out for the given reason.
func (r *Region) Excluded(reason catalog.Exclusion) int { return r.events.Count(reason) }

// Outcome reports whether an event of the magnitude came within the days after
// from. The answer is known only once the feed's clock has passed all those days,
// because scoring hits early and misses late would flatter a forecast.
func (r *Region) Outcome(from time.Time, magnitude, days float64) (happened, known bool) {
	start := catalog.Days(from)
	if r.clock.now.IsZero() || catalog.Days(r.clock.now) < start+days {
		return false, false
	}
	times := r.events.Times()
	after := func(day float64) int { return sort.Search(len(times), func(i int) bool { return times[i] > day }) }
	reaches := func(mag float64) bool { return mag >= magnitude-catalog.Tolerance }
	return slices.ContainsFunc(r.events.Mags()[after(start):after(start+days)], reaches), true
}

// Newest returns up to n of the region's newest events, oldest first.
func (r *Region) Newest(n int) []catalog.Event {
	first := max(0, r.events.Len()-n)
	events := make([]catalog.Event, r.events.Len()-first)
	for i := range events {
		events[i] = r.events.At(first + i)
	}
	return events
}
