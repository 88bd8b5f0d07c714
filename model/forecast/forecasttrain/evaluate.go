package forecasttrain

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/etas"
	"github.com/labquake/streamd/model/forecast"
)

// explainedRows is the most events whose SHAP values a report averages.
const explainedRows = 1000

// Evaluation is a model's forecasts over a period, and their scores.
type Evaluation struct {
	Forecasts []Forecast
	BaseRate  float64
	Scores    *model.CatalogScores
	// InSample is true if the model was fitted to some of the period.
	InSample bool

	// Model is the model that was scored, and Region selects the events that it was given.
	Model  *forecast.Model
	Region catalog.Region

	explained [][]float64 // the features of evenly spaced events
}

// Forecast is one forecast and what followed.
type Forecast struct {
	Day      float64 // of issue, in [catalog.Days]
	Midnight bool    // issued at midnight, not at an event
	EventID  string  // of the newest event

	// Trees and X6 are NaN for a model without trees.
	Served, Trees, Rate, X6 float64
	// Quiet is true outside aftershock periods.
	Happened, Quiet bool
}

// Evaluate replays d through the served pipeline, and scores the forecasts issued
// at each event and each midnight from the given time on. It leaves out those whose
// horizon is still open when d ends or meets a hole, and those for which the model's
// trees have no full window.
func Evaluate(ctx context.Context, b *model.Bundle, d *Data, from time.Time) (*Evaluation, error) {
	m, err := forecast.NewModel(b)
	if err != nil {
		return nil, err
	}
	period := etas.Period{From: math.Inf(-1), To: d.end}
	if !from.IsZero() {
		period.From = catalog.Days(from)
	}
	next, err := m.Process().Score(ctx, d.nearby, period)
	if err != nil {
		return nil, err
	}
	c, series := b.Catalog, d.series
	series.holes = next.Holes
	e := &Evaluation{Model: m, Region: d.region}
	q := series.ask(c.Magnitude, c.HorizonDays)
	var days []daily
	explainEvery := stride(len(d.times)-d.count(period.From), explainedRows)
	replay := forecast.Replay{Events: true, Midnights: true, From: from, SkipDrivers: true}
	err = replay.Run(ctx, m, d.batch(), func(r *forecast.Result) {
		p := point{day: catalog.Days(r.Time), events: r.Events, midnight: r.AtMidnight}
		if !r.Ready || !r.AtEvent && !r.AtMidnight || len(c.Features) > 0 && r.Features == nil || !q.known(p) || q.inHole(p) {
			return
		}
		f := Forecast{
			Day: p.day, Midnight: p.midnight, Served: r.Probability, Trees: r.TreesProbability, Rate: r.RateProbability,
			X6: math.NaN(), Happened: q.happens(p), Quiet: q.quiet(p),
		}
		if r.Events > 0 {
			f.EventID = r.Newest.Key()
		}
		if r.Features != nil {
			f.X6 = r.Features[catalog.FeatureX6]
		}
		if e.Forecasts = append(e.Forecasts, f); p.midnight {
			days = append(days, daily{p, r.Table, r.Expected, r.ExpectedLow, r.ExpectedHigh})
		} else if p.events%explainEvery == 0 {
			e.explained = append(e.explained, slices.Clone(r.Features))
		}
	})
	if err != nil {
		return nil, err
	}
	if len(e.Forecasts) == 0 {
		return nil, fmt.Errorf("%w: no forecast has enough events of M%g+ before it and %g days of catalogue after it", ErrNothingToScore, c.Region.Mc, c.HorizonDays)
	}
	e.score(q, days, next)
	e.Scores.Notes = slices.Concat(e.driftNote(), holesNote(next.Holes, period), d.typesNote())
	e.InSample = e.Scores.From.Before(c.Training.To) && e.Scores.To.After(c.Training.From)
	return e, nil
}

// UnseenFrom returns the end of the model's training data if d holds a whole
// horizon after it, and otherwise the zero time.
func UnseenFrom(m *model.CatalogManifest, d *Data) time.Time {
	if !m.Training.To.IsZero() && d.end > catalog.Days(m.Training.To)+m.HorizonDays+1 {
		return m.Training.To
	}
	return time.Time{}
}

// Standing says in a sentence how far the scores can be trusted.
func (e *Evaluation) Standing() string {
	if e.Model.Manifest().Training.Events == 0 {
		return "Held out: the model is generic, and was fitted to nothing."
	}
	fittedTo := e.Model.Manifest().Training.To.Format(time.DateOnly)
	if e.InSample {
		return "IN SAMPLE: the model was fitted to events up to " + fittedTo + ", so these scores flatter it. The bundle records its held-out scores."
	}
	return "Held out: the model was fitted to none of this period. Its training data ends on " + fittedTo + "."
}

// Importance returns the mean absolute SHAP value, in log-odds, of each of the model's features.
func (e *Evaluation) Importance() []float64 {
	importance := make([]float64, len(e.Model.Manifest().Features))
	for _, features := range e.explained {
		for i, shap := range e.Model.Contributions(features) {
			importance[i] += math.Abs(shap) / float64(len(e.explained))
		}
	}
	return importance
}
