package main

import (
	"cmp"
	"fmt"

	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/scan"
)

type evaluateLabCmd struct {
	Files []string `arg:"" name:"file" help:"Labelled recordings or feature tables, or directories of them; - is standard input."`
	Model string   `default:"lanl" help:"A bundle's path or a built-in name."`

	labScoreFlags
	labelFlags
}

func (c *evaluateLabCmd) Run(a *app) error {
	if err := cmp.Or(checkOutputs("", c.HeldOut), checkReport(c.Report)); err != nil {
		return err
	}
	bundle, m, err := openLabModel(c.Model)
	if err != nil {
		return err
	}
	series, err := c.load(a, c.Files, func(s *scan.Config) { s.Model = m }, readingProgress(a))
	if err != nil {
		return err
	}
	result, err := labtrain.Evaluate(series, bundle, m)
	if err != nil {
		return fmt.Errorf("%s: %w", catalogSource(c.Files), withLabAdvice(err))
	}
	return c.write(a, result)
}
