package lab

import (
	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/network"
)

// Worker is one goroutine's scratch space. It serves any channel and model.
type Worker struct {
	dsp     *dsp.Workspace
	network network.Scratch
	row     []float64

	// For a Channel, whose own memory is only its ring.
	samples []float32
	reading Reading
	result  Result
}

// NewWorker returns a worker that grows to what its models need.
func NewWorker() *Worker { return &Worker{dsp: dsp.NewWorkspace()} }

// copyOf returns a window's samples, or nil if it is not complete.
func (w *Worker) copyOf(window ingest.Window) []float32 {
	if window.State != ingest.Complete {
		return nil
	}
	if w.samples == nil {
		w.samples = make([]float32, dsp.WindowSize)
	}
	window.CopyTo(w.samples)
	return w.samples
}
