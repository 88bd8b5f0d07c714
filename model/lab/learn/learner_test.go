package learn_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/labquake/streamd/model/lab/learn"
)

// after returns the estimate some seconds after a failure.
func (r run) after(estimates []learn.Estimate, failure int, seconds float64) learn.Estimate {
	i, _ := slices.BinarySearch(r.times, r.failures[failure]+seconds)
	return estimates[i]
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it fits many models")
	}
}

// firstDifference returns the first row at which two lists of estimates differ, or -1.
func firstDifference(a, b []learn.Estimate) int {
	for i := range min(len(a), len(b)) {
		if fmt.Sprint(a[i]) != fmt.Sprint(b[i]) {
			return i
		}
	}
	return -1
}

func TestACountdownAfterOneCycleAndAModelAfterThree(t *testing.T) {
	r := simulated(1, 12, 0.2)
	l := newLearner(t, r.config())
	estimates := r.play(l)
	for failure, want := range []learn.Basis{"", learn.Clock, learn.Clock, learn.Learned, learn.Learned} {
		if e := r.after(estimates, failure, 2); e.Basis != want || e.Cycles != failure || math.IsNaN(e.TTF) != (want == "") {
			t.Errorf("after %d cycles: got %+v, want the basis %q", failure, e, want)
		}
	}
	if before, later := r.after(estimates, 5, 0.3), r.after(estimates, 5, 1.5); before.ModelID == later.ModelID || before.ModelID != r.after(estimates, 4, 2).ModelID {
		t.Errorf("the model is %s just after a failure and %s later; it should change once, in between", before.ModelID, later.ModelID)
	}
	if s := r.score(estimates, 5, 12); s.ratio > 0.6 || s.stressR2 < 0.97 {
		t.Errorf("got %+v", s)
	}
	// The learner's own score must be the one that is measured from outside.
	got, want := l.Score().Recent, r.score(estimates, 11, 12)
	if last := got[len(got)-1]; math.Abs(last.Error-want.err)+math.Abs(last.ClockError-want.clockErr)+math.Abs(last.Coverage-want.coverage) > 1e-9 {
		t.Errorf("the last cycle is scored %+v, want %+v", last, want)
	}
}

func TestEstimatesUseOnlyThePast(t *testing.T) {
	r := simulated(2, 6, 0.2)
	want := r.play(newLearner(t, r.config()))
	// This learner is told every mark and every reading before the first row.
	early := newLearner(t, r.config())
	for _, failure := range r.failures {
		early.Mark(failure)
	}
	for i, stress := range r.stress {
		early.Measure(0, r.times[i], stress)
	}
	r.marks, r.stress = []float64{}, nil
	if i := firstDifference(r.play(early), want); i >= 0 {
		t.Errorf("knowing the future changed row %d", i)
	}
}

func TestSignalEstimatesIgnoreThisCyclesMarkAndStress(t *testing.T) {
	r := simulated(3, 7, 0.2)
	want := r.play(newLearner(t, r.config()))
	from, _ := slices.BinarySearch(r.times, r.failures[6])
	r.marks, r.stress = r.failures[:6], slices.Clone(r.stress)
	clear(r.stress[from:])
	got := r.play(newLearner(t, r.config()))
	// The same model serves both until the next fit takes effect. Only the blend has learned from the cycle before.
	var differences []float64
	for i := from; want[i].ModelID == got[i].ModelID; i++ {
		differences = append(differences, math.Abs(got[i].SignalTTF-want[i].SignalTTF))
		if got[i].Targets[0] != want[i].Targets[0] {
			t.Errorf("row %d: got %+v without the mark, and %+v with it", i, got[i], want[i])
		}
	}
	if mean := stat.Mean(differences, nil); !(mean < 0.2) {
		t.Errorf("the mark moves the signal's countdown by %.2f s", mean)
	}
}

func TestBackgroundFitsChangeNothingUnlessTheyAreLate(t *testing.T) {
	r := simulated(4, 6, 0.2)
	want := r.play(newLearner(t, r.config()))
	config := r.config()
	config.Background = func(fit func()) { go fit() }
	r.wait = true
	if i := firstDifference(r.play(newLearner(t, config)), want); i >= 0 {
		t.Errorf("fitting in the background changed row %d", i)
	}

	config.Background, r.wait = func(func()) {}, false
	stalled := newLearner(t, config)
	if e := r.after(r.play(stalled), 5, 2); e.Basis != learn.Clock || stalled.Score().LateFits != 1 {
		t.Errorf("with a fit that never ends, got %+v and %+v", e, stalled.Score())
	}
}

