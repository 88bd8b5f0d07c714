package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rs/zerolog"
	"go.yaml.in/yaml/v4"

	"github.com/labquake/streamd/internal/daemon"
)

type configPrintCmd struct {
	settingsFlags
}

func (c *configPrintCmd) Run(a *app) error {
	settings, err := c.load()
	if err != nil {
		return err
	}
	encoder := yaml.NewEncoder(a.stdout)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(settings), encoder.Close())
}

type configCheckCmd struct {
	settingsFlags
}

func (c *configCheckCmd) Run(a *app) error {
	settings, err := c.load()
	if err != nil {
		return err
	}
	if err := daemon.Check(settings, daemonOptions(zerolog.Nop())); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "%s: the settings are good\n", cmp.Or(c.path(), "no file was given, so only defaults and flags were checked"))
	return err
}
