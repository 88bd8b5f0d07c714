package dsp

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

const (
	waveletLevels  = 14
	fixedThreshold = 10 // counts

	// bandsSize has room for the extra coefficient of each level of odd length.
	bandsSize = WindowSize + waveletLevels
)

// db4 is the scaling filter of Daubechies' wavelet with four vanishing moments.
var db4 = [kernel.Taps]float32{
	0.2303778133088965, 0.7148465705529157, 0.6308807679298589, -0.027983769416859854,
	-0.18703481171909309, 0.030841381835560764, 0.0328830116668852, -0.010597401785069032,
}

// levelSize returns the length of each band after that many halvings.
func levelSize(level int) int { return (WindowSize + 1<<level - 1) >> level }

// levelScratch returns where a level's approximation is kept. Neighbouring levels
// do not overlap.
func levelScratch(scratch []float32, level int) []float32 {
	return scratch[(level+1)%2*levelSize(1):][:levelSize(level)]
}

// decompose fills bands with the details of y, finest first, then its approximation.
// They are those of PyWavelets' wavedec in periodization mode.
func decompose(bands, y, scratch []float32) {
	for level := 1; level <= waveletLevels; level++ {
		approx := levelScratch(scratch, level)
		analyse(approx, bands[:len(approx)], y)
		y, bands = approx, bands[len(approx):]
	}
	copy(bands, y)
}

// reconstruct inverts decompose, without the details whose absolute value is under threshold.
func reconstruct(dst, bands []float32, threshold float32, scratch []float32) {
	end := 0
	for level := 1; level <= waveletLevels; level++ {
		end += levelSize(level)
	}
	approx := bands[end:][:levelSize(waveletLevels)]
	for level := waveletLevels; level >= 1; level-- {
		finer := dst
		if level > 1 {
			finer = levelScratch(scratch, level-1)
		}
		synthesise(finer, approx, bands[end-len(approx):end], threshold)
		approx, end = finer, end-len(approx)
	}
}

// analyse takes one step on y, made periodic after repeating the last sample of an
// odd length. Coefficient i comes from samples 2i-3 to 2i+4.
func analyse(approx, detail, y []float32) {
	n := len(approx)
	kernel.Analyse(approx[2:n-3], detail[2:], y[1:], &db4)
	for _, i := range [...]int{0, 1, n - 3, n - 2, n - 1} {
		var wrapped [kernel.Taps]float32
		for m := range wrapped {
			wrapped[m] = y[min((2*i-3+m+2*n)%(2*n), len(y)-1)]
		}
		kernel.Analyse(approx[i:i+1], detail[i:], wrapped[:], &db4)
	}
}

// synthesise inverts analyse. Samples 2i+3 and 2i+4 come from coefficients i to i+3.
func synthesise(dst, approx, detail []float32, threshold float32) {
	const reach = kernel.Taps/2 - 1
	n := len(approx)
	kernel.Synthesise(dst[reach:2*n-reach], approx, detail, &db4, threshold)

	// The samples at both ends come from the coefficients around the point where the ends meet.
	var a, d, seam [2 * reach]float32
	for i := range a {
		a[i], d[i] = approx[(n-reach+i)%n], detail[(n-reach+i)%n]
	}
	kernel.Synthesise(seam[:], a[:], d[:], &db4, threshold)
	copy(dst[2*n-reach:], seam[:reach])
	copy(dst, seam[reach:])
}

// universalThreshold returns σ·√(2 ln n), with σ estimated from the finest details
// (Donoho and Johnstone, 1994).
func (w *Workspace) universalThreshold(s Settings) float32 {
	const deviationsPerSigma = 0.6745 // the median absolute deviation of a unit Gaussian
	middle := func(x []float32) float64 {
		if s.Deviation == "median" {
			return w.percentile(x, 50)
		}
		return sum(x) / float64(len(x))
	}
	finest := w.bands[:levelSize(1)]
	deviations := w.series.sized(WindowSize)[:len(finest)]
	f32.AddScalar(deviations, finest, -float32(middle(finest)))
	f32.Abs(deviations, deviations)
	return float32(middle(deviations) / deviationsPerSigma * math.Sqrt(2*math.Log(WindowSize)))
}
