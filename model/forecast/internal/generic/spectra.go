package generic

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

const (
	fourierBins  = 26
	welchSegment = 256 // at most
)

var densityBins = []int{2, 5, 8}

type spectra struct {
	whole, segment *fourier.FFT
	bins           []complex128
	taper          []float64 // periodic Hann, of unit energy
	density        []float64 // set by Extractor.density
}

func newSpectra(window int) spectra {
	n := min(window, welchSegment)
	s := spectra{
		whole: fourier.NewFFT(window), segment: fourier.NewFFT(n),
		bins: make([]complex128, window/2+1), taper: make([]float64, n), density: make([]float64, n/2+1),
	}
	for i := range s.taper {
		s.taper[i] = 1 - math.Cos(2*math.Pi*float64(i)/float64(n))
	}
	floats.Scale(1/floats.Norm(s.taper, 2), s.taper)
	return s
}

func fourierNames() (names []string) {
	for _, part := range []string{"real", "imag", "abs", "angle"} {
		names = append(names, named(fmt.Sprintf("fft_coefficient__attr_%q__coeff_%%d", part), upTo(fourierBins)...)...)
	}
	return append(names, named("fft_aggregated__aggtype_%q", "centroid", "variance", "skew", "kurtosis")...)
}

// fourier gives the first bins of the transform, and then the shape of its magnitudes.
func (e *Extractor) fourier(dst []float64) {
	var moments [5]float64
	for k, c := range e.spectra.whole.Coefficients(e.spectra.bins, e.x) {
		size := cmplx.Abs(c)
		if k < fourierBins {
			dst[k], dst[fourierBins+k], dst[2*fourierBins+k] = real(c), imag(c), size
			dst[3*fourierBins+k] = cmplx.Phase(c) * 180 / math.Pi
		}
		for power := range moments {
			moments[power] += size
			size *= float64(k)
		}
	}
	shape := dst[4*fourierBins:]
	centre, second, third, fourth := moments[1]/moments[0], moments[2]/moments[0], moments[3]/moments[0], moments[4]/moments[0]
	variance := second - centre*centre
	shape[0], shape[1] = centre, variance
	if variance >= 0.5 {
		shape[2] = (third - 3*centre*variance - centre*centre*centre) / (variance * math.Sqrt(variance))
		// The last term is tsfresh's. The true kurtosis has the centre's fourth power.
		shape[3] = (fourth - 4*centre*third + 6*second*centre*centre - 3*centre) / (variance * variance)
	}
}

// density computes Welch's one-sided power density, over segments that overlap by half.
func (e *Extractor) density(dst []float64) {
	s := &e.spectra
	n := len(s.taper)
	hop := n - n/2
	segments := (len(e.x)-n)/hop + 1
	clear(s.density)
	for i := range segments {
		segment := e.spare[:copy(e.spare, e.centred[i*hop:][:n])]
		floats.AddConst(-floats.Sum(segment)/float64(n), segment)
		floats.Mul(segment, s.taper)
		for k, c := range s.segment.Coefficients(s.bins[:len(s.density)], segment) {
			sides := 1 + indicator(k > 0 && 2*k < n)
			s.density[k] += sides * (real(c)*real(c) + imag(c)*imag(c)) / float64(segments)
		}
	}
	for i, k := range densityBins {
		if k < len(s.density) {
			dst[i] = s.density[k]
		}
	}
}

func (e *Extractor) spectralEntropy(dst []float64) {
	if slices.Max(e.spectra.density) > 0 {
		for i, bins := range binnings {
			dst[i] = e.binnedEntropy(e.spectra.density, bins)
		}
	}
}
