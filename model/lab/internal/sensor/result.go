package sensor

import (
	"cmp"
	"math"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/wire"
)

// WindowResult holds everything that can be computed from one window alone.
type WindowResult struct {
	Status wire.Status
	Hint   string
	// Features is empty if the window has no samples to compute them from.
	Features []float64
	// Amplitude is the standard deviation, as it would be without clipping, and
	// Floor that of a typical short stretch. Either is NaN if unknown.
	Amplitude, Floor float64

	// InRange and Estimates are set by [Predictor.Estimate].
	InRange   bool
	Estimates Estimates
}

// Estimates are the single-window outputs. Times are in seconds, and a value
// that the model does not give is NaN.
type Estimates struct {
	Trees, Network, Stack float64
	TSF, Imminent         float64
	// Targets are the model's other quantities, each in its own unit.
	Targets []wire.Estimate
}

// NoEstimates has every value NaN.
func NoEstimates() Estimates {
	nan := math.NaN()
	return Estimates{nan, nan, nan, nan, nan, nil}
}

// MarkClipped gives a result that was read from a table's row the status of its clipped window.
// The window's standard deviation without clipping is 0 if the table does not give it.
func (r *WindowResult) MarkClipped(unclippedStd float64) {
	if r.Status == wire.OK {
		r.Status, r.Hint, r.Amplitude = wire.Clipped, clippedHint, cmp.Or(unclippedStd, r.Amplitude)
	}
}

// FitsTable reports whether the window may be a row of a feature table. A row says only
// whether it is clipped, so a stuck signal would pass for a healthy one.
func (r *WindowResult) FitsTable() bool {
	return r.Status == wire.OK || r.Status == wire.Clipped && !math.IsNaN(r.Amplitude)
}

// Reset empties the result and makes its status OK.
func (r *WindowResult) Reset() { r.Refuse(wire.OK, "") }

// Refuse empties the result and records why the window gives no number.
func (r *WindowResult) Refuse(status wire.Status, hint string) {
	*r = WindowResult{
		Status: status, Hint: hint, Features: r.Features[:0],
		Amplitude: math.NaN(), Floor: math.NaN(), Estimates: NoEstimates(),
	}
}

// SameFailure reports whether marks at two sample indices are of the same failure, as when a
// rig marks it both by index and by time. A cycle of under two windows could not be followed.
func SameFailure(a, b float64) bool { return math.Abs(a-b) < 2*dsp.WindowSize }
