// Package forecasttrain fits and scores the forecast model of a region.
//
// The events are split by count, in time order: the first 70% for fitting and
// the rest for the test, and the first part 70/30 again to choose the window,
// the features and the trees' settings. The test scores that recipe through
// package forecast. It is then fitted once more, to all the events.
package forecasttrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/trees"
)

// Target names a model and its question.
type Target struct {
	Name                   string
	Magnitude, HorizonDays float64
}

// Config says what to train.
type Config struct {
	Target
	// Windows are the sizes to choose among, on validation.
	Windows []int
	Set     string // see [forecast.FeatureSet]
	Seed    uint64
	// EstimateMc says that the data holds every magnitude. The model that is
	// scored then takes its Mc from the events before the test period, and the
	// last fit from all of them.
	EstimateMc bool
	// Progress, if not nil, shows how far the run has come.
	Progress model.Progress
}

// Trained is a model of all the data, and the test of its recipe.
type Trained struct {
	Bundle  *model.Bundle
	HeldOut *Evaluation
}

// Train runs the whole protocol. Its result does not depend on the number of cores.
func Train(ctx context.Context, d *Data, c Config) (*Trained, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	parts, err := c.split(d)
	if err != nil {
		return nil, err
	}
	r, err := choose(ctx, parts.fitted, c)
	if err != nil {
		return nil, err
	}

	tested, err := r.fit(ctx, parts.fitted, c.Progress.Start("folds before the test period", folds+1))
	if err != nil {
		return nil, err
	}
	heldOut, err := Evaluate(ctx, tested, parts.scored, parts.testFrom)
	if err != nil {
		return nil, fmt.Errorf("the test period: %w", err)
	}
	final, err := r.fit(ctx, parts.served, c.Progress.Start("folds of all the events", folds+1))
	if err != nil {
		return nil, err
	}
	final.Catalog.HeldOut = heldOut.Scores
	heldOut.McNote = final.Catalog.McNote()
	return &Trained{Bundle: final, HeldOut: heldOut}, nil
}

func (c Config) check() error {
	if len(c.Windows) == 0 {
		return errors.New("no window size is given")
	}
	return cmp.Or(forecast.CheckWindow(slices.Min(c.Windows)), forecast.CheckWindow(slices.Max(c.Windows)))
}

func (t Target) check(d *Data, events int) error {
	if n := len(d.times); n < events {
		return fmt.Errorf("%w: the region has %d of M%g+ and needs %d", ErrTooFewEvents, n, d.region.Mc, events)
	}
	return forecast.CheckQuestion(t.Magnitude, t.HorizonDays, d.region.Mc)
}

// trial is one window's training and validation rows, and its best trees so far.
type trial struct {
	window       int
	train, valid trees.Data
	best         candidate
}

// choose runs the search on d, which holds no test event.
func choose(ctx context.Context, d *Data, c Config) (*recipe, error) {
	names, err := forecast.FeatureSet(c.Set)
	if err != nil {
		return nil, err
	}
	var chosen *trial
	for _, window := range c.Windows {
		t, err := coarseTrial(ctx, d, c, window, names)
		if err != nil {
			return nil, err
		}
		if chosen == nil || t.best.loss() < chosen.best.loss() {
			chosen = t
		}
	}

	columns, err := boruta(ctx, chosen.train, chosen.valid, chosen.best.CatalogTrees, c.Progress)
	if err != nil {
		return nil, err
	}
	train, valid := keep(chosen.train, columns), keep(chosen.valid, columns)
	grid := fineGrid(chosen.best.CatalogTrees)
	best, err := search(ctx, train, valid, chosen.best.CatalogTrees, grid, c.Progress.Start("fine search", len(grid)))
	if err != nil {
		return nil, err
	}

	r := &recipe{Target: c.Target, window: chosen.window, features: train.Names, settings: &best.CatalogTrees, treesSeen: math.Inf(-1)}
	r.fitTrees = func(rows trees.Data) (*trees.Model, error) {
		params := treeParams(best.CatalogTrees)
		params.Threads = 1 // the folds run side by side
		m, _, err := trees.Train(rows, nil, params)
		return m, err
	}
	return r, nil
}

// coarseTrial skips as many events as the largest window, at the start and at
// the boundary, so that every window is judged on the same rows.
func coarseTrial(ctx context.Context, d *Data, c Config, window int, names []string) (*trial, error) {
	gap := slices.Max(c.Windows)
	table, err := newTable(ctx, d, window, gap, names)
	if err != nil {
		return nil, err
	}
	boundary := int(fitShare * float64(len(d.times)))
	early := d.head(boundary).ask(c.Magnitude, c.HorizonDays)
	t := &trial{
		window: window,
		train:  thin(table.events(early, 0), maxSearchRows),
		valid:  thin(table.events(d.ask(c.Magnitude, c.HorizonDays), boundary+gap), maxSearchRows),
	}
	if err := table.check(early); err != nil {
		return nil, err
	}
	if len(t.valid.Y) == 0 {
		return nil, fmt.Errorf("%w: the validation events, up to %s, all fall within one horizon of %g days",
			ErrTooShort, catalog.FromDays(d.end).Format(time.DateOnly), c.HorizonDays)
	}
	start := cautious
	start.Set, start.Seed = c.Set, c.Seed
	grid := coarseGrid(start)
	progress := c.Progress.Start(fmt.Sprintf("coarse search, window %d", window), len(grid))
	t.best, err = search(ctx, t.train, t.valid, start, grid, progress)
	return t, err
}
