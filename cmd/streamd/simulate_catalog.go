package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/internal/sim"
)

type simulateCatalogCmd struct {
	Out  string `required:"" placeholder:"FILE" help:"Where to write: CSV, or JSON lines if the name ends in .json or .jsonl."`
	Seed uint64 `default:"1" help:"The same seed gives the same events."`

	Box  numbers `group:"Region" default:"-36,-32.5,-72.5,-70" placeholder:"SOUTH,NORTH,WEST,EAST" help:"Area, in degrees. The default is central Chile."`
	Mc   float64 `group:"Region" default:"4" help:"Smallest magnitude."`
	From string  `group:"Region" default:"1985-01-01" help:"Start."`
	To   string  `group:"Region" default:"2025-01-01" help:"End."`

	Mu     float64 `group:"ETAS" default:"0.15" help:"Background events a day."`
	K      float64 `group:"ETAS" default:"0.015" help:"Aftershock productivity. 0 gives a Poisson process."`
	Alpha  float64 `group:"ETAS" default:"0.8" help:"Productivity grows as 10^(alpha M)."`
	C      float64 `group:"ETAS" default:"0.02" help:"Omori's delay, in days."`
	P      float64 `group:"ETAS" default:"1.2" help:"Omori's exponent."`
	D      float64 `group:"ETAS" default:"4" help:"Width of the aftershock zone of an event at Mc, in km²."`
	Gamma  float64 `group:"ETAS" default:"0.4" help:"That width grows as 10^(gamma M)."`
	Rho    float64 `group:"ETAS" default:"1" help:"Far away, aftershocks thin out as distance^-(2 + 2 rho)."`
	B      float64 `group:"ETAS" default:"1" help:"Gutenberg-Richter b-value."`
	MaxMag float64 `group:"ETAS" default:"8.5" help:"Largest magnitude."`

	forceFlag
}

func (c *simulateCatalogCmd) Run(a *app) error {
	if err := c.checkNewFile(c.Out); err != nil {
		return err
	}
	region, err := (&regionFlags{Box: c.Box, Mc: &c.Mc, From: c.From, To: c.To}).region()
	if err != nil {
		return err
	}
	if region.From.IsZero() {
		return errors.New("--from must not be empty")
	}
	config := sim.DefaultCatalogConfig(region.From, region.To)
	config.Seed, config.Box = c.Seed, *region.Box
	e := &config.ETAS
	e.Mc, e.Mu, e.K, e.Alpha, e.C, e.P = c.Mc, c.Mu, c.K, c.Alpha, c.C, c.P
	e.D, e.Gamma, e.Rho, e.Magnitudes.B, e.Magnitudes.Max = c.D, c.Gamma, c.Rho, c.B, c.MaxMag
	events, err := sim.Catalog(config)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.Out, encodeCatalog(c.Out, events), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "wrote %d simulated events to %s\n", len(events), c.Out)
	return nil
}

func encodeCatalog(path string, events []catalog.Event) []byte {
	if format.ByExtension(path) == "JSON" {
		return format.Marshal(catalog.Batch{Events: events})
	}
	var text bytes.Buffer
	w := delimited.NewWriter(&text, "time", "latitude", "longitude", "depth", "mag", "id", "type")
	for _, e := range events {
		w.Time(e.Time).Float(e.Latitude, e.Longitude, e.Depth, e.Mag).Text(e.ID, e.Type).EndRow()
	}
	_ = w.Flush() // a buffer cannot fail
	return text.Bytes()
}
