package forecasttrain

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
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

// treesRecipe is everything that is chosen before trees are fitted.
type treesRecipe struct {
	window   int
	features []string
	settings *model.CatalogTrees // nil for imported trees
	fit      func(trees.Data) (*trees.Model, error)
	// seen is the last day of the data that imported trees were fitted to.
	// Up to it, their margins would flatter them, so they count for nothing.
	seen float64
}

// draft is a model whose ETAS is fitted, and that has no trees yet.
type draft struct {
	Target
	data    *Data
	process *etas.Process
}

// newDraft fits and calibrates the ETAS model of d.
func newDraft(ctx context.Context, d *Data, t Target) (*draft, error) {
	if err := t.check(d, etas.MinEvents); err != nil {
		return nil, err
	}
	area, period := forecast.Area(d.region), etas.Period{From: d.times[0], To: d.end}
	m, err := etas.Fit(ctx, d.nearby, area, d.region.Mc, period)
	if err != nil {
		return nil, err
	}
	p, err := etas.NewProcess(m, area)
	if err != nil {
		return nil, err
	}
	withHoles := *d
	if m.Calibration, withHoles.holes, err = p.Calibrate(ctx, d.nearby, period, t.Magnitude, t.HorizonDays); err != nil {
		return nil, err
	}
	p, err = etas.NewProcess(m, area)
	return &draft{t, &withHoles, p}, err
}

// bundle completes the model. With a nil recipe it has no trees.
func (f *draft) bundle(ctx context.Context, r *treesRecipe, progress model.Progress) (*model.Bundle, error) {
	d := f.data
	m := &model.CatalogManifest{
		Region: d.region, Magnitude: f.Magnitude, HorizonDays: f.HorizonDays, ETAS: f.process.Model(),
		Window: catalog.DefaultWindow, BaseRate: f.baseRate(f.Magnitude, f.HorizonDays),
		Training: model.CatalogTraining{Source: d.source, Events: len(d.times), From: catalog.FromDays(d.times[0]), To: catalog.FromDays(d.end)},
	}
	for i, magnitude := range model.TableMagnitudes {
		for j, days := range model.TableDays {
			m.TableBaseRates[i][j] = f.baseRate(magnitude, days)
		}
	}
	var fitted *trees.Model
	if r != nil {
		var err error
		if fitted, err = f.addTrees(ctx, m, r, progress.Start("folds up to "+m.Training.To.Format(time.DateOnly), folds+1)); err != nil {
			return nil, err
		}
	}
	return forecast.NewBundle(f.Name, m, fitted, catalog.NewBackground(d.times))
}

// baseRate returns the share of training days that such an event followed. If there was
// none, or no whole horizon, it is the model's own probability on a typical day.
func (f *draft) baseRate(magnitude, days float64) float64 {
	const surest = 1e-9
	if q := f.data.ask(magnitude, days); len(q.positions) > 0 && q.times[0]+days+1 <= q.end {
		return q.baseRate()
	}
	return min(max(f.process.NewHistory().Outlook(f.data.times[0]).Probability(magnitude, days), surest), 1-surest)
}

