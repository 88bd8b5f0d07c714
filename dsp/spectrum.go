package dsp

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

const (
	hannBins = 20_000

	// The spectra are measured this many bins at a time, while they are in the cache. It divides
	// hannBins and half a window.
	spectrumBlock = 1000
)

// longStage measures the DFTs of the whole centred and denoised signals, from zero frequency up
// to, but not including, the Nyquist bin. All its results are magnitudes.
type longStage struct {
	centredSum, denoisedMax   float64
	centredHann, denoisedHann float64 // sums of the first hannBins under a Hann taper

	fft kernel.LongFFT
	// Each holds twice the DFT at a block of bins and one more on each side. The sign of im is arbitrary.
	centred, denoised spectrumPart
	tapered           spectrumPart
	spare             [spectrumBlock + 2]float32
}

type spectrumPart struct{ re, im [spectrumBlock + 2]float32 }

// run finds the spectra of two real signals from that of one complex one, Z. They are
// Z[k] + conj Z[-k] and (Z[k] - conj Z[-k])/i, halved. Scratch is two windows long.
func (l *longStage) run(centred, denoised, scratch []float32) {
	re, im := scratch[:WindowSize], scratch[WindowSize:]
	l.fft.Transform(re, im, centred, denoised)
	l.centredSum, l.denoisedMax, l.centredHann, l.denoisedHann = 0, 0, 0, 0
	for first := 0; first < WindowSize/2; first += spectrumBlock {
		l.separate(l.centred.re[:], l.denoised.im[:], re, first)
		l.separate(l.denoised.re[:], l.centred.im[:], im, first)
		l.centredSum += magnitudeSum(l.power(&l.centred)) / 2
		l.denoisedMax = max(l.denoisedMax, math.Sqrt(float64(f32.MaxAbs(l.power(&l.denoised))))/2)
		if first < hannBins {
			l.centredHann += l.taperedSum(&l.centred)
			l.denoisedHann += l.taperedSum(&l.denoised)
		}
	}
}

// separate sets even and odd to z[k] + z[-k] and z[k] - z[-k], for k from first-1 on.
func (l *longStage) separate(even, odd, z []float32, first int) {
	skip := 0
	if first == 0 { // these two wrap around
		even[0], odd[0] = z[len(z)-1]+z[1], z[len(z)-1]-z[1]
		even[1], odd[1], skip = 2*z[0], 0, 2
	}
	mirrored, k := l.spare[skip:], first-1+skip
	f32.Reverse(mirrored, z[len(z)-k-len(mirrored)+1:len(z)-k+1])
	f32.AddSub(even[skip:], odd[skip:], z[k:], mirrored)
}

// power returns the squared magnitudes of a part's own bins, until the next call.
func (l *longStage) power(s *spectrumPart) []float32 {
	power := l.spare[:spectrumBlock]
	f32.AbsSqComplex(power, s.re[1:], s.im[1:])
	return power
}

func magnitudeSum(power []float32) float64 {
	f32.Sqrt(power, power)
	return sum(power)
}

// taperedSum is proportional to the sum of a part's magnitudes under a Hann taper, which on a
// spectrum is the filter (1, -2, 1). That is the periodic taper; at this length the symmetric one
// differs by less than 1e-4.
func (l *longStage) taperedSum(s *spectrumPart) float64 {
	filter := func(dst, x []float32) {
		f32.Add(dst, x, x[2:])
		f32.AddScaled(dst, -2, x[1:])
	}
	filter(l.tapered.re[1:][:spectrumBlock], s.re[:])
	filter(l.tapered.im[1:][:spectrumBlock], s.im[:])
	return magnitudeSum(l.power(&l.tapered))
}

// hannLossRate returns the share of low-band, Hann-tapered magnitude that denoising removed.
func (l *longStage) hannLossRate() float64 { return 1 - l.denoisedHann/l.centredHann }
