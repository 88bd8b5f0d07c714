package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/wire"
)

// truthEvery is the number of chunks between two messages that give the time of the next failure.
const truthEvery = 4

// stressSamples is how many go with each chunk, of a rig that sends its stress.
const stressSamples = 5

// rig is a simulated rig that runs in real time.
type rig struct {
	name   string
	config sim.RigConfig
	signal *sim.Rig
	// sendsStress says that the rig sends its shear stress in place of failure marks.
	sendsStress bool
}

func newRigs(channels int) ([]*rig, error) {
	// Out of step, so that the first failures come soon and not together.
	rigs := []*rig{
		{name: "simulated-a", config: sim.RigConfig{Seed: 1, Start: 0.4, Channels: channels - channels/2}},
		{name: "simulated-b", config: sim.RigConfig{Seed: 2, Start: 0.05, Channels: channels / 2}},
	}[:min(channels, 2)]
	// No built-in model knows this rate and gain, so the daemon must learn them. Short cycles show that soon.
	rigs = append(rigs, &rig{name: "simulated-new", config: sim.RigConfig{Seed: 3, Start: 0.2, Rate: 2e6, Gain: 8, Cycle: 3.5}, sendsStress: true})
	for _, r := range rigs {
		var err error
		if r.signal, err = sim.NewRig(r.config); err != nil {
			return nil, err
		}
		r.config = r.signal.Config()
	}
	return rigs, nil
}

// play sends acknowledged chunks: on a machine that cannot keep up, the rig slows and loses nothing.
func (r *rig) play(ctx context.Context, d *Demo) error {
	names := make([]string, r.config.Channels)
	for i := range names {
		names[i] = fmt.Sprintf("piezo%d", i+1)
	}
	publisher, err := publish.New(d.Conn, publish.Config{
		Prefix: string(d.Subjects), Rig: r.name, Channels: names, Rate: r.config.Rate, Acknowledged: true,
	})
	if err != nil {
		return err
	}
	defer publisher.Close()

	began := time.Now()
	timeOf := func(frame int64) time.Time {
		return began.Add(time.Duration(float64(frame) / r.config.Rate * float64(time.Second)))
	}
	samples := make([]int16, dsp.WindowSize*len(names))
	var last time.Time
	for chunks, failed := 0, false; ; chunks++ {
		first := r.signal.Index()
		failure := r.signal.Truth(first).Failure
		if failed || chunks%truthEvery == 0 {
			if err := d.publishTruth(timeOf(first), last, timeOf(failure), wire.Rig, r.name); err != nil {
				return err
			}
		}
		r.signal.Read(samples)
		if err := sleep(ctx, time.Until(timeOf(r.signal.Index()))); err != nil {
			return err
		}
		for frame := first; r.sendsStress && frame < r.signal.Index(); frame += dsp.WindowSize / stressSamples {
			if err := publisher.Stress(timeOf(frame), r.signal.Truth(frame).Stress); err != nil {
				return err
			}
		}
		data, format := ingest.Encode(samples)
		if err := publisher.Send(ctx, ingest.Chunk{Data: data, Format: format, Time: timeOf(first)}); err != nil {
			return err
		}
		if failed = failure <= r.signal.Index(); failed {
			last = timeOf(failure)
		}
		if failed && !r.sendsStress {
			if err := publisher.MarkTime(timeOf(failure)); err != nil {
				return err
			}
		}
	}
}
