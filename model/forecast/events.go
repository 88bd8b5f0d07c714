package forecast

import (
	"math"
	"slices"
	"sort"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// marginKm is how far outside an area an event can be and still trigger in it.
const marginKm = 200

// Surroundings returns a selection of a region's events and of those near its area.
func Surroundings(region catalog.Region) catalog.Region {
	region.MarginKm = marginKm
	return region
}

// Area returns a region's area as ETAS takes it, or nil if it has none.
func Area(region catalog.Region) *etas.Area {
	if !region.HasArea() {
		return nil
	}
	b := region.Bounds()
	return etas.NewArea(b.South, b.North, b.West, b.Width(), region.ContainsPoint)
}

// RateEvent returns event i of a store of the region's surroundings, as ETAS takes it.
func RateEvent(region catalog.Region, store *catalog.Store, i int) etas.Event {
	e := store.At(i)
	return etas.Event{Day: store.Times()[i], Mag: e.Mag, Latitude: e.Latitude, Longitude: e.Longitude, Outside: !region.ContainsPoint(e.Latitude, e.Longitude)}
}

// maxRevisions is how many separate changes to the past wait to be read. More are taken as one.
const maxRevisions = 64

// events holds the events of a region's surroundings, and keeps what is made of them up to date.
type events struct {
	region catalog.Region
	store  *catalog.Store

	// These describe the store as it was last read.
	rate        *etas.History
	times, mags []float64 // of the region's own events
	lastDay     float64   // of all the events
	// revised holds the periods, up to lastDay, in which the store has changed since.
	revised []etas.Period
}

func newEvents(m *Model) events {
	return events{region: m.Region(), store: catalog.NewStore(m.Surroundings()), rate: m.process.NewHistory(), lastDay: math.Inf(-1)}
}

// note takes a change that has altered the store.
func (e *events) note(c catalog.Change) {
	if c.From > e.lastDay || c.From == e.lastDay && c.Kind == catalog.Appended {
		return
	}
	period := etas.Period{From: c.From, To: min(c.To, e.lastDay)}
	if len(e.revised) == maxRevisions {
		for _, other := range e.revised {
			period = etas.Period{From: min(period.From, other.From), To: max(period.To, other.To)}
		}
		e.revised = e.revised[:0]
	}
	if !slices.ContainsFunc(e.revised, func(other etas.Period) bool { return other.From <= period.From && period.To <= other.To }) {
		e.revised = append(e.revised, period)
	}
}

// read catches up with the store. It returns how many of the region's own events are as they were.
func (e *events) read() (unchanged int) {
	unchanged = len(e.times)
	revisions := make([]etas.Revision, len(e.revised))
	for k, period := range e.revised {
		var times, mags []float64
		revisions[k].Period = period
		for i, end := within(e.store.Times(), period); i < end; i++ {
			event := RateEvent(e.region, e.store, i)
			if revisions[k].Events = append(revisions[k].Events, event); !event.Outside {
				times, mags = append(times, event.Day), append(mags, event.Mag)
			}
		}
		from, to := within(e.times, period)
		e.times, e.mags, unchanged = slices.Replace(e.times, from, to, times...), slices.Replace(e.mags, from, to, mags...), min(unchanged, from)
	}
	e.rate.Revise(revisions...)
	e.revised, e.lastDay = e.revised[:0], math.Inf(-1)
	for i := e.rate.Len(); i < e.store.Len(); i++ {
		event := RateEvent(e.region, e.store, i)
		if e.rate.Append(event); !event.Outside {
			e.times, e.mags = append(e.times, event.Day), append(e.mags, event.Mag)
		}
	}
	if n := e.store.Len(); n > 0 {
		e.lastDay = e.store.Times()[n-1]
	}
	return unchanged
}

// within returns the bounds of the ascending times that are in a period, both ends included.
func within(times []float64, p etas.Period) (from, to int) {
	return sort.SearchFloat64s(times, p.From), sort.Search(len(times), func(i int) bool { return times[i] > p.To })
}

// newest yields the region's own events, newest first.
func (e *events) newest(yield func(catalog.Event) bool) {
	if len(e.times) == 0 {
		return
	}
	_, end := within(e.store.Times(), etas.Period{To: e.times[len(e.times)-1]})
	for i := end - 1; i >= 0; i-- {
		if event := e.store.At(i); e.region.ContainsPoint(event.Latitude, event.Longitude) && !yield(event) {
			return
		}
	}
}
