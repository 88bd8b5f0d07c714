package temporal

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/labquake/streamd/model/rate"
)

func TestRatesAfterChangesEqualThoseOfTheFinalSeries(t *testing.T) {
	m := rate.Model{Mc: 4, ETAS: rate.ETAS{Mc: 4, Mu: 0.1, K: 0.02, Alpha: 0.8, C: 0.02, P: 1.2}}
	random := rand.New(rand.NewPCG(1, 0))
	var times, mags []float64
	followed := NewRates(m, 15, &Background{})
	for step := range 6000 {
		i := random.IntN(len(times) + 1)
		switch {
		case step < 4000 || i == len(times):
			i = len(times)
			times, mags = append(times, float64(step)+random.Float64()), append(mags, 4+random.ExpFloat64()/2)
		case step%3 == 0:
			mags[i] += 0.1
		case step%3 == 1:
			times, mags = slices.Insert(times, i, times[i]), slices.Insert(mags, i, 5)
		default:
			times, mags = slices.Delete(times, i, i+1), slices.Delete(mags, i, i+1)
		}
		if followed.Invalidate(i); step%2 == 0 {
			followed.At(times, mags, 0)
		}
	}
	got := followed.At(times, mags, 6000)
	if len(followed.blocks) < 5 || got != NewRates(m, 15, &Background{}).At(times, mags, 6000) {
		t.Errorf("after %d blocks, the state depends on how the series came about", len(followed.blocks))
	}

	var plain rate.State
	for i, day := range times {
		plain.Add(day, m.Productivity(mags[i]))
	}
	plain.Advance(6000)
	for i, want := range followed.Inputs(&plain) {
		if got := followed.Inputs(&got)[i]; math.Abs(got-want) > 1e-10 {
			t.Errorf("input %d is %v, and %v when the events are added one by one", i, got, want)
		}
	}
}
