package forecasttrain

import (
	"math"
	"sort"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// series is the events of a region as far as they are known on the day end.
type series struct {
	times, mags []float64
	end         float64
	holes       []etas.Period // unknown time, once a model has found it
}

// count returns the number of events on or before day.
func (s series) count(day float64) int {
	return sort.Search(len(s.times), func(i int) bool { return s.times[i] > day })
}

// until returns the series as it was known on an earlier day.
func (s series) until(day float64) series {
	n := s.count(day)
	return series{s.times[:n], s.mags[:n], day, s.holes}
}

// head returns the first n events, known until the last of them.
func (s series) head(n int) series { return series{s.times[:n], s.mags[:n], s.times[n-1], s.holes} }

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

// inHole reports whether the point's horizon meets unknown time.
func (q question) inHole(p point) bool {
	return etas.Period{From: p.day, To: p.day + q.days}.Meets(q.holes)
}

// came counts the events that reach the magnitude within the point's horizon.
func (q question) came(p point) int {
	return sort.SearchInts(q.positions, q.count(p.day+q.days)) - sort.SearchInts(q.positions, p.events)
}

// episodes counts the groups of such events after one day and up to another. A gap of
// over a horizon ends a group.
func (q question) episodes(from, to float64) (count int) {
	last := math.Inf(-1)
	for _, i := range q.positions {
		if day := q.times[i]; day > from && day <= to {
			if day-last > q.days {
				count++
			}
			last = day
		}
	}
	return count
}

// baseRate returns the share of known midnights that such an event follows, kept off 0 and 1.
func (q question) baseRate() float64 {
	var hits, midnights float64
	for day := math.Ceil(q.times[0]); day+q.days <= q.end; day++ {
		if p := (point{day: day, events: q.count(day)}); !q.inHole(p) {
			hits, midnights = hits+indicator(q.happens(p)), midnights+1
		}
	}
	return (hits + 0.5) / (midnights + 1)
}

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
