package main

import (
	"bufio"
	"encoding/json"
	"errors"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/wire"
)

type predictLabCmd struct {
	Files []string `arg:"" name:"file" help:"Recordings or feature tables, or directories of them; - is standard input. Each is a new run."`
	Rig   string   `default:"rig1" help:"The rig's name in the messages."`

	learnFlags
	labelFlags
}

func (c *predictLabCmd) Run(a *app) (err error) {
	if err := wire.CheckName("rig", c.Rig); err != nil {
		return err
	}
	if !c.Learn && len(c.Failures)+len(c.Stress) > 0 {
		return errors.New("--failures and --stress change a prediction only with --learn")
	}
	out := bufio.NewWriter(a.stdout)
	encoder := json.NewEncoder(out)
	config := lab.Config{Name: c.Rig, Learn: c.Learn, OnChannel: func(r *lab.Result) {
		if err := encoder.Encode(r.Prediction.Message()); err != nil {
			a.abort(err)
		}
	}}
	if name := c.modelName(); name != "" {
		if _, config.Model, err = openLabModel(name); err != nil {
			return err
		}
	}
	if c.Learn || c.Inputs != nil || config.Model.IsLearned() {
		_, err = (&labPlayer{labelFlags: &c.labelFlags, inputs: c.Inputs, config: config}).play(a, c.Files)
	} else {
		err = c.predictOnAllCores(a, config)
	}
	return errors.Join(withLabAdvice(err), out.Flush())
}

// predictOnAllCores measures windows in parallel, as it can when none depends on what has been learned.
func (c *predictLabCmd) predictOnAllCores(a *app, config lab.Config) error {
	paths, reading, err := c.scanConfig(a, c.Files)
	if err != nil {
		return err
	}
	rig, err := lab.NewRig(config)
	if err != nil {
		return err
	}
	reading.Model = config.Model
	return scan.Files(a.ctx, paths, reading, func(w *scan.Window) error {
		rig.Channel(w.Channel).Step(w.Window, &w.Result)
		return nil
	})
}
