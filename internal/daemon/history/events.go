package history

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/wire"
)

const (
	newestEvents  = 500
	largestEvents = 1500
	// markStretches bounds the marks, at two a stretch.
	markStretches = 1000
)

// Start returns the time from which [AddEvents] needs a region's events.
func Start(chart *wire.CatalogChart) time.Time { return fromEpoch(chart.From) }

// AddEvents gives a chart its marks and, unless it is brief, its events. events are those
// of the chart's span in order of time, and are walked once.
func AddEvents(chart *wire.CatalogChart, events iter.Seq[catalog.Event], brief bool) {
	var recent, large []catalog.Event
	floor := -100.0 // no smaller event can be among the largest
	for e := range events {
		if chart.EventsInSpan++; chart.EventsInSpan == 1 {
			chart.First = min(chart.First, epoch(e.Time))
		}
		if e.Mag >= chart.Magnitude-catalog.Tolerance {
			chart.Marks = append(chart.Marks, epoch(e.Time))
		}
		if brief {
			continue
		}
		if recent = append(recent, e); len(recent) < 2*newestEvents {
			continue
		}
		for _, older := range recent[:newestEvents] {
			if older.Mag >= floor {
				large = append(large, older)
			}
		}
		if recent = slices.Delete(recent, 0, newestEvents); len(large) >= 2*largestEvents {
			large = largest(large)
			floor = large[len(large)-1].Mag
		}
	}
	chart.Marks = thinMarks(chart.Marks)
	older := max(len(recent)-newestEvents, 0)
	large = largest(append(large, recent[:older]...))
	slices.SortFunc(large, catalog.Compare)
	for _, e := range append(large, recent[older:]...) {
		chart.Events = append(chart.Events, WireEvent(e))
	}
}

// WireEvent returns an event as the daemon's answers list it.
func WireEvent(e catalog.Event) wire.Event {
	return wire.Event{ID: e.ID, Time: e.Time, Mag: e.Mag, Latitude: wire.Number(e.Latitude), Longitude: wire.Number(e.Longitude)}
}

// largest sorts events by size, the newer of two equal ones first, and returns as many as are listed.
func largest(events []catalog.Event) []catalog.Event {
	slices.SortFunc(events, func(a, b catalog.Event) int { return cmp.Or(cmp.Compare(b.Mag, a.Mag), catalog.Compare(b, a)) })
	return events[:min(len(events), largestEvents)]
}

// thinMarks keeps the first and the last of each stretch, so that a lone mark is never lost to a crowd.
func thinMarks(marks []float64) []float64 {
	if len(marks) <= 2*markStretches {
		return marks
	}
	length := max(marks[len(marks)-1]-marks[0], 1) / (markStretches - 1)
	stretch := func(i int) float64 { return startOfStretch(marks[i], length) }
	var kept []float64
	for i, mark := range marks {
		if i == 0 || i == len(marks)-1 || stretch(i-1) != stretch(i) || stretch(i+1) != stretch(i) {
			kept = append(kept, mark)
		}
	}
	return kept
}
