package dsp

import (
	"math"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/mathext/prng"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

const (
	ditherSeed  = 1337
	ditherSigma = 0.5 // counts
)

// dither is the noise added to every window, which breaks the ties between whole
// counts. It is NumPy's RandomState(1337).normal(0, 0.5, 150000): the polar method
// on 53-bit uniform numbers, the second value of each pair first.
var dither = sync.OnceValue(func() []float32 {
	twister := prng.NewMT19937()
	twister.Seed(ditherSeed)
	uniform := func() float64 {
		high, low := uint64(twister.Uint32()>>5), uint64(twister.Uint32()>>6)
		return float64(high<<26|low)/(1<<52) - 1
	}
	noise := make([]float32, 0, WindowSize)
	for len(noise) < WindowSize {
		x, y := uniform(), uniform()
		if r := x*x + y*y; r > 0 && r < 1 {
			scale := ditherSigma * math.Sqrt(-2*math.Log(r)/r)
			noise = append(noise, float32(scale*y), float32(scale*x))
		}
	}
	return noise
})

// centre sets w.centred to the window plus the dither, minus the median of that sum.
func (w *Workspace) centre(window []float32) {
	z := w.centred.sized(WindowSize)
	// A large offset would round the dither away, so most of the offset is subtracted first.
	kernel.ShiftAdd(z, window, dither(), -typicalValue(window))
	f32.AddScalar(z, z, -float32(w.percentile(z, 50)))
}

// typicalValue returns the median of a few samples spread over x.
func typicalValue(x []float32) float32 {
	var few [9]float32
	for i := range few {
		few[i] = x[i*len(x)/len(few)]
	}
	slices.Sort(few[:])
	return few[len(few)/2]
}
