package lab_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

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
				if f, ok := rig.Stress(wire.StressSample{Time: start.Add(time.Duration(times[i] * 1e9)), Value: value}); ok {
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

func near(got, want []float64, tolerance float64) bool {
	for i := range min(len(got), len(want)) {
		if math.Abs(got[i]-want[i]) > tolerance {
			return false
		}
	}
	return len(got) == len(want)
}

func TestUnloadingDoesNotHideTheFailures(t *testing.T) {
	times, values, failures := stressLog(t, 1, 100, func(_ int, s float64) float64 { return s })
	end := times[len(times)-1]
	for i := range 100 {
		times, values = append(times, end+float64(i+1)/100), append(values, values[len(values)-1]*0.9)
	}
	if drops := lab.FindDrops(times, values); len(drops) != len(failures)+1 {
		t.Errorf("%d drops, want %d and the unloading", len(drops), len(failures))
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
