package forecasttrain

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/trees"
)

// Neighbouring events share all but one of their window, so a large catalogue
// is thinned evenly, to these limits, with little loss.
const (
	maxFitRows    = 100_000
	maxFitValues  = 12_000_000
	maxSearchRows = 6000
)

// table holds the points that models are fitted at, and their features. A row
// depends only on the events up to its own, so one table serves every split.
type table struct {
	names  []string
	points []point     // in time order: every midnight, and the events after thinning
	rows   [][]float64 // one for each point
}

// newTable starts at the event after the first skip, which is at least a window. It
// leaves out the points whose horizon of the given days meets a hole.
func newTable(ctx context.Context, d *Data, days float64, window, skip int, names []string) (*table, error) {
	columns, err := forecast.Columns(names)
	if err != nil {
		return nil, err
	}
	t := &table{names: names, points: d.points(skip, min(maxFitRows, maxFitValues/len(names)))}
	t.points = slices.DeleteFunc(t.points, question{days: days, series: d.series}.inHole)
	extractor := forecast.NewExtractor(window, d.region.Mc, columns, nil)
	t.rows = make([][]float64, len(t.points))
	for i, p := range t.points {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if i > 0 && p.events == t.points[i-1].events {
			t.rows[i] = t.rows[i-1]
		} else {
			t.rows[i] = num.Pick(nil, extractor.Row(d.times[:p.events], d.mags[:p.events]), columns)
		}
	}
	return t, nil
}

// points returns at most limit events from position first on, and every midnight since.
func (s series) points(first, limit int) []point {
	var points []point
	midnight := math.Ceil(s.times[first])
	midnightsBefore := func(day float64) {
		for ; midnight < day; midnight++ {
			points = append(points, point{day: midnight, events: s.count(midnight), midnight: true})
		}
	}
	for i := first; i < len(s.times); i += stride(len(s.times)-first, limit) {
		midnightsBefore(s.times[i])
		points = append(points, point{day: s.times[i], events: i + 1})
	}
	midnightsBefore(s.end)
	return points
}

// stride returns the step that takes at most limit of n.
func stride(n, limit int) int { return max(1, (n+limit-1)/limit) }

// labelled returns how many points, from the first, have a known answer.
func (t *table) labelled(q question) int {
	return sort.Search(len(t.points), func(i int) bool { return !q.known(t.points[i]) })
}

// events returns the labelled rows of the events from position first on. The
// events of one horizon share their outcome, and a single aftershock sequence
// could outvote decades, so n of them together weigh as the root of n.
func (t *table) events(q question, first int) trees.Data {
	d := trees.Data{Names: t.names}
	for i, p := range t.points[:t.labelled(q)] {
		if !p.midnight && p.events > first {
			d.X, d.Y = append(d.X, t.rows[i]), append(d.Y, indicator(q.happens(p)))
			neighbours := q.count(p.day+q.days/2) - q.count(p.day-q.days/2)
			d.Weight = append(d.Weight, 1/math.Sqrt(float64(max(neighbours, 1))))
		}
	}
	return d
}

// thin returns at most limit rows, evenly spaced.
func thin(d trees.Data, limit int) trees.Data {
	thinned := trees.Data{Names: d.Names}
	for i := 0; i < len(d.X); i += stride(len(d.X), limit) {
		thinned.X, thinned.Y = append(thinned.X, d.X[i]), append(thinned.Y, d.Y[i])
		thinned.Weight = append(thinned.Weight, d.Weight[i])
	}
	return thinned
}

// keep returns the given columns of d.
func keep(d trees.Data, columns []int) trees.Data {
	kept := trees.Data{Y: d.Y, Weight: d.Weight, X: make([][]float64, len(d.X))}
	for _, column := range columns {
		kept.Names = append(kept.Names, d.Names[column])
	}
	for i, row := range d.X {
		kept.X[i] = num.Pick(nil, row, columns)
	}
	return kept
}
