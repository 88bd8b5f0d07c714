package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/scan"
)

type trainLabCmd struct {
	Files    []string `arg:"" name:"file" help:"Recordings or feature tables, or directories of them; - is standard input. Each is a separate run."`
	Out      string   `placeholder:"BUNDLE" help:"Where to write the model."`
	Set      string   `placeholder:"SET" help:"Which features: paper (its 33) or core (the contest winners' four). The default is paper, unless a table has only core."`
	Scale    float64  `placeholder:"X" help:"Multiplies the samples first. By default one is fitted for each channel."`
	Protocol string   `default:"cycles" enum:"cycles,paper" help:"How to score: cycles holds out whole cycles; paper is the paper's 3 shuffled folds on the contest's file."`
	Folds    int      `default:"15" help:"The most groups of cycles to hold out in turn. Time grows in proportion."`
	Quick    bool     `help:"Skip the models that are only compared: NN-1D, and those without the mel features."`
	Teacher  string   `placeholder:"MODEL" help:"Label the windows with this model's single-window estimates, for data that has no labels."`
	Seed     uint64   `default:"1" help:"The same seed and data give the same model."`

	inputsFlag
	targetFlag
	labScoreFlags
	labBundleFlags
	labelFlags
}

func (c *trainLabCmd) Validate() error {
	switch {
	case c.Out == "" && c.Protocol != "paper":
		return errors.New("--out is needed: it says where to write the model")
	case c.Teacher != "" && (c.Protocol == "paper" || c.Set != ""):
		return errors.New("--teacher cannot be used with --protocol paper or --set")
	case c.Inputs != nil && (c.Teacher != "" || c.Protocol == "paper" || c.Set != "" || c.Scale != 0):
		return errors.New("--inputs cannot be used with --teacher, --protocol paper, --set or --scale, which are for samples and their features")
	case c.Target != nil && (c.Teacher != "" || c.Protocol == "paper"):
		return errors.New("--target cannot be used with --teacher or --protocol paper")
	case c.Folds < 2:
		return fmt.Errorf("--folds is %d; it must be 2 or more", c.Folds)
	}
	return c.targetFlag.Validate()
}

func (c *trainLabCmd) Run(a *app) error {
	if err := cmp.Or(checkOutputs(c.Out, c.HeldOut), checkReport(c.Report)); err != nil {
		return err
	}
	train := c.trainOnWindows
	if c.Inputs != nil {
		train = c.trainOnInputs
	}
	result, err := train(a, c.trainConfig(a, c.Out, c.Files))
	if err != nil {
		return err
	}
	if err := c.finish(result); err != nil {
		return labFilesError(c.Files, err)
	}
	if c.Out != "" {
		if err := result.Bundle.WriteFile(c.Out); err != nil {
			return err
		}
		fmt.Fprintln(a.stderr, "wrote", c.Out)
	}
	return c.write(a, result)
}

func (c *trainLabCmd) trainOnWindows(a *app, config labtrain.Config) (_ *labtrain.Result, err error) {
	config.Seed, config.Folds, config.Quick, config.Paper = c.Seed, c.Folds, c.Quick, c.Protocol == "paper"
	if c.Teacher != "" {
		if _, config.Teacher, err = openLabModel(c.Teacher); err != nil {
			return nil, err
		}
	}
	series, err := c.load(a, c.Files, func(s *scan.Config) {
		s.Settings, s.Scale, s.Options.Extra = config.Settings, c.Scale, c.columns()
		s.Features = func(columns []string) ([]string, error) {
			names, err := labtrain.Features(c.Set, columns)
			if config.Teacher != nil {
				names = labtrain.WithTeacher(names, config.Teacher)
			}
			return names, err
		}
	}, a.progress)
	if err != nil {
		return nil, err
	}
	result, err := labtrain.Train(a.ctx, series, config)
	return result, labFilesError(c.Files, err)
}

// trainOnInputs learns as a daemon would, and keeps what it has learned at the end.
func (c *trainLabCmd) trainOnInputs(a *app, config labtrain.Config) (*labtrain.Result, error) {
	played, rig, err := playAndScore(a, c.Files, &c.labelFlags, c.Inputs, lab.Config{Learn: true, Targets: c.columns()})
	if err != nil {
		return nil, err
	}
	result, err := played.Train(rig, config)
	return result, labFilesError(c.Files, err)
}
