package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/wire"
)

type replayCatalogCmd struct {
	Files []string `arg:"" name:"file" help:"Catalogues, or - for standard input."`
	Feed  string   `required:"" placeholder:"NAME" help:"The feed to send to. A region reads the feed of its own name, unless the config names another."`
	Speed float64  `placeholder:"X" help:"Seconds of catalogue a second: 86400 is a day a second. At 0, the default, events go as fast as the daemon takes them."`

	catalogFlags
	natsFlags
}

func (c *replayCatalogCmd) Run(a *app) error {
	if err := wire.CheckName("feed", c.Feed); err != nil {
		return err
	}
	if !(c.Speed >= 0) {
		return fmt.Errorf("--speed is %v; it must be 0 or more", c.Speed)
	}
	batch, err := c.read(a, c.Files...)
	if err != nil {
		return err
	}
	if len(batch.Events) == 0 && batch.Heartbeat.IsZero() {
		fmt.Fprintf(a.stderr, "%s: no events to send\n", strings.Join(c.Files, ", "))
		return nil
	}
	if len(batch.Events) > 0 && !slices.ContainsFunc(batch.Events, isLocated) {
		fmt.Fprintln(a.stderr, noLocations)
	}
	conn, err := c.dial(a, "replay")
	if err != nil {
		return err
	}
	defer conn.Close()

	var stored, rejected, shown int
	sender := &client.EventSender{Conn: conn, Subject: c.Prefix.Events(c.Feed), Answered: func(_ int, ack wire.EventsAck) {
		stored, rejected = stored+ack.Stored, rejected+ack.Rejected
		for _, reason := range ack.Rejections[:min(len(ack.Rejections), mostRejectionsShown-shown)] {
			shown++
			fmt.Fprintln(a.stderr, "the daemon rejected:", reason)
		}
	}}
	if err := client.ReplayCatalog(a.ctx, sender, batch, c.Speed); err != nil {
		if errors.Is(err, client.ErrNoDaemon) {
			err = fmt.Errorf("%w: start `streamd serve`, or check --nats and --prefix", err)
		}
		return fmt.Errorf("after %d of %d events: %w", stored+rejected, len(batch.Events), err)
	}
	if stored == 0 && rejected > 0 {
		return fmt.Errorf("the daemon rejected all %d events", rejected)
	}
	fmt.Fprintf(a.stderr, "%s: %d events stored, %d rejected\n", sender.Subject, stored, rejected)
	return nil
}