func TestAUselessSignalDoesNoHarm(t *testing.T) {
	skipIfShort(t)
	r, random := simulated(5, 20, 0.1), rand.New(rand.NewPCG(5, 5))
	r.stress = nil
	r.inputs = mapped(r.inputs, func([]float64) []float64 { return []float64{random.ExpFloat64(), random.NormFloat64(), 7} })
	if s := r.learned(t); s.ratio > 1.02 {
		t.Errorf("got %+v, which is worse than the rolling clock", s)
	}
}

func TestChangesAreFollowedWithinSixCycles(t *testing.T) {
	skipIfShort(t)
	before, after := simulated(6, 10, 0.15), simulated(7, 14, 0.15)
	steady := before.then(after)
	want := steady.score(steady.play(newLearner(t, steady.config())), 16, 24)
	for name, c := range map[string]struct{ stretch, gain, load float64 }{
		"slower": {1.5, 1, 0}, "far faster": {0.3, 1, 0}, "louder, under more load": {1, 2.25, 1},
	} {
		r := before.then(after.changed(c.stretch, c.gain, c.load))
		got := r.score(r.play(newLearner(t, r.config())), 16, 24)
		if got.err/c.stretch > 1.25*want.err || math.Abs(got.coverage-0.8) > 0.12 || got.stressR2 < 0.97 {
			t.Errorf("%s: got %+v, and without the change %+v", name, got, want)
		}
	}
}

func TestLateMarksCostLittle(t *testing.T) {
	skipIfShort(t)
	r := simulated(8, 10, 0.1)
	prompt := r.learned(t)
	r.delay = 1
	if late := r.learned(t); late.err > 1.4*prompt.err {
		t.Errorf("got %+v with late marks, and %+v with prompt ones", late, prompt)
	}
}

func TestTheSignalServesWhenTheMarksStop(t *testing.T) {
	r := simulated(9, 14, 0.1)
	r.marks = slices.Concat(r.failures[:8], r.failures[12:])
	estimates := r.play(newLearner(t, r.config()))
	if e := r.after(estimates, 10, 2); !e.MarksStopped || e.TTF != e.SignalTTF || e.Cycles != 7 {
		t.Errorf("without marks, got %+v", e)
	}
	if s := r.score(estimates, 9, 12); s.err > 0.8 || s.unanswered > 0 {
		t.Errorf("without marks, got %+v", s)
	}
	if e := r.after(estimates, 13, 2); e.MarksStopped || e.Cycles != 8 || math.Abs(e.Cycle-8) > 1 {
		t.Errorf("with marks again, got %+v", e)
	}
}

func TestCyclesOfUnknownLengthAreLeftOut(t *testing.T) {
	skipIfShort(t)
	whole := simulated(10, 9, 0.05)
	middle := (whole.failures[6] + whole.failures[7]) / 2
	head, tail := whole.between(0, middle-1.5), whole.between(middle+1.5, math.Inf(1))
	for name, play := range map[string]func(*learn.Learner){
		"a gap": func(l *learn.Learner) { head.play(l); tail.play(l) },
		"an interruption": func(l *learn.Learner) {
			whole.between(0, middle).play(l)
			l.Interrupt()
			whole.between(middle, math.Inf(1)).play(l)
		},
		"a pause": func(l *learn.Learner) {
			r := whole.between(0, middle)
			for now := r.times[len(r.times)-1] + 0.1; now < middle+10; now += 0.1 {
				r.times, r.inputs = append(slices.Clip(r.times), now), append(slices.Clip(r.inputs), r.inputs[len(r.inputs)-1])
			}
			rest := whole.between(middle+0.1, math.Inf(1))
			later := func(t float64) float64 { return t + 10 }
			rest.times, rest.failures, r.stress = mapped(rest.times, later), mapped(rest.failures, later), nil
			r.play(l)
			rest.play(l)
		},
	} {
		l := newLearner(t, whole.config())
		play(l)
		if s := l.Score(); s.Cycles != 8 || len(s.Recent) != 7 || slices.ContainsFunc(s.Recent, func(c learn.CycleScore) bool { return c.Length > 10 }) {
			t.Errorf("%s: got %+v, want 8 of the 9 cycles learned, and 7 scored", name, s)
		}
	}
}

