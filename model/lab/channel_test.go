package lab_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

func TestCuttingAStreamShortOrIntoOtherChunksChangesNothing(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	samples := slices.Concat(e.windows[e.burst-3:]...)
	whole := newBench(t, m, 0)
	whole.send(samples)
	random := rand.New(rand.NewPCG(1, 1))
	for range 3 {
		short, length := newBench(t, m, 0), size+random.IntN(len(samples)-size)
		short.send(slices.Collect(slices.Chunk(samples[:length], 1000+random.IntN(200_000)))...)
		if want := whole.messages[:length/size]; !reflect.DeepEqual(short.messages, want) {
			t.Errorf("cut at %d: %+v, want %+v", length, short.messages, want)
		}
	}
}

func TestCountdownAllowsForTimeThatIsNotSeen(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	after := e.windows[e.burst+1:]
	for name, pass := range map[string]func(*testing.T, *bench){
		"lost samples": func(t *testing.T, b *bench) {
			b.next += 40_000
			if p := b.send(after[0][40_000:]); p.Status != wire.Gap || p.TTF != nil || b.Status().LostSamples != 40_000 {
				t.Errorf("%+v, want a gap", p)
			}
			b.send(after[1:3]...)
		},
		"skipped windows": func(t *testing.T, b *bench) {
			if err := b.Skip(b.chunk(slices.Concat(after[:3]...))); err != nil || b.Status().SkippedWindows != 3 {
				t.Errorf("%v with status %+v", err, b.Status())
			}
		},
		"a dead sensor": func(_ *testing.T, b *bench) { b.send(make([]float32, 3*size)) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, m, 0)
			want := *b.send(e.windows[e.burst]).TTF - 4*0.0375
			pass(t, b)
			if got := wire.Value(b.send(after[3]).TTF); math.Abs(got-want) > 1e-9 {
				t.Errorf("%v s, want %v", got, want)
			}
		})
	}
}

func TestBreakWithoutAnIndexIsTimedByArrival(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), 0), simulated()
	bare := func(window int) wire.LabPrediction {
		b.next = int64(window) * size
		chunk := b.chunk(e.windows[window])
		chunk.HasIndex = false
		return b.push(chunk)
	}
	want := *bare(e.burst).TTF - 4*0.0375
	b.Break()
	if got := wire.Value(bare(e.burst + 4).TTF); math.Abs(got-want) > 1e-6 {
		t.Errorf("%v s, want %v", got, want)
	}
}

func TestOverlappingWindowsCountDownOnce(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), size/5), simulated()
	b.send(e.windows[e.burst-1 : e.burst+3]...)
	if p := b.messages[0]; p.Status != wire.Warming || p.TTF != nil {
		t.Errorf("first message %+v, want warming", p)
	}
	from := slices.IndexFunc(b.messages, func(p wire.LabPrediction) bool { return wire.Value(p.Imminent) > 0.9 })
	if from < 0 {
		t.Fatal("no countdown")
	}
	for i, p := range b.messages[from:] {
		if want := *b.messages[from].TTF - float64(i)*0.0075; math.Abs(wire.Value(p.TTF)-want) > 1e-9 {
			t.Errorf("hop %d: %v s, want %v", i, wire.Value(p.TTF), want)
		}
	}
}

func TestNewRunForgetsThePast(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	b := newBench(t, m, 0)
	b.send(e.windows[e.burst])
	chunk := b.chunk(e.windows[0])
	chunk.Run = "next"
	if p := b.push(chunk); *p.TTF != *p.WindowTTF {
		t.Errorf("%v s, want the window's own %v", *p.TTF, *p.WindowTTF)
	}
}

func TestReconfigureKeepsTheRing(t *testing.T) {
	b, window := newBench(t, loadModel(t, "lanl"), 0), simulated().windows[0]
	b.send(window[:size/2])
	if err := b.rig.Reconfigure(lab.Config{Model: loadModel(t, "lanl-mel")}, 0); err != nil {
		t.Fatal(err)
	}
	if p := b.send(window[size/2:]); p.Model != "lanl-mel" || p.Index != size || p.Status == wire.Warming || p.Status == wire.Gap {
		t.Errorf("%+v", p)
	}
}

func TestModelIsSwappedAtItsIndexAndKeepsTheCountdown(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), 0), simulated()
	if err := b.rig.Reconfigure(lab.Config{Model: loadModel(t, "lanl-mel")}, 3*size); err != nil {
		t.Fatal(err)
	}
	b.send(e.windows[e.burst : e.burst+4]...)
	for i, want := range []string{"lanl", "lanl", "lanl-mel", "lanl-mel"} {
		if p := b.messages[i]; p.Model != want || !(math.Abs(wire.Value(p.TTF)-(*b.messages[0].TTF-float64(i)*0.0375)) < 1e-9) {
			t.Errorf("window %d: %v s from %s, want the burst's countdown from %s", i+1, wire.Value(p.TTF), p.Model, want)
		}
	}
}

