package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

func (f *file) addRow(row *recording.Row) error {
	last, seen := f.rows[row.Channel]
	if !seen && len(f.rows) == ingest.MaxChannels {
		return ErrTooManyChannels
	}
	w := ingest.Window{
		Index: row.Index, Run: row.Run, Time: row.Time, Rate: cmp.Or(row.Rate, f.reader.Rate()),
		NewRun: !seen || last.Run != row.Run || row.Index <= last.Index,
	}
	f.rows[row.Channel], f.dated = w, !row.Time.IsZero()
	s := f.begin(row.Channel, w, row.Label)
	s.Stress, s.Extra = row.Stress, slices.Clone(row.Extra)
	var err error
	work := func(*sensor.Worker) {}
	if f.Model == nil {
		s.Names, s.Scale = f.fixed.Names(), cmp.Or(row.Scale, f.fixed.Scale())
		err = f.fixed.ReadRow(&s.Result, f.info.Features, row.Values)
	} else if hint := f.mismatch(row, w.Rate); hint != "" {
		s.Result.Refuse(wire.Mismatch, hint)
	} else {
		p := f.Model.Predictor(row.Channel)
		if t := p.Spec.Tracker; t != nil && t.BurstLevel > 0 && !slices.Contains(f.info.Features, sensor.AmplitudeFeature) {
			return ErrNoAmplitude
		}
		err = p.ReadRow(&s.Result, f.info.Features, row.Values)
		work = func(worker *sensor.Worker) { p.Estimate(&s.Result, worker) }
	}
	if row.Clipped {
		s.Result.MarkClipped(row.UnclippedStd)
	}
	if err == nil {
		f.pool.start(s, work)
	}
	return err
}

func (f *file) mismatch(row *recording.Row, rate float64) string {
	if hint := f.Model.Mismatch(row.Channel, rate); hint != "" {
		return hint
	}
	if want := f.Model.Predictor(row.Channel).Scale(); row.Scale != 0 && math.Abs(row.Scale/want-1) > 1e-6 {
		return fmt.Sprintf("The table was made at scale %g and the model reads scale %g. Make the table again at that scale.", row.Scale, want)
	}
	return ""
}
