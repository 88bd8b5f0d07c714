package forecasttrain

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast/internal/temporal"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/trees"
)

const (
	// The series is cut into folds+1 equal periods. Each but the first is
	// forecast by models fitted to those before it.
	folds = 4
	// Models are fitted to no fewer labelled events and days than these.
	minFitRows = 30
	minFitDays = 10
)

// recipe is everything that is chosen before a model is fitted.
type recipe struct {
	Target
	window   int
	features []string
	settings *model.CatalogTrees // nil for imported trees
	fitTrees func(trees.Data) (*trees.Model, error)
	// treesSeen is the last day of the data that imported trees were fitted to.
	// Up to it, their margins would flatter them, so they count for nothing.
	treesSeen float64
}

// fitting is a recipe at work on the events of one Mc.
type fitting struct {
	*recipe
	mc    float64
	table *table
}

// fit returns the model of d.
func (r *recipe) fit(ctx context.Context, d *Data, progress model.Stage) (*model.Bundle, error) {
	defer progress.Done()
	table, err := newTable(ctx, d, r.window, r.window, r.features)
	if err != nil {
		return nil, err
	}
	x6, err := newTable(ctx, d, r.window, r.window, []string{"x6"})
	if err != nil {
		return nil, err
	}
	f, q := &fitting{r, d.region.Mc, table}, d.ask(r.Magnitude, r.HorizonDays)
	if err := table.check(q); err != nil {
		return nil, err
	}
	var final *stage
	var samples [folds][]sample
	err = inParallel(ctx, folds+1, func(i int) (err error) {
		defer progress.Add(1)
		if i == 0 { // the longest job goes first
			final, err = f.newStage(q, d.series, table.labelled(q))
		} else {
			samples[folds-i], err = f.forwardFold(q, folds-i)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	rows := weigh(slices.Concat(samples[:]...), q.days)
	m := &model.CatalogManifest{
		Region: d.region, Magnitude: r.Magnitude, HorizonDays: r.HorizonDays,
		Window: r.window, Features: r.features, Rate: final.rate,
		Stack:     fitStack(rows, final.baseRate, final.terms[:]),
		RateStack: fitStack(rows, final.baseRate, final.terms[:temporal.InputTrees]),
		X6:        fitX6(q, x6.points[:x6.labelled(q)], x6.rows, final.baseRate),
		Training: model.CatalogTraining{
			Source: d.source, Events: len(d.times), Trees: r.settings,
			From: catalog.FromDays(d.times[0]), To: catalog.FromDays(d.end),
		},
	}
	m.Region.To = time.Time{} // the end of the training data does not end the forecasts
	m.Stack.Terms[temporal.InputTrees].Weight /= reach(final.terms[temporal.InputTrees])
	if m.Scaling, err = fitScaling(otherQuestions(m, d.series, table.points[:table.labelled(q)])); err != nil {
		return nil, fmt.Errorf("fitting the other horizons: %w", err)
	}
	background, err := json.Marshal(temporal.NewBackground(m.Rate, d.times, d.mags, d.end))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model.CatalogBackgroundFile, err)
	}
	return &model.Bundle{
		Manifest: model.Manifest{Format: model.FormatVersion, Name: r.Name, Catalog: m},
		Files:    map[string][]byte{model.CatalogTreesFile: final.trees.Text(), model.CatalogBackgroundFile: background},
	}, nil
}

// forwardFold returns the rows of period k+1, from models fitted to the periods
// before it; none if those hold too little to fit to.
func (f *fitting) forwardFold(q question, k int) ([]sample, error) {
	start := f.table.points[0].day
	edge := func(k int) float64 { return start + (q.end-start)*float64(k+1)/(folds+1) }
	past := q.until(edge(k)).ask(q.magnitude, q.days)
	if f.table.check(past) != nil {
		return nil, nil
	}
	n := f.table.labelled(q)
	for n > f.table.labelled(past) && f.table.points[n-1].day > edge(k+1) {
		n--
	}
	s, err := f.newStage(past, q.series, n)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for i, p := range f.table.points[:n] {
		if p.day <= past.end {
			continue
		}
		x := make([]float64, temporal.InputCount)
		for j, term := range s.terms {
			// Not held to the fold's range: a great earthquake, cut down to
			// it, would seem to call for large weights.
			x[j] = s.inputs[i][j] - term.Mean
		}
		x[temporal.InputTrees] /= reach(s.terms[temporal.InputTrees])
		if p.day <= f.treesSeen {
			x[temporal.InputTrees] = 0
		}
		samples = append(samples, sample{stack.Observation{X: x, Offset: num.Logit(s.baseRate), Happened: q.happens(p)}, p.midnight})
	}
	return samples, nil
}

// reach is the unit in which the trees' margin enters the stack's fit. Trees
// that have seen one more sequence can be far surer than those of any fold; in
// this unit they move the forecast's log-odds by no more than their weight.
func reach(t stack.Term) float64 { return max(1, t.High-t.Mean, t.Mean-t.Low) }

// check says why no model can be fitted to the series of q, if none can.
func (t *table) check(q question) error {
	d, until := t.events(q, 0), catalog.FromDays(q.end).Format(time.DateOnly)
	switch {
	case len(d.Y) < minFitRows:
		return fmt.Errorf("%w: only %d events up to %s have a full window and a closed horizon, and fitting needs %d", ErrTooShort, len(d.Y), until, minFitRows)
	case q.end-q.days-t.points[0].day < minFitDays:
		return fmt.Errorf("%w: up to %s, under %d days have a full window and a closed horizon, too few for a base rate", ErrTooShort, until, minFitDays)
	case !slices.Contains(d.Y, 1):
		return fmt.Errorf("%w: up to %s, no event is followed by M%g+ within %g days, so there is nothing to learn", ErrNeverHappens, until, q.magnitude, q.days)
	case !slices.Contains(d.Y, 0):
		return fmt.Errorf("%w: up to %s, every event is followed by M%g+ within %g days, so there is nothing to learn", ErrAlwaysHappens, until, q.magnitude, q.days)
	}
	return nil
}
