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
	followers := map[string]*lab.Follower{}
	err = scan.Files(a.ctx, paths, config, func(w *scan.Window) error {
		follower, ok := followers[w.Channel]
		if !ok {
			follower = lab.NewFollower(c.Rig, w.Channel, config.Model.Name, config.Model.Predictor(w.Channel))
			followers[w.Channel] = follower
		}
		return encoder.Encode(follower.Step(w.Window, &w.Reading))
	})
	return errors.Join(err, out.Flush())
}
