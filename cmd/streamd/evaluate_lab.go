package main

import (
	"cmp"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/labtrain"
	"github.com/labquake/streamd/model/lab/scan"
)

type evaluateLabCmd struct {
	Files []string `arg:"" name:"file" help:"Labelled recordings or feature tables, or directories of them; - is standard input."`

	learnFlags
	targetFlag
	labScoreFlags
	labelFlags
}

func (c *evaluateLabCmd) Run(a *app) (err error) {
	if err := cmp.Or(checkOutputs("", c.HeldOut), checkReport(c.Report)); err != nil {
		return err
	}
	bundle := &model.Bundle{Manifest: model.Manifest{Name: "learned", Lab: &model.LabManifest{Data: baseNames(c.Files)}}}
	var m *lab.Model
	if name := c.modelName(); name != "" {
		if bundle, m, err = openLabModel(name); err != nil {
			return err
		}
	}
	var result *labtrain.Result
	if c.Learn || c.Inputs != nil || m.IsLearned() {
		var played *labtrain.Played
		if played, _, err = playAndScore(a, c.Files, &c.labelFlags, c.Inputs, lab.Config{Model: m, Learn: c.Learn, Targets: c.columns()}); err != nil {
			return err
		}
		result, err = played.Result(bundle)
	} else {
		var series []*scan.Series
		if series, err = c.load(a, c.Files, func(s *scan.Config) { s.Model, s.Options.Extra = m, c.columns() }, a.progress); err != nil {
			return err
		}
		result, err = labtrain.Evaluate(series, bundle, m)
	}
	if err == nil {
		err = c.finish(result)
	}
	if err != nil {
		return labFilesError(c.Files, err)
	}
	return c.write(a, result)
}

// playAndScore plays files to a rig, and returns what it predicted and the rig as it is at the end.
func playAndScore(a *app, files []string, flags *labelFlags, inputs []string, config lab.Config) (*labtrain.Played, *lab.Rig, error) {
	played, progress := &labtrain.Played{Learns: config.Learn, Targets: config.Targets}, startReading(a.progress)
	defer progress.Done()
	config.OnChannel = func(r *lab.Result) { played.Add(r); progress.Add(1) }
	player := labPlayer{labelFlags: flags, inputs: inputs, config: config, onRow: func(r *recording.Row) { played.Truth(r.Extra) }}
	rig, err := player.play(a, files)
	return played, rig, withLabAdvice(err)
}
