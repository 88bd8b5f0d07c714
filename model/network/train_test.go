package network

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/model/internal/num"
)

// simulated returns windows from cycles of the given length. Each feature is half the elapsed
// fraction of the cycle and half uniform noise. A constant errs by a quarter of the length.
func simulated(seed uint64, rows, inputs int, length float64) Data {
	rng := rand.New(rand.NewPCG(seed, 0))
	var d Data
	for range rows {
		phase, x := rng.Float64(), make([]float64, inputs)
		for j := range x {
			x[j] = 0.5*phase + 0.5*rng.Float64()
		}
		d.X, d.TTF, d.TSF = append(d.X, x), append(d.TTF, length*(1-phase)), append(d.TSF, length*phase)
	}
	return d
}

func eachArchitecture(t *testing.T, test func(*testing.T, Config)) {
	t.Helper()
	for _, a := range []Architecture{NN1D, NN2D} {
		t.Run(string(a), func(t *testing.T) { test(t, DefaultConfig(a)) })
	}
}

// quick returns settings that learn the simulated problem in a fraction of a second.
func quick(c Config) Config {
	c.MaxEpochs, c.BatchSize = 6, 48
	return c
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains a network")
	}
}

func mustTrainer(t testing.TB, d Data, c Config) *trainer {
	t.Helper()
	trainer, err := newTrainer(d, Data{}, c)
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

func mustTrain(t testing.TB, train, valid Data, c Config) (*Network, History) {
	t.Helper()
	n, h, err := Train(train, valid, c)
	if err != nil {
		t.Fatal(err)
	}
	return n, h
}

func meanErrors(n *Network, d Data) (ttf, tsf float64) {
	var s Scratch
	for i, x := range d.X {
		out := n.Predict(&s, x)
		ttf += math.Abs(out.TTF-d.TTF[i]) / float64(len(d.X))
		tsf += math.Abs(out.TSF-d.TSF[i]) / float64(len(d.X))
	}
	return ttf, tsf
}

// Single weights move the loss by less than float32 resolves, so each tensor is moved as a whole:
// along the signs of the gradient, and along a random half of them.
func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, c Config) {
		d := simulated(1, 21, 6, 10) // not a whole vector, so that padding is covered
		d.TSF[3], d.TTF[4] = math.NaN(), 0.2
		trainer, rng := mustTrainer(t, d, c), rand.New(rand.NewPCG(2, 0))
		setPattern(trainer.weights)
		trainer.noise.redraw(rng)
		for _, name := range slices.Sorted(maps.Keys(trainer.weights.tensors)) {
			tensor := trainer.weights.tensors[name]
			for _, share := range []float64{1, 0.5} {
				trainer.differentiate(trainer.train)
				direction, slope := make([]float64, tensor.Size()), 0.0
				for i, g := range trainer.gradient.tensors[name].Float32s() {
					if i == 0 || rng.Float64() < share {
						direction[i] = math.Copysign(1, float64(g))
						slope += math.Abs(float64(g))
					}
				}
				// A long step may cross a ReLU's kink and a short one drown in rounding, so try a few.
				var measured []float64
				for _, step := range []float64{1e-3, 3e-4, 1e-4} {
					measured = append(measured, finiteDifference(trainer, tensor.Float32s(), direction, step))
				}
				if !slices.ContainsFunc(measured, func(m float64) bool { return math.Abs(m-slope) < 0.02*slope+0.01 }) {
					t.Errorf("%s: the gradient gives a slope of %v, finite differences %v", name, slope, measured)
				}
			}
		}
	})
}

func finiteDifference(t *trainer, values []float32, direction []float64, length float64) float64 {
	step, saved := length/math.Sqrt(float64(len(values))), slices.Clone(values)
	defer copy(values, saved)
	lossAt := func(distance float64) float64 {
		for i := range values {
			values[i] = saved[i] + float32(distance*direction[i])
		}
		return t.differentiate(t.train)
	}
	return (lossAt(step) - lossAt(-step)) / (2 * step)
}

// The mean of eight features errs by about 0.08 of a cycle, and a constant by 0.25.
func TestLearnsCyclesOfAnyLength(t *testing.T) {
	lengths := []float64{0.002, 10, 5000}
	if testing.Short() {
		lengths = lengths[:1]
	}
	eachArchitecture(t, func(t *testing.T, c Config) {
		for _, length := range lengths {
			n, _ := mustTrain(t, simulated(1, 512, 8, length), simulated(2, 128, 8, length), quick(c))
			if ttf, tsf := meanErrors(n, simulated(3, 300, 8, length)); !(ttf < 0.1*length && tsf < 0.13*length) {
				t.Errorf("cycles of %v s: errors of %v s to failure and %v s since", length, ttf, tsf)
			}
		}
	})
}

func TestLearnsImminence(t *testing.T) {
	skipIfShort(t)
	n, _ := mustTrain(t, simulated(1, 512, 8, 2), Data{}, quick(DefaultConfig(NN1D)))
	var s Scratch
	early, late := n.Predict(&s, slices.Repeat([]float64{0.3}, 8)), n.Predict(&s, slices.Repeat([]float64{0.75}, 8))
	if !(early.Imminent < 0.1 && late.Imminent > 0.5) {
		t.Errorf("probability %v early in a cycle and %v at its end", early.Imminent, late.Imminent)
	}
}

