package dsp

import (
	"math"

	"github.com/tphakala/simd/f32"
)

const (
	halfWindow = WindowSize / 2
	hannBins   = 20_000
)

// A longSpectrum is twice the DFT of a whole window, from zero frequency up to, but
// not including, the Nyquist bin. The sign of im is arbitrary.
type longSpectrum struct{ re, im []float32 }

// longSpectra returns the spectra that transformPair leaves in the scratch.
func (w *Workspace) longSpectra() (first, second longSpectrum) {
	quarter := func(i int) []float32 { return w.scratch()[i*halfWindow:][:halfWindow] }
	return longSpectrum{quarter(0), quarter(3)}, longSpectrum{quarter(2), quarter(1)}
}

// transformPair finds the spectra of two real signals as that of one complex one, Z.
// They are Z[k] + conj Z[-k] and (Z[k] - conj Z[-k])/i.
func (w *Workspace) transformPair(first, second []float32) {
	re, im := w.scratch()[:WindowSize], w.scratch()[WindowSize:]
	w.longFFT.Transform(re, im, first, second)
	mirrored := w.series.sized(WindowSize)[:halfWindow]
	for _, part := range [...][]float32{re, im} {
		mirrored[0] = part[0]
		f32.Reverse(mirrored[1:], part[halfWindow+1:])
		f32.Sub(part[halfWindow:], part[:halfWindow], mirrored)
		f32.Add(part[:halfWindow], part[:halfWindow], mirrored)
	}
}

func (w *Workspace) centredSpectrumSum([]float32) float64 {
	s, _ := w.longSpectra()
	return s.magnitudeSum(w.series) / 2
}

func (w *Workspace) denoisedSpectrumMax([]float32) float64 {
	_, s := w.longSpectra()
	power := w.series[:halfWindow]
	f32.AbsSqComplex(power, s.re, s.im)
	return math.Sqrt(float64(f32.Max(power))) / 2
}

// hannLossRate returns the share of low-band, Hann-tapered magnitude that denoising removed.
func (w *Workspace) hannLossRate([]float32) float64 {
	before, after := w.longSpectra()
	return 1 - after.taperedSum(w.series)/before.taperedSum(w.series)
}

func (s longSpectrum) magnitudeSum(scratch []float32) float64 {
	magnitudes := scratch[:len(s.re)]
	f32.AbsSqComplex(magnitudes, s.re, s.im)
	f32.Sqrt(magnitudes, magnitudes)
	return sum(magnitudes)
}

// taperedSum is proportional to the sum of the first hannBins magnitudes under a Hann
// taper, which on a spectrum is the filter (1, -2, 1). That is the periodic taper; at
// this length the symmetric one differs by less than 1e-4.
func (s longSpectrum) taperedSum(scratch []float32) float64 {
	const n = hannBins - 1
	filter := func(dst, x []float32) []float32 {
		f32.Add(dst, x, x[2:])
		f32.AddScaled(dst, -2, x[1:])
		return dst
	}
	tapered := longSpectrum{filter(scratch[:n], s.re), filter(scratch[n:2*n], s.im)}
	zeroBin := 2 * math.Abs(float64(s.re[1]-s.re[0]))
	return zeroBin + tapered.magnitudeSum(scratch[2*n:])
}
