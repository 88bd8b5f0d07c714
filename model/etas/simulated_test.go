package etas

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// truth is a plain model, unlike the generic one in every parameter.
func truth(mu float64) *Model {
	return &Model{
		Mc: 3, Retained: 0.97, Magnitudes: Magnitudes{B: 1.1, Max: 7.5, Step: 0.1},
		Parameters: Parameters{Mu: mu, K: 0.016, Alpha: 0.75, C: 0.02, P: 1.15, Tau: 1000, D: 2, Gamma: 0.35, Rho: 0.9, Rupture: 0.04},
	}
}

var testArea = box(30, 34, 178, 183) // across the antimeridian

func simulate(t testing.TB, m *Model, area *Area, days float64, seed uint64) []Event {
	t.Helper()
	return drawCatalogue(t, newProcess(t, m, area).NewHistory().Outlook(0), days, seed)
}

func drawCatalogue(t testing.TB, o *Outlook, days float64, seed uint64) (events []Event) {
	t.Helper()
	err := o.Simulate(t.Context(), o.Model().Mc, days, 1, seed, func(_ int, drawn []Event) error {
		events = slices.Clone(drawn)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func fit(t testing.TB, events []Event, area *Area, days float64) *Model {
	t.Helper()
	m, err := Fit(t.Context(), events, area, 3, Period{0, days})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func follow(p *Process, events []Event) *History {
	h := p.NewHistory()
	for _, e := range events {
		h.Append(e)
	}
	return h
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("works through thousands of events")
	}
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= share) {
		t.Errorf("%s is %.4g, want %.4g within %g%%", what, got, want, 100*share)
	}
}

func TestFitRecoversTheParameters(t *testing.T) {
	skipIfShort(t)
	want := truth(1)
	for name, area := range map[string]*Area{"space and time": testArea, "time alone": nil} {
		events := simulate(t, want, area, 8000, 1)
		got := fit(t, events, area, 8000)
		t.Logf("%s, %d events: %.4g, b %.3f", name, len(events), got.Parameters, got.Magnitudes.B)
		near(t, "mu", got.Mu, want.Mu, 0.1)
		near(t, "K", got.K, want.K, 0.15)
		near(t, "alpha", got.Alpha, want.Alpha, 0.06)
		near(t, "c", got.C, want.C, 0.3)
		near(t, "p", got.P, want.P, 0.04)
		near(t, "b", got.Magnitudes.B, want.Magnitudes.B, 0.03)
		if area != nil {
			near(t, "the width at M3", got.width(3), want.width(3), 0.2)
			near(t, "the width at M6", got.width(6), want.width(6), 0.25)
			near(t, "rho", got.Rho, want.Rho, 0.07)
		}
	}
}

func TestTheRangeHoldsTheCounts(t *testing.T) {
	skipIfShort(t)
	const fitted, days, horizon = 4000, 20_000, 15
	events := simulate(t, truth(1), testArea, days, 2)
	n := slices.IndexFunc(events, func(e Event) bool { return e.Day > fitted })
	p := newProcess(t, fit(t, events[:n], testArea, fitted), testArea)
	for _, mag := range []float64{3, 4} {
		h := p.NewHistory()
		var held, forecasts, expected, came float64
		for day := float64(fitted); day+horizon < days; day += horizon {
			for events[h.Len()].Day <= day {
				h.Append(events[h.Len()])
			}
			count := 0
			for _, e := range events[h.Len():] {
				if e.Day > day+horizon {
					break
				} else if e.Mag >= mag {
					count++
				}
			}
			c := h.Outlook(day).Count(mag, horizon)
			if low, high := c.Range(); count >= low && count <= high {
				held++
			}
			forecasts, expected, came = forecasts+1, expected+c.Expected, came+float64(count)
		}
		t.Logf("M%g: the range held %.3f of %g counts; %.0f were expected and %.0f came", mag, held/forecasts, forecasts, expected, came)
		near(t, "the share of counts in the range", held/forecasts, 0.94, 0.04/0.94)
		near(t, "the expected count", expected, came, 0.15)
	}
}

// The counts and the map are computed, and the catalogues are drawn, by separate code.
func TestCountsAndMapAgreeWithSimulation(t *testing.T) {
	const catalogues, days = 3000, 7
	m := truth(0.5)
	m.Learning, m.Typical = &Learning{Recovery: 4.5, Evidence: 40}, 0.5
	m.Calibration = &Calibration{Background: 0.8, Triggered: 1.2, Response: 0.5}
	m.Background = []Source{{31.15, 179.25, 10, 200}, {33.35, -178.15, 30, 100}}
	events := append(simulate(t, truth(0.5), testArea, 300, 3), Event{Day: 300, Mag: 6.3, Latitude: 32.05, Longitude: -179.1})
	o := follow(newProcess(t, m, testArea), events).Outlook(300.2)
	o.state.triggered = factor{came: 62, expected: 100} // damps the future events, between two steps
	grid := Grid{South: 30, West: 178, Step: 0.1, Rows: 40, Columns: 50}
	// Blocks of 10 by 10 cells, and last one of the two cells that the mainshock lies between.
	drawn, counts, large := make([]float64, 21), make([]float64, catalogues), 0.0
	addTo := func(blocks []float64, row, column int, count float64) {
		if blocks[row/10*5+column/10] += count; row == 20 && column == 29 {
			blocks[20] += count
		}
	}
	err := o.Simulate(t.Context(), 3, days, catalogues, 1, func(number int, events []Event) error {
		counts[number] = float64(len(events))
		if slices.ContainsFunc(events, func(e Event) bool { return e.Mag >= 4 }) {
			large++
		}
		for _, e := range events {
			addTo(drawn, int((e.Latitude-30)*10), int(eastOf(178, 5, e.Longitude)*10), 1.0/catalogues)
		}
		return nil
	})
	var pruned, prunedLarge float64
	prunedErr := o.Simulate(t.Context(), 5, days, 20*catalogues, 1, func(_ int, events []Event) error {
		pruned, prunedLarge = pruned+float64(len(events))/(20*catalogues), prunedLarge+min(float64(len(events)), 1)/(20*catalogues)
		return nil
	})
	near(t, "the mean of the M5s, drawn alone", pruned, o.Expected(5, days), 0.06)
	near(t, "the chance of an M5, drawn alone", prunedLarge, o.Probability(5, days), 0.05)
	cells, mapErr := o.Map(grid, 3, days)
	if err := errors.Join(err, prunedErr, mapErr); err != nil {
		t.Fatal(err)
	}
	c := o.Count(3, days)
	slices.Sort(counts)
	near(t, "the mean", c.Expected, stat.Mean(counts, nil), 0.06)
	near(t, "the chance of an M4", o.Probability(4, days), large/catalogues, 0.08)
	near(t, "the median", float64(c.Quantile(0.5)), counts[catalogues/2], 0.21) // one event
	near(t, "the 97.5th percentile", float64(c.Quantile(0.975)), counts[catalogues*975/1000], 0.15)
	near(t, "the map's sum", floats.Sum(cells), c.Expected, 1e-9)
	mapped := make([]float64, len(drawn))
	for i, count := range cells {
		addTo(mapped, i/50, i%50, count)
	}
	for i := range drawn {
		if math.Abs(mapped[i]-drawn[i]) > 0.03+0.12*drawn[i] {
			t.Errorf("block %d of the map has %.3f, and the catalogues %.3f", i, mapped[i], drawn[i])
		}
	}
}

func TestShortSumsAreCloseToTheWholeSum(t *testing.T) {
	skipIfShort(t)
	m := truth(1)
	events := simulate(t, m, testArea, 1500, 4)
	p := newProcess(t, m, testArea)
	h := follow(p, events)
	var positions []int
	for i := len(events) / 2; i < len(events); i++ {
		positions = append(positions, i)
	}
	l := &likelihood{base: *m, spatial: true, weight: 1}
	l.setPairs(p, h.records, positions)
	l.exposure = make([]classExposure, classes)
	x := toVector(&m.Parameters)
	l.evaluate(&x)
	var errs []float64
	for i, position := range positions {
		e, background := events[position], m.Mu/testArea.km2
		at, rate := newPlace(e.Latitude, e.Longitude), background
		for _, parent := range events[:position] {
			from, width := newPlace(parent.Latitude, parent.Longitude), m.width(parent.Mag)
			age := e.Day - parent.Day
			rate += m.productivity(parent.Mag) * math.Pow(age+m.C, -m.P) * math.Exp(-age/m.Tau) * m.Rho / (math.Pi * width) * math.Pow(1+at.km2(&from)/width, -1-m.Rho)
		}
		errs = append(errs, math.Log(background/l.targets[i].fromIt/rate))
	}
	mean, spread := stat.MeanStdDev(errs, nil)
	t.Logf("the log of the rate is out by %.5f on average, with a spread of %.4f, from %d terms an event", mean, spread, len(l.ages)/len(errs))
	if math.Abs(mean) > 0.002 || spread > 0.03 {
		t.Error("that is too far")
	}
}

func BenchmarkFit(b *testing.B) {
	for name, mu := range map[string]float64{"5k": 0.3, "50k": 3, "500k": 30} {
		b.Run(name, func(b *testing.B) {
			events := simulate(b, truth(mu), testArea, 10_000, 1)
			for b.Loop() {
				fit(b, events, testArea, 10_000)
			}
			b.ReportMetric(float64(len(events)), "events")
		})
	}
}

func BenchmarkMap(b *testing.B) {
	events := simulate(b, truth(6), testArea, 10_000, 1)
	o := follow(newProcess(b, fit(b, events, testArea, 10_000), testArea), events).Outlook(10_000)
	for b.Loop() {
		if _, err := o.Map(Grid{South: 30, West: 178, Step: 0.045, Rows: 89, Columns: 112}, 5, 15); err != nil {
			b.Fatal(err)
		}
	}
}
