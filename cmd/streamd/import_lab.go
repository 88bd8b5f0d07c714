package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/model/trees"
)

type importLabCmd struct {
	Trees string   `arg:"" help:"A LightGBM regressor saved as text, trained on columns that 'streamd features lab' prints."`
	Files []string `arg:"" optional:"" name:"file" help:"Labelled cycles that the trees were not trained on, to fit the tracker and its interval."`
	Out   string   `required:"" placeholder:"BUNDLE" help:"Where to write the model."`
	Scale float64  `default:"1" help:"The scale at which the trees' features were made."`

	labBundleFlags
	labelFlags
}

func (c *importLabCmd) Run(a *app) error {
	if err := checkOutputs(c.Out, ""); err != nil {
		return err
	}
	forest, text, err := readTrees(c.Trees, trees.ParseLightGBM)
	if err != nil {
		return err
	}
	if err := labtrain.CheckImport(forest, c.settings()); err != nil {
		return fmt.Errorf("%s: %w", c.Trees, err)
	}
	bundle, err := c.bundle(a, forest, text)
	if err != nil {
		return err
	}
	return writeLabBundle(a, bundle, c.Out)
}

func (c *importLabCmd) bundle(a *app, forest *trees.Model, text []byte) (*model.Bundle, error) {
	config := c.trainConfig(a, c.Out, append([]string{c.Trees}, c.Files...))
	if len(c.Files) == 0 {
		if err := (ingest.Chunk{Rate: c.Rate}).Check(); err != nil {
			return nil, fmt.Errorf("--rate: %w", err)
		}
		return labtrain.ImportAlone(forest, text, cmp.Or(c.Rate, ingest.DefaultRate), c.Scale, config)
	}
	series, err := c.load(a, c.Files, func(s *scan.Config) {
		s.Settings, s.Scale = config.Settings, c.Scale
		s.Features = func(columns []string) ([]string, error) { return labtrain.ImportFeatures(forest, columns), nil }
	}, a.progress)
	if err != nil {
		return nil, err
	}
	result, err := labtrain.Import(forest, text, series, config)
	if err != nil {
		return nil, labFilesError(c.Files, err)
	}
	return result.Bundle, nil
}

// readTrees parses a model file of limited size, and returns its text too.
func readTrees(path string, parse func([]byte) (*trees.Model, error)) (*trees.Model, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, trees.MaxFileSize+1))
	if err != nil {
		return nil, nil, err
	}
	forest, err := parse(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return forest, text, nil
}
