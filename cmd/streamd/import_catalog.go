package main

import (
	"fmt"

	"github.com/labquake/streamd/model/forecast/forecasttrain"
	"github.com/labquake/streamd/model/trees"
)

type importCatalogCmd struct {
	Trees string   `arg:"" help:"An XGBoost classifier saved as .json, trained on columns that 'streamd features catalog' prints."`
	Files []string `arg:"" name:"file" help:"The region's catalogue, to which the rate model and the calibration are fitted."`
	targetFlags
	Window    int    `default:"50" help:"Events in the window of the trees' features."`
	TrainedTo string `placeholder:"DATE" help:"The end of the trees' training data. Only later events can earn them a weight in 'probability'."`

	regionFlags
	catalogFlags
}

func (c *importCatalogCmd) Run(a *app) (err error) {
	if err := checkOutputs(c.Out, ""); err != nil {
		return err
	}
	in := forecasttrain.Imported{Window: c.Window, EstimateMc: c.Mc == nil}
	if in.TrainedTo, err = parseDateFlag("--trained-to", c.TrainedTo); err != nil {
		return err
	}
	if in.Trees, _, err = readTrees(c.Trees, trees.ParseXGBoost); err != nil {
		return err
	}
	if kept, dropped := in.Trees.Len(), in.Trees.Dropped(); dropped > 0 {
		fmt.Fprintf(a.stderr, "using the first %d of %d trees, up to the model's best_iteration\n", kept, kept+dropped)
	}
	region, err := c.region()
	if err != nil {
		return err
	}
	_, data, err := loadCatalogData(a, &c.catalogFlags, c.Files, region)
	if err != nil {
		return err
	}
	bundle, err := forecasttrain.Import(a.ctx, data, c.target(), in)
	if err != nil {
		return fmt.Errorf("importing %s: %w", c.Trees, withTrainingAdvice(err))
	}
	if err := bundle.WriteFile(c.Out); err != nil {
		return err
	}
	if in.EstimateMc {
		reportMc(a, bundle.Catalog.Region.Mc)
	}
	fmt.Fprintln(a.stderr, "wrote", c.Out)
	if in.TrainedTo.IsZero() {
		fmt.Fprintln(a.stderr, "without --trained-to the trees give trees_probability and the drivers, but have no weight in probability")
	}
	bundle.Catalog.Describe(a.stdout)
	return nil
}