// addTrees fits the trees, their weight and the baseline x6, and enters them in m.
func (f *draft) addTrees(ctx context.Context, m *model.CatalogManifest, r *treesRecipe, progress model.Stage) (*trees.Model, error) {
	defer progress.Done()
	q := f.data.ask(f.Magnitude, f.HorizonDays)
	t, err := newTable(ctx, f.data, q.days, r.window, r.window, r.features)
	if err == nil {
		err = t.check(q)
	}
	if err != nil {
		return nil, err
	}
	rates := f.rateRows(q, t.points[:t.labelled(q)])
	var final *trees.Model
	var samples [folds][]sample
	err = inParallel(ctx, folds+1, func(i int) (err error) {
		defer progress.Add(1)
		if i == 0 { // the longest job goes first
			final, m.TreesTerm, err = r.fitTo(t, q)
		} else {
			samples[folds-i], err = r.forwardFold(t, q, rates, folds-i)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m.TreesTerm.Weight = fitWeight(weigh(slices.Concat(samples[:]...), q.days)) / reach(m.TreesTerm)
	m.Window, m.Features, m.Training.Trees = r.window, r.features, r.settings

	x6, err := newTable(ctx, f.data, q.days, r.window, r.window, []string{"x6"})
	if err != nil {
		return nil, err
	}
	m.X6 = fitX6(q, x6.points[:x6.labelled(q)], slices.Concat(x6.rows...), m.BaseRate)
	return final, nil
}

// rateRows returns the ETAS forecast at each point as the offset of a row. The row's
// input is how far those log-odds move with the log of an adjustment, which is hardly
// at all after a large event.
func (f *draft) rateRows(q question, points []point) []sample {
	const step, surest = 0.05, 1e-6
	h, nearby := f.process.NewHistory(), f.data.nearby
	rows, inside := make([]sample, len(points)), 0
	for i, p := range points {
		for h.Len() < len(nearby) && nearby[h.Len()].Day <= p.day && (inside < p.events || nearby[h.Len()].Outside) {
			if !nearby[h.Len()].Outside {
				inside++
			}
			h.Append(nearby[h.Len()])
		}
		o := h.Outlook(p.day)
		logOdds := func() float64 { return num.Logit(min(max(o.Probability(q.magnitude, q.days), surest), 1-surest)) }
		offset := logOdds()
		o.Adjust(math.Exp(step))
		rows[i] = sample{stack.Observation{X: []float64{(logOdds() - offset) / step}, Offset: offset, Happened: q.happens(p)}, p.midnight}
	}
	return rows
}

// fitTo fits trees to the series of q, and returns their term with no weight yet.
func (r *treesRecipe) fitTo(t *table, q question) (*trees.Model, stack.Term, error) {
	m, err := r.fit(t.events(q, 0))
	if err != nil {
		return nil, stack.Term{}, err
	}
	n := t.labelled(q)
	return m, newTerm(t.points[:n], t.margins(m, 0, n)), nil
}

// margins returns the trees' answers at the points from first up to end.
func (t *table) margins(m *trees.Model, first, end int) []float64 {
	margins := make([]float64, end-first)
	for i := range margins {
		if at := first + i; i > 0 && t.points[at].events == t.points[at-1].events {
			margins[i] = margins[i-1]
		} else {
			margins[i] = m.Margin(t.rows[at])
		}
	}
	return margins
}

// forwardFold returns the rows of period k+1, from trees fitted to the periods
// before it; none if those hold too little to fit to.
func (r *treesRecipe) forwardFold(t *table, q question, rates []sample, k int) ([]sample, error) {
	start := t.points[0].day
	edge := func(k int) float64 { return start + (q.end-start)*float64(k+1)/(folds+1) }
	past := q.until(edge(k)).ask(q.magnitude, q.days)
	if t.check(past) != nil {
		return nil, nil
	}
	m, term, err := r.fitTo(t, past)
	if err != nil {
		return nil, err
	}
	after := func(day float64) int {
		return sort.Search(len(rates), func(i int) bool { return t.points[i].day > day })
	}
	end := after(edge(k + 1))
	first := min(after(max(past.end, r.seen)), end)
	samples := slices.Clone(rates[first:end])
	for i, margin := range t.margins(m, first, end) {
		// Not held to the fold's range: a great earthquake, cut down to it, would seem
		// to call for a large weight.
		samples[i].X = []float64{samples[i].X[0] * (margin - term.Mean) / reach(term)}
	}
	return samples, nil
}

// reach is the unit in which the trees' margin enters the fit of its weight. Trees
// that have seen one more sequence can be far surer than those of any fold; in
// this unit they move the log of the rate by no more than their weight.
func reach(t stack.Term) float64 { return max(1, t.High-t.Mean, t.Mean-t.Low) }

// check says why no trees can be fitted to the series of q, if none can.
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