func TestRowsOfInputsGiveWhatTheirWindowsGive(t *testing.T) {
	m := loadModel(t, "lanl")
	var got, want []float64
	rows := newRig(t, lab.Config{Model: m, OnRig: func(p wire.RigPrediction) { got = append(got, *p.TTF, float64(p.Index)) }})
	b := newBench(t, m, 0)
	b.OnResult = func(r *lab.Result) {
		want = append(want, *r.Prediction.TTF, float64(r.Prediction.Index/size))
		if err := rows.PushRow("c", lab.Row{Time: r.Prediction.Time, Names: r.FeatureNames, Values: r.Features}); err != nil {
			t.Fatal(err)
		}
	}
	b.send(simulated().windows[:5]...)
	if len(got) != 10 || !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("countdowns and indices %v, want %v", got, want)
	}
}

func TestWindowsLostOnThisSideArePublishedOrCounted(t *testing.T) {
	b, window := newBench(t, loadModel(t, "lanl"), 0), simulated().windows[0]
	b.send(window)
	b.next += 100 * size
	b.Break()
	b.send(window)
	if s := b.Status(); s.Windows+s.SkippedWindows != 102 || s.SkippedWindows == 0 {
		t.Errorf("%+v", s)
	}
}

func TestRejectionsAreCounted(t *testing.T) {
	b := newBench(t, loadModel(t, "lanl"), 0)
	b.Reject(errors.New("bad header"))
	if err := b.Push(b.worker, ingest.Chunk{Data: []byte{1}}); err == nil || b.Status().Rejected != 2 || b.Status().LastRejection != err.Error() {
		t.Errorf("%v with status %+v", err, b.Status())
	}
}

func TestLiveErrorIsTheErrorOfWhatWasPublished(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	windows := e.windows[e.burst-3:]
	failure := e.failure - int64(e.burst-3)*size
	byIndex, byTime := wire.Failure{Index: failure, HasIndex: true}, wire.Failure{Time: start.Add(time.Duration(failure) * 250)}
	for name, c := range map[string]struct {
		mark  wire.Failure
		after int // windows
	}{
		"index, late": {byIndex, len(windows)}, "index, early": {byIndex, 1}, "index, before any sample": {byIndex, 0}, "time": {byTime, len(windows)},
	} {
		b := newBench(t, m, 0)
		b.send(windows[:c.after]...)
		if b.Status().LiveError != nil {
			t.Errorf("%s: an error before any mark", name)
		}
		_ = b.rig.Mark(c.mark)
		b.send(windows[c.after:]...)
		_ = b.rig.Mark(byTime) // again, as from the stress
		var sum float64
		labelled := b.messages[:failure/size]
		for _, p := range labelled {
			sum += math.Abs(*p.TTF - float64(failure-p.Index)/4e6)
		}
		if s, want := b.Status(), sum/float64(len(labelled)); s.Failures != 1 || !(math.Abs(wire.Value(s.LiveError)-want) < 1e-6) {
			t.Errorf("%s: %d marks and error %v, want %v", name, s.Failures, wire.Value(s.LiveError), want)
		}
	}
}

func TestLiveErrorStaysWithinItsRun(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), 0), simulated()
	send := func(run string, samples []float32) wire.LabPrediction {
		chunk := b.chunk(samples)
		chunk.Run = run
		return b.push(chunk)
	}
	send("first", e.windows[0])
	b.next = 0
	send("second", e.windows[1][:1000])
	failure := int64(size + 4e6)
	_ = b.rig.Mark(wire.Failure{Index: failure, HasIndex: true})
	p := send("second", e.windows[1][1000:])
	if got, want := wire.Value(b.Status().LiveError), math.Abs(*p.TTF-1); !(math.Abs(got-want) < 1e-9) {
		t.Errorf("error %v, want %v", got, want)
	}
}

func BenchmarkWindow(b *testing.B) {
	for _, name := range []string{"lanl", "lanl-mel"} {
		m, window := loadModel(b, name), simulated().windows[0]
		b.Run(name+"/channel", func(b *testing.B) {
			channel := newBench(b, m, 0)
			for b.Loop() {
				channel.messages = channel.messages[:0]
				channel.send(window)
			}
		})
		b.Run(name+"/ensemble", func(b *testing.B) {
			var r lab.WindowResult
			p, worker := m.Predictor(""), lab.NewWorker().Worker
			p.Read(&r, worker, ingest.Complete, window)
			for b.Loop() {
				r.Status = wire.OK
				p.Estimate(&r, worker)
			}
		})
	}
}
