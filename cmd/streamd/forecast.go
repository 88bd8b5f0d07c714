package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
)

type forecastCmd struct {
	Files       []string `arg:"" name:"file" help:"Catalogues, or - for standard input."`
	Model       string   `required:"" placeholder:"M" help:"A bundle's path, or a built-in name: chile or japan."`
	At          string   `placeholder:"TIME" help:"Forecast from this time (UTC), using only the events up to it. The default is the time of the newest event."`
	Days        *float64 `placeholder:"D" help:"Forecast this many days ahead. The default is the model's."`
	Magnitude   *float64 `placeholder:"M" help:"Forecast events of this magnitude or more. The default is the model's."`
	Format      string   `default:"summary" enum:"summary,csep-grid,csep-catalogs,oaf,geojson" help:"What to print: ${enum}."`
	Cell        float64  `default:"0.1" help:"The side of a map's cells, in degrees."`
	Simulations int      `default:"1000" help:"How many catalogues csep-catalogs simulates."`
	Seed        uint64   `default:"1" help:"Seed of the simulations."`

	catalogFlags
}

func (c *forecastCmd) Run(a *app) error {
	delayCollector()
	_, m, err := openCatalogModel(c.Model)
	if err != nil {
		return err
	}
	batch, err := c.eventsUntil(a)
	if err != nil {
		return err
	}
	f, err := newExport(m, batch)
	if err != nil {
		return fmt.Errorf("model %q (%s): %w", m.Name(), m.Region(), err)
	}
	if trainedTo := m.Manifest().Training.To; trainedTo.After(f.Time) {
		fmt.Fprintf(a.stderr, "the model was fitted to events up to %s, so this forecast is not held out\n", trainedTo.Format(time.DateOnly))
	}
	f.Cell, f.Simulations, f.Seed = c.Cell, c.Simulations, c.Seed
	if c.Days != nil {
		f.Days = *c.Days
	}
	if c.Magnitude != nil {
		f.Magnitude = *c.Magnitude
	}
	switch err := f.Write(a.ctx, a.stdout, c.Format); {
	case errors.Is(err, etas.ErrNoPlaces):
		return fmt.Errorf("%w; train it on a catalogue with places, or use --format summary or oaf", err)
	case errors.Is(err, export.ErrCell):
		return fmt.Errorf("--cell: %w", err)
	default:
		return err
	}
}

// eventsUntil reads the files, and returns what was known at the time of the forecast.
func (c *forecastCmd) eventsUntil(a *app) (catalog.Batch, error) {
	at, err := parseDateFlag("--at", c.At)
	if err != nil {
		return catalog.Batch{}, err
	}
	batch, err := readScreened(a, &c.catalogFlags, c.Files...)
	if err != nil || at.IsZero() {
		return batch, err
	}
	if end := forecast.Clock(batch); at.After(end.AddDate(0, 0, 1)) && !end.IsZero() {
		fmt.Fprintf(a.stderr, "the catalogue ends at %s, so the forecast knows of no event from then until --at\n", end.Format(time.RFC3339))
	}
	read := len(batch.Events)
	batch.Events, batch.Heartbeat = slices.DeleteFunc(batch.Events, func(e catalog.Event) bool { return e.Time.After(at) }), at
	if read > 0 && len(batch.Events) == 0 {
		return batch, fmt.Errorf("--at: every event is later than %s", at.Format(time.RFC3339))
	}
	return batch, nil
}

func newExport(m *forecast.Model, batch catalog.Batch) (*export.Forecast, error) {
	region := forecast.NewRegion(m)
	catalog.Sort(batch.Events) // spares the region a copy
	if err := region.Apply(batch, time.Now(), nil); err != nil {
		return nil, err
	}
	if result := region.Forecast(); !result.Ready {
		_, err := loadRegion(m.Region(), batch.Events) // says why the region is empty, if it is
		return nil, cmp.Or(err, errors.New(result.Message("").Hint))
	}
	f := export.New(region)
	f.Received = batch.Events
	return f, nil
}
