package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/forecasttrain"
)

type trainCatalogCmd struct {
	Files []string `arg:"" name:"file" help:"Catalogues, or - for standard input."`
	targetFlags
	Window   []int  `default:"50" placeholder:"N" help:"Events in a window (default 50). Given several, validation chooses one."`
	Set      string `default:"ssf" help:"Which features: ssf (the paper's 60), positive (with b-positive and a-positive), generic or all. With none, there are no trees."`
	TestFrom string `placeholder:"DATE" help:"Start the held-out test on this date. The default holds out the last 30% of the events."`
	Seed     uint64 `default:"1" help:"Seed of the feature selection and the trees."`

	catalogScoreFlags
	regionFlags
	catalogFlags
}

func (c *trainCatalogCmd) Run(a *app) error {
	if err := errors.Join(checkOutputs(c.Out, c.HeldOut), checkReport(c.Report)); err != nil {
		return err
	}
	testFrom, err := parseDateFlag("--test-from", c.TestFrom)
	if err != nil {
		return err
	}
	region, err := c.region()
	if err != nil {
		return err
	}
	batch, data, err := loadCatalogData(a, &c.catalogFlags, c.Files, region)
	if err != nil {
		return err
	}
	trained, err := forecasttrain.Train(a.ctx, data, forecasttrain.Config{
		Target: c.target(), Windows: c.Window, Set: c.Set, Seed: c.Seed, EstimateMc: c.Mc == nil, TestFrom: testFrom, Progress: a.progress,
	})
	if err != nil {
		return withTrainingAdvice(err)
	}
	if err := trained.Bundle.WriteFile(c.Out); err != nil {
		return err
	}
	if c.Mc == nil {
		reportMc(a, trained.Bundle.Catalog.Region.Mc)
	}
	fmt.Fprintln(a.stderr, "wrote", c.Out)
	if trained.WhyNoTrees != nil {
		fmt.Fprintln(a.stderr, "the model is ETAS alone, without trees:", withTrainingAdvice(trained.WhyNoTrees))
	}
	if trained.HeldOut == nil {
		fmt.Fprintln(a.stderr, "the model cannot be scored, so there are no held-out forecasts and no report:", trained.WhyNoTest)
	} else if err := c.save(a, trained.HeldOut, batch); err != nil {
		return err
	}
	if c.JSON {
		return printCatalogScores(a, trained.Bundle, trained.HeldOut)
	}
	trained.Bundle.Catalog.Describe(a.stdout)
	return nil
}

// withTrainingAdvice adds the flags that would help to an error from training.
func withTrainingAdvice(err error) error {
	for cause, advice := range map[error]string{
		forecasttrain.ErrTooFewEvents:    "widen the region or lower --mc",
		forecasttrain.ErrTooShort:        "use a longer catalogue or a shorter --horizon",
		forecasttrain.ErrNeverHappens:    "lower --magnitude or lengthen --horizon",
		forecasttrain.ErrAlwaysHappens:   "raise --magnitude, shorten --horizon or narrow the region",
		forecasttrain.ErrUnnamedFeatures: "train them on named columns of `streamd features catalog`",
		forecast.ErrUnknownFeature:       "`streamd features catalog --set all` prints the names",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w; %s", err, advice)
		}
	}
	return err
}

// targetFlags is embedded in the commands that make a catalogue model.
type targetFlags struct {
	Out       string  `required:"" placeholder:"BUNDLE" help:"Where to write the model."`
	Name      string  `placeholder:"NAME" help:"The model's name in messages. The default is that of its file."`
	Magnitude float64 `default:"5" help:"Forecast events of this magnitude or more."`
	Horizon   float64 `default:"15" help:"Forecast this many days ahead."`
}

func (f *targetFlags) target() forecasttrain.Target {
	return forecasttrain.Target{Name: modelName(f.Name, f.Out), Magnitude: f.Magnitude, HorizonDays: f.Horizon}
}

// loadCatalogData reads the events of a region and of its surroundings.
func loadCatalogData(a *app, reading *catalogFlags, paths []string, region catalog.Region) (catalog.Batch, *forecasttrain.Data, error) {
	batch, err := readScreened(a, reading, paths...)
	if err != nil {
		return batch, nil, err
	}
	hurryCollector(len(batch.Events))
	var data *forecasttrain.Data
	store, err := loadRegion(forecast.Surroundings(region), batch.Events)
	if err == nil {
		if data = forecasttrain.NewData(baseNames(paths), store, batch); data.Len() == 0 {
			_, err = loadRegion(region, batch.Events) // says why the region is empty
		}
	}
	if err != nil {
		return batch, nil, fmt.Errorf("%s: %w", baseNames(paths), err)
	}
	return batch, data, nil
}

// baseNames names files without their folders, which a bundle should not reveal.
func baseNames(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return strings.Join(names, ", ")
}
