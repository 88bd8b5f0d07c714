package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

const start = 1_560_000_000.0

func forecastAt(seconds, probability float64, model string) *issued {
	return &issued{Forecaster: wire.Forecaster{Model: model, Magnitude: 5, HorizonDays: 15}, Time: fromEpoch(start + seconds), Probability: &probability}
}

func TestAYearOfHeartbeatsKeepsEachPeak(t *testing.T) {
	s := &series{}
	const step, peakEvery = 60, 30 * day
	var peaks []float32
	for seconds := 0.0; seconds < 365*day; seconds += step {
		probability := 0.1
		if int(seconds)%peakEvery == 7*step {
			probability = 0.5 + seconds/day/1000
			peaks = append(peaks, float32(probability))
		}
		s.add("digest", forecastAt(seconds, probability, "m"))
	}
	chart := s.Curve.chart(s.Curve.end(), 365*day, 200)
	got := slices.DeleteFunc(chart.Curve[probabilityName], func(p float32) bool { return p == 0.1 })
	if !slices.Equal(got, peaks) || chart.Times[0] != start || len(s.Curve.Times) > forecastPoints {
		t.Errorf("from %v, %d points have the peaks %v, want %v", chart.Times[0]-start, len(s.Curve.Times), got, peaks)
	}
}

func TestForecastsBelongToTheirModelAndStandForADay(t *testing.T) {
	s := &series{}
	curve := func() string { return fmt.Sprint(s.Curve.Columns[0].Values, len(s.Earlier)) }
	otherQuestion := forecastAt(9*day, 0.7, "refitted")
	otherQuestion.Magnitude = 6
	for _, step := range []struct {
		what, digest string
		forecast     *issued
		want         string
	}{
		{"the first release stored no digest", "", forecastAt(0, 0.1, "m"), "[0.1] 0"},
		{"an upgrade", "a", forecastAt(60, 0.2, "m"), "[0.1 0.2] 0"},
		{"a revision", "a", forecastAt(60, 0.3, "m"), "[0.1 0.3] 0"},
		{"a refit, a week later", "a", forecastAt(7*day, 0.4, "refitted"), "[0.1 0.3 NaN 0.4] 0"},
		{"another model of the same name", "b", forecastAt(8*day, 0.5, "refitted"), "[0.5] 1"},
		{"another question", "b", otherQuestion, "[0.7] 2"},
	} {
		if s.add(step.digest, step.forecast); curve() != step.want {
			t.Fatalf("after %s: got %s, want %s", step.what, curve(), step.want)
		}
	}
	if past := s.Earlier[0]; past.From != start || past.To != start+7*day {
		t.Errorf("got %+v", past)
	}
}

func TestTheChartOutlastsTheIssuedForecasts(t *testing.T) {
	st := newStore(t)
	issue := func(st *store.Store, seconds, probability float64) {
		must(t, st.AppendForecasts(t.Context(), "r", "a", []json.RawMessage{json.RawMessage(asJSON(t, forecastAt(seconds, probability, "m")))}))
	}
	curve := func(f *Forecasts) string {
		chart, err := f.Chart(t.Context(), "r", time.Time{}, wire.ChartRequest{})
		must(t, err)
		return fmt.Sprint(chart.Curve[probabilityName])
	}
	f := NewForecasts(st, failOn(t))
	issue(st, 0, 0.1)
	issue(st, 60, 0.2)
	f.checkpoint(t.Context(), []string{"r"})
	must(t, st.DropForecasts(t.Context(), "r")) // as when they age out
	issue(st, 120, 0.3)
	if f = NewForecasts(st, failOn(t)); curve(f) != "[0.1 0.2 0.3]" {
		t.Errorf("after a kill: got %s", curve(f))
	}

	// The server has lost its data, and the catalogue is sent again.
	st = newStore(t)
	issue(st, 60, 0.4)
	if f.store = st; curve(f) != "[0.1 0.4]" {
		t.Errorf("after a loss: got %s", curve(f))
	}
}

func TestAftershocksHideNoEarlierTargetOrLargeEvent(t *testing.T) {
	events := []catalog.Event{{ID: "lone", Time: fromEpoch(start), Mag: 5}, {ID: "great", Time: fromEpoch(start + 100*day), Mag: 9}}
	for i := range 30_000 {
		events = append(events, catalog.Event{ID: fmt.Sprint(i), Time: fromEpoch(start + 100*day + 60*float64(i+1)), Mag: 3 + float64(i%25)/10})
	}
	chart := wire.CatalogChart{Forecaster: wire.Forecaster{Magnitude: 5}, Chart: wire.Chart{First: start + day}}
	AddEvents(&chart, slices.Values(events), false)

	lastMark := epoch(events[len(events)-1].Time)
	if n := len(chart.Marks); n > 2*markStretches || chart.Marks[0] != start || chart.Marks[1] != start+100*day || chart.Marks[n-1] != lastMark {
		t.Errorf("got %d marks, from %v to %v", n, chart.Marks[:2], chart.Marks[n-1])
	}
	want := slices.Clone(events[:len(events)-newestEvents])
	slices.Reverse(want)
	slices.SortStableFunc(want, func(a, b catalog.Event) int { return int(100*b.Mag+0.5) - int(100*a.Mag+0.5) })
	want = slices.Concat(want[:largestEvents], events[len(events)-newestEvents:])
	catalog.Sort(want)
	same := slices.EqualFunc(chart.Events, want, func(a wire.Event, b catalog.Event) bool { return a.ID == b.ID })
	if !same || chart.Events[0].ID != "great" || chart.EventsInSpan != len(events) || chart.First != start {
		t.Errorf("got %d events of %d, the first %+v", len(chart.Events), chart.EventsInSpan, chart.Events[0])
	}
}
