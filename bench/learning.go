//go:build linux

package main

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// A learning trial begins leadChunks before a failure, and its cycles last cycleChunks, which is 10 s.
const (
	leadChunks, cycleChunks = 40, 1221
	// stressChunks is how often the stress is sent: ten times a second.
	stressChunks = 12
	// pastCycles fill a learner's memory, so that a fit costs what it does late in a run.
	pastCycles = 26
)

// A lesson makes a load one of rigs that learn.
type lesson struct {
	cycle   []int16 // the 11 s before a simulated failure
	learned []byte  // the state that each channel starts from
}

// simulateCycle returns the 11 s before a failure of a simulated rig.
func simulateCycle() []int16 {
	const frames = 11 * sampleRate
	for seed := uint64(1); ; seed++ {
		rig := must(sim.NewRig(sim.RigConfig{Seed: seed, Cycle: 11}))
		if end := rig.Truth(0).Failure; end >= frames && end < 1.1*frames {
			samples := make([]int16, end)
			rig.Read(samples)
			return samples[end-frames:]
		}
	}
}

// newLesson learns from cycles of 9 to 11 s, each of them the end of the given one.
func newLesson(cycle []int16, modelName string) *lesson {
	model := must(lab.NewModel(must(builtin.Open(modelName))))
	names := append(slices.DeleteFunc(slices.Clone(model.Features()), func(name string) bool { return name == "std" }), "std")
	plan, workspace := must(dsp.NewPlan(names, model.Settings)), dsp.NewWorkspace()
	var rows [][]float64
	for window := range slices.Chunk(cycle[len(cycle)%dsp.WindowSize:], dsp.WindowSize) {
		rows = append(rows, make([]float64, len(names)))
		workspace.Extract(rows[len(rows)-1], plan, asFloats(window))
	}

	rig, random := must(lab.NewRig(lab.Config{Model: model, Learn: true})), rand.New(rand.NewPCG(1, 1))
	row := lab.Row{Names: names, Rate: sampleRate, Scale: 1}
	for range pastCycles + 2 {
		played := rows[random.IntN(len(rows)*2/11):]
		for i := range played {
			row.Index, row.Values = row.Index+dsp.WindowSize, played[i]
			row.Time = time.Unix(0, 0).Add(ingest.Duration(row.Index, sampleRate))
			must(rig.Stress(wire.StressSample{Time: row.Time, Value: stress(float64(i) / windowsPerSecond)}))
			check(rig.PushRow(channelName, row))
		}
		check(rig.Mark(wire.Failure{Index: row.Index, HasIndex: true}))
	}
	return &lesson{cycle, must(rig.Channel(channelName).Learned().MarshalBinary())}
}

// stress is the shear stress in MPa, so many seconds after a failure.
func stress(seconds float64) float64 { return 2 + seconds/20 }

// store gives the daemon the state of a rig that it has yet to hear from.
func (l *lesson) store(d *daemon, rig string) {
	must(d.conn.Request(subjects.Store("learned", rig, channelName), l.learned, time.Minute))
}

// awaitRestored returns once so many channels have read their stored state.
func (b *bench) awaitRestored(d *daemon, channels int) {
	isNew := func(s wire.LabStatus) bool { return s.Cycles < pastCycles }
	b.await("the channels to restore their cycles", func() bool {
		return len(slices.DeleteFunc(must(client.Streams(b.ctx, d.conn, subjects)).Lab, isNew)) == channels
	})
}

// teach sends the stress and the mark that come before chunk n, and returns its samples.
func (l *lesson) teach(p *publish.Publisher, n int) []int16 {
	phase := (n + cycleChunks - leadChunks) % cycleChunks
	if phase == 0 {
		check(p.MarkIndex(p.Index()))
	}
	if phase%stressChunks == 0 {
		check(p.Stress(time.Now(), stress(float64(phase)*usualChunk/sampleRate)))
	}
	return l.cycle[len(l.cycle)-(cycleChunks-phase)*usualChunk:][:usualChunk]
}

// refits notes when each rig's model changes after the trial's whole cycle.
type refits struct {
	before  map[string]string // the model's ID, by rig
	seconds []float64         // from the failure to each new model
	last    time.Time
}

func (r *refits) observe(p *wire.LabPrediction, now time.Time) {
	since := float64(p.Index-(leadChunks+cycleChunks)*usualChunk) / sampleRate
	if id, waits := r.before[p.Rig]; since <= 0 {
		r.before[p.Rig] = p.ModelID
	} else if waits && p.Basis == "learned" && p.ModelID != id {
		delete(r.before, p.Rig)
		r.seconds, r.last = append(r.seconds, since), now
	}
}
