// Package demo feeds a daemon with simulated rigs and a simulated catalogue, as
// any client would, and prints its predictions beside the truth.
package demo

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/wire"
)

const (
	// Region is the simulated region and its feed.
	Region = "simulated-chile"
	// RegionModel is the model with which the daemon must serve it.
	RegionModel = "chile"
	// MaxChannels is the most that the two rigs can have between them.
	MaxChannels = 2 * sim.MaxRigChannels
)

// Demo is a run of the simulators.
type Demo struct {
	Conn     *nats.Conn
	Subjects wire.Subjects
	// Channels are shared between the two rigs that the built-in model knows; with one there is only
	// the first. A third rig, which the daemon must learn, has one channel of its own.
	Channels int
	// Out takes the predictions. If Redraw is set it is a terminal, and they are updated in place.
	Out    io.Writer
	Redraw bool
}

// Run returns nil once ctx ends, or else the first error.
func (d *Demo) Run(ctx context.Context) error {
	rigs, err := newRigs(d.Channels)
	if err != nil {
		return err
	}
	region, err := newRegion(time.Now())
	if err != nil {
		return err
	}
	screen, err := newScreen(d, rigs, region)
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	for _, r := range rigs {
		group.Go(func() error { return r.play(running, d) })
	}
	group.Go(func() error { return region.play(running, d) })
	group.Go(func() error { return screen.show(running) })
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (d *Demo) publishTruth(at, last, next time.Time, path ...string) error {
	message, err := json.Marshal(wire.Truth{Envelope: wire.NewEnvelope(at, wire.OK), Last: last.UTC(), Next: next.UTC()})
	if err != nil {
		return err
	}
	return d.Conn.Publish(d.Subjects.Truth(path...), message)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
