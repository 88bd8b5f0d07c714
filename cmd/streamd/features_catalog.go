package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/forecast"
)

type featuresCatalogCmd struct {
	File   string `arg:"" help:"A catalogue, or - for standard input."`
	Set    string `default:"ssf" help:"Which features: ssf (the paper's 60), positive (with b-positive and a-positive), generic or all."`
	Window int    `default:"50" help:"Events in a window."`

	regionFlags
	catalogFlags
}

func (c *featuresCatalogCmd) Run(a *app) error {
	names, err := forecast.FeatureSet(c.Set)
	if err != nil {
		return err
	}
	if err := forecast.CheckWindow(c.Window); err != nil {
		return err
	}
	delayCollector()
	batch, err := readScreened(a, &c.catalogFlags, c.File)
	if err != nil {
		return err
	}
	store, err := c.load(a, batch.Events)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if store.Len() <= c.Window {
		return fmt.Errorf("%s: the region has %d events, and features start after the first %d", c.File, store.Len(), c.Window)
	}
	return c.print(a, store, names)
}

func (c *featuresCatalogCmd) print(a *app, store *catalog.Store, names []string) error {
	columns, err := forecast.Columns(names)
	if err != nil {
		return err
	}
	w := delimited.NewWriter(a.stdout, slices.Concat([]string{"id", "time"}, names)...)
	extractor := forecast.NewExtractor(c.Window, store.Region().Mc, columns, nil)
	times, mags := store.Times(), store.Mags()
	values := make([]float64, len(columns))
	for i := c.Window; i < store.Len() && a.ctx.Err() == nil && w.Err() == nil; i++ {
		e := store.At(i)
		row := extractor.Row(times[:i+1], mags[:i+1])
		for j, column := range columns {
			values[j] = row[column]
		}
		w.Text(e.ID).Time(e.Time).Rounded(values...).EndRow()
	}
	return cmp.Or(w.Flush(), a.ctx.Err())
}