func TestAnOutsideCountdownIsTheStartingPoint(t *testing.T) {
	skipIfShort(t)
	r := simulated(11, 9, 0.2)
	good := func(now float64) learn.Countdown {
		next, _ := slices.BinarySearch(r.failures, now)
		ttf := r.failures[min(next, len(r.failures)-1)] - now + 0.1
		return learn.Countdown{TTF: ttf, Low: ttf - 1, High: ttf + 1}
	}
	r.outside = good
	estimates := r.play(newLearner(t, r.config()))
	if e := estimates[0]; e.Basis != learn.Bundle || e.Countdown != good(0) {
		t.Errorf("the first estimate is %+v, want the outside one", e)
	}
	if s := r.score(estimates, 4, 9); s.err > 0.15 || s.signalErr > 0.101 {
		t.Errorf("with an outside countdown that errs by 0.1 s, got %+v", s)
	}

	r.outside = func(float64) learn.Countdown { return learn.Countdown{TTF: 20, Low: 15, High: 25} }
	if s := r.learned(t); s.ratio > 0.8 || s.signalErr > 1.5 {
		t.Errorf("with a useless outside countdown, got %+v", s)
	}
}

func TestAnOutsideCountdownForOtherCyclesIsLeftOutAfterOne(t *testing.T) {
	r := simulated(11, 5, 0.2)
	alone := r.score(r.play(newLearner(t, r.config())), 1, 5)
	for _, stretch := range []float64{0.3, 1.8, 3} {
		r.outside = func(now float64) learn.Countdown {
			next, _ := slices.BinarySearch(r.failures, now)
			ttf := stretch * (r.failures[min(next, len(r.failures)-1)] - now)
			return learn.Countdown{TTF: ttf, Low: 0.9 * ttf, High: 1.1 * ttf}
		}
		if s := r.score(r.play(newLearner(t, r.config())), 1, 5); s.err > 1.05*alone.err || s.unanswered > 0 {
			t.Errorf("with a countdown %g times too long, got %+v, and %+v with none", stretch, s, alone)
		}
	}
}

func TestTooManyColumnsAreRefused(t *testing.T) {
	for _, c := range []learn.Config{{}, {Inputs: make([]string, learn.MaxInputs+1)}, {Inputs: []string{"a"}, Targets: make([]string, learn.MaxTargets+1)}} {
		if _, err := learn.New(c); !errors.Is(err, learn.ErrColumns) {
			t.Errorf("%d inputs and %d targets: got %v", len(c.Inputs), len(c.Targets), err)
		}
	}
}

func TestAnyInputGivesAnOrderedIntervalOrNone(t *testing.T) {
	skipIfShort(t)
	odd := []float64{math.NaN(), math.Inf(1), -1e300, 3e38, 1e-40, 0, -1}
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		oddness := rapid.SampledFrom([]float64{0, 0.01, 0.3, 1}).Draw(t, "oddness")
		value := func(usual float64) float64 {
			if random.Float64() < oddness {
				return odd[random.IntN(len(odd))]
			}
			return usual
		}
		l, _ := learn.New(learn.Config{Inputs: []string{"a", "b"}, Targets: []string{learn.Stress}})
		now := 0.0
		for i := range 100 {
			now += random.ExpFloat64()
			if i%10 == 0 || random.IntN(50) == 0 {
				l.Mark(value(now + random.NormFloat64()))
			}
			l.Measure(0, value(now), value(float64(i%10)))
			e := l.Step(learn.Row{Time: now, Inputs: []float64{value(float64(i % 10)), value(1)}, Amplitude: value(2), Outside: learn.NoCountdown()})
			if ordered := 0 <= e.Low && e.Low <= e.TTF && e.TTF < e.High && e.High < 1e308 && e.Imminent >= 0; ordered != (e.Basis != "") {
				t.Fatalf("row %d: got %+v", i, e)
			}
		}
		if _, err := learn.Restore(learn.Config{Inputs: []string{"a", "b"}}, save(t, l)); err != nil {
			t.Fatal(err)
		}
	})
}

// BenchmarkCycle measures the rows of one cycle, and the fit after it, on a learner whose memory is full.
func BenchmarkCycle(b *testing.B) {
	r := simulated(1, 30, 0.2)
	l := newLearner(b, r.config())
	r.play(l)
	oneCycle := r.between(r.failures[3]-0.5, r.failures[4]+2)
	for b.Loop() {
		oneCycle.play(l)
	}
}
