// Package forecastreport draws the scores of a forecast model as a page of charts.
package forecastreport

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast/forecasttrain"
)

// reliabilityGroups is how many equal groups of days the reliability chart has.
const reliabilityGroups = 10

type scored = forecasttrain.Forecast

// predictor is a forecast that the charts compare.
type predictor struct {
	name  string
	value func(scored) float64
}

var (
	probabilities = []predictor{
		{"served", func(f scored) float64 { return f.Served }},
		{"trees", func(f scored) float64 { return f.Trees }},
		{"rate model", func(f scored) float64 { return f.Rate }},
	}
	x6Alone = predictor{"x6 alone", func(f scored) float64 { return f.X6 }}
)

// Page returns a page of the scores and their charts. b is the whole
// catalogue, which also holds the events under Mc.
func Page(e *forecasttrain.Evaluation, b catalog.Batch) (*report.Page, error) {
	region := e.Region
	region.Mc = catalog.MinMagnitude
	all, err := catalog.Load(region, b.Events)
	if err != nil {
		return nil, err
	}
	m, s := e.Model.Manifest(), e.Scores

	p := report.NewPage("Forecast model "+e.Model.Name(), fmt.Sprintf("%s; %s; scored from %s to %s",
		m.Question(), m.Region, s.From.Format(time.DateOnly), s.To.Format(time.DateOnly)), glossary...)
	verdict := s.Verdict()
	if e.InSample && !s.TooFewEpisodes {
		verdict.Beats, verdict.Headline = false, "This is no fair test, since the model was trained on this period. "+verdict.Headline
	}
	p.Verdict(verdict)
	p.Note(model.ForecastCaveat + " " + e.Standing())
	for _, note := range s.Notes {
		p.Note(note)
	}
	p.Section("Forecasts")
	p.Charts(timeChart(e, all))
	if !s.TooFewEpisodes {
		addScores(p, e)
	}
	p.Section("Catalogue")
	p.Charts(frequencyChart(all.Mags(), m.Region.Mc), magnitudeChart(all, m.Region.Mc))
	p.Section("Model scored")
	facts := report.Table{Header: []string{"part", "value"}}
	for _, fact := range m.Facts() {
		facts.Add(fact[:]...)
	}
	p.Table(facts)
	return p, nil
}

func addScores(p *report.Page, e *forecasttrain.Evaluation) {
	days, events, features := issuedAt(e, true), issuedAt(e, false), e.Model.Manifest().Features
	if len(features) == 0 {
		p.Charts(rocChart("ROC, per day", days, probabilities[:1]), rocChart("ROC, per event", events, probabilities[:1]))
		p.Charts(reliabilityChart(days, probabilities[:1]))
	} else {
		compared := probabilities
		if e.Model.Manifest().TreesTerm.Weight == 0 { // the served forecast is then the rate model's
			compared = probabilities[:2]
		}
		ranked := append(slices.Clip(compared), x6Alone)
		p.Charts(rocChart("ROC, per day", days, ranked), rocChart("ROC, per event", events, ranked))
		p.Charts(reliabilityChart(days, compared), importanceChart(features, e.Importance()))
	}
	p.Section("Scores")
	p.Text("Scores per day are of the forecasts at midnight UTC, and say how the forecast does on any day. Scores per event are of the forecasts " +
		"made at each earthquake, most of which are aftershocks. An aftershock period is one horizon after a target event. " +
		"Brackets hold 95% intervals, from resampling blocks of time.")
	for _, t := range e.Scores.Tables() {
		cells := t.Cells()
		p.Table(report.Table{Title: t.Title, Header: cells[0], Rows: cells[1:], Highlight: "served"})
	}
	if cells := e.Scores.QuestionCells(); len(cells) > 1 {
		p.Table(report.Table{Title: model.QuestionsTitle, Header: cells[0], Rows: cells[1:]})
	}
	for _, finding := range e.Scores.Findings() {
		p.Text(finding)
	}
}

func issuedAt(e *forecasttrain.Evaluation, midnight bool) []scored {
	return slices.DeleteFunc(slices.Clone(e.Forecasts), func(f scored) bool { return f.Midnight != midnight })
}

func column(forecasts []scored, value func(scored) float64) []float64 {
	values := make([]float64, len(forecasts))
	for i, f := range forecasts {
		values[i] = value(f)
	}
	return values
}

