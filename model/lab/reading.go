package lab

import (
	"math"

	"github.com/labquake/streamd/wire"
)

// Reading is all that one window says on its own.
type Reading struct {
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
}

// NoEstimates has every value NaN.
func NoEstimates() Estimates {
	nan := math.NaN()
	return Estimates{nan, nan, nan, nan, nan}
}

// FitsTable reports whether the window may be a row of a feature table. A row
// has no status, so a stuck signal would pass for a healthy one.
func (r *Reading) FitsTable() bool {
	return r.Status == wire.OK || r.Status == wire.Clipped && !math.IsNaN(r.Amplitude)
}

// Refuse empties the reading and gives the reason.
func (r *Reading) Refuse(status wire.Status, hint string) {
	*r = Reading{
		Status: status, Hint: hint, Features: r.Features[:0],
		Amplitude: math.NaN(), Floor: math.NaN(), Estimates: NoEstimates(),
	}
}
