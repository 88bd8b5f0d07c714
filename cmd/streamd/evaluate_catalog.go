package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/internal/report/forecastreport"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast/forecasttrain"
)

type evaluateCatalogCmd struct {
	Files []string `arg:"" name:"file" help:"Catalogues, or - for standard input."`
	Model string   `required:"" placeholder:"M" help:"A bundle's path, or a built-in name: chile or japan."`
	From  string   `placeholder:"DATE" help:"Score from this date on; earlier events are history. The default is the end of the model's training data, if the files go past it."`
	To    string   `placeholder:"DATE" help:"Leave out events from this date on."`

	catalogScoreFlags
	catalogFlags
}

func (c *evaluateCatalogCmd) Run(a *app) error {
	if err := errors.Join(checkOutputs("", c.HeldOut), checkReport(c.Report)); err != nil {
		return err
	}
	bundle, m, err := openCatalogModel(c.Model)
	if err != nil {
		return err
	}
	from, err := parseDateFlag("--from", c.From)
	if err != nil {
		return err
	}
	region := m.Region()
	if region.To, err = parseDateFlag("--to", c.To); err != nil {
		return err
	}
	batch, data, err := loadCatalogData(a, &c.catalogFlags, c.Files, region)
	if err != nil {
		return fmt.Errorf("model %q (%s): %w", m.Name(), region, err)
	}
	if from.IsZero() {
		from = forecasttrain.UnseenFrom(bundle.Catalog, data)
	}
	e, err := forecasttrain.Evaluate(a.ctx, bundle, data, from)
	if err != nil {
		return err
	}
	if err := c.save(a, e, batch); err != nil {
		return err
	}
	if c.JSON {
		return printCatalogScores(a, bundle, e)
	}
	fmt.Fprintf(a.stdout, "Model %s: %s\n%s\n", m.Name(), bundle.Catalog.Question(), e.Standing())
	if e.InSample {
		fmt.Fprintln(a.stdout, "`streamd model show` prints them.")
	}
	e.Scores.Describe(a.stdout)
	fmt.Fprintf(a.stdout, "\n%s\n", model.ForecastCaveat)
	return nil
}

// catalogScoreFlags is embedded in the commands that score a catalogue model.
type catalogScoreFlags struct {
	HeldOut string `group:"Scores" placeholder:"FILE" help:"Write the forecasts that the scores come from, as CSV."`
	Report  string `group:"Scores" placeholder:"DIR" help:"Write a page of plots and scores into this folder."`
	JSON    bool   `group:"Scores" help:"Print the scores as JSON."`
}

// save writes the files that were asked for.
func (f *catalogScoreFlags) save(a *app, e *forecasttrain.Evaluation, b catalog.Batch) error {
	if f.HeldOut != "" {
		if err := writeForecasts(f.HeldOut, e); err != nil {
			return err
		}
	}
	if f.Report == "" {
		return nil
	}
	page, err := forecastreport.Page(e, b)
	if err != nil {
		return err
	}
	path, err := page.Save(f.Report)
	if err == nil {
		fmt.Fprintln(a.stderr, "wrote", path)
	}
	return err
}

var heldOutForecastColumns = []string{"time", "kind", "event_id", "probability", "base_rate", "trees_probability", "rate_probability", "x6", "quiet", "label"}

func writeForecasts(path string, e *forecasttrain.Evaluation) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := delimited.NewWriter(file, heldOutForecastColumns...)
	kind, bit := map[bool]string{false: "event", true: "day"}, map[bool]string{false: "0", true: "1"}
	for _, f := range e.Forecasts {
		w.Time(catalog.FromDays(f.Day)).Text(kind[f.Midnight], f.EventID)
		w.Float(f.Served, e.BaseRate, f.Trees, f.Rate, f.X6).Text(bit[f.Quiet], bit[f.Happened]).EndRow()
	}
	return errors.Join(w.Flush(), file.Close())
}

// printCatalogScores prints the same keys for train and evaluate. e is nil if there was no test.
func printCatalogScores(a *app, b *model.Bundle, e *forecasttrain.Evaluation) error {
	m := b.Catalog
	if e == nil {
		e = &forecasttrain.Evaluation{BaseRate: m.BaseRate, Scores: &model.CatalogScores{TooFewEpisodes: true}}
	}
	out := json.NewEncoder(a.stdout)
	out.SetIndent("", "  ")
	return out.Encode(struct {
		Model       string                `json:"model"`
		Region      catalog.Region        `json:"region"`
		Magnitude   float64               `json:"magnitude"`
		HorizonDays float64               `json:"horizon_days"`
		Window      int                   `json:"window"`
		Features    []string              `json:"features"`
		Training    model.CatalogTraining `json:"training"`
		InSample    bool                  `json:"in_sample"`
		BaseRate    float64               `json:"base_rate"`
		Scores      *model.CatalogScores  `json:"scores"`
	}{b.Name, m.Region, m.Magnitude, m.HorizonDays, m.Window, m.Features, m.Training, e.InSample, e.BaseRate, e.Scores})
}
