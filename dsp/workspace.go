package dsp

import (
	"fmt"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// WindowSize is the number of samples in a window: 37.5 ms at 4 MHz.
const WindowSize = 150_000

// A Workspace is one goroutine's scratch space. It works with any plan, and allocates
// only the buffers that its plans use, which come to under 4 MB.
//
// Its methods never change the window. They panic if a slice has the wrong length.
type Workspace struct {
	blocks kernel.Scratch // first, so that it starts on a cache line

	centred    buffer
	bands      buffer // wavelet coefficients of centred
	denoised   buffer
	series     buffer // a series derived from the current source
	magnitudes buffer // of one block
	spare      buffer // two windows long; holds nothing between steps

	ends [3 * kernel.Taps]float32 // a wavelet step's values where the ends of the signal meet

	hasCentred, hasBands bool // for the current window

	frames   shortTime
	mel      melStage
	contrast contrastStage
	long     longStage
}

// NewWorkspace returns an empty workspace.
func NewWorkspace() *Workspace { return &Workspace{} }

// Extract sets dst, of length p.Len(), to the plan's features of the window, which is
// [WindowSize] samples in sensor counts. The package comment gives each feature's unit. Only the
// first call with a plan allocates.
func (w *Workspace) Extract(dst []float64, p *Plan, window []float32) {
	checkLength("dst", len(dst), p.Len())
	w.begin(window)
	for s := range sources {
		if pass := &p.passes[s]; len(pass.steps) > 0 {
			w.run(dst, pass, w.signal(s, window, p.settings))
		}
	}
}

// Denoise sets dst, of length [WindowSize], to the denoised window, in counts.
//
// The window is dithered, centred on its median and decomposed into 14 levels of periodic db4
// wavelets. Details whose absolute value is under σ·√(2 ln n) are set to zero, and the rest are
// kept as they are (Donoho and Johnstone, 1994). n is WindowSize, and σ is the absolute deviation
// of the finest details, as s chooses it, divided by 0.6745.
func (w *Workspace) Denoise(dst, window []float32, s Settings) {
	checkLength("dst", len(dst), WindowSize)
	w.begin(window)
	copy(dst, w.signal(universal, window, s))
}

// MelSpectrogram sets dst[frame*MelBands+band], of length [Frames]*[MelBands], to
// 10·log₁₀ of the mel power of the dithered and centred window. That is in decibels
// relative to one count squared. Values more than 80 dB under the largest are raised to that level.
//
// The power is |DFT|² of a frame, not normalised, summed under triangles of unit area on Slaney's
// mel scale. It is librosa's melspectrogram at its default rate of 22,050 Hz, with reflected ends.
func (w *Workspace) MelSpectrogram(dst, window []float32) {
	checkLength("dst", len(dst), Frames*MelBands)
	w.begin(window)
	w.shortTimeStages(w.signal(centred, window, Settings{}), stages{mel: true})
	w.mel.decibels(dst)
}

func (w *Workspace) begin(window []float32) {
	checkLength("window", len(window), WindowSize)
	w.hasCentred, w.hasBands = false, false
}

// signal makes a source. The two denoised ones share a buffer.
func (w *Workspace) signal(s source, window []float32, settings Settings) []float32 {
	if s == raw {
		return window
	}
	if !w.hasCentred {
		w.centre(window)
		w.hasCentred = true
	}
	if s == centred {
		return w.centred
	}
	if !w.hasBands {
		w.decompose(w.centred)
		w.hasBands = true
	}
	threshold := float32(fixedThreshold)
	if s == universal {
		threshold = w.universalThreshold(settings)
	}
	w.reconstruct(w.denoised.sized(WindowSize), threshold)
	return w.denoised
}

func (w *Workspace) run(dst []float64, p *pass, y []float32) {
	if p.stages.mel || p.stages.contrast != 0 {
		w.shortTimeStages(y, p.stages)
	}
	if p.stages.mel {
		w.mel.average()
	}
	if p.stages.long {
		w.long.run(w.centred, y, w.scratch())
	}
	width := 0
	for _, s := range p.steps {
		if s.width != width {
			width = s.width
			kernel.RollingVariance(w.series.sized(WindowSize), y, width)
		}
		dst[s.slot] = s.measure(w, y)
	}
}

func (w *Workspace) scratch() []float32 { return w.spare.sized(2 * WindowSize) }

// A buffer is allocated when it is first used.
type buffer []float32

// sized returns the buffer, whose length is n on every call.
func (b *buffer) sized(n int) []float32 {
	if *b == nil {
		*b = make([]float32, n)
	}
	return *b
}

func checkLength(name string, got, want int) {
	if got != want {
		panic(fmt.Sprintf("dsp: %s has length %d, want %d", name, got, want))
	}
}
