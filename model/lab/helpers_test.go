package lab_test

import (
	"sync"
	"testing"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const size = dsp.WindowSize

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func loadModel(t testing.TB, name string) *lab.Model {
	t.Helper()
	bundle, err := builtin.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	m, err := lab.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// experiment is the last second of a simulated cycle and the start of the next.
type experiment struct {
	windows [][]float32
	burst   int   // the window that holds the main burst
	failure int64 // sample index
}

var simulated = sync.OnceValue(func() (e experiment) {
	rig, err := sim.NewRig(sim.RigConfig{Seed: 1, Start: 0.9})
	if err != nil {
		panic(err)
	}
	e.failure = rig.Truth(0).Failure
	counts, loudest := make([]int16, size), 0.0
	for rig.Index() < e.failure+4*size {
		rig.Read(counts)
		window := make([]float32, size)
		for i, c := range counts {
			window[i] = float32(c)
		}
		if std := dsp.Inspect(window).Std; std > loudest {
			e.burst, loudest = len(e.windows), std
		}
		e.windows = append(e.windows, window)
	}
	return e
})

// bench feeds one channel and keeps its messages.
type bench struct {
	*lab.Channel
	rig      *lab.Rig
	t        testing.TB
	worker   *lab.Worker
	next     int64
	messages []wire.LabPrediction
}

func newBench(t testing.TB, m *lab.Model, hop int) *bench {
	t.Helper()
	b := &bench{rig: newRig(t, lab.Config{Name: "r", Model: m, Hop: hop}), t: t, worker: lab.NewWorker()}
	b.Channel = b.rig.Channel("c")
	b.OnResult = func(r *lab.Result) { b.messages = append(b.messages, r.Prediction) }
	return b
}

func newRig(t testing.TB, config lab.Config) *lab.Rig {
	t.Helper()
	rig, err := lab.NewRig(config)
	if err != nil {
		t.Fatal(err)
	}
	return rig
}

// chunk numbers samples to follow the last chunk's.
func (b *bench) chunk(samples []float32) ingest.Chunk {
	c := ingest.Chunk{Index: b.next, HasIndex: true, Ordered: true, Time: start.Add(ingest.Duration(b.next, 4e6))}
	c.Data, c.Format = ingest.Encode(samples)
	b.next += int64(len(samples))
	return c
}

// push returns the newest message.
func (b *bench) push(c ingest.Chunk) (last wire.LabPrediction) {
	b.t.Helper()
	before := len(b.messages)
	if err := b.Push(b.worker, c); err != nil {
		b.t.Fatal(err)
	}
	if len(b.messages) > before {
		last = b.messages[len(b.messages)-1]
	}
	return last
}

func (b *bench) send(windows ...[]float32) (last wire.LabPrediction) {
	b.t.Helper()
	for _, window := range windows {
		last = b.push(b.chunk(window))
	}
	return last
}

func mapped(samples []float32, change func(i int, x float32) float32) []float32 {
	changed := make([]float32, len(samples))
	for i, x := range samples {
		changed[i] = change(i, x)
	}
	return changed
}

func amplified(samples []float32, gain, limit float32) []float32 {
	return mapped(samples, func(_ int, x float32) float32 { return min(max(x*gain, -limit-1), limit) })
}
