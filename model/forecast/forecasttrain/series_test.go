package forecasttrain

import (
	"slices"
	"testing"
)

func TestLabelsLookAheadOneHorizonAndStopAtTheEmbargo(t *testing.T) {
	s := series{times: []float64{0, 1, 1, 11, 30, 35}, mags: []float64{6, 4, 5, 5, 4, 7}, end: 40}
	for _, c := range []struct {
		point
		known, happens, quiet bool
	}{
		{point{day: 0, events: 1}, true, true, false},
		{point{day: 1, events: 2}, true, true, false},   // a later event at the same instant counts
		{point{day: 1, events: 3}, true, true, false},   // the horizon includes its end
		{point{day: 11, events: 4}, true, false, false}, // an event is not its own label
		{point{day: 22, events: 4}, true, false, true},
		{point{day: 30, events: 5}, true, true, true},
		{point{day: 31, events: 5}, false, true, true},
	} {
		if q := s.ask(5, 10); q.known(c.point) != c.known || q.happens(c.point) != c.happens || q.quiet(c.point) != c.quiet {
			t.Errorf("%+v: got %t, %t, %t", c, q.known(c.point), q.happens(c.point), q.quiet(c.point))
		}
	}
	if s.head(5).ask(5, 10).known(point{day: 22, events: 4}) {
		t.Error("a label of the first five events reaches past them")
	}
}

func TestPointsAreThinnedEventsAndEveryMidnight(t *testing.T) {
	s := series{times: []float64{0.1, 0.5, 0.7, 2, 2.5}, end: 3.5}
	want := []point{{0.5, 2, false}, {1, 3, true}, {2, 4, false}, {2, 4, true}, {3, 5, true}}
	if got := s.points(1, 2); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
