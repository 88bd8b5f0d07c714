package dsp

import "github.com/labquake/streamd/dsp/internal/kernel"

const (
	// Frames is the number of short-time spectra in a window. Frame t is the 2,048
	// samples centred on sample 512·t, under a periodic Hann taper.
	Frames   = 1 + WindowSize/frameHop
	frameHop = 512

	// The method leaves librosa at its default sample rate, whatever the sensor's rate is.
	// These frequencies are therefore nominal: they only place the mel and contrast bands.
	nominalRate = 22_050
	binHertz    = float64(nominalRate) / kernel.FrameSize

	// librosa's floors on a conversion to decibels: an absolute one, and one relative to the largest value.
	minLevel = 1e-10
	minRatio = 1e-8
)

// shortTime gives the short-time power spectra of a signal, a frame at a time, so
// that they are used while still in the cache and never stored.
type shortTime struct {
	fft    kernel.FrameFFT
	padded buffer
}

// power returns the spectrum of frame t of y, valid until the next call.
func (s *shortTime) power(y []float32, t int) []float32 {
	return s.fft.Power(s.frame(y, t))
}

// frame returns the samples of frame t, reflecting y about its end samples.
func (s *shortTime) frame(y []float32, t int) []float32 {
	start, last := t*frameHop-kernel.FrameSize/2, len(y)-1
	if start >= 0 && start+kernel.FrameSize <= len(y) {
		return y[start:]
	}
	padded := s.padded.sized(kernel.FrameSize)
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
	for t := range Frames {
		power := w.frames.power(y, t)
		if want.mel {
			w.mel.add(t, power)
		}
		if want.contrast != 0 {
			w.contrast.add(t, y, power, want.contrast)
		}
	}
	if w.contrast.needsFloors(want.contrast) {
		for t := range Frames {
			w.contrast.raiseFloors(w.frames.power(y, t))
		}
	}
}

// decibelFloor returns the level to which smaller values are raised, given the largest value.
func decibelFloor(largest float32) float32 { return max(largest*minRatio, minLevel) }
