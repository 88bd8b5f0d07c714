package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/wire"
)

type simulateLabCmd struct {
	Out      string  `required:"" placeholder:"FILE" help:"A new file: .srec (8 MB a second at 4 MHz, with failure marks and stress), or .csv or .csv.gz (labelled row by row, 12 times the size)."`
	Seed     uint64  `default:"1" help:"The same seed gives the same recording."`
	Cycles   int     `xor:"length" placeholder:"N" help:"Stop just after N whole cycles (default 1)."`
	Seconds  float64 `xor:"length" placeholder:"S" help:"Stop after S seconds instead."`
	Cycle    float64 `name:"cycle-length" default:"10.5" help:"Median seconds between failures."`
	Start    float64 `default:"0.9" help:"Fraction of a cycle that has passed when the recording starts."`
	Rate     float64 `default:"4000000" help:"Samples a second."`
	Gain     float64 `default:"1" help:"Amplifier gain, relative to the LANL rig's."`
	Channels int     `default:"1" help:"Sensors on the fault."`

	forceFlag
}

const (
	maxSimulatedCycles  = 100_000
	maxSimulatedSeconds = 1e6
)

func (c *simulateLabCmd) Run(a *app) error {
	if err := cmp.Or(c.check(), c.checkNewFile(c.Out)); err != nil {
		return err
	}
	rig, err := sim.NewRig(sim.RigConfig{Seed: c.Seed, Rate: c.Rate, Gain: c.Gain, Channels: c.Channels, Cycle: c.Cycle, Start: c.Start})
	if err != nil {
		return err
	}
	out, err := recording.Create(c.Out)
	if err != nil {
		return err
	}
	frames := c.frames(rig)
	fmt.Fprintf(a.stderr, "writing %.6g simulated seconds to %s (failures: %d)\n", float64(frames)/c.Rate, c.Out, rig.Truth(frames-1).Cycle)
	return errors.Join(newRigRecorder(rig).write(a.ctx, out, frames), out.Close())
}

// check refuses what the rig would take for a request for its default.
func (c *simulateLabCmd) check() error {
	switch {
	case c.Rate == 0 || c.Gain == 0 || c.Channels == 0 || c.Cycle == 0:
		return errors.New("--rate, --gain, --channels and --cycle-length must be above zero")
	case c.Cycles < 0 || c.Cycles > maxSimulatedCycles:
		return fmt.Errorf("--cycles is %d: want 1 to %d", c.Cycles, maxSimulatedCycles)
	case !(c.Seconds >= 0 && c.Seconds <= maxSimulatedSeconds):
		return fmt.Errorf("--seconds is %v: want above 0 and at most %.0f", c.Seconds, maxSimulatedSeconds)
	}
	return nil
}

// frames returns the recording's length. Whole cycles lie between two failures, and the recording
// runs on a little so that the last drop in stress can be seen.
func (c *simulateLabCmd) frames(rig *sim.Rig) int64 {
	if c.Seconds > 0 {
		return int64(math.Ceil(c.Seconds * c.Rate))
	}
	var failure int64
	for range 1 + max(c.Cycles, 1) {
		failure = rig.Truth(failure).Failure
	}
	const runOn = 0.05 // cycles
	return failure + int64(runOn*c.Cycle*c.Rate)
}

const (
	simulatedBlock   = 32768 // frames
	stressLoggerRate = 1000  // readings a second
)

// rigRecorder turns a simulated rig into labelled blocks.
type rigRecorder struct {
	rig     *sim.Rig
	rate    float64
	samples []int16
	block   recording.Block
	truth   sim.RigTruth // as of the last reading or failure
}

func newRigRecorder(rig *sim.Rig) *rigRecorder {
	c := rig.Config()
	r := &rigRecorder{rig: rig, rate: c.Rate, samples: make([]int16, simulatedBlock*c.Channels), truth: rig.Truth(0)}
	r.block.Chunk = ingest.Chunk{HasIndex: true, Rate: c.Rate}
	for i := range c.Channels {
		r.block.Chunk.Channels = append(r.block.Chunk.Channels, "ch"+strconv.Itoa(i+1))
	}
	return r
}

func (r *rigRecorder) write(ctx context.Context, out *recording.Writer, frames int64) error {
	for start := int64(0); start < frames; start += simulatedBlock {
		if err := ctx.Err(); err != nil {
			return err
		}
		end, chunk := min(start+simulatedBlock, frames), &r.block.Chunk
		samples := r.samples[:int(end-start)*len(chunk.Channels)]
		r.rig.Read(samples)
		chunk.Data, chunk.Format = ingest.Encode(samples)
		chunk.Index, chunk.Time = start, r.timeOf(start)
		r.label(start, end)
		if err := out.Write(&r.block); err != nil {
			return err
		}
	}
	return nil
}

// label gives the block its truth both as columns and as marks and readings: a format keeps one.
func (r *rigRecorder) label(start, end int64) {
	b, period := &r.block, int64(r.rate/stressLoggerRate)
	b.Labels, b.Stress, b.Marks, b.Readings = b.Labels[:0], b.Stress[:0], b.Marks[:0], b.Readings[:0]
	for frame := start; frame < end; {
		if frame == r.truth.Failure {
			b.Marks = append(b.Marks, wire.Failure{Index: frame, HasIndex: true, Time: r.timeOf(frame)})
			r.truth = r.rig.Truth(frame)
		}
		if frame%period == 0 {
			r.truth = r.rig.Truth(frame)
			b.Readings = append(b.Readings, wire.StressSample{Time: r.timeOf(frame), Value: r.truth.Stress})
		}
		for until := min(end, r.truth.Failure, frame-frame%period+period); frame < until; frame++ {
			b.Labels = append(b.Labels, float64(r.truth.Failure-frame)/r.rate)
			b.Stress = append(b.Stress, r.truth.Stress)
		}
	}
}

func (r *rigRecorder) timeOf(frame int64) time.Time {
	return recording.Epoch.Add(time.Duration(float64(frame) / r.rate * float64(time.Second)))
}