func TestDeadHeadRecovers(t *testing.T) {
	skipIfShort(t)
	d := simulated(1, 512, 8, 10)
	trainer := mustTrainer(t, d, quick(DefaultConfig(NN1D)))
	trainer.config.MaxEpochs = 15
	trainer.weights.heads.bias.SetF32(headTTF, -5)
	if before, _ := meanErrors(trainer.Network, d); before < 4.5 {
		t.Fatalf("the head is not dead: it errs by %v s", before)
	}
	trainer.run()
	if after, _ := meanErrors(trainer.Network, d); !(after < 1.5) {
		t.Errorf("the head still errs by %v s", after)
	}
}

func TestMissingValuesDoNotPoisonTraining(t *testing.T) {
	d := simulated(1, 512, 10, 10)
	for i, x := range d.X {
		x[8], x[9] = math.NaN(), 7
		if i%4 == 0 {
			x[i/4%8], d.TSF[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3], math.NaN()
		}
	}
	n, _ := mustTrain(t, d, Data{X: d.X[:128], TTF: d.TTF[:128]}, quick(DefaultConfig(NN2D)))
	if ttf, tsf := meanErrors(n, simulated(3, 300, 10, 10)); !(ttf < 1.1 && tsf < 1.4) {
		t.Errorf("errors of %v s to failure and %v s since", ttf, tsf)
	}
	for _, wild := range []float64{math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64} {
		if out := n.Predict(new(Scratch), slices.Repeat([]float64{wild}, 10)); !num.Finite(out.TTF + out.TSF + out.Imminent) {
			t.Errorf("features of %v give %+v", wild, out)
		}
	}
}

func TestStopsEarlyWithTheBestWeights(t *testing.T) {
	c := DefaultConfig(NN1D)
	c.Plateau, c.Patience = 2, 5
	valid := simulated(2, 50, 4, 10)
	n, h := mustTrain(t, simulated(1, 100, 4, 10), valid, c)
	got, _ := meanErrors(n, valid)
	near(t, "the kept weights' error", got, h.Valid[h.Best])
	if h.Valid[h.Best] != slices.Min(h.Valid) || len(h.Train) != len(h.Valid) {
		t.Errorf("kept epoch %d of %v", h.Best, h.Valid)
	}
	improved := len(h.Valid) - 1 - c.Patience
	if slices.Min(h.Valid[:improved+1]) != h.Valid[improved] || got < (1-minGain)*h.Valid[improved] {
		t.Fatalf("the last improvement in %v is not %d epochs before the end", h.Valid, c.Patience)
	}
	rate := h.LearningRate[improved]
	if got, want := h.LearningRate[improved+1:], []float64{rate, rate, rate / 2, rate / 2, rate / 4}; !slices.Equal(got, want) {
		t.Errorf("learning rates after the last improvement are %v, want %v", got, want)
	}
}

// These rows are two batches, so a few passes over them would be too few steps to learn from.
func TestDefaultsLearnFromFewRows(t *testing.T) {
	skipIfShort(t)
	n, _ := mustTrain(t, simulated(1, 200, 8, 10), simulated(2, 100, 8, 10), DefaultConfig(NN2D))
	if ttf, _ := meanErrors(n, simulated(3, 300, 8, 10)); !(ttf < 1) {
		t.Errorf("an error of %v s, where a constant has 2.5", ttf)
	}
}

func TestSeedDecidesTheNetwork(t *testing.T) {
	d, c := simulated(1, 70, 4, 10), DefaultConfig(NN2D)
	c.MaxEpochs = 1
	train := func(seed uint64) []float32 {
		c.Seed = seed
		n, _ := mustTrain(t, d, Data{}, c)
		return n.weights.values
	}
	if first := train(1); !slices.Equal(first, train(1)) || slices.Equal(first, train(2)) {
		t.Error("want the same weights from the same seed, and others from another")
	}
}

func TestIdleMomentsStayNormal(t *testing.T) {
	optimiser, values := newNadam(1), []float32{1}
	optimiser.step(values, []float32{1e-6}, 0.008)
	for range 100_000 {
		optimiser.step(values, []float32{0}, 0.008)
	}
	if smallest := min(optimiser.first[0], optimiser.second[0]); smallest < 0x1p-126 || math.Abs(float64(values[0])-1) > 0.2 {
		t.Errorf("a moment sank to %v, and the weight went to %v", smallest, values[0])
	}
}

func TestTrainNamesWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(train, valid *Data, c *Config){
		"no training rows":           func(d, _ *Data, _ *Config) { *d = Data{} },
		"row 2 has 1 features":       func(d, _ *Data, _ *Config) { d.X[2] = d.X[2][:1] },
		"row 1 has a time":           func(d, _ *Data, _ *Config) { d.TTF[1] = math.NaN() },
		"validation: row 0":          func(_, d *Data, _ *Config) { d.TTF[0] = -1 },
		"2 times since failure":      func(d, _ *Data, _ *Config) { d.TSF = d.TSF[:2] },
		"must be above zero":         func(d, _ *Data, _ *Config) { clear(d.TTF) },
		`architecture is "gru"`:      func(_, _ *Data, c *Config) { c.Architecture = "gru" },
		"0 filters":                  func(_, _ *Data, c *Config) { c.Filters = 0 },
		"dropout is 1":               func(_, _ *Data, c *Config) { c.Dropout = 1 },
		"learning rate is NaN":       func(_, _ *Data, c *Config) { c.LearningRate = math.NaN() },
		"patience are 0, 1000, 1 an": func(_, _ *Data, c *Config) { c.BatchSize = 0 },
	} {
		train, valid, c := simulated(1, 5, 3, 10), simulated(2, 5, 3, 10), DefaultConfig(NN2D)
		spoil(&train, &valid, &c)
		if _, _, err := Train(train, valid, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
