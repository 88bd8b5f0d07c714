package scan

import (
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// FeatureRecorder computes the features of a rig's windows as training would.
// It is not safe for concurrent use.
type FeatureRecorder struct {
	scaler *sensor.Scaler
	worker *sensor.Worker
	result sensor.WindowResult
}

// NewFeatureRecorder returns a recorder of the named features.
func NewFeatureRecorder(names []string, settings dsp.Settings) (*FeatureRecorder, error) {
	scaler, err := sensor.NewScaler(names, settings)
	if err != nil {
		return nil, err
	}
	return &FeatureRecorder{scaler: scaler, worker: sensor.NewWorker()}, nil
}

// Extract returns a window's features, valid until the next call, and the
// channel's scale. A window that is incomplete, stuck or not finite has none.
// It must be called during the emit call that delivered the window.
func (f *FeatureRecorder) Extract(channel string, window ingest.Window) (values []float64, scale float64, ok bool) {
	if window.State != ingest.Complete {
		return nil, 0, false
	}
	samples, r := f.worker.CopyOf(window), &f.result
	e := f.scaler.Extractor(channel, samples)
	e.Read(r, f.worker, window.State, samples)
	if i := slices.Index(e.Names(), sensor.AmplitudeFeature); i >= 0 && r.Status == wire.Clipped {
		r.Features[i] = r.Amplitude // the burst level must be learned from what the tracker will be served
	}
	return r.Features, e.Scale(), f.scaler.Knows(channel) && r.FitsTable()
}
