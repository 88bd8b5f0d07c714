package tdms

import (
	"slices"

	"github.com/tphakala/simd/f32"
)

// FrameScaler applies each channel's scales to interleaved samples, with vector instructions. It
// works in float32, and so is right to about 1e-7 of the largest term of a scale.
type FrameScaler struct {
	// coefficients has, for each scale in turn and each power from the lowest, the channels'
	// coefficients repeated to the length of sum.
	coefficients [][][]float32
	sum          []float32
}

// NewFrameScaler returns nil if none of the channels has a scale.
func NewFrameScaler(channels []*Channel) *FrameScaler {
	const samplesInCache = 960 // with 1024, the slices would compete for the same lines of the cache
	s := &FrameScaler{sum: make([]float32, max(1, samplesInCache/len(channels))*len(channels))}
	for stage := 0; slices.ContainsFunc(channels, func(c *Channel) bool { return stage < len(c.scaling.polynomials) }); stage++ {
		var powers [][]float32
		for lane, channel := range channels {
			polynomial := []float64{0, 1}
			if stage < len(channel.scaling.polynomials) {
				polynomial = channel.scaling.polynomials[stage]
			}
			for len(powers) < max(2, len(polynomial)) {
				powers = append(powers, make([]float32, len(s.sum)))
			}
			for power, c := range polynomial {
				for i := lane; i < len(s.sum); i += len(channels) {
					powers[power][i] = float32(c)
				}
			}
		}
		s.coefficients = append(s.coefficients, powers)
	}
	if s.coefficients == nil {
		return nil
	}
	return s
}

// Apply scales whole frames in place.
func (s *FrameScaler) Apply(frames []float32) {
	for x := range slices.Chunk(frames, len(s.sum)) {
		for _, powers := range s.coefficients {
			sum := powers[len(powers)-1]
			for power := len(powers) - 2; power > 0; power-- {
				f32.FMA(s.sum[:len(x)], sum, x, powers[power])
				sum = s.sum
			}
			f32.FMA(x, sum, x, powers[0])
		}
	}
}
