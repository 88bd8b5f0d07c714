package tracker_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/labquake/streamd/model/tracker"
)

// rig describes a made-up experiment. Its windows see only how far the cycle
// has gone, with noise, as real ones do.
type rig struct {
	cycle     float64 // typical length, seconds
	step      float64 // between windows, as a share of cycle
	lead      float64 // of the burst, as a share of cycle
	silent    bool    // no burst
	alternate bool    // long and short cycles take turns
}

var plain = rig{cycle: 10, step: 0.004, lead: 0.03}

func (r rig) run(seed uint64, cycles int) []tracker.Sample {
	random := rand.New(rand.NewPCG(seed, 1))
	var samples []tracker.Sample
	var start, now float64
	burst := math.Inf(1)
	for c := range cycles {
		length := r.cycle * (0.8 + 0.4*random.Float64())
		if r.alternate {
			length = r.cycle * (0.7 + 0.6*float64(c%2) + 0.05*random.Float64())
		}
		failure := start + length
		for ; now < failure; now += r.step * r.cycle {
			if math.IsInf(burst, 1) && now > start+length/2 && now < start+0.6*length {
				burst = failure - r.lead*r.cycle
			}
			s := tracker.Sample{Time: now, TTF: failure - now, Amplitude: 4 + 4*random.Float64()}
			s.WindowTTF = max(r.cycle*(s.TTF/length+0.08*random.NormFloat64()), 0)
			if now >= burst && !r.silent {
				s.Amplitude, burst = 100+50*random.Float64(), math.Inf(1)
			}
			samples = append(samples, s)
		}
		start = failure
	}
	return samples
}

func fit(t *testing.T, r rig) *tracker.Params {
	t.Helper()
	p, err := tracker.Fit([][]tracker.Sample{r.run(1, 30)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// score returns the mean errors of the tracker and of single windows, and the
// interval's coverage.
func score(p *tracker.Params, samples []tracker.Sample) (tracked, single, covered float64) {
	follow := tracker.New(p)
	for _, s := range samples {
		e := follow.Update(s.Time, s.WindowTTF, s.Amplitude)
		tracked += math.Abs(e.TTF - s.TTF)
		single += math.Abs(s.WindowTTF - s.TTF)
		if e.Low <= s.TTF && s.TTF <= e.High {
			covered++
		}
	}
	n := float64(len(samples))
	return tracked / n, single / n, covered / n
}

func TestBeatsSingleWindowsOnUnseenCycles(t *testing.T) {
	skipIfShort(t)
	for name, r := range map[string]rig{
		"burst before failure": plain,
		"burst after failure":  {cycle: 10, step: 0.004, lead: -0.005},
		"no burst":             {cycle: 10, step: 0.004, silent: true},
		"short cycles":         {cycle: 0.5, step: 0.01, lead: 0.03},
		"long cycles":          {cycle: 900, step: 0.002, lead: 0.03},
	} {
		t.Run(name, func(t *testing.T) {
			p := fit(t, r)
			tracked, single, _ := score(p, r.run(2, 100))
			if tracked > 0.85*single {
				t.Errorf("tracked error %.3f, single windows %.3f", tracked, single)
			}
			if r.silent != (p.BurstLevel == 0) {
				t.Errorf("burst level %v", p.BurstLevel)
			}
			if !r.silent && math.Abs(p.BurstLead/r.cycle-r.lead) > r.step {
				t.Errorf("burst lead %v, want %v", p.BurstLead, r.lead*r.cycle)
			}
		})
	}
}

func TestIntervalCoversUnseenCyclesOnAverage(t *testing.T) {
	skipIfShort(t)
	const rigs = 16
	var mean float64
	for seed := range uint64(rigs) {
		p, err := tracker.Fit([][]tracker.Sample{plain.run(seed, 15)})
		if err != nil {
			t.Fatal(err)
		}
		_, _, covered := score(p, plain.run(100+seed, 30))
		mean += covered / rigs
	}
	if math.Abs(mean-tracker.Coverage) > 0.05 {
		t.Errorf("it covers %.3f", mean)
	}
}

func TestIsScaleFree(t *testing.T) {
	slow := plain
	slow.cycle *= 64
	a, _, _ := score(fit(t, plain), plain.run(2, 10))
	b, _, _ := score(fit(t, slow), slow.run(2, 10))
	if math.Abs(b/64-a) > 1e-9 {
		t.Errorf("error %v, and %v on a rig 64 times as slow", a, b/64)
	}
}

func TestUsesThePreviousCycleOnlyWhereItHelps(t *testing.T) {
	skipIfShort(t)
	alternating := plain
	alternating.alternate = true
	if p := fit(t, alternating); p.Memory >= 0 {
		t.Errorf("memory %v on alternating cycles", p.Memory)
	}
	// Where cycles are independent, chance patterns in 15 of them must cost little.
	var with, without float64
	unseen := plain.run(99, 60)
	for seed := range uint64(20) {
		p, err := tracker.Fit([][]tracker.Sample{plain.run(seed, 15)})
		if err != nil {
			t.Fatal(err)
		}
		miss, _, _ := score(p, unseen)
		with += miss
		p.Memory = 0
		miss, _, _ = score(p, unseen)
		without += miss
	}
	t.Logf("the memory raises the error by %.1f%%", 100*(with/without-1))
	if with > 1.06*without {
		t.Error("that is over 6%")
	}
}

func TestCopesWithOtherHopsAndMissingWindows(t *testing.T) {
	p := fit(t, plain)
	want, _, _ := score(p, plain.run(2, 20))
	fine := plain
	fine.step /= 10
	random := rand.New(rand.NewPCG(3, 3))
	for name, samples := range map[string][]tracker.Sample{
		"a tenth of the hop": fine.run(2, 20),
		"half skipped":       slices.DeleteFunc(plain.run(2, 20), func(tracker.Sample) bool { return random.IntN(2) == 0 }),
		"bursts skipped":     slices.DeleteFunc(plain.run(2, 20), func(s tracker.Sample) bool { return s.Amplitude > 50 }),
		"start in mid-cycle": plain.run(2, 20)[150:],
	} {
		if got, _, _ := score(p, samples); got > 1.4*want {
			t.Errorf("%s: error %.3f, against %.3f", name, got, want)
		}
	}
}

func TestCountsDownFromTheFirstBurstAcrossAGap(t *testing.T) {
	p := fit(t, plain)
	follow := tracker.New(p)
	follow.Update(0, 3, 5)
	follow.Update(0.01, math.NaN(), 130)
	follow.Update(0.02, 3, 130) // an overlapping window holds the same burst
	e := follow.Update(0.21, 10, 5)
	if want := p.BurstLead - 0.2; !e.Countdown || math.Abs(e.TTF-want) > 1e-9 || e.Imminent < 0.9 {
		t.Errorf("%+v, want a countdown at %v", e, want)
	}
	e = follow.Update(1.01, 10, 5)
	if want := 1 - p.BurstLead; e.Countdown || math.Abs(e.TSF-want) > 1e-9 || e.TTF < 8 {
		t.Errorf("%+v, want a cycle that is %v s old", e, want)
	}
	if e = follow.Update(60, 4, 5); e.TTF != 4 || !math.IsNaN(e.TSF) {
		t.Errorf("%+v after a long silence, want a fresh start", e)
	}
}

func TestFitRefusesOneCycle(t *testing.T) {
	if _, err := tracker.Fit([][]tracker.Sample{plain.run(1, 1)}); err == nil {
		t.Error("no error")
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("fits many trackers")
	}
}
