package lab_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// stressLog reads a simulated rig's stress, which has smaller slips too, until
// just after its twelfth failure.
func stressLog(t *testing.T, seed uint64, perSecond float64, logger func(i int, stress float64) float64) (times, values, failures []float64) {
	t.Helper()
	rig, err := sim.NewRig(sim.RigConfig{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; ; i++ {
		now := float64(i) / perSecond
		truth := rig.Truth(int64(now * 4e6))
		if truth.Cycle == 12 && truth.TSF > 3 {
			return times, values, failures
		}
		if truth.Cycle == len(failures) && truth.Cycle < 12 {
			failures = append(failures, float64(truth.Failure)/4e6)
		}
		times, values = append(times, now), append(values, logger(i, truth.Stress))
	}
}

func TestDropsAreTheFailuresWhateverTheLogger(t *testing.T) {
	var random *rand.Rand
	var filtered, held float64
	for name, c := range map[string]struct {
		perSecond float64
		logger    func(i int, stress float64) float64
		live      bool // at most one false mark comes before the first failure
	}{
		"clean":      {1000, func(_ int, s float64) float64 { return s }, true},
		"slow":       {10, func(_ int, s float64) float64 { return s + 0.002*random.NormFloat64() }, true},
		"noisy":      {200, func(_ int, s float64) float64 { return s + 0.005*random.NormFloat64() }, true},
		"in pascals": {100, func(_ int, s float64) float64 { return 1e6*s + 1e3*random.NormFloat64() }, true},
		"rounded":    {100, func(_ int, s float64) float64 { return math.Round(s*100+0.3*random.NormFloat64()) / 100 }, false},
		"glitches and blanks": {100, func(i int, s float64) float64 {
			if i%333 == 100 {
				return []float64{0, math.NaN()}[i%2]
			}
			return s
		}, true},
		"filtered noise": {1000, func(_ int, s float64) float64 {
			filtered += 0.02 * (0.03*random.NormFloat64() - filtered)
			return s + filtered
		}, false},
		"held values": {1000, func(i int, s float64) float64 {
			if i%20 == 0 {
				held = s + 0.003*random.NormFloat64()
			}
			return held
		}, true},
	} {
		for seed := range uint64(3) {
			if testing.Short() && seed > 0 {
				break
			}
			random, filtered = rand.New(rand.NewPCG(seed, 1)), 0
			times, values, failures := stressLog(t, seed, c.perSecond, c.logger)
			var found, live []float64
			for _, drop := range lab.FindDrops(times, values) {
				found = append(found, drop.Time)
			}
			rig := newRig(t, lab.Config{Model: &lab.Model{}})
			for i, value := range values {
				if f, _ := rig.Stress(wire.StressSample{Time: start.Add(time.Duration(times[i] * 1e9)), Value: value}); f != nil {
					live = append(live, f.Time.Sub(start).Seconds())
				}
			}
			// Until it has seen a failure, the live detector may take a smaller slip for one.
			for len(live) > len(failures) && live[0] < failures[0] && (!c.live || len(live) == len(failures)+1) {
				live = live[1:]
			}
			tolerance := 0.1 + 1/c.perSecond
			if !near(found, failures, tolerance) || !near(live, failures, tolerance) {
				t.Errorf("%s, seed %d:\nfound %.2f\nlive  %.2f\nwant  %.2f", name, seed, found, live, failures)
			}
		}
	}
}

func TestAFastLoggerMissesNoFailure(t *testing.T) {
	for _, noise := range []float64{0, 0.02} {
		random := rand.New(rand.NewPCG(1, 1))
		times, values, failures := stressLog(t, 1, 10_000, func(_ int, stress float64) float64 { return stress + noise*random.NormFloat64() })
		if found, _, _ := (stressRecord{times: times, values: values}).find(); !near(found, failures, 0.02) {
			t.Errorf("noise %g: found failures at %v, want %v", noise, found, failures)
		}
	}
}

func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestUnloadingDoesNotHideTheFailures(t *testing.T) {
	times, values, failures := stressLog(t, 1, 100, func(_ int, s float64) float64 { return s })
	end := times[len(times)-1]
	for i := range 100 {
		times, values = append(times, end+float64(i+1)/100), append(values, values[len(values)-1]*0.9)
	}
	if drops := lab.FindDrops(times, values); len(drops) != len(failures) {
		t.Errorf("%d drops, want %d", len(drops), len(failures))
	}
}

func TestLiveDetectorOutlastsAnUnloading(t *testing.T) {
	times, values, failures := stressLog(t, 1, 100, func(_ int, s float64) float64 { return s })
	unloaded := failures[5] + 1
	var detector lab.DropDetector
	var after []float64
	for i, value := range values {
		if times[i] > unloaded {
			value -= 100
		}
		if drop, found := detector.Add(times[i], value); found && drop.Time > unloaded+1 {
			after = append(after, drop.Time)
		}
	}
	if !near(after, failures[6:], 0.11) {
		t.Errorf("found %.2f, want %.2f", after, failures[6:])
	}
}

func TestSteadySlidingHasNoDrops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	times, values, _ := stressLog(t, 1, 200, func(int, float64) float64 { return 3 + 0.01*random.NormFloat64() })
	if drops := lab.FindDrops(times, values); len(drops) != 0 {
		t.Errorf("found %v in noise", drops)
	}
}

// slowSlip returns cycles of 6 s, in which the stress rises for five and falls by 0.15 in one.
func slowSlip(perSecond float64, cycles int, disturb func(now, stress float64) float64) stressRecord {
	var r stressRecord
	for i := range int(perSecond * (6*float64(cycles) + 3)) {
		now := float64(i) / perSecond
		phase := math.Mod(now, 6)
		stress := 0.15 * phase / 5
		if phase > 5 {
			stress = 0.075 * (1 + math.Cos(math.Pi*(phase-5)))
		}
		r.times, r.values = append(r.times, now), append(r.values, disturb(now, 5+stress))
	}
	for i := range cycles {
		r.failures = append(r.failures, 6*float64(i)+5.5)
	}
	return r
}

func TestDisturbancesAmongFailuresAreNotFailures(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	during := func(from, to, by float64) func(now, stress float64) float64 {
		return func(now, stress float64) float64 {
			if now > from && now < to {
				return stress + by
			}
			return stress
		}
	}
	for name, c := range map[string]struct {
		disturb     func(now, stress float64) float64
		interrupted bool
	}{
		"noise":         {func(_, s float64) float64 { return s + 0.003*random.NormFloat64() }, false},
		"a small spike": {during(32, 32.1, 0.15), false},
		"a large spike": {during(32, 32.3, 20), false},
		"a dropout":     {during(33, 33.1, -5), false},
		"a short dip":   {during(34, 34.05, -0.15), false},
		"a lower load":  {during(32, 999, -2), true},
		"a higher load": {during(32, 999, 2), false},
	} {
		r := slowSlip(100, 12, c.disturb)
		if offline, live, _ := r.find(); !near(offline, r.failures, 0.35) || !near(live, r.failures, 0.35) {
			t.Errorf("%s:\nfound %.2f\nlive  %.2f\nwant  %.2f", name, offline, live, r.failures)
		}
		var detector lab.DropDetector
		if detector.Find(r.times, r.values); detector.Interrupted() != c.interrupted {
			t.Errorf("%s: Interrupted is not %v", name, c.interrupted)
		}
	}
}

func TestDropGivesItsPeakEndAndSize(t *testing.T) {
	r := slowSlip(100, 3, func(_, s float64) float64 { return s })
	got := lab.FindDrops(r.times, r.values)[1]
	if !near([]float64{got.Peak, got.Time, got.End, 10 * got.Size}, []float64{11, 11.5, 12, 1.5}, 0.021) {
		t.Errorf("got %+v, want a fall of 0.15 from 11 to 12 s", got)
	}
}

func TestMinDropSaysWhichFallsAreFailures(t *testing.T) {
	times, values, failures := stressLog(t, 1, 100, func(_ int, s float64) float64 { return s })
	if drops := (&lab.DropDetector{MinDrop: 0.005}).Find(times, values); len(drops) <= len(failures) {
		t.Errorf("%d drops with the smaller slips, and %d failures", len(drops), len(failures))
	}
	if drops := (&lab.DropDetector{MinDrop: 5}).Find(times, values); len(drops) != 0 {
		t.Errorf("found %v, though no fall is that large", drops)
	}
}

func TestWanderingStressHasFewFalseFailures(t *testing.T) {
	fooled := 0
	for seed := range uint64(20) {
		random, r := rand.New(rand.NewPCG(seed, 3)), stressRecord{}
		var slow, smooth float64
		for i := range 20_000 {
			slow += 0.02 * (random.NormFloat64() - slow)
			smooth += 0.2 * (slow - smooth)
			r.times, r.values = append(r.times, float64(i)/1000), append(r.values, 3+smooth)
		}
		if offline, _, _ := r.find(); len(offline) > 0 {
			fooled++
		}
	}
	if fooled > 1 {
		t.Errorf("%d of 20 records of filtered noise have failures", fooled)
	}
}

func TestAnyReadingsGiveOrderedDrops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.SampledFrom([]float64{1, 1, 1, 1, 1.1, 0.9, 0, -8, -20, 1e300, -1e300, math.NaN()}), 0, 400).Draw(t, "steps")
		times, values, level := make([]float64, len(steps)), make([]float64, len(steps)), 0.0
		for i, step := range steps {
			times[i], values[i] = float64(i-i%7/6), level+step // now and then a time repeats
			if math.Abs(step) < 100 {
				level += step
			}
		}
		last := math.Inf(-1)
		for _, d := range lab.FindDrops(times, values) {
			if !(last <= d.Peak && d.Peak <= d.Time && d.Time <= d.End && d.Size > 0) {
				t.Fatalf("got %+v after a drop that ended at %v", d, last)
			}
			last = d.End
		}
	})
}
