package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/rate"
)

// MaxCatalogEvents is the most events that one simulated catalogue may hold.
const MaxCatalogEvents = 5_000_000

// CatalogConfig describes a simulated catalogue.
type CatalogConfig struct {
	Seed     uint64
	Box      catalog.Box
	From, To time.Time
	// ETAS gives the times. With K zero they are a Poisson process.
	ETAS rate.ETAS
	// B and MaxMag give the magnitudes: Gutenberg-Richter, from ETAS.Mc up.
	B, MaxMag float64
}

// DefaultCatalogConfig returns a region much like central Chile, with about a
// hundred events of magnitude 4 or more a year.
func DefaultCatalogConfig(from, to time.Time) CatalogConfig {
	return CatalogConfig{
		Seed: 1, From: from, To: to,
		Box:  catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70},
		ETAS: rate.ETAS{Mc: 4, Mu: 0.15, K: 0.015, Alpha: 0.8, C: 0.02, P: 1.2},
		B:    1, MaxMag: 8.5,
	}
}

// Branching returns how many events an average event triggers directly.
func (c CatalogConfig) Branching() float64 {
	e, span := c.ETAS, c.MaxMag-c.ETAS.Mc
	mass := func(slope float64) float64 { // of 10^(-slope x) from 0 to span
		if slope == 0 {
			return span
		}
		return -math.Expm1(-math.Ln10*slope*span) / (math.Ln10 * slope)
	}
	return e.K * mass(c.B-e.Alpha) / mass(c.B) * math.Pow(e.C, 1-e.P) / (e.P - 1)
}

func (c CatalogConfig) check() error {
	e := c.ETAS
	switch days := catalog.Days(c.To) - catalog.Days(c.From); {
	case !(days > 0):
		return fmt.Errorf("the period ends (%s) before it starts (%s)", c.To.Format(time.DateOnly), c.From.Format(time.DateOnly))
	case !(e.Mu > 0 && e.C > 0 && c.B > 0 && e.K >= 0 && e.Alpha >= 0):
		return errors.New("mu, c and b must be positive, and k and alpha 0 or more")
	case !(e.P > 1):
		return fmt.Errorf("p is %g: it must be over 1, or aftershocks never end", e.P)
	case !(c.MaxMag > e.Mc && c.MaxMag <= catalog.MaxMagnitude):
		return fmt.Errorf("the largest magnitude, %g, must be over Mc, %g, and at most %g", c.MaxMag, e.Mc, catalog.MaxMagnitude)
	case !(c.Branching() < 1):
		return fmt.Errorf("each event triggers %.2f others, so the catalogue grows for ever: lower k or alpha", c.Branching())
	case e.Mu*days/(1-c.Branching()) > MaxCatalogEvents:
		return errTooManyEvents
	}
	return nil
}

var errTooManyEvents = fmt.Errorf("the catalogue would hold over %d events: lower mu or shorten the period", MaxCatalogEvents)

// quake is a simulated event. Its place is a share of the box's height and width.
type quake struct{ day, mag, north, east float64 }

// Catalog draws a catalogue from the ETAS model, in time order. The same
// config always gives the same events.
func Catalog(c CatalogConfig) ([]catalog.Event, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	d := drawing{CatalogConfig: c, rng: rand.New(rand.NewPCG(c.Seed, 0)), end: catalog.Days(c.To)}
	d.background()
	for parents := d.quakes; len(parents) > 0; { // a generation at a time
		known := len(d.quakes)
		for _, parent := range parents {
			if d.aftershocks(parent); len(d.quakes) > MaxCatalogEvents {
				return nil, errTooManyEvents
			}
		}
		parents = d.quakes[known:]
	}
	slices.SortFunc(d.quakes, func(a, b quake) int { return cmp.Compare(a.day, b.day) })
	events := make([]catalog.Event, len(d.quakes))
	for i, q := range d.quakes {
		events[i] = d.event(i, q)
	}
	return events, nil
}

type drawing struct {
	CatalogConfig
	rng    *rand.Rand
	end    float64
	quakes []quake
}

func (d *drawing) background() {
	for day := catalog.Days(d.From); ; {
		if day += d.rng.ExpFloat64() / d.ETAS.Mu; day >= d.end {
			return
		}
		d.quakes = append(d.quakes, quake{day, d.magnitude(), d.rng.Float64(), d.rng.Float64()})
	}
}

func (d *drawing) magnitude() float64 {
	below := -math.Expm1(-math.Ln10 * d.B * (d.MaxMag - d.ETAS.Mc))
	return d.ETAS.Mc - math.Log10(1-below*d.rng.Float64())/d.B
}

func (d *drawing) aftershocks(parent quake) {
	e := d.ETAS
	first, last := math.Pow(e.C, 1-e.P), math.Pow(d.end-parent.day+e.C, 1-e.P)
	expected := e.K * math.Pow(10, e.Alpha*(parent.mag-e.Mc)) * (first - last) / (e.P - 1)
	if !(expected > 0) {
		return
	}
	spread := 0.1 * math.Pow(10, 0.5*(parent.mag-d.MaxMag))
	near := func(share float64) float64 { return min(max(share+spread*d.rng.NormFloat64(), 0.001), 0.999) }
	for range int(min(distuv.Poisson{Lambda: expected, Src: d.rng}.Rand(), MaxCatalogEvents)) {
		age := math.Pow(first-d.rng.Float64()*(first-last), 1/(1-e.P)) - e.C
		d.quakes = append(d.quakes, quake{parent.day + age, d.magnitude(), near(parent.north), near(parent.east)})
	}
}

func (d *drawing) event(i int, q quake) catalog.Event {
	round := func(x, steps float64) float64 { return math.Round(x*steps) / steps }
	return catalog.Event{
		ID:        fmt.Sprintf("sim%d-%d", d.Seed, i+1),
		Time:      catalog.FromDays(q.day).Truncate(time.Millisecond),
		Latitude:  round(d.Box.South+q.north*(d.Box.North-d.Box.South), 1e4),
		Longitude: round(math.Remainder(d.Box.West+q.east*d.Box.Width(), 360), 1e4),
		Depth:     round(5+45*d.rng.Float64(), 10),
		Mag:       round(q.mag, 100),
		Type:      "earthquake",
	}
}
