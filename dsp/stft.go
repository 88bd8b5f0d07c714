package dsp

import "github.com/labquake/streamd/dsp/internal/kernel"

const (
	// Frames is the number of short-time spectra in a window. Frame t is the 2,048
	// samples centred on sample 512·t, under a periodic Hann taper.
	Frames   = 1 + WindowSize/frameHop
	frameHop = kernel.FrameHop

	// The method leaves librosa at its default sample rate, whatever the sensor's rate is.
	// These frequencies are therefore nominal: they only place the mel and contrast bands.
	nominalRate = 22_050
	binHertz    = float64(nominalRate) / kernel.FrameSize

	// librosa's floors on a conversion to decibels: an absolute one, and one relative to the largest value.
	minLevel = 1e-10
	minRatio = 1e-8
)

// shortTime gives the short-time power spectra of a signal, two frames at a time, so
// that they are used while still in the cache and never stored.
type shortTime struct {
	fft    kernel.FrameFFT
	padded buffer
}

// each gives use the spectra of frames t and t+1 of y, for each even t. The very last one is past the end of the window.
func (s *shortTime) each(y []float32, use func(t int, spectra *kernel.SpectrumPair)) {
	for t := 0; t < Frames; t += 2 {
		use(t, s.fft.Power(s.pair(y, t), t > 0))
	}
}

// pair returns the samples of frames t and t+1, reflecting y about its end samples.
func (s *shortTime) pair(y []float32, t int) []float32 {
	start, last := t*frameHop-kernel.FrameSize/2, len(y)-1
	if start >= 0 && start+kernel.PairSize <= len(y) {
		return y[start:]
	}
	padded := s.padded.sized(kernel.PairSize)
	before := max(-start, 0)
	for i := range before {
		padded[i] = y[before-i]
	}
	after := padded[before+copy(padded[before:], y[start+before:]):]
	for i := range after {
		after[i] = y[last-1-i]
	}
	return padded
}

// shortTimeStages runs the wanted stages that read the short-time spectra of y.
func (w *Workspace) shortTimeStages(y []float32, want stages) {
	w.frames.each(y, func(t int, spectra *kernel.SpectrumPair) {
		if want.mel {
			w.mel.add(t, spectra)
		}
		for i := 0; want.contrast != 0 && i < min(len(spectra), Frames-t); i++ {
			w.contrast.add(t+i, y, spectra[i][:], want.contrast)
		}
	})
	if w.contrast.needsFloors(want.contrast) {
		w.frames.each(y, func(t int, spectra *kernel.SpectrumPair) {
			for i := range min(len(spectra), Frames-t) {
				w.contrast.raiseFloors(spectra[i][:])
			}
		})
	}
}

// decibelFloor returns the level to which smaller values are raised, given the largest value.
func decibelFloor(largest float32) float32 { return max(largest*minRatio, minLevel) }
