// Package forecasttrain fits and scores the forecast model of a region.
//
// The events are split by count, in time order: the first 70% for fitting and
// the rest for the test, and the first part 70/30 again to choose the trees'
// window, features and settings. The test scores that recipe through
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

// NoTrees is the [Config.Set] of a model that is ETAS alone.
const NoTrees = "none"

// Config says what to train.
type Config struct {
	Target
	// Set is [NoTrees], or one of [forecast.FeatureSet].
	Set string
	// Windows are the sizes that the trees choose among, on validation.
	Windows []int
	Seed    uint64
	// EstimateMc says that the data holds every magnitude. Mc is then estimated from
	// the events before the test period, so that the model served has the Mc scored.
	EstimateMc bool
	// TestFrom, if it is not zero, starts the test period in place of the split by count.
	TestFrom time.Time
	// Progress, if not nil, shows how far the run has come.
	Progress model.Progress
}

// Trained is a model of all the data, and the test of its recipe.
type Trained struct {
	Bundle *model.Bundle
	// HeldOut is nil if the data is too little for any test, and WhyNoTest then says why.
	HeldOut   *Evaluation
	WhyNoTest error
	// WhyNoTrees is set if trees were asked for and the data cannot support them.
	WhyNoTrees error
}

// Train runs the whole protocol. Its result does not depend on the number of cores.
// Data that is too little for the trees or the test still gives a model.
func Train(ctx context.Context, d *Data, c Config) (*Trained, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	parts, err := c.split(d)
	if err != nil {
		return nil, err
	}
	t := &Trained{}
	var whole, early *draft
	err = inParallel(ctx, 2, func(i int) (err error) {
		if i == 0 {
			whole, err = newDraft(ctx, parts.all, c.Target)
		} else if early, err = newDraft(ctx, parts.before, c.Target); errors.Is(err, ErrTooFewEvents) && c.TestFrom.IsZero() {
			t.WhyNoTest, err = fmt.Errorf("before the test period: %w", err), nil
		} else if err != nil {
			err = fmt.Errorf("before the test period: %w", err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var recipe *treesRecipe
	if c.Set != NoTrees {
		if recipe, err = choose(ctx, cmp.Or(early, whole).data, c); isTooLittle(err) {
			t.WhyNoTrees = err
		} else if err != nil {
			return nil, err
		}
	}
	if early != nil {
		tested, err := early.bundle(ctx, recipe, c.Progress)
		if err != nil {
			return nil, err
		}
		if t.HeldOut, err = Evaluate(ctx, tested, parts.all, parts.testFrom); errors.Is(err, ErrNothingToScore) {
			t.WhyNoTest = err
		} else if err != nil {
			return nil, fmt.Errorf("the test period: %w", err)
		}
	}
	if t.Bundle, err = whole.bundle(ctx, recipe, c.Progress); err != nil {
		return nil, err
	}
	if t.HeldOut != nil {
		t.Bundle.Catalog.HeldOut = t.HeldOut.Scores
	}
	return t, nil
}

// Fit returns the ETAS model of all of d, with no trees and no test. It runs on one
// goroutine, and reads only the Target and EstimateMc of c.
func Fit(ctx context.Context, d *Data, c Config) (*model.Bundle, error) {
	f, err := newDraft(ctx, d.prepared(c.Target, c.EstimateMc, len(d.times)), c.Target)
	if err != nil {
		return nil, err
	}
	return f.bundle(ctx, nil, nil)
}

func isTooLittle(err error) bool {
	return errors.Is(err, ErrTooFewEvents) || errors.Is(err, ErrTooShort) || errors.Is(err, ErrNeverHappens) || errors.Is(err, ErrAlwaysHappens)
}

func (c Config) check() error {
	if c.Set == NoTrees {
		return nil
	}
	if len(c.Windows) == 0 {
		return errors.New("no window size is given")
	}
	_, unknownSet := forecast.FeatureSet(c.Set)
	return cmp.Or(unknownSet, forecast.CheckWindow(slices.Min(c.Windows)), forecast.CheckWindow(slices.Max(c.Windows)))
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
func choose(ctx context.Context, d *Data, c Config) (*treesRecipe, error) {
	// The validation part is the smallest, and loses a window to its gap.
	if err := c.Target.check(d, int(float64(slices.Max(c.Windows)+minFitRows)/(1-fitShare))); err != nil {
		return nil, fmt.Errorf("before the test period: %w", err)
	}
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

	r := &treesRecipe{window: chosen.window, features: train.Names, settings: &best.CatalogTrees, seen: math.Inf(-1)}
	r.fit = func(rows trees.Data) (*trees.Model, error) {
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
	table, err := newTable(ctx, d, c.HorizonDays, window, gap, names)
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
