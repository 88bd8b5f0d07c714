package dsp

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

const octaveCount = 7

// An octaveSet has bit k set for octave k.
type octaveSet uint8

// An octave is a band of librosa's spectral contrast.
type octave struct {
	first, end int // bins
	extremes   int // how many bins make up its peak, and its valley
}

var octaves = func() (all [octaveCount]octave) {
	const firstEdge, quantile = 200, 0.02
	first := 0
	for k := range all {
		// As in librosa, the number of extremes counts the bin at the band's top edge, although only
		// the last band includes that bin.
		top := int(float64(int(firstEdge)<<k) / binHertz)
		end := top
		if k == octaveCount-1 {
			top, end = kernel.FrameBins-1, kernel.FrameBins
		}
		all[k] = octave{first, end, max(1, int(math.RoundToEven(quantile*float64(top-first+1))))}
		first = top
	}
	return all
}()

// contrastStage measures, in each frame and octave, the mean magnitude of the
// strongest bins (the peak) and of the weakest (the valley).
type contrastStage struct {
	peaks, valleys buffer // by octave, then frame
	ranked         buffer

	// The decibel floors follow the largest peak and valley of any octave. Those take a second pass, which
	// is made only if a wanted value may lie under its floor. The first pass gives a limit on their power.
	topPeak, topValley     float32
	peakLimit, valleyLimit float32
}

// add is the first pass over a frame.
func (c *contrastStage) add(t int, y, power []float32, want octaveSet) {
	if t == 0 {
		c.topPeak, c.topValley, c.peakLimit, c.valleyLimit = 0, 0, 0, 0
	}
	const taperSum = kernel.FrameSize / 2
	largest := taperSum * f32.MaxAbs(y[t*frameHop:min((t+1)*frameHop, len(y))])
	c.peakLimit = max(c.peakLimit, largest*largest)
	peaks, valleys := c.peaks.sized(octaveCount*Frames), c.valleys.sized(octaveCount*Frames)
	for k, o := range octaves {
		if want&(1<<k) != 0 {
			peaks[k*Frames+t], valleys[k*Frames+t] = c.measure(power[o.first:o.end], o.extremes)
		}
		for _, v := range power[o.first:][:o.extremes] {
			if v > c.valleyLimit {
				c.valleyLimit = v
			}
		}
	}
}

// needsFloors reports whether the first pass leaves it open that a floor changes a wanted octave.
func (c *contrastStage) needsFloors(want octaveSet) bool {
	mayBeRaised := func(magnitudes []float32, limit float32) bool {
		return f32.Min(magnitudes[:Frames]) < decibelFloor(root(limit))
	}
	for k := range octaves {
		if want&(1<<k) != 0 && (mayBeRaised(c.peaks[k*Frames:], c.peakLimit) || mayBeRaised(c.valleys[k*Frames:], c.valleyLimit)) {
			return true
		}
	}
	return false
}

// raiseFloors is the second pass over a frame.
func (c *contrastStage) raiseFloors(power []float32) {
	for _, o := range octaves {
		bins := power[o.first:o.end]
		if f32.Max(bins) > c.topPeak*c.topPeak || !hasValuesUnder(bins, o.extremes, c.topValley*c.topValley) {
			peak, valley := c.measure(bins, o.extremes)
			c.topPeak, c.topValley = max(c.topPeak, peak), max(c.topValley, valley)
		}
	}
}

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }

// hasValuesUnder reports whether at least count of the values are at or below limit.
func hasValuesUnder(x []float32, count int, limit float32) bool {
	for _, v := range x {
		if v <= limit {
			if count--; count == 0 {
				return true
			}
		}
	}
	return false
}

func (c *contrastStage) measure(power []float32, extremes int) (peak, valley float32) {
	if extremes == 1 {
		return root(f32.Max(power)), root(f32.Min(power))
	}
	ranked := c.ranked.sized(kernel.FrameBins)[:len(power)]
	copy(ranked, power)
	selectRank(ranked, extremes)
	selectRank(ranked[extremes:], len(ranked)-2*extremes)
	for i := range extremes {
		peak += root(ranked[len(ranked)-1-i])
		valley += root(ranked[i])
	}
	return peak / float32(extremes), valley / float32(extremes)
}

// mean returns the contrast of a wanted octave in decibels, averaged over frames.
func (c *contrastStage) mean(k int) float64 {
	level := func(magnitudes []float32, top float32) float64 {
		logs := c.ranked.sized(kernel.FrameBins)[:Frames]
		f32.Log10Floored(logs, magnitudes[k*Frames:], decibelFloor(top))
		return 10 * sum(logs) / Frames
	}
	return level(c.peaks, c.topPeak) - level(c.valleys, c.topValley)
}
