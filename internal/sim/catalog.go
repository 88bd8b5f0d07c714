package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
)

// CatalogConfig describes a simulated catalogue.
type CatalogConfig struct {
	Seed     uint64
	Box      catalog.Box
	From, To time.Time
	// ETAS gives the times, places and magnitudes. With K zero they are a Poisson process.
	ETAS etas.Model
}

// DefaultCatalogConfig returns a region much like central Chile, with about a
// hundred events of magnitude 4 or more a year.
func DefaultCatalogConfig(from, to time.Time) CatalogConfig {
	return CatalogConfig{
		Seed: 1, From: from, To: to,
		Box: catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70},
		ETAS: etas.Model{
			Mc: 4, Magnitudes: etas.Magnitudes{B: 1, Max: 8.5, Step: 0.01},
			Parameters: etas.Parameters{Mu: 0.15, K: 0.015, Alpha: 0.8, C: 0.02, P: 1.2, Tau: 1000, D: 4, Gamma: 0.4, Rho: 1, Rupture: 0.04},
		},
	}
}

var errTooManyEvents = fmt.Errorf("%w: lower mu or shorten the period", etas.ErrTooManyEvents)

// Catalog draws a catalogue from the ETAS model, in time order. The same
// config always gives the same events.
func Catalog(c CatalogConfig) (events []catalog.Event, err error) {
	from, days := catalog.Days(c.From), catalog.Days(c.To)-catalog.Days(c.From)
	if !(days > 0) {
		return nil, fmt.Errorf("the period ends (%s) before it starts (%s)", c.To.Format(time.DateOnly), c.From.Format(time.DateOnly))
	}
	p, err := etas.NewProcess(&c.ETAS, forecast.Area(catalog.Region{Box: &c.Box}))
	if err != nil {
		return nil, err
	}
	switch branching := c.ETAS.Branching(); {
	case c.ETAS.Magnitudes.Max > catalog.MaxMagnitude:
		return nil, fmt.Errorf("the largest magnitude, %g, must be at most %g", c.ETAS.Magnitudes.Max, catalog.MaxMagnitude)
	case branching >= 1:
		return nil, fmt.Errorf("each event triggers %.2f others, so the catalogue grows for ever: lower k or alpha", branching)
	case c.ETAS.Mu*days/(1-branching) > etas.MaxSimulatedEvents:
		return nil, errTooManyEvents
	}
	depths := rand.New(rand.NewPCG(c.Seed, 1))
	round := func(x, steps float64) float64 { return math.Round(x*steps) / steps }
	err = p.NewHistory().Outlook(from).Simulate(context.Background(), c.ETAS.Mc, days, 1, c.Seed, func(_ int, drawn []etas.Event) error {
		events = make([]catalog.Event, len(drawn))
		for i, e := range drawn {
			events[i] = catalog.Event{
				ID: fmt.Sprintf("sim%d-%d", c.Seed, i+1), Time: catalog.FromDays(e.Day).Truncate(time.Millisecond),
				Latitude: round(e.Latitude, 1e4), Longitude: round(e.Longitude, 1e4), Depth: round(5+45*depths.Float64(), 10),
				Mag: e.Mag, Type: "earthquake",
			}
		}
		return nil
	})
	if errors.Is(err, etas.ErrTooManyEvents) {
		err = errTooManyEvents
	}
	return events, err
}
