package network

import (
	"fmt"
)

// Architecture names one of the paper's two networks.
type Architecture string

const (
	// NN1D is batch normalisation, an LSTM, two 1-D convolutions, a dense layer and the heads.
	NN1D Architecture = "nn-1d"
	// NN2D adds a branch that turns the input into a 16x16 image and convolves it.
	NN2D Architecture = "nn-2d"
)

// ImminentSeconds is the time to failure below which a failure counts as imminent.
const ImminentSeconds = 0.5

// Limits on a network's size, which also bound the memory that Load can be made to take.
const (
	maxInputs  = 1024
	maxFilters = 32
)

// Config says what to train and how. Start from DefaultConfig.
type Config struct {
	Architecture Architecture
	Filters      int    // in each 2-D convolution of NN2D
	Seed         uint64 // the same seed and data give the same network on the same kind of CPU

	Dropout      float64 // rate p of Gaussian dropout: the noise's variance is p/(1-p)
	LearningRate float64 // Nadam's, at the start
	BatchSize    int     // the most rows in a batch; an epoch's batches are of nearly equal size

	MinSteps  int // the fewest in an epoch: few rows are passed over several times, so that patience does not run out early
	MaxEpochs int
	Plateau   int // epochs without improvement that halve the learning rate
	Patience  int // epochs without improvement that end training; an improvement is a fall of 0.5% in the error
}

// DefaultConfig returns the paper's layers, dropout and learning rate. The other settings did best on
// held-out cycles of the LANL experiment for their cost.
func DefaultConfig(a Architecture) Config {
	return Config{
		Architecture: a,
		Filters:      4,
		Dropout:      0.3,
		LearningRate: 0.008,
		BatchSize:    128,
		MinSteps:     10,
		MaxEpochs:    1000,
		Plateau:      1,
		Patience:     3,
	}
}

// PaperConfig has the paper's batches of 256, and trains for several times as long as DefaultConfig.
// That fits the training cycles more closely, and predicts other cycles no better.
func PaperConfig(a Architecture) Config {
	c := DefaultConfig(a)
	c.BatchSize, c.MinSteps, c.Plateau, c.Patience = 256, 1, 5, 20
	return c
}

func (c Config) check() error {
	switch {
	case !(c.Dropout >= 0 && c.Dropout < 1):
		return fmt.Errorf("dropout is %v: want at least 0 and under 1", c.Dropout)
	case !(c.LearningRate > 0 && c.LearningRate <= 1):
		return fmt.Errorf("learning rate is %v: want over 0 and at most 1", c.LearningRate)
	case min(c.BatchSize, c.MaxEpochs, c.Plateau, c.Patience) < 1:
		return fmt.Errorf("batch size, epochs, plateau and patience are %d, %d, %d and %d: want at least 1 each",
			c.BatchSize, c.MaxEpochs, c.Plateau, c.Patience)
	}
	return nil
}

// shape is everything that determines the number and sizes of a network's weights.
type shape struct {
	Architecture Architecture `json:"architecture"`
	Inputs       int          `json:"inputs"`
	Filters      int          `json:"filters"`
}

func (s shape) check() error {
	switch {
	case s.Architecture != NN1D && s.Architecture != NN2D:
		return fmt.Errorf("architecture is %.40q: want %q or %q", s.Architecture, NN1D, NN2D)
	case s.Inputs < 1 || s.Inputs > maxInputs:
		return fmt.Errorf("%d inputs: want 1 to %d", s.Inputs, maxInputs)
	case s.Architecture == NN2D && (s.Filters < 1 || s.Filters > maxFilters):
		return fmt.Errorf("%d filters: want 1 to %d", s.Filters, maxFilters)
	}
	return nil
}
