package scan_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/scan"
)

func TestRecordedFeaturesKeepAClippedBurstsAmplitude(t *testing.T) {
	recorder, err := scan.NewFeatureRecorder([]string{"std"}, dsp.Settings{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	stream, err := ingest.NewStream(ingest.StreamConfig{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	var recorded []float64
	for _, std := range []float64{3, 0, 800} {
		samples := make([]float32, dsp.WindowSize)
		for i := range samples {
			samples[i] = float32(min(max(std*random.NormFloat64(), -512), 511))
		}
		var chunk ingest.Chunk
		chunk.Data, chunk.Format = ingest.Encode(samples)
		err := stream.Push(chunk, func(w ingest.Window) {
			if row, ok := recorder.Extract("c", w); ok {
				recorded = append(recorded, row.UnclippedStd)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(recorded) != 2 || math.Abs(recorded[1]/800-1) > 0.2 {
		t.Errorf("recorded %v; want no row for the dead window, and about the unclipped 800", recorded)
	}
}
