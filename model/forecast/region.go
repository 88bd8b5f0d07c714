package forecast

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// Region holds one region's events and forecasts from them. The forecast depends
// on the set of events and heartbeats received, not on their order or batching, apart from the
// small error that [etas.History.Revise] states for changes to old events.
// A Region is not safe for concurrent use.
type Region struct {
	model  *Model
	events events
	clock  clock
	window window // the trees' view of the events, which adjusts the rate model

	caughtUp bool // the events and the window have read the store as it is
	view     etas.Outlook
	result   Result
	upToDate bool // result is for the present events and clock
}

// NewRegion returns a region with no events.
func NewRegion(m *Model) *Region {
	return &Region{model: m, events: newEvents(m), window: newWindow(m)}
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
			r.events.note(change)
			r.upToDate, r.caughtUp = false, false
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
	result.Events = len(r.events.times)
	for result.Newest = range r.events.newest {
		break
	}
	if result.Ready = r.isReady(outlook); result.Ready {
		r.window.describe(result, r.events.mags, outlook.Completeness())
		r.answer(result, outlook)
	}
	return result
}

// Excluded counts the events that the region leaves out for the given reason.
func (r *Region) Excluded(reason catalog.Exclusion) int {
	count := r.events.store.Count(reason)
	if reason == catalog.OutsideArea { // the store also holds those that are near the area
		r.catchUp()
		count += r.events.store.Len() - len(r.events.times)
	}
	return count
}

// Outcome reports whether an event of the magnitude came within the days after
// from. The answer is known only once the feed's clock has passed all those days,
// because scoring hits early and misses late would flatter a forecast. It is never
// known if they meet a hole in the feed.
func (r *Region) Outcome(from time.Time, magnitude, days float64) (happened, known bool) {
	start := catalog.Days(from)
	if r.clock.now.IsZero() || catalog.Days(r.clock.now) < start+days {
		return false, false
	}
	if r.catchUp(); (etas.Period{From: start, To: start + days}).Meets(r.events.rate.Holes(catalog.Days(r.clock.now))) {
		return false, false
	}
	times := r.events.times
	after := func(day float64) int { return sort.Search(len(times), func(i int) bool { return times[i] > day }) }
	reaches := func(mag float64) bool { return mag >= magnitude-catalog.Tolerance }
	return slices.ContainsFunc(r.events.mags[after(start):after(start+days)], reaches), true
}

// Newest returns up to n of the region's newest events, oldest first.
func (r *Region) Newest(n int) []catalog.Event {
	r.catchUp()
	events := make([]catalog.Event, 0, min(n, len(r.events.times)))
	for e := range r.events.newest {
		if len(events) == n {
			break
		}
		events = append(events, e)
	}
	slices.Reverse(events)
	return events
}

// Since yields the region's events from a time on, oldest first. The region must not change meanwhile.
func (r *Region) Since(t time.Time) iter.Seq[catalog.Event] {
	return func(yield func(catalog.Event) bool) {
		store := r.events.store
		for i := sort.SearchFloat64s(store.Times(), catalog.Days(t)); i < store.Len(); i++ {
			if e := store.At(i); r.events.region.ContainsPoint(e.Latitude, e.Longitude) && !yield(e) {
				return
			}
		}
	}
}
