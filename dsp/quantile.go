package dsp

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// percentile returns the given percentile of x, interpolated linearly as NumPy does.
func (w *Workspace) percentile(x []float32, percent int) float64 {
	lower, upper, fraction := neighbours(x, percent, w.scratch())
	return lower + fraction*(upper-lower)
}

// absPercentile returns the given percentile of the absolute values of y.
func (w *Workspace) absPercentile(y []float32, percent int) float64 {
	f32.Abs(w.series.sized(WindowSize), y)
	return w.percentile(w.series, percent)
}

// rollingStdPercentile returns a percentile of the square roots of the rolling
// variances in w.series. A square root keeps their order, so only two roots are needed.
func (w *Workspace) rollingStdPercentile(width, percent int) float64 {
	lower, upper, fraction := neighbours(w.series[:WindowSize-width+1], percent, w.scratch())
	lower, upper = math.Sqrt(max(lower, 0)), math.Sqrt(max(upper, 0))
	return lower + fraction*(upper-lower)
}

// neighbours returns the two values of x, next to each other in order of size, that
// a percentile lies between, and how far along it lies. Scratch is twice as long as
// x, which has at least two values and is not changed.
//
// Each round guesses from a sample a range that holds both and keeps only that range,
// after Floyd and Rivest (1975). The rest is sorted once it is small, or once
// ties or NaN stop it from shrinking.
func neighbours(x []float32, percent int, scratch []float32) (lower, upper, fraction float64) {
	position := float64(percent*(len(x)-1)) / 100
	rank := min(int(position), len(x)-2)
	fraction = position - float64(rank)

	into, other := scratch[:len(x)], scratch[len(x):]
	for round := 0; round < maxRounds && len(x) > 2*sampleSize; round++ {
		lo, hi := guessRange(x, rank, round)
		below, kept := kernel.Between(into, x, lo, hi)
		if below > rank {
			lo, hi = -infinity, lo
			below, kept = kernel.Between(into, x, lo, hi)
		} else if below+kept < rank+2 {
			lo, hi = hi, infinity
			below, kept = kernel.Between(into, x, lo, hi)
		}
		if below > rank || below+kept < rank+2 {
			break // only NaN does this
		}
		if lo == hi {
			return float64(lo), float64(hi), fraction
		}
		x, rank = into[:kept], rank-below
		into, other = other, into
	}
	sorted := into[:copy(into, x)]
	slices.Sort(sorted)
	return float64(sorted[rank]), float64(sorted[rank+1]), fraction
}

const (
	sampleSize = 32
	maxRounds  = 24 // about seven are usual
)

var infinity = float32(math.Inf(1))

// guessRange returns values that probably lie on either side of that rank of x. Each
// round has a sample of its own, so that a bad guess is not repeated.
func guessRange(x []float32, rank, round int) (lo, hi float32) {
	// Steps of the golden ratio spread evenly and never match a period of the signal.
	const goldenStep = 0x9E3779B9
	var sample [sampleSize]float32
	for i := range sample {
		sample[i] = x[uint64(uint32(round*sampleSize+i+1)*goldenStep)*uint64(len(x))>>32]
	}
	slices.Sort(sample[:])

	share := (float64(rank) + 1) / float64(len(x))
	expected, margin := share*sampleSize-0.5, 0.5+1.2*math.Sqrt(sampleSize*share*(1-share))
	lo, hi = -infinity, infinity
	if i := int(math.Round(expected - margin)); i >= 0 {
		lo = sample[i]
	}
	if i := int(math.Round(expected + margin)); i < sampleSize {
		hi = sample[i]
	}
	return lo, hi
}