func timeChart(e *forecasttrain.Evaluation, all *catalog.Store) *report.Chart {
	m := e.Model.Manifest()
	days := column(e.Forecasts, func(f scored) float64 { return f.Day })
	first, last := days[0], days[len(days)-1]
	var large []float64
	for i, day := range all.Times() {
		if all.Mags()[i] >= m.Magnitude-catalog.Tolerance && day >= first && day <= last {
			large = append(large, day)
		}
	}
	return report.NewChart("Probability of "+m.Question(), report.Axis{Time: true}, report.Axis{Label: "probability", Max: 1}).
		Events(fmt.Sprintf("M%g+", m.Magnitude), large...).
		Line("served", days, column(e.Forecasts, probabilities[0].value)).
		Guide("base rate", []float64{first, last}, []float64{e.BaseRate, e.BaseRate})
}

func unitChart(title, x, y string) *report.Chart {
	return report.NewChart(title, report.Axis{Label: x, Max: 1}, report.Axis{Label: y, Max: 1})
}

var (
	diagonal  = []float64{0, 1}
	indicator = map[bool]float64{false: 0, true: 1}
)

func rocChart(title string, forecasts []scored, predictors []predictor) *report.Chart {
	c := unitChart(title, "share of quiet times warned of", "share of events warned of")
	c.Caption = "Each point of this ROC curve warns whenever the forecast is over some level. Nearer the top left is better."
	for _, p := range predictors {
		values, happened := column(forecasts, p.value), make([]bool, len(forecasts))
		for i, f := range forecasts {
			happened[i] = f.Happened
		}
		stat.SortWeightedLabeled(values, happened, nil)
		truePositive, falsePositive, _ := stat.ROC(nil, values, happened, nil)
		c.Line(p.name, falsePositive, truePositive)
	}
	return c.Guide("chance", diagonal, diagonal)
}

func reliabilityChart(days []scored, predictors []predictor) *report.Chart {
	c := unitChart("Reliability, per day", "forecast probability", "share followed by an event")
	c.Caption = "The days are sorted by forecast into ten equal groups. A forecast that can be trusted lies on the diagonal."
	for _, p := range predictors {
		values, outcomes := column(days, p.value), column(days, func(f scored) float64 { return indicator[f.Happened] })
		stat.SortWeighted(values, outcomes)
		var forecast, observed []float64
		for g := range reliabilityGroups {
			from, to := g*len(days)/reliabilityGroups, (g+1)*len(days)/reliabilityGroups
			forecast, observed = append(forecast, stat.Mean(values[from:to], nil)), append(observed, stat.Mean(outcomes[from:to], nil))
		}
		c.Line(p.name, forecast, observed)
	}
	return c.Guide("ideal", diagonal, diagonal)
}

func importanceChart(features []string, importance []float64) *report.Chart {
	c := report.NewBars("Importance of the trees' features", "mean effect, in log-odds", features, importance)
	c.Caption = "A feature is a number that describes the recent events. Its effect (SHAP value) is how far it moves the trees' answer, up or down."
	return c
}

func frequencyChart(mags []float64, mc float64) *report.Chart {
	bin := func(mag float64) int { return int(math.Floor((mag + catalog.Tolerance) * 10)) }
	lowest := bin(slices.Min(mags))
	counts := make([]float64, bin(slices.Max(mags))-lowest+1)
	for _, mag := range mags {
		counts[bin(mag)-lowest]++
	}
	levels, atLeast := make([]float64, len(counts)), make([]float64, len(counts))
	var total float64
	for i, count := range slices.Backward(counts) {
		total += count
		levels[i], atLeast[i] = float64(lowest+i)/10, total
	}
	c := report.NewChart("Magnitude and frequency", report.Axis{Label: "magnitude"}, report.Axis{Label: "events", Log: true})
	c.Caption = "Mc is the magnitude of completeness, above which the network should record every event. Above it the counts should fall on a straight line."
	return c.Line("at or above", levels, atLeast).
		Scatter("in each tenth", levels, counts).
		Guide(fmt.Sprintf("Mc %g", mc), []float64{mc, mc}, []float64{1, total})
}

func magnitudeChart(all *catalog.Store, mc float64) *report.Chart {
	times := all.Times()
	c := report.NewChart("Magnitudes over time", report.Axis{Time: true}, report.Axis{Label: "magnitude"})
	c.Caption = "Where the ragged lower edge lies above Mc, the model allows for the missing events, but the trees do not."
	return c.Scatter("", times, all.Mags()).Guide(fmt.Sprintf("Mc %g", mc), []float64{times[0], times[len(times)-1]}, []float64{mc, mc})
}
