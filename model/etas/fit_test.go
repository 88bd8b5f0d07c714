package etas

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The aftershocks are drawn by Omori's law along a straight fault, and not by the model.
func TestOneSequenceIsNotTakenForTheBackground(t *testing.T) {
	const week, year, horizon, perLogDay, delay = 7.0, 365.0, 15.0, 150.0, 0.01
	aftershocks := func(from, to float64) float64 { return perLogDay * math.Log((to+delay)/(from+delay)) }
	random := rand.New(rand.NewPCG(1, 2))
	all := []Event{{Mag: 7.1, Latitude: 32, Longitude: 180.5}}
	for day := 0.0; ; {
		if day = (day+delay)*math.Exp(random.ExpFloat64()/perLogDay) - delay; day > year {
			break
		}
		all = append(all, Event{
			Day: day, Mag: 3 + math.Round(10*random.ExpFloat64()/math.Ln10)/10,
			Latitude: 31.7 + 0.6*random.Float64(), Longitude: 180.5 + 0.01*random.NormFloat64(),
		})
	}
	between := func(from, to float64) []Event {
		return slices.DeleteFunc(slices.Clone(all), func(e Event) bool { return e.Day < from || e.Day > to })
	}
	for name, c := range map[string]struct {
		from float64
		area *Area
	}{"with its mainshock": {0, testArea}, "from its second day": {1, testArea}, "without mainshock or places": {0.002, nil}} {
		firstWeek := between(c.from, week)
		p := newProcess(t, fit(t, firstWeek, c.area, week), c.area)
		for _, day := range []float64{week, year} {
			got, want := follow(p, between(c.from, day)).Outlook(day).Expected(3, horizon), aftershocks(day, day+horizon)
			if !(got > want/3 && got < want*3) {
				t.Errorf("%s, on day %g: %.0f events are expected, want about %.0f", name, day, got, want)
			}
		}
		// Had the aftershocks stopped, only the background would be left.
		if got, most := follow(p, firstWeek).Outlook(year).Expected(3, horizon), aftershocks(year, year+horizon); !(got < most) {
			t.Errorf("%s, after a silent year: %.0f events are expected, want under %.0f", name, got, most)
		}
	}
}
