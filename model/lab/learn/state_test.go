package learn_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/labquake/streamd/model/lab/learn"
)

func save(t interface{ Fatal(...any) }, l *learn.Learner) []byte {
	data, err := l.Snapshot().MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func restore(t *testing.T, config learn.Config, data []byte) *learn.Learner {
	t.Helper()
	l, err := learn.Restore(config, data)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestARestoredLearnerIsTheSavedOneInANewRun(t *testing.T) {
	first, second := simulated(1, 6, 0.15), simulated(2, 2, 0.15)
	l := newLearner(t, first.config())
	first.play(l)
	restored := restore(t, first.config(), save(t, l))
	l.NewRun()
	if i := firstDifference(second.play(restored), second.play(l)); i >= 0 {
		t.Errorf("they differ at row %d", i)
	}
}

// formatOne was saved after simulated(1, 6, 0.15), and must always open.
func formatOne(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/format-1.bin")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestASavedStateServesANewRunOnlyIfItsSignalFits(t *testing.T) {
	r := simulated(3, 4, 0.15)
	unmarked := r
	unmarked.marks = []float64{}
	estimates := unmarked.play(restore(t, r.config(), formatOne(t)))
	if s := r.score(estimates, 0, 4); s.err > 1 || s.stressR2 < 0.9 || s.unanswered > 0 || estimates[0].Cycles != 6 {
		t.Errorf("on the same rig without marks, got %+v", s)
	}

	other := r.changed(3, 1e4, 0)
	estimates = other.play(restore(t, r.config(), formatOne(t)))
	if e := other.after(estimates, 0, 5); e.Basis != "" || !math.IsNaN(e.Targets[0]) {
		t.Errorf("on another rig, got %+v before a whole cycle", e)
	}
	if e := other.after(estimates, 1, 5); e.Basis == "" || e.Cycle < 15 {
		t.Errorf("on another rig, got %+v after a whole cycle of about 24 s", e)
	}
}

func TestRestoreMatchesTargetsByName(t *testing.T) {
	r := simulated(3, 1, 0.15)
	r.stress, r.marks = nil, []float64{}
	config := learn.Config{Inputs: r.names, Targets: []string{"slip", learn.Stress}}
	if e := r.after(r.play(restore(t, config, formatOne(t))), 0, 4); !math.IsNaN(e.Targets[0]) || !(math.Abs(e.Targets[1]-2.25) < 0.05) {
		t.Errorf("got the targets %v, want none and 2.25", e.Targets)
	}
}

func TestRestoreRefusesWhatItCannotUse(t *testing.T) {
	data, config := formatOne(t), simulated(1, 1, 0).config()
	if inputs, targets, err := learn.Columns(data); err != nil || !slices.Equal(inputs, config.Inputs) || !slices.Equal(targets, config.Targets) {
		t.Errorf("got the columns %v and %v, and %v", inputs, targets, err)
	}
	if _, err := learn.Restore(learn.Config{Inputs: []string{"other"}}, data); !errors.Is(err, learn.ErrOtherInputs) {
		t.Errorf("with other inputs, got %v", err)
	}
	later := slices.Clone(data)
	later[len("streamd learned\n")]++
	for name, bad := range map[string][]byte{"empty": nil, "cut off": data[:len(data)/2], "a later format": later} {
		if _, err := learn.Restore(config, bad); !errors.Is(err, learn.ErrFormat) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMemoryAndStateAreBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	config := learn.Config{Inputs: make([]string, learn.MaxInputs), Targets: make([]string, learn.MaxTargets), Background: func(func()) {}}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // a pool outlives one collection
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before, l, row := heap(), newLearner(t, config), make([]float64, learn.MaxInputs)
	// Thirty cycles are followed by one that never ends.
	for i := range 40_000 {
		now := float64(i)
		if i%200 == 0 && i <= 6000 {
			l.Mark(now)
		}
		for j := range row {
			row[j] = random.NormFloat64()
		}
		for j := range config.Targets {
			l.Measure(j, now, row[j])
		}
		l.Step(learn.Row{Time: now, Inputs: row, Amplitude: 1, Outside: learn.NoCountdown()})
	}
	if grown, size := heap()-before, len(save(t, l)); grown > 4 || size > learn.MaxStateSize*3/4 {
		t.Errorf("the widest learner holds %.1f MiB, and saves %d bytes", grown, size)
	}
}

func FuzzRestore(f *testing.F) {
	r := simulated(1, 3, 0.1).between(0, 6)
	f.Add(formatOne(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if l, err := learn.Restore(r.config(), data); err == nil {
			r.play(l)
		} else if !errors.Is(err, learn.ErrFormat) && !errors.Is(err, learn.ErrOtherInputs) {
			t.Errorf("got the undocumented error %v", err)
		}
	})
}
