package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/labquake/streamd/wire"
)

func TestThinningKeepsPeaksBreaksAndBounds(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit, step := 256<<random.IntN(4), math.Pow(10, 8*random.Float64()-4)
		c, values := newCurve("lead"), map[float64]float32{}
		peakAt, troughAt, breakAt := random.IntN(5000), 5000+random.IntN(5000), 10_000+random.IntN(5000)
		at, breakTime := 1.7e9*float64(seed%2), 0.0
		for i := range 20_000 {
			value := random.Float32()
			switch at += step * (0.1 + random.ExpFloat64()); i {
			case peakAt:
				value = 5
			case troughAt:
				value = -5
			case breakAt:
				value, breakTime = none, at
			case breakAt + 1:
				at += 1e5 * step
			}
			c.thin(limit)
			c.add(at)
			c.set("lead", value)
			c.set("twin", value)
			if values[at] = value; len(c.Times) > limit {
				t.Fatalf("seed %d: %d points, with room for %d", seed, len(c.Times), limit)
			}
		}

		points := 40 + random.IntN(200)
		chart := c.chart(at, 1e10, points)
		lead := chart.Curve["lead"]
		if len(chart.Times) > points || len(chart.Times) < 10 || !slices.IsSorted(chart.Times) || chart.Times[len(lead)-1] != at {
			t.Errorf("seed %d: asked for %d points up to %v, and got %v", seed, points, at, chart.Times)
		}
		if !slices.Contains(lead, 5) || !slices.Contains(lead, -5) || !slices.Contains(chart.Times, breakTime) {
			t.Errorf("seed %d: the peak, the trough or the break is gone from %v", seed, lead)
		}
		for i, at := range chart.Times {
			if at != breakTime && (lead[i] != values[at] || chart.Curve["twin"][i] != values[at]) {
				t.Fatalf("seed %d: the point at %v has %v, and was given %v", seed, at, lead[i], values[at])
			}
		}
	}
}

func TestChartEntersAtItsEdge(t *testing.T) {
	c := newCurve("lead")
	for i := range 10 {
		c.add(float64(i))
		c.set("lead", float32(i))
		if i == 0 {
			c.set("early", 1)
		}
	}
	chart := c.chart(9, 2.5, wire.MaxChartPoints+1)
	if !slices.Equal(chart.Times, []float64{6, 7, 8, 9}) || chart.First != 0 || chart.From != 6.5 || len(chart.Curve) != 1 {
		t.Errorf("got %+v", chart)
	}
}
