package lab_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/wire"
)

func readSamples(t *testing.T, name string) []float32 {
	t.Helper()
	if testing.Short() {
		t.Skip("reads and resamples the real windows")
	}
	r, err := recording.Open(testenv.Shared(t, name), recording.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var samples []float32
	for {
		block, err := r.Next()
		if errors.Is(err, io.EOF) {
			return samples
		}
		if err != nil {
			t.Fatal(err)
		}
		part := make([]float32, block.Chunk.Frames())
		block.Chunk.Decode(part, 0)
		samples = append(samples, part...)
	}
}

func TestRealWindowsAndBurstsGetANumber(t *testing.T) {
	samples := slices.Concat(readSamples(t, "data/lab/test_windows.npy"), readSamples(t, "data/lab/train_windows.npy"))
	for _, name := range []string{"lanl", "lanl-mel"} {
		m, bursts := loadModel(t, name), 0
		for i, window := range slices.Collect(slices.Chunk(samples, size)) {
			std := dsp.Inspect(window).Std
			if p := newBench(t, m, 0).send(window); p.WindowTTF == nil {
				t.Errorf("%s, window %d: %v. %s", name, i, p.Status, p.Hint)
			}
			if std < 40 {
				continue
			}
			// The main bursts have a std over 110, and the smaller slips under 75.
			for _, limit := range []float32{32767, 2047, 511, 127} {
				p := newBench(t, m, 0).send(amplified(window, 1, limit))
				if counts := wire.Value(p.TTF) < 0.35; counts != (std > 100) {
					t.Errorf("%s, window %d with std %.0f clipped at %v: %v with %v s", name, i, std, limit, p.Status, wire.Value(p.TTF))
				}
			}
			bursts++
		}
		if bursts != 8 {
			t.Errorf("%d bursts, want 8", bursts)
		}
	}
}

// resampled plays a signal at another speed, by linear interpolation, and loops it.
func resampled(signal []float32, from int, speed float64) []float32 {
	return mapped(make([]float32, size), func(i int, _ float32) float32 {
		whole, part := math.Modf(float64(from) + float64(i)*speed)
		a, b := signal[int(whole)%len(signal)], signal[(int(whole)+1)%len(signal)]
		return a + float32(part)*(b-a)
	})
}

func TestOtherSignalsOfTheRightSizeGetNoNumber(t *testing.T) {
	lanl, plate := readSamples(t, "data/lab/test_windows.npy"), readSamples(t, "data/wav/steel_plate_ch2.wav")
	signals := map[string][][]float32{}
	for i := 0; i < 90; i += 15 {
		for name, speed := range map[string]float64{"half the rate": 2, "4/5 of the rate": 1.25, "5/4 of the rate": 0.8, "twice the rate": 0.5} {
			signals[name] = append(signals[name], resampled(lanl, i*size, speed))
		}
		// Its std is 1089 and its floor 97, against about 5 and 3 on the LANL rig.
		for _, gain := range []float32{1, 0.1, 0.03, 0.005} {
			signals["steel plate"] = append(signals["steel plate"], amplified(resampled(plate, i*size, 1), gain, 1e9))
		}
	}
	for _, model := range []string{"lanl", "lanl-mel"} {
		m := loadModel(t, model)
		for name, windows := range signals {
			b := newBench(t, m, 0)
			for i, window := range windows {
				if p := b.send(window); p.Status != wire.OutOfRange || p.TTF != nil {
					t.Errorf("%s, %s, window %d: %v", model, name, i, p.Status)
				}
			}
		}
	}
}
