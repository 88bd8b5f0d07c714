package main

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"time"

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
	out := bufio.NewWriterSize(a.stdout, 256<<10)
	if err := csv.NewWriter(out).WriteAll([][]string{slices.Concat([]string{"id", "time"}, names)}); err != nil {
		return err
	}
	extractor := forecast.NewExtractor(c.Window, store.Region().Mc, columns, nil)
	times, mags := store.Times(), store.Mags()
	var line []byte
	for i := c.Window; i < store.Len() && a.ctx.Err() == nil; i++ {
		e := store.At(i)
		line = e.Time.AppendFormat(append(delimited.AppendText(line[:0], e.ID), ','), time.RFC3339Nano)
		row := extractor.Row(times[:i+1], mags[:i+1])
		for _, column := range columns {
			if line = append(line, ','); !math.IsNaN(row[column]) {
				line = delimited.AppendNumber(line, row[column])
			}
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return a.ctx.Err()
}
