package scan

import (
	"cmp"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// FeatureRecorder computes the features of a rig's windows as training would, or as a model reads
// them. It is not safe for concurrent use.
type FeatureRecorder struct {
	names    []string
	settings dsp.Settings
	model    *lab.Model
	known    map[string]*sensor.Extractor // of the channels that the model has a scale for
	scaler   *sensor.Scaler
	worker   *sensor.Worker
	result   sensor.WindowResult
}

// NewFeatureRecorder returns a recorder of the named features. Each channel gets the scale of the
// model, if that is not nil and accepts the channel, and otherwise one that is fitted to it.
func NewFeatureRecorder(names []string, settings dsp.Settings, model *lab.Model) (*FeatureRecorder, error) {
	scaler, err := sensor.NewScaler(names, settings)
	if err != nil {
		return nil, err
	}
	return &FeatureRecorder{
		names: names, settings: settings, model: model, known: map[string]*sensor.Extractor{}, scaler: scaler, worker: sensor.NewWorker(),
	}, nil
}

// Extract returns a window's row, whose values are valid until the next call. A window that is
// incomplete, stuck or not finite has none. It must be called during the emit call that delivered
// the window.
func (f *FeatureRecorder) Extract(channel string, w ingest.Window) (row recording.Row, ok bool) {
	if w.State != ingest.Complete {
		return row, false
	}
	samples, r := f.worker.CopyOf(w), &f.result
	if f.known[channel] == nil && f.model != nil && f.model.Mismatch(channel, w.Rate) == "" {
		f.known[channel], _ = sensor.NewExtractor(f.names, f.settings, f.model.Predictor(channel).Scale()) // all three have been checked
	}
	e := f.known[channel]
	if e == nil {
		if e = f.scaler.Extractor(channel, samples); !f.scaler.Knows(channel) {
			return row, false
		}
	}
	e.Read(r, f.worker, w.State, samples)
	row = recording.Row{
		Channel: channel, Run: w.Run, Index: w.Index, Time: w.Time, Rate: w.Rate,
		Scale: e.Scale(), Values: r.Features, Deviation: cmp.Or(f.settings.Deviation, "mean"),
	}
	if r.Status == wire.Clipped {
		row.Clipped, row.UnclippedStd = true, r.Amplitude
	}
	return row, r.FitsTable()
}
