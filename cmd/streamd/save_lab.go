package main

import (
	"cmp"
	"fmt"

	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

type modelSaveCmd struct {
	Rig  string `required:"" placeholder:"NAME" help:"The rig whose learning to save."`
	Out  string `required:"" placeholder:"BUNDLE" help:"Where to write the model."`
	Name string `placeholder:"NAME" help:"The model's name in messages. The default is that of its file."`

	natsFlags
}

func (c *modelSaveCmd) Run(a *app) error {
	if err := cmp.Or(wire.CheckName("rig", c.Rig), checkOutputs(c.Out, "")); err != nil {
		return err
	}
	conn, err := c.dial(a, "model save")
	if err != nil {
		return err
	}
	defer conn.Close()
	states, err := client.Learned(a.ctx, conn, c.Prefix, c.Rig)
	if err != nil {
		return err
	}
	channels := map[string]*lab.Learned{}
	for name, state := range states {
		if channels[name], err = lab.ParseLearned(state); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
	}
	bundle, err := lab.LearnedBundle(modelName(c.Name, c.Out), "the latest cycles of the rig "+c.Rig+", learned while it ran", channels)
	if err != nil {
		return err
	}
	return writeLabBundle(a, bundle, c.Out)
}

// writeLabBundle writes a model to a file, and describes it.
func writeLabBundle(a *app, bundle *model.Bundle, path string) error {
	if err := bundle.WriteFile(path); err != nil {
		return err
	}
	fmt.Fprintln(a.stderr, "wrote", path)
	bundle.Lab.Describe(a.stdout)
	return nil
}
