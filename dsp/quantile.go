package dsp

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// percentile returns the given percentile of x, interpolated linearly as NumPy does.
func (w *Workspace) percentile(x []float32, percent int) float64 {
	return interpolate(w.neighbours(x, false, percent))
}

// absPercentile returns the given percentile of the absolute values of y.
func (w *Workspace) absPercentile(y []float32, percent int) float64 {
	return interpolate(w.neighbours(y, true, percent))
}

func interpolate(lower, upper, fraction float64) float64 { return lower + fraction*(upper-lower) }

// rollingStdPercentile returns a percentile of the square roots of the rolling
// variances in w.series. A square root keeps their order, so only two roots are needed.
func (w *Workspace) rollingStdPercentile(width, percent int) float64 {
	lower, upper, fraction := w.neighbours(w.series[:WindowSize-width+1], false, percent)
	return interpolate(math.Sqrt(max(lower, 0)), math.Sqrt(max(upper, 0)), fraction)
}

// neighbours returns the two values of x, next to each other in order of size, that
// a percentile lies between, and how far along it lies. If absolute is true, signs are
// dropped first. x has at least two values and is not changed.
//
// Each round guesses from a sample a range that holds both and keeps only that range,
// after Floyd and Rivest (1975), until little is left or ties stop it from shrinking.
func (w *Workspace) neighbours(x []float32, absolute bool, percent int) (lower, upper, fraction float64) {
	position := float64(percent*(len(x)-1)) / 100
	rank := min(int(position), len(x)-2)
	fraction = position - float64(rank)

	into, other := w.scratch()[:len(x)], w.scratch()[len(x):]
	for round := 0; round < maxRounds && len(x) > maxSample; round++ {
		lo, hi := guessRange(x, absolute, rank, round)
		below, kept := w.between(into, x, absolute, lo, hi)
		if below > rank {
			lo, hi = -infinity, lo
			below, kept = w.between(into, x, absolute, lo, hi)
		} else if below+kept < rank+2 {
			lo, hi = hi, infinity
			below, kept = w.between(into, x, absolute, lo, hi)
		}
		if below > rank || below+kept < rank+2 {
			break // only NaN does this
		}
		if lo == hi {
			return float64(lo), float64(hi), fraction
		}
		x, rank, absolute = into[:kept], rank-below, false
		into, other = other, into
	}
	rest := into[:copy(into, x)]
	if absolute {
		f32.Abs(rest, rest)
	}
	lower = float64(selectRank(rest, rank))
	return lower, float64(f32.Min(rest[rank+1:])), fraction
}

// between is kernel.Between, on x or on its absolute values.
func (w *Workspace) between(dst, x []float32, absolute bool, lo, hi float32) (below, kept int) {
	if !absolute {
		return kernel.Between(dst, x, lo, hi)
	}
	for part := range slices.Chunk(x, blockSize) {
		magnitudes := w.magnitudes.sized(blockSize)[:len(part)]
		f32.Abs(magnitudes, part)
		under, within := kernel.Between(dst[kept:], magnitudes, lo, hi)
		below, kept = below+under, kept+within
	}
	return below, kept
}

const (
	maxSample = 512
	maxRounds = 8 // about four are usual

	// Steps of the golden ratio spread evenly and never match a period of the signal.
	goldenStep = 0x9E3779B9
)

var infinity = float32(math.Inf(1))

// spread returns the ith of a sequence of well-spread indices below n.
func spread(i, n int) int { return int(uint64(uint32(i+1)*goldenStep) * uint64(n) >> 32) }

// guessRange returns values that probably lie on either side of that rank of x. Each
// round has a sample of its own, so that a bad guess is not repeated.
func guessRange(x []float32, absolute bool, rank, round int) (lo, hi float32) {
	var space [maxSample]float32
	sample := space[:min(int(math.Sqrt(float64(len(x)))), maxSample)]
	for i := range sample {
		sample[i] = x[spread(round*maxSample+i, len(x))]
	}
	if absolute {
		for i, v := range sample {
			sample[i] = max(v, -v)
		}
	}
	size, share := float64(len(sample)), (float64(rank)+1)/float64(len(x))
	expected, margin := share*size-0.5, 0.5+2*math.Sqrt(size*share*(1-share))
	lo, hi = -infinity, infinity
	if i := int(math.Round(expected + margin)); i < len(sample) {
		hi, sample = selectRank(sample, i), sample[:i+1]
	}
	if i := int(math.Round(expected - margin)); i >= 0 {
		lo = selectRank(sample, i)
	}
	return lo, hi
}

// selectRank moves the value of that rank to x[rank], with none larger before it and none smaller
// after it, and returns it (Hoare, 1961). What NaN or bad luck leaves unsettled is sorted.
func selectRank(x []float32, rank int) float32 {
	for round := 0; round < 48 && len(x) > 1; round++ {
		pivot := x[spread(round, len(x))]
		less := moveToFront(x, pivot)
		if less == 0 {
			if less = moveToFront(x, math.Nextafter32(pivot, infinity)); rank < less {
				return pivot
			}
		}
		if rank < less {
			x = x[:less]
		} else {
			x, rank = x[less:], rank-less
		}
	}
	slices.Sort(x)
	return x[rank]
}

// moveToFront puts the values under limit first, and counts them. It compiles to a loop without a
// branch, which on noise would be mispredicted half the time.
func moveToFront(x []float32, limit float32) (count int) {
	for i, v := range x {
		x[i], x[count] = x[count], v
		step := 0
		if v < limit {
			step = 1
		}
		count += step
	}
	return count
}
