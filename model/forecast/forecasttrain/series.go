package forecasttrain

import (
	"sort"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast"
)

// Data is one region of a catalogue, with its revisions resolved.
type Data struct {
	source string
	store  *catalog.Store // may hold events under the region's Mc too
	region catalog.Region
	series
}

// series is the events of a region as far as they are known on the day end.
type series struct {
	times, mags []float64
	end         float64
}

// NewData takes a store of at least one event, and the batch that filled it.
func NewData(source string, store *catalog.Store, b catalog.Batch) *Data {
	return &Data{source, store, store.Region(), series{store.Times(), store.Mags(), endOf(b, store.Region())}}
}

// batch returns the events, and a heartbeat at their end.
func (d *Data) batch() catalog.Batch {
	b := catalog.Batch{Events: make([]catalog.Event, 0, len(d.times)), Heartbeat: catalog.FromDays(d.end)}
	for i := range d.store.Len() {
		if e := d.store.At(i); d.region.Contains(e) {
			b.Events = append(b.Events, e)
		}
	}
	return b
}

// endOf returns the day up to which the catalogue is complete: its feed's clock.
func endOf(b catalog.Batch, region catalog.Region) float64 {
	end := forecast.Clock(b)
	if !region.To.IsZero() && region.To.Before(end) {
		end = region.To
	}
	return catalog.Days(end)
}

// count returns the number of events on or before day.
func (s series) count(day float64) int {
	return sort.Search(len(s.times), func(i int) bool { return s.times[i] > day })
}

// until returns the series as it was known on an earlier day.
func (s series) until(day float64) series {
	n := s.count(day)
	return series{s.times[:n], s.mags[:n], day}
}

// head returns the first n events, known until the last of them.
func (s series) head(n int) series { return series{s.times[:n], s.mags[:n], s.times[n-1]} }

// point is a moment at which a forecast is issued, after so many events.
type point struct {
	day      float64
	events   int
	midnight bool
}

// question labels points: will an event of the magnitude come within the days?
type question struct {
	magnitude, days float64
	positions       []int // of the events that reach the magnitude
	series
}

func (s series) ask(magnitude, days float64) question {
	q := question{magnitude: magnitude, days: days, series: s}
	for i, mag := range s.mags {
		if mag >= magnitude-catalog.Tolerance {
			q.positions = append(q.positions, i)
		}
	}
	return q
}

// known reports whether the point's horizon closes before the series ends. For
// the head of a series this is the embargo: no label reaches into the next part.
func (q question) known(p point) bool { return p.day+q.days <= q.end }

func (q question) happens(p point) bool {
	next := sort.SearchInts(q.positions, p.events)
	return next < len(q.positions) && q.times[q.positions[next]] <= p.day+q.days
}

// quiet reports whether no such event came in as many days up to the point.
func (q question) quiet(p point) bool {
	next := sort.SearchInts(q.positions, p.events)
	return next == 0 || q.times[q.positions[next-1]] < p.day-q.days
}

func indicator(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}
