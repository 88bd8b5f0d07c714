package network

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/model/network/internal/kernel"
)

// History is a learning curve, with an entry for each epoch.
type History struct {
	Train        []float64 // mean absolute error of the time to failure over the epoch's batches, in seconds
	Valid        []float64 // the same on the validation rows after the epoch
	LearningRate []float64
	Best         int // the entry whose weights were kept
}

// minGain is the share by which the error must fall to count as an improvement.
const minGain = 0.005

// Train fits a network on the calling goroutine. An epoch's result is the mean of the weights after
// each of its steps (Polyak and Juditsky, 1992), which is free of most of the steps' noise. Train measures its
// error in the time to failure on valid, or on train if valid is empty, and returns the one that errs least.
//
// The loss of a row is 8·|TTF error| + |TSF error| + the cross-entropy of Imminent, with times in
// fifths of the mean training TTF. The optimiser is Nadam (Dozat, 2016), with Keras's settings.
func Train(train, valid Data, c Config) (*Network, History, error) {
	t, err := newTrainer(train, valid, c)
	if err != nil {
		return nil, History{}, fmt.Errorf("network: %w", err)
	}
	history := t.run()
	if err := t.weights.check(); err != nil {
		return nil, history, fmt.Errorf("network: training diverged, so lower the learning rate: %w", err)
	}
	return t.Network, history, nil
}

type trainer struct {
	*Network
	config       Config
	train, valid []example
	rng          *rand.Rand
	noise        *dropout
	optimiser    *nadam
	gradient     *weights
	mean         *weights // over the last epoch
	activations  passes
	deltas       passes // the gradients of the activations
}

func newTrainer(train, valid Data, c Config) (*trainer, error) {
	if len(train.X) == 0 {
		return nil, errors.New("no training rows")
	}
	s := shape{c.Architecture, len(train.X[0]), c.Filters}
	if err := errors.Join(c.check(), s.check(), train.check(s.Inputs)); err != nil {
		return nil, err
	}
	if err := valid.check(s.Inputs); err != nil {
		return nil, fmt.Errorf("validation: %w", err)
	}
	if len(valid.X) == 0 {
		valid = train
	}
	scaling := fitScaling(train)
	if err := scaling.check(s.Inputs); err != nil {
		return nil, err
	}
	c.BatchSize = min(c.BatchSize, len(train.X))
	rng := rand.New(rand.NewPCG(c.Seed, 0))
	t := &trainer{
		Network:  &Network{s, scaling, randomWeights(s, rng)},
		config:   c,
		train:    train.examples(scaling),
		valid:    valid.examples(scaling),
		rng:      rng,
		noise:    newDropout(c.Dropout, padded(c.BatchSize), rng),
		gradient: newWeights(s),
		mean:     newWeights(s),
	}
	t.optimiser = newNadam(len(t.weights.values))
	t.startHeadsAtMeans()
	return t, nil
}

// startHeadsAtMeans makes the untrained network answer about as a constant would, so that its
// first and largest steps are not spent on finding the targets' level.
func (t *trainer) startHeadsAtMeans() {
	imminent, distant := 1.0, 1.0
	for _, e := range t.train {
		imminent += e.imminent
		distant += 1 - e.imminent
	}
	bias := t.weights.heads.bias.Float32s()
	bias[headTTF], bias[headTSF], bias[headImminent] = meanTarget, meanTarget, float32(math.Log(imminent/distant))
}

func (t *trainer) run() History {
	var h History
	rate, toBeat, stalled := t.config.LearningRate, math.Inf(1), 0
	best := slices.Clone(t.weights.values)
	for epoch := 0; epoch < t.config.MaxEpochs && stalled < t.config.Patience; epoch++ {
		h.Train = append(h.Train, t.epoch(rate)*t.scaling.Seconds)
		h.LearningRate = append(h.LearningRate, rate)
		validError := t.validate() * t.scaling.Seconds
		h.Valid = append(h.Valid, validError)
		if epoch == 0 || validError < h.Valid[h.Best] {
			h.Best = epoch
			copy(best, t.mean.values)
		}
		if validError < toBeat {
			toBeat, stalled = validError*(1-minGain), 0
		} else if stalled++; stalled%t.config.Plateau == 0 {
			rate /= 2
		}
	}
	copy(t.weights.values, best)
	return h
}

// epoch takes a step on each batch of the shuffled rows, sets t.mean, and returns the rows' mean error.
func (t *trainer) epoch(rate float64) float64 {
	rows := t.train
	// The batches are of nearly equal size: a remainder of a few rows would give noisy statistics and a noisy gradient.
	batches, total := (len(rows)+t.config.BatchSize-1)/t.config.BatchSize, 0.0
	repeats := max((t.config.MinSteps+batches-1)/batches, 1)
	clear(t.mean.values)
	for range repeats {
		t.rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for i := range batches {
			examples := rows[i*len(rows)/batches : (i+1)*len(rows)/batches]
			t.noise.redraw(t.rng)
			t.differentiate(examples)
			total += ttfError(t.activations.get(t.shape, padded(len(examples))).heads.units, examples)
			t.optimiser.step(t.weights.values, t.gradient.values, rate)
			f32.AddScaled(t.mean.values, 1/float32(repeats*batches), t.weights.values)
		}
	}
	return total / float64(repeats*len(rows))
}

// differentiate returns a batch's loss and leaves its gradient in t.gradient.
func (t *trainer) differentiate(examples []example) float64 {
	p, d := t.load(examples), t.deltas.get(t.shape, padded(len(examples)))
	standardizeBatch(p.standard.units, p.input.units, len(examples))
	p.forward(t.weights, t.noise)
	value := loss(d.heads.units, p.heads.units, examples)
	p.backward(d, t.gradient, t.weights, t.noise)
	return value
}

func (t *trainer) validate() float64 {
	total := 0.0
	for examples := range slices.Chunk(t.valid, t.config.BatchSize) {
		p := t.load(examples)
		t.scaling.standardize(p.standard.units, p.input.units)
		p.forward(t.mean, nil)
		total += ttfError(p.heads.units, examples)
	}
	return total / float64(len(t.valid))
}

// load returns a pass whose input is the batch, with its last row repeated up to a size that suits the kernels.
func (t *trainer) load(examples []example) *pass {
	p := t.activations.get(t.shape, padded(len(examples)))
	input := p.input.units
	for col := range input.Cols {
		for j, x := range examples[min(col, len(examples)-1)].input {
			input.Data[j*input.Cols+col] = x
		}
	}
	return p
}

func padded(n int) int { return (n + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes }
