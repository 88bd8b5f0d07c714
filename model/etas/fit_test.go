package etas

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The aftershocks are drawn by Omori's law along a straight fault, and not by the model.
func TestOneSequenceIsNotTakenForTheBackground(t *testing.T) {
	const week, horizon, perLogDay, c = 7.0, 15.0, 150.0, 0.01
	aftershocks := func(from, to float64) float64 { return perLogDay * math.Log((to+c)/(from+c)) }
	random := rand.New(rand.NewPCG(1, 2))
	all := []Event{{Mag: 7.1, Latitude: 32, Longitude: 180.5}}
	for day := 0.0; ; {
		if day = (day+c)*math.Exp(random.ExpFloat64()/perLogDay) - c; day > week {
			break
		}
		all = append(all, Event{
			Day: day, Mag: 3 + math.Round(10*random.ExpFloat64()/math.Ln10)/10,
			Latitude: 31.7 + 0.6*random.Float64(), Longitude: 180.5 + 0.01*random.NormFloat64(),
		})
	}
	for name, from := range map[string]float64{"with its mainshock": 0, "from its second day": 1} {
		events := all[slices.IndexFunc(all, func(e Event) bool { return e.Day >= from }):]
		h := follow(newProcess(t, fit(t, events, testArea, week), testArea), events)
		for day, factor := range map[float64]float64{week: 3, 365: 4} {
			if got, want := h.Outlook(day).Expected(3, horizon), aftershocks(day, day+horizon); !(got > want/factor && got < want*factor) {
				t.Errorf("%s, on day %g: %.0f events are expected, want about %.0f", name, day, got, want)
			}
		}
	}
}
