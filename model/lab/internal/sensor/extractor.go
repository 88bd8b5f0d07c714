package sensor

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

// AmplitudeFeature is the feature that stands for a window's amplitude in a table.
const AmplitudeFeature = "std"

// CoreFeatures returns the contest winners' four features.
var CoreFeatures = sync.OnceValue(func() []string {
	names, _ := dsp.FeatureSet("core") // the set exists
	return withoutAmplitude(names)
})

func withoutAmplitude(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == AmplitudeFeature })
}

// Extractor computes named features of windows. Goroutines may share it.
type Extractor struct {
	names []string
	plan  *dsp.Plan // lacks the amplitude, which the signal check has measured
	scale float64
}

// NewExtractor returns an extractor that multiplies samples by scale first.
func NewExtractor(names []string, settings dsp.Settings, scale float64) (*Extractor, error) {
	if narrow := float32(scale); !(narrow > 0 && narrow <= math.MaxFloat32) {
		return nil, fmt.Errorf("the scale is %v; it must be a positive number", scale)
	}
	plan, err := dsp.NewPlan(withoutAmplitude(names), settings)
	if err != nil {
		return nil, err
	}
	return &Extractor{names, plan, scale}, nil
}

// Names returns the features, in the order of [WindowResult.Features].
func (e *Extractor) Names() []string { return e.names }

// Scale returns what samples are multiplied by.
func (e *Extractor) Scale() float64 { return e.scale }

// Read fills r from a window in the given state. The samples are needed only
// if it is complete, and are scaled in place.
func (e *Extractor) Read(r *WindowResult, w *Worker, state ingest.State, samples []float32) {
	switch state {
	case ingest.Warming:
		r.Refuse(wire.Warming, WarmingHint)
	case ingest.Gap:
		r.Refuse(wire.Gap, gapHint)
	case ingest.Complete:
		if e.scale != 1 {
			f32.Scale(samples, samples, float32(e.scale))
		}
		if summary := checkSignal(r, samples, float32(e.scale)); summary.Finite {
			r.Features = slices.Grow(r.Features, len(e.names))[:e.plan.Len()]
			w.dsp.Extract(r.Features, e.plan, samples)
			for i, name := range e.names {
				if name == AmplitudeFeature {
					r.Features = slices.Insert(r.Features, i, summary.Std)
				}
			}
			if !allFinite(r.Features) && r.Status == wire.OK {
				r.Refuse(wire.OutOfRange, "The samples are too large to compute with. "+rangeAdvice)
			}
		}
	}
}

// ReadRow fills r from a table's row, whose columns have the given names.
func (e *Extractor) ReadRow(r *WindowResult, names []string, row []float64) error {
	r.Reset()
	for _, name := range e.names {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("there is no column %s, which the model needs", name)
		}
		r.Features = append(r.Features, row[i])
	}
	if i := slices.Index(names, AmplitudeFeature); i >= 0 {
		r.Amplitude = row[i]
	}
	if !allFinite(r.Features) {
		r.Refuse(wire.Gap, "A feature is missing from this row of the table.")
	}
	return nil
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !num.Finite(x) })
}
