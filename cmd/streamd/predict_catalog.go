package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
)

type predictCatalogCmd struct {
	Files  []string `arg:"" name:"file" help:"Catalogues, or - for standard input."`
	Model  string   `required:"" placeholder:"M" help:"A bundle's path, or a built-in name: chile or japan."`
	Daily  bool     `help:"Print a forecast for each midnight UTC instead of one for each event."`
	Region string   `placeholder:"NAME" help:"The region's name in the messages. The default is the model's."`

	catalogFlags
}

func (c *predictCatalogCmd) Run(a *app) error {
	_, m, err := openCatalogModel(c.Model)
	if err != nil {
		return err
	}
	batch, err := readScreened(a, &c.catalogFlags, c.Files...)
	if err != nil {
		return err
	}
	if c.Region == "" {
		c.Region = m.Name()
	}
	out := bufio.NewWriterSize(a.stdout, 256<<10)
	lines, used := json.NewEncoder(out), false
	replay := forecast.Replay{Events: !c.Daily, Midnights: c.Daily, Received: time.Now()}
	err = replay.Run(a.ctx, m, batch, func(r *forecast.Result) {
		used = used || r.Events > 0
		_ = lines.Encode(r.Message(c.Region)) // out keeps a write's error for Flush
	})
	if err == nil && !used {
		_, err = loadRegion(m.Region(), batch.Events) // says why the region is empty, if it is
	}
	if err != nil {
		return fmt.Errorf("model %q (%s): %w", m.Name(), m.Manifest().Region, err)
	}
	return out.Flush()
}

func openCatalogModel(nameOrPath string) (*model.Bundle, *forecast.Model, error) {
	bundle, err := builtin.Open(nameOrPath)
	if err != nil {
		return nil, nil, err
	}
	m, err := forecast.NewModel(bundle)
	return bundle, m, err
}

// readScreened reads catalogues and, as the daemon would, sets aside whatever
// is dated in the future.
func readScreened(a *app, f *catalogFlags, paths ...string) (catalog.Batch, error) {
	batch, err := f.read(a, paths...)
	if err != nil {
		return batch, err
	}
	batch = forecast.Screen(batch, time.Now())
	reportRejected(a, baseNames(paths), batch.Rejected)
	return batch, nil
}
