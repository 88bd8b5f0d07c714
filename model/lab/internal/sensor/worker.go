package sensor

import (
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/network"
)

// Worker is one goroutine's scratch space. It serves any channel and model.
type Worker struct {
	dsp     *dsp.Workspace
	network network.Scratch
	row     []float64
	samples []float32
}

// NewWorker returns a worker that grows to what its models need.
func NewWorker() *Worker { return &Worker{dsp: dsp.NewWorkspace()} }

// CopyOf returns a window's samples, which are valid until the next call, or nil if it is not complete.
func (w *Worker) CopyOf(window ingest.Window) []float32 {
	if window.State != ingest.Complete {
		return nil
	}
	w.samples = slices.Grow(w.samples[:0], dsp.WindowSize)[:dsp.WindowSize]
	window.CopyTo(w.samples)
	return w.samples
}
