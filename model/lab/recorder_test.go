package lab_test

import (
	"math"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
)

func TestRecordedFeaturesKeepAClippedBurstsAmplitude(t *testing.T) {
	recorder, err := lab.NewFeatureRecorder([]string{lab.AmplitudeFeature}, dsp.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	stream, err := ingest.NewStream(ingest.StreamConfig{})
	if err != nil {
		t.Fatal(err)
	}
	e, feed := simulated(), &bench{}
	var recorded []float64
	for _, samples := range [][]float32{e.windows[0], make([]float32, size), amplified(e.windows[e.burst], 1, 511)} {
		err := stream.Push(feed.chunk(samples), func(w ingest.Window) {
			if values, _, ok := recorder.Extract("c", w); ok {
				recorded = append(recorded, values[0])
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := dsp.Inspect(e.windows[e.burst]).Std; len(recorded) != 2 || math.Abs(recorded[1]/want-1) > 0.2 {
		t.Errorf("recorded %v; want no row for the dead window, and about the unclipped %v", recorded, want)
	}
}
