package lab_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// steady predicts 1 s for each of a run's windows from one number to another, and returns the failures that they pass.
func steady(c *lab.Channel, run string, from, to int64) (failures []float64) {
	for n := from; n <= to; n++ {
		r := lab.WindowResult{}
		r.Reset()
		r.Estimates.Stack = 1
		window := ingest.Window{Index: n * size, Run: run, NewRun: n == 1, Rate: 4e6, Time: start.Add(ingest.Duration(n*size, 4e6))}
		failures = append(failures, c.Step(window, &r).Failures...)
	}
	return failures
}

func untrackedRig(t *testing.T) (*lab.Rig, *lab.Channel) {
	rig := newRig(t, lab.Config{Model: &lab.Model{}})
	return rig, rig.Channel("c")
}

func TestLateMarkStaysWithItsOwnRun(t *testing.T) {
	for name, mark := range map[string]wire.Failure{
		"named":   {Run: "a", Index: 99 * size, HasIndex: true},
		"unnamed": {Index: 99 * size, HasIndex: true},
		"by time": {Time: at(99 * 0.0375)},
	} {
		for _, delay := range []int64{0, 3} {
			rig, c := untrackedRig(t)
			steady(c, "a", 1, 100)
			steady(c, "b", 1, delay)
			if err := rig.Mark(mark); err != nil {
				t.Fatal(err)
			}
			if failures := steady(c, "b", delay+1, 200); failures != nil {
				t.Errorf("%s, %d windows late: the new run has failures at %v s", name, delay, failures)
			}
		}
	}
}

func TestMarkForTheNextRunWaitsForIt(t *testing.T) {
	rig, c := untrackedRig(t)
	steady(c, "a", 1, 10)
	_ = rig.Mark(wire.Failure{Run: "b", Index: 4e6, HasIndex: true})
	if a, b := steady(c, "a", 11, 100), steady(c, "b", 1, 100); a != nil || len(b) != 1 || math.Abs(b[0]-1) > 1e-9 {
		t.Errorf("failures at %v s in the first run and %v s in the second, want only one at 1 s in the second", a, b)
	}
}

func TestAbsurdMarksAreRefusedAndNeverScored(t *testing.T) {
	for name, mark := range map[string]wire.Failure{
		"the year 9999":      {Time: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)},
		"epoch milliseconds": {Index: start.UnixMilli(), HasIndex: true},
		"seconds from 0":     {Time: time.Unix(12, 0)},
	} {
		rig, c := untrackedRig(t)
		_ = rig.Mark(mark) // before any window, it cannot be judged
		steady(c, "a", 1, 10)
		if err := rig.Mark(mark); !errors.Is(err, lab.ErrFarFromSignal) || c.Status().LiveError != nil {
			t.Errorf("%s: %v, and an error of %v s", name, err, wire.Value(c.Status().LiveError))
		}
	}
}

func TestStressOnAnotherClockIsRefused(t *testing.T) {
	rig, c := untrackedRig(t)
	steady(c, "a", 1, 20)
	if _, err := rig.Stress(wire.StressSample{Time: time.Unix(12, 0), Value: 1}); !errors.Is(err, lab.ErrFarFromSignal) {
		t.Errorf("got %v", err)
	}
}

func TestCycleAcrossAnOutageIsNotScored(t *testing.T) {
	rig, c := untrackedRig(t)
	steady(c, "a", 1, 100)
	steady(c, "a", 1000, 1000)
	_ = rig.Mark(wire.Failure{Index: 1000*size + 4e6, HasIndex: true})
	if got := wire.Value(c.Status().LiveError); !(got < 1e-9) {
		t.Errorf("error %v s, want 0 from the one window after the outage", got)
	}
}

func TestPauseWithoutAnIndexEndsTheCountdown(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), 0), simulated()
	bare := func(samples []float32, pause time.Duration) wire.LabPrediction {
		chunk := b.chunk(samples)
		chunk.HasIndex, chunk.Time = false, chunk.Time.Add(pause)
		return b.push(chunk)
	}
	bare(e.windows[e.burst], 0)
	if p := bare(e.windows[0], time.Minute); *p.TTF != *p.WindowTTF {
		t.Errorf("%v s after a minute's pause, want the window's own %v", *p.TTF, *p.WindowTTF)
	}
}

func TestRigWithSamplesAndInputsTakesMarksBySampleIndex(t *testing.T) {
	rig, c := untrackedRig(t)
	steady(c, "", 1, 100)
	_ = rig.PushRow("inputs", lab.Row{Time: start, Names: []string{"a"}, Values: []float64{1}})
	if err := rig.Mark(wire.Failure{Index: 99 * size, HasIndex: true}); err != nil {
		t.Error(err)
	}
}

// playStress plays a run that begins at a time, whose stress falls every 4 s, and returns the failures that it passes.
func playStress(t *testing.T, rig *lab.Rig, run string, from, seconds float64, stray bool) (failures []float64) {
	t.Helper()
	for n := int64(1); float64(n)*0.0375 < seconds; n++ {
		now := float64(n) * 0.0375
		samples := []wire.StressSample{{Time: at(from + now), Value: 2 + math.Mod(now, 4)/8}}
		if stray && n == 400 {
			samples = append(samples, wire.StressSample{Time: at(from + 5), Value: 2})
		}
		for _, sample := range samples {
			if _, err := rig.Stress(sample); err != nil {
				t.Fatal(err)
			}
		}
		r := lab.WindowResult{}
		r.Reset()
		window := ingest.Window{Index: n * size, Run: run, NewRun: n == 1, Rate: 4e6, Time: at(from + now)}
		failures = append(failures, rig.Channel("c").Step(window, &r).Failures...)
	}
	return failures
}

// A replay that is faster than real time ends in the future, so the next one may begin before its end.
func TestStressOfTheNextRunIsReadWheneverItBegins(t *testing.T) {
	const firstRun = 23.9 // it ends just short of a failure, so the next run begins at a far lower stress
	for _, gap := range []float64{-100, -20, -5, -1, 0, 0.5, 10, 100} {
		rig, _ := untrackedRig(t)
		if got := playStress(t, rig, "a", 0, firstRun, true); !near(got, []float64{4, 8, 12, 16, 20}, 0.1) {
			t.Fatalf("with one stray sample, the first run has failures at %.2f s", got)
		}
		if got := playStress(t, rig, "b", firstRun+gap, 19, false); !near(got, []float64{4, 8, 12, 16}, 0.1) {
			t.Errorf("a run that begins %g s after the last has failures at %.2f s", gap, got)
		}
	}
}
