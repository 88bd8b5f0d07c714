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
	Model string   `default:"lanl" help:"A bundle's path or a built-in name."`
	Rig   string   `default:"rig1" help:"The rig's name in the messages."`

	windowFlags
}

func (c *predictLabCmd) Run(a *app) error {
	if err := wire.CheckName("rig", c.Rig); err != nil {
		return err
	}
	paths, config, err := c.scanConfig(a, c.Files)
	if err != nil {
		return err
	}
	if _, config.Model, err = openLabModel(c.Model); err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	encoder := json.NewEncoder(out)
	rig, err := lab.NewRig(lab.Config{Name: c.Rig, Model: config.Model})
	if err != nil {
		return err
	}
	err = scan.Files(a.ctx, paths, config, func(w *scan.Window) error {
		return encoder.Encode(rig.Channel(w.Channel).Step(w.Window, &w.Result).Prediction.Message())
	})
	return errors.Join(withLabAdvice(err), out.Flush())
}
