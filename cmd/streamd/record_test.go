//go:build unix

package main

import (
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/testenv/natstest"
)

func TestRecordingsHoldWhatWasReplayed(t *testing.T) {
	daemon, _ := serveEmbedded(t, t.TempDir(), "--regions=none")
	source := simulatedLabFile(t, "rig.srec", "--rate=1e6", "--gain=20", "--cycle-length=1.5", "--cycles=2", "--channels=2")
	samplesDir, featuresDir := t.TempDir(), t.TempDir()
	samples := spawn(t, "streamd", nil, "record", "--nats", daemon.natsURL, "--rig=biax", "--out", samplesDir)
	features := spawn(t, "streamd", nil, "record", "--nats", daemon.natsURL, "--rig=biax", "--out", featuresDir, "--features")
	samples.awaitLog(`"recording"`)
	features.awaitLog(`"recording"`)
	mustRun(t, "replay", "lab", source, "--nats", daemon.natsURL, "--rig=biax", "--speed=0", "--chunk=5000")

	table := func(path string) string { return mustRun(t, "features", "lab", path, "--set=core", "--scale=0") }
	want := table(source)
	same := func(got string) bool {
		return !slices.ContainsFunc([]string{"index", "rate", "scale", "time_to_failure", "mfcc_mean4", "std"}, func(name string) bool {
			return !strings.Contains(got, name) || !slices.EqualFunc(labColumn(t, got, name), labColumn(t, want, name), func(a, b float64) bool {
				return a == b || math.IsNaN(a) && math.IsNaN(b)
			})
		})
	}
	natstest.Eventually(t, "the whole replay in the file", func() bool {
		got, _, err := streamd(t, "features", "lab", samplesDir, "--set=core", "--scale=0") // it fails until the file has a window
		return err == nil && same(got)
	})
	samples.kill()
	if got, notes, err := streamd(t, "features", "lab", samplesDir, "--set=core", "--scale=0"); err != nil || !same(got) || !strings.Contains(notes, "cut off") {
		t.Errorf("after a kill: %v, notes %q\n%s", err, notes, got)
	}

	features.signal(syscall.SIGINT)
	features.awaitLog(`"recorded"`)
	if got := table(featuresDir); !same(got) || len(labColumn(t, got, "std")) < 20 {
		t.Errorf("the recorded features are\n%swant\n%s", got, want)
	}
}

func TestReplayAndRecordNameWhatIsWrong(t *testing.T) {
	url, file := natstest.Start(t).ClientURL(), saveLabFile(t, "x.csv", "a\n1\n2\n")
	for want, args := range map[string][]string{
		"no daemon answers":    {"replay", "lab", file},
		"--speed is -1":        {"replay", "lab", file, "--speed=-1"},
		"--chunk is 0":         {"replay", "lab", file, "--chunk=0"},
		"not 0.5; --rate":      {"replay", "lab", file, "--rate=0.5"},
		`"a" twice`:            {"replay", "lab", file, "--channels=a,a"},
		`rig name "../a"`:      {"record", "--rig=../a", "--out", t.TempDir()},
		"int12":                {"record", "--rig=a", "--out", t.TempDir(), "--format=int12"},
		"nothing was recorded": {"record", "--rig=a", "--out", t.TempDir(), "--duration=10ms"},
	} {
		if _, _, err := streamd(t, append(args, "--nats", url)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestReplaySaysWhatItWillLearnFrom(t *testing.T) {
	url, file := natstest.Start(t).ClientURL(), saveLabFile(t, "x.csv", "CH1,CH2\n1,5\n-2,4\n")
	for flag, want := range map[string]string{"--stress-column=CH2": "1 channel (CH1), shear stress from CH2", "--speed=0": "cannot learn from it: give --stress-column"} {
		if _, log, _ := streamd(t, "replay", "lab", file, flag, "--nats", url); !strings.Contains(log, want) {
			t.Errorf("with %s, the log lacks %q:\n%s", flag, want, log)
		}
	}
}

func TestRecordedFeaturesFollowTheModel(t *testing.T) {
	samples := make([]float32, dsp.WindowSize)
	for i := range samples {
		samples[i] = float32(100 * math.Sin(float64(i*i%9973))) // far louder than the model's sensor
	}
	var chunk ingest.Chunk
	chunk.Data, chunk.Format = ingest.Encode(samples)
	for name, ownScale := range map[string]bool{"": true, "lanl": false} {
		settings, err := (&recordCmd{Rig: "r", Features: true, Model: name}).settings()
		check(t, err)
		stream, err := ingest.NewStream(ingest.StreamConfig{})
		check(t, err)
		var row recording.Row
		check(t, stream.Push(chunk, func(w ingest.Window) { row, _ = settings.Extract("c", w) }))
		if row.Deviation != "mean" || row.Scale == 0 || (row.Scale != 1) != ownScale {
			t.Errorf("with the model %q, the deviation is %q and the scale %g", name, row.Deviation, row.Scale)
		}
	}
}
