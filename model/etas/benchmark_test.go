package etas

import (
	"math"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv"
)

func newYear(year int) float64 { return catalog.Days(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)) }

func readEvents(t testing.TB, name string, until float64) (events []Event) {
	t.Helper()
	batch, err := format.ReadFile(testenv.Shared(t, "data/catalog/"+name), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog.Sort(batch.Events)
	for _, e := range batch.Events {
		if day := catalog.Days(e.Time); day < until {
			events = append(events, Event{Day: day, Mag: e.Mag, Latitude: e.Latitude, Longitude: e.Longitude})
		}
	}
	return events
}

func box(south, north, west, east float64) *Area {
	return NewArea(south, north, west, east-west, catalog.Box{South: south, North: north, West: west, East: east}.Contains)
}

func newProcess(t testing.TB, m *Model, area *Area) *Process {
	t.Helper()
	p, err := NewProcess(m, area)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// EarthquakeNPP publishes these parameters for San Jacinto, and the scores 1.133 and -5.398.
// The values wanted here are those of a brute-force sum in NumPy with the same parameters.
func TestReproducesTheBenchmark(t *testing.T) {
	skipIfShort(t)
	const km2, a, gamma, rho = 10306.063, 1.256128, 0.833517, 0.470075
	d := pow10(-2.493899)
	m := &Model{Mc: 1, Magnitudes: Magnitudes{B: 1, Max: 9}, Parameters: Parameters{
		Mu: pow10(-4.126678) * km2, K: pow10(-3.478640) * math.Pi / (rho * math.Pow(d, rho)), Alpha: (a - gamma*rho) / math.Ln10,
		C: pow10(-4.388619), P: 1 - 0.181338, Tau: pow10(3.009628), D: d, Gamma: gamma / math.Ln10, Rho: rho,
	}}
	// The benchmark counts aftershocks wherever they fall, and spreads the background over its box.
	everywhere := box(-90, 90, -180, 180)
	// Its Earth has the equator's radius, which makes every distance a little longer.
	const stretch = 6378.1 * 6378.1 / (earthKm * earthKm)
	m.D, everywhere.km2 = m.D/stretch, km2/stretch
	s, err := newProcess(t, m, everywhere).Score(t.Context(), readEvents(t, "san_jacinto_qtm.csv", newYear(2018)), Period{newYear(2016), newYear(2018)})
	s.Spatial -= math.Log(stretch)
	if err != nil || s.Events != 4400 || math.Abs(s.Temporal-1.13197) > 1e-4 || math.Abs(s.Spatial+5.39802) > 5e-4 {
		t.Errorf("the scores are %+v (%v), want 4400 events, 1.13197 and -5.39802", s, err)
	}
}
