package dsp

import (
	"math"
	"slices"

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

// decompose fills w.bands with the details of y, finest first, then its approximation.
// They are those of PyWavelets' wavedec in periodization mode.
func (w *Workspace) decompose(y []float32) {
	bands, scratch := w.bands.sized(bandsSize), w.scratch()
	for level := 1; level <= waveletLevels; level++ {
		approx := levelScratch(scratch, level)
		w.analyse(approx, bands[:len(approx)], y)
		y, bands = approx, bands[len(approx):]
	}
	copy(bands, y)
}

// reconstruct inverts decompose, without the details whose absolute value is under threshold.
func (w *Workspace) reconstruct(dst []float32, threshold float32) {
	bands, scratch, end := w.bands, w.scratch(), 0
	for level := 1; level <= waveletLevels; level++ {
		end += levelSize(level)
	}
	approx := bands[end:][:levelSize(waveletLevels)]
	for level := waveletLevels; level >= 1; level-- {
		finer := dst
		if level > 1 {
			finer = levelScratch(scratch, level-1)
		}
		w.synthesise(finer, approx, bands[end-len(approx):end], threshold)
		approx, end = finer, end-len(approx)
	}
}

// analyse takes one step on y, made periodic after repeating the last sample of an
// odd length. Coefficient i comes from samples 2i-3 to 2i+4.
func (w *Workspace) analyse(approx, detail, y []float32) {
	n := len(approx)
	w.blocks.Analyse(approx[2:n-3], detail[2:], y[1:], &db4)
	for _, i := range [...]int{0, 1, n - 3, n - 2, n - 1} {
		wrapped := w.ends[:kernel.Taps]
		for m := range wrapped {
			wrapped[m] = y[min((2*i-3+m+2*n)%(2*n), len(y)-1)]
		}
		w.blocks.Analyse(approx[i:i+1], detail[i:], wrapped, &db4)
	}
}

// synthesise inverts analyse. Samples 2i+3 and 2i+4 come from coefficients i to i+3.
func (w *Workspace) synthesise(dst, approx, detail []float32, threshold float32) {
	const reach = kernel.Taps/2 - 1
	n := len(approx)
	w.blocks.Synthesise(dst[reach:2*n-reach], approx, detail, &db4, threshold)

	// The samples at both ends come from the coefficients around the point where the ends meet.
	a, d, seam := w.ends[:2*reach], w.ends[2*reach:4*reach], w.ends[4*reach:6*reach]
	for i := range a {
		a[i], d[i] = approx[(n-reach+i)%n], detail[(n-reach+i)%n]
	}
	w.blocks.Synthesise(seam, a, d, &db4, threshold)
	copy(dst[2*n-reach:], seam[:reach])
	copy(dst, seam[reach:])
}

// universalThreshold returns σ·√(2 ln n), with σ estimated from the finest details
// (Donoho and Johnstone, 1994).
func (w *Workspace) universalThreshold(s Settings) float32 {
	const deviationsPerSigma = 0.6745 // the median absolute deviation of a unit Gaussian
	finest, deviations := w.bands[:levelSize(1)], w.series.sized(WindowSize)
	var deviation float64
	if s.Deviation == "median" {
		deviation = w.percentile(distances(deviations, finest, w.percentile(finest, 50)), 50)
	} else {
		mean := sum(finest) / float64(len(finest))
		for part := range slices.Chunk(finest, blockSize) {
			deviation += sum(distances(deviations, part, mean)) / float64(len(finest))
		}
	}
	return float32(deviation / deviationsPerSigma * math.Sqrt(2*math.Log(WindowSize)))
}

// distances returns |x - centre|, in dst.
func distances(dst, x []float32, centre float64) []float32 {
	dst = dst[:len(x)]
	f32.AddScalar(dst, x, -float32(centre))
	f32.Abs(dst, dst)
	return dst
}
