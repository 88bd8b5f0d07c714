package sensor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/wire"
)

// The hints that go with each failed signal check.
const (
	WarmingHint = "The run has not yet delivered a whole window of 150000 samples."
	gapHint     = "Samples were lost less than a window ago."
	nanHint     = "The window holds NaN or infinite samples. Check the sensor and Streamd-Format."
	flatHint    = "The signal is stuck at one value. Check the sensor, its cable and its amplifier."
	clippedHint = "The converter is saturated: lower the gain, and train a model at the new one. If it is not, check the byte order (Streamd-Format)."
)

const (
	// A window with this many samples at its extremes is clipped: chance would not give so many.
	clippedSamples = dsp.WindowSize / 1000
	// A working sensor never gives this many equal samples in a row.
	stuckSamples = 2048

	floorProbes = 33
	probeLength = 128
	clipBlock   = 64
)

// checkSignal sets a result's status, amplitude and floor from samples that were
// multiplied by scale, and returns their summary. Features can be computed only if that is finite.
func checkSignal(r *WindowResult, samples []float32, scale float32) dsp.Summary {
	s := dsp.Inspect(samples)
	if !s.Finite {
		r.Refuse(wire.Gap, nanHint)
		return s
	}
	r.Reset()
	r.Amplitude, r.Floor = s.Std, noiseFloor(samples)
	low, high := float32(s.Min), float32(s.Max)
	stuckAt, stuck := findStuck(samples)
	switch {
	case stuck && !atRail(stuckAt, low, high, scale):
		r.Status, r.Hint = wire.Flat, flatHint
	case stuck:
		r.Status, r.Hint, r.Amplitude = wire.Clipped, clippedHint, math.NaN() // not a burst, which would swing between the limits
	case s.AtMin+s.AtMax >= clippedSamples && !isCoarse(samples, s):
		r.Status, r.Hint = wire.Clipped, clippedHint
		r.Amplitude = max(r.Amplitude, unclippedAmplitude(samples, low, high, s.Mean))
	}
	return s
}

// isCoarse reports whether the extremes are common only because the signal spans a few steps of its
// converter, as on an 8-bit oscilloscope. Saturation piles samples up at a limit; here they thin out towards both.
func isCoarse(samples []float32, s dsp.Summary) bool {
	const thinning = 4 // the least ratio of the samples one step inside an extreme to those at it
	low, high := float32(s.Min), float32(s.Max)
	nextLow, nextHigh, atNextLow, atNextHigh := high, low, 0, 0
	for _, x := range samples {
		if x == low || x == high {
			continue
		}
		if x < nextLow {
			nextLow, atNextLow = x, 1
		} else if x == nextLow {
			atNextLow++
		}
		if x > nextHigh {
			nextHigh, atNextHigh = x, 1
		} else if x == nextHigh {
			atNextHigh++
		}
	}
	return atNextLow > thinning*s.AtMin && atNextHigh > thinning*s.AtMax
}

// findStuck finds any run of twice stuckSamples, and some shorter ones. In a
// live signal each probe ends within a few samples.
func findStuck(samples []float32) (value float32, stuck bool) {
	for block := range slices.Chunk(samples, stuckSamples) {
		if len(block) == stuckSamples && !slices.ContainsFunc(block, func(x float32) bool { return x != block[0] }) {
			return block[0], true
		}
	}
	return 0, false
}

// atRail reports whether a value that the signal sticks at is a converter's limit.
func atRail(value, low, high, scale float32) bool {
	if low == high {
		return value == math.MaxInt16*scale || value == math.MinInt16*scale
	}
	return value != 0 && (value == low || value == high)
}

// noiseFloor returns the median standard deviation of short stretches of a window:
// its level between bursts.
func noiseFloor(samples []float32) float64 {
	var variances [floorProbes]float64
	stride := len(samples) / floorProbes
	for i := range variances {
		var sum, squares float64
		probe := samples[i*stride:][:probeLength]
		for _, x := range probe {
			d := float64(x - probe[0])
			sum += d
			squares += d * d
		}
		variances[i] = (squares - sum*sum/probeLength) / (probeLength - 1)
	}
	slices.Sort(variances[:])
	return math.Sqrt(max(variances[floorProbes/2], 0))
}

// unclippedAmplitude estimates the standard deviation before clipping. A short
// block of a burst is nearly Gaussian, so the share of it at the limits gives
// its variance.
func unclippedAmplitude(samples []float32, low, high float32, mean float64) float64 {
	limit := min(float64(high)-mean, mean-float64(low))
	var total float64
	for block := range slices.Chunk(samples, clipBlock) {
		var squares, clipped float64
		for _, x := range block {
			squares += (float64(x) - mean) * (float64(x) - mean)
			if x == low || x == high {
				clipped++
			}
		}
		if clipped > 0 {
			n := float64(len(block))
			sigma := limit / distuv.UnitNormal.Quantile(1-min(clipped/n, 0.95)/2)
			squares = max(squares, n*sigma*sigma)
		}
		total += squares
	}
	return math.Sqrt(total / float64(len(samples)))
}
