package etas

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestAFitAllowsForRoundedPlacesAndMagnitudes(t *testing.T) {
	skipIfShort(t)
	const days = 1500
	want := truth(1)
	events := simulate(t, want, testArea, days, 5)
	exact := follow(newProcess(t, fit(t, events, testArea, days), testArea), events).Outlook(days)
	for _, c := range []struct{ degrees, step float64 }{{0.1, 0.1}, {1.0 / 60, 0.2}, {0.001, 0.5}} {
		t.Run(fmt.Sprintf("%.3f degrees and %g of magnitude", c.degrees, c.step), func(t *testing.T) {
			rounded := slices.Clone(events)
			for i := range rounded {
				e := &rounded[i]
				e.Latitude, e.Longitude = math.Round(e.Latitude/c.degrees)*c.degrees, math.Round(e.Longitude/c.degrees)*c.degrees
				e.Mag = 3 + math.Floor((e.Mag-3)/c.step+tolerance)*c.step // so the counts from each whole magnitude stay
			}
			got := fit(t, rounded, testArea, days)
			o := follow(newProcess(t, got, testArea), rounded).Outlook(days)
			near(t, "the step", got.Magnitudes.Step, c.step, 0)
			near(t, "b", got.Magnitudes.B, want.Magnitudes.B, 0.08)
			near(t, "alpha", got.Alpha, want.Alpha, 0.15)
			near(t, "the completeness", o.Completeness(), 3, 0)
			near(t, "the count of M5s", o.Expected(5, 30), exact.Expected(5, 30), 0.25)
			if km := math.Sqrt(got.width(3)); km < 1 || km > 2+c.degrees*kmPerDegree {
				t.Errorf("the kernel of an M3 is %.3g km wide: it was drawn with 1.4 km", km)
			}
		})
	}
}

func TestAMineAtAWholeDegreeIsNotTakenForRounded(t *testing.T) {
	events := simulate(t, truth(1), testArea, 100, 5)
	for i := range events { // shrinks the area to about 50 m
		e := &events[i]
		e.Latitude, e.Longitude = 46+(e.Latitude-32)/1e4, 8+eastOf(180, 0, e.Longitude)/1e4
	}
	if !slices.Equal(spreadPlaces(events), events) {
		t.Error("the events were moved")
	}
}
