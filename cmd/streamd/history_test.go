//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// awaitSaves returns once a path of the history has had n more writes.
func awaitSaves(t *testing.T, conn *nats.Conn, path string, n int) {
	t.Helper()
	js, err := jetstream.New(conn)
	check(t, err)
	stream, err := js.Stream(t.Context(), "streamd_charts")
	check(t, err)
	seen := map[uint64]bool{}
	natstest.Eventually(t, "the history to be saved", func() bool {
		if msg, err := stream.GetLastMsgForSubject(t.Context(), "streamd.store.charts."+path); err == nil {
			seen[msg.Sequence] = true
		}
		return len(seen) > n
	})
}

func TestHistoryOutlastsAKill(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "streamd.yaml")
	check(t, os.WriteFile(file, []byte("regions: {}\nlab: {learn: false, stale_after: 1h, alert: {raise: 100, clear: 200}}"), 0o600))

	t.Run("and a restart", func(t *testing.T) {
		t.Parallel()
		args := []string{file, "--listen", freeAddress(t), "--data", t.TempDir()}
		owner := serveProcess(t, nil, args...)
		conn := natstest.Connect(t, owner.natsURL, nats.ReconnectWait(50*time.Millisecond), nats.MaxReconnects(-1), nats.ReconnectBufSize(-1))
		wantHistoryAcross(t, conn, func() {}, func() {
			owner.kill()
			time.Sleep(time.Second) // the outage
			serveProcess(t, nil, args...)
		})
	})
	t.Run("and a takeover", func(t *testing.T) {
		t.Parallel()
		url := natstest.Start(t).ClientURL()
		owner := serveProcess(t, nil, file, "--nats", url)
		wantHistoryAcross(t, natstest.Connect(t, url), func() { serveProcess(t, nil, file, "--nats", url) }, owner.kill)
	})
}

// wantHistoryAcross runs a rig, calls started once it is served, and then kill.
func wantHistoryAcross(t *testing.T, conn *nats.Conn, started, kill func()) {
	const all = `{"span_s":1e9,"points":4000}`
	runRig(t, conn, "r", simulatedSamples(t, 2), dsp.WindowSize, 100*time.Millisecond)
	natstest.AskUntil(t, conn, "streamd.api.chart.lab.r.c", all, func(c wire.LabChart) bool { return len(c.Times) > 2 })
	check(t, conn.Publish("streamd.failures.r", fmt.Appendf(nil, `{"time":%q}`, time.Now().Format(time.RFC3339Nano))))
	before := natstest.AskUntil(t, conn, "streamd.api.chart.lab.r.c", all, func(c wire.LabChart) bool { return len(c.Marks) == 1 })
	alert := natstest.AskUntil(t, conn, "streamd.api.alerts", "", func(a wire.Alerts) bool { return len(a.Alerts) > 0 }).Alerts[0]
	started()
	awaitSaves(t, conn, "alerts", 0)
	awaitSaves(t, conn, "lab.r.c", 2) // the first may have been under way
	kill()
	killed := float64(time.Now().UnixMicro()) / 1e6

	isOutage := func(n wire.Note) bool { return n.Cause == wire.Outage }
	after := natstest.AskUntil(t, conn, "streamd.api.chart.lab.r.c", all, func(c wire.LabChart) bool { return c.To > killed && slices.ContainsFunc(c.Notes, isOutage) })
	if !slices.Equal(after.Times[:len(before.Times)], before.Times) || !slices.Equal(after.Marks, before.Marks) {
		t.Errorf("before the kill: %+v\nafter it: %+v", before, after)
	}
	if !slices.ContainsFunc(after.Spans, func(s wire.Span) bool { return s.Cause == wire.Outage && s.From >= before.To }) {
		t.Errorf("got the spans %+v, want an outage at %f", after.Spans, killed)
	}
	natstest.AskUntil(t, conn, "streamd.api.alerts", "", func(a wire.Alerts) bool {
		return slices.ContainsFunc(a.Alerts, func(kept wire.Alert) bool { return kept.Issued.Equal(alert.Issued) })
	})
}

func TestAPauseDuringStartUpIsNoDamage(t *testing.T) {
	t.Parallel()
	const pause = 11 * time.Second // longer than any of the daemon's and the server's timeouts
	events, path := simulatedEvents(t, 1)
	original := t.TempDir()
	first, conn := serveEmbedded(t, original, "--regions=chile")
	if acknowledged, last := sendUntilRefused(conn, events, len(events)); acknowledged != len(events) {
		t.Fatalf("got %+v", last)
	}
	first.kill()

	// Each daemon is stopped at another stage: as its first port opens, which is before it checks
	// its files, or some time after its server begins to listen, while it connects and opens its streams.
	var daemons []*process
	for _, stage := range []struct {
		port  int
		delay time.Duration
	}{{0, 0}, {1, 0}, {1, 5 * time.Millisecond}, {1, 25 * time.Millisecond}} {
		data, ports := t.TempDir(), []string{freeAddress(t), freeAddress(t)}
		check(t, os.CopyFS(data, os.DirFS(original)))
		p := spawn(t, "streamd", nil, "serve", "--regions=chile", "--http", ports[0], "--listen", ports[1], "--data", data)
		p.httpURL, p.natsURL = "http://"+ports[0], "nats://"+ports[1]
		for deadline := time.Now().Add(natstest.Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if probe, err := net.Dial("tcp", ports[stage.port]); err == nil {
				probe.Close()
				break
			}
		}
		time.Sleep(stage.delay)
		p.signal(syscall.SIGSTOP)
		daemons = append(daemons, p)
	}
	time.Sleep(pause)
	for _, p := range daemons {
		p.signal(syscall.SIGCONT)
	}
	for _, p := range daemons {
		p.awaitLog(`"serving"`)
		if log := p.log(); strings.Contains(log, "damage") || strings.Contains(log, "rigs only") {
			t.Fatalf("a healthy store was given up:\n%s", log)
		}
		p.awaitReady()
		wantFinalForecast(t, natstest.Connect(t, p.natsURL), path)
	}
}
