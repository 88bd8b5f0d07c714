//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// These two need the whole machine, so they run only when asked.
var (
	soakFor          = flag.Duration("soak", 0, "run TestSoak for this long")
	overloadChannels = flag.Int("overload", 0, "run TestOverload with this many 4 MHz channels")
	overloadModel    = flag.String("overload-model", "lanl-mel", "the model of TestOverload")
)

const loadChunk = 50_000

func runRigs(t *testing.T, conn *nats.Conn, first, count int) (stop func() (sent map[string]int64)) {
	t.Helper()
	samples := simulatedSamples(t, 20)
	stops := map[string]func() int64{}
	for i := first; i < first+count; i++ {
		rig := fmt.Sprint("r", i)
		stops[rig], _ = runRig(t, conn, rig, samples, loadChunk, ingest.Duration(loadChunk, ingest.DefaultRate))
	}
	return func() map[string]int64 {
		sent := map[string]int64{}
		for rig, stop := range stops {
			sent[rig] = stop()
		}
		return sent
	}
}

// total sums a metric over its labels.
func (p *process) total(metric string) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^streamd_`+metric+`(?:\{.*\})? (\S+)$`).FindAllStringSubmatch(p.page("/metrics"), -1) {
		value, err := strconv.ParseFloat(match[1], 64)
		check(p.t, err)
		sum += value
	}
	return sum
}

func (p *process) peakMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	check(p.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kB, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	check(p.t, err)
	return kB * 1024 / 1e6
}

func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("skipped: give -soak 20m")
	}
	node := newNATSNode(t, "single.conf")
	node.start(t)
	daemon := serveAsInCompose(t, node.address, "soak")
	runRigs(t, dialAsInCompose(t, node.address), 0, 16)

	const readings = 40
	var memory, goroutines []float64
	for i := range readings {
		time.Sleep(*soakFor / readings)
		memory = append(memory, daemon.total("process_resident_memory_bytes")/1e6)
		goroutines = append(goroutines, daemon.total("go_goroutines"))
		if i == readings/2 {
			node.kill()
			daemon.awaitLog("lost the NATS server")
			node.start(t)
		}
	}
	windows := daemon.total("lab_windows_total")
	t.Logf("%.0f windows, %.0f skipped, %.0f samples lost\nMB: %.0f\ngoroutines: %.0f",
		windows, daemon.total("lab_skipped_windows_total"), daemon.total("lab_lost_samples_total"), memory, goroutines)
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for name, values := range map[string][]float64{"memory": memory, "goroutines": goroutines} {
		if before, after := median(values[readings/4:readings/2]), median(values[readings*3/4:]); after > 1.15*before {
			t.Errorf("%s grew from %.0f to %.0f", name, before, after)
		}
	}
	natstest.Eventually(t, "more windows", func() bool { return daemon.total("lab_windows_total") > windows })
}

func TestOverload(t *testing.T) {
	if *overloadChannels == 0 {
		t.Skip("skipped: give -overload 64")
	}
	daemon, conn := serveEmbedded(t, t.TempDir(), "--model", *overloadModel)
	rigs := natstest.Connect(t, daemon.natsURL)
	runRigs(t, conn, 0, 1)
	stopFlood := runRigs(t, rigs, 1, *overloadChannels-1)
	time.Sleep(30 * time.Second) // how long the overload lasts

	events, path := simulatedEvents(t, 3)
	start := time.Now()
	sendUntilRefused(conn, events, len(events))
	answered := time.Since(start)
	wantFinalForecast(t, conn, path)

	sent := stopFlood()
	check(t, rigs.FlushTimeout(natstest.Patience))
	var streams wire.Streams
	natstest.Eventually(t, "every sample and window to be counted", func() bool {
		streams, _ = client.Streams(t.Context(), conn, wire.DefaultPrefix)
		return len(streams.Lab) == *overloadChannels && !slices.ContainsFunc(streams.Lab[1:], func(s wire.LabStatus) bool {
			return s.Samples+s.LostSamples != sent[s.Rig] || s.Windows+s.SkippedWindows != sent[s.Rig]/dsp.WindowSize
		})
	})
	var published []int64
	var all, predicted, lost int64
	for _, s := range streams.Lab[1:] {
		published = append(published, s.Windows)
		all, predicted, lost = all+sent[s.Rig]/dsp.WindowSize, predicted+s.Windows, lost+s.LostSamples
	}
	t.Logf("%.1f times what it carried; peak %.0f MB; %d to %d windows a channel; %d samples lost; events answered in %v",
		float64(all)/float64(predicted), daemon.peakMB(), slices.Min(published), slices.Max(published), lost, answered)
	if daemon.peakMB() > 512 {
		t.Error("memory passed 512 MB")
	}

	skipped := daemon.total("lab_skipped_windows_total")
	natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r0.c").Count(50)
	if daemon.total("lab_skipped_windows_total") != skipped {
		t.Error("windows are still skipped after the load has dropped")
	}
}
