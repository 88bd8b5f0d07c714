package daemon_test

import (
	"archive/zip"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// stock fills a data directory through a daemon, in several batches, and returns the last forecast.
func stock(t *testing.T, dir string) wire.CatalogPrediction {
	t.Helper()
	d := startIn(t, dir, "")
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	for batch := range slices.Chunk(append(history(t, 10), quake("last", 48*time.Hour, 5)), 50) {
		sendEvents(t, conn, batch...)
	}
	last := forecasts.Find("the last event", isAbout("last"))
	must(t, d.Close())
	return last
}

func streamFile(dir, name string) string {
	return filepath.Join(dir, "streamd-data", "jetstream", "$G", "streams", name)
}

func TestDamageCostsOnlyWhatIsDamagedAndIsReported(t *testing.T) {
	t.Parallel()
	flip := func(data []byte) []byte {
		data[len(data)/2] ^= 1
		return data
	}
	halve := func(data []byte) []byte { return data[:len(data)/2] }
	remove := func([]byte) []byte { return nil }
	template := t.TempDir()
	last := stock(t, template)
	for name, c := range map[string]struct {
		file             string
		damage           func([]byte) []byte
		killed           bool // a kill leaves no index, or an old one
		minLost, maxLost int
	}{
		"a changed event":                 {"streamd_events/msgs/1.blk", flip, false, 1, 50},
		"events cut short":                {"streamd_events/msgs/1.blk", halve, false, 1, last.Events - 50},
		"events missing after a kill":     {"streamd_events/msgs/1.blk", remove, true, last.Events, last.Events},
		"changed settings":                {"streamd_events/meta.inf", flip, false, 0, 0},
		"settings missing":                {"streamd_events/meta.inf", remove, true, 0, 0},
		"a changed forecast":              {"streamd_forecasts/msgs/1.blk", flip, false, 0, 0},
		"a changed forecast after a kill": {"streamd_forecasts/msgs/1.blk", flip, true, 0, 0},
		"a changed state":                 {"streamd_regions/msgs/1.blk", flip, false, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(template)))
			stream, _, _ := strings.Cut(c.file, "/")
			path := streamFile(dir, c.file)
			whole, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			if damaged := c.damage(whole); damaged != nil {
				must(t, os.WriteFile(path, damaged, 0o600))
			}
			if c.killed {
				must(t, os.Remove(streamFile(dir, stream+"/msgs/index.db")))
			}

			d := startIn(t, dir, "regions: {chile: {}}")
			if !strings.Contains(d.log.String(), stream+" is damaged") || strings.Contains(d.metrics(), "streamd_store_damage 0") {
				t.Error("the damage is not reported")
			}
			conn := d.connect()
			forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
			sendEvents(t, conn, quake("next", time.Hour, 5))
			if lost := last.Events + 1 - forecasts.Find("a new forecast", isAbout("next")).Events; lost < c.minLost || lost > c.maxLost {
				t.Errorf("%d of %d events are lost, want from %d to %d", lost, last.Events, c.minLost, c.maxLost)
			}
			if history := natstest.Ask[wire.History](t, conn, "streamd.api.history.catalog.chile", nil); len(history.Messages) <= last.Events {
				t.Errorf("the history holds %d forecasts of %d events", len(history.Messages), last.Events+1)
			}
		})
	}
}

func TestRigsAreServedWhenTheStoreCannotBeRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	last := stock(t, dir)
	unreadable := streamFile(dir, "streamd_events/msgs/2.blk")
	must(t, os.Mkdir(unreadable, 0o700))

	d, err := launch(t, settings(t, dir, ""))
	must(t, err)
	conn := d.connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	send(t, conn, "streamd.samples.r.c", windows(t, 1))
	predictions.Count(1)
	wantError(t, d.Ready(), "cannot be used", "2.blk")
	if ack := natstest.Ask[wire.Ack](t, conn, "streamd.events.chile", []byte(`{"time":"2020-01-01T00:00:00Z","mag":5}`)); ack.Code != wire.CodeUnavailable {
		t.Errorf("an event was answered %+v", ack)
	}
	must(t, d.Close())

	must(t, os.Remove(unreadable))
	wantEveryEventAndNoDamage(t, dir, last.Events)
}

func wantEveryEventAndNoDamage(t *testing.T, dir string, events int) {
	t.Helper()
	d := startIn(t, dir, "")
	natstest.Collect[wire.CatalogStatus](t, d.connect(), "streamd.status.catalog.chile").
		Find("every event", func(s wire.CatalogStatus) bool { return s.Events == events })
	if !strings.Contains(d.metrics(), "streamd_store_damage 0") {
		t.Error("damage is reported")
	}
}

func TestCopyLeftByTheFirstReleaseReplacesTheFilesThatItsServerCut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	last := stock(t, dir)
	must(t, os.CopyFS(filepath.Join(dir, "streamd-data", "as-found"), os.DirFS(filepath.Join(dir, "streamd-data", "jetstream"))))
	must(t, os.Truncate(streamFile(dir, "streamd_events/msgs/1.blk"), 100))
	wantEveryEventAndNoDamage(t, dir, last.Events)
}

func TestFullStoreShowsInReadinessAndMetrics(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly+"storage: {events_mib: 1}")
	conn := d.connect()
	for range 100 {
		must(t, conn.Publish("streamd.store.feeds.other.events", make([]byte, 10_000)))
	}
	// While it writes, the server may be late with a lease's renewal, which is another reason not to be ready.
	natstest.Eventually(t, "a full store", func() bool { return strings.Contains(fmt.Sprint(d.Ready()), "full") })
	wantError(t, d.Ready(), "storage.events_mib")
	if metrics := d.metrics(); !strings.Contains(metrics, fmt.Sprint("streamd_store_limit_bytes ", float64(1<<20))) || !strings.Contains(metrics, "streamd_store_bytes 1.00") {
		t.Errorf("got the metrics\n%s", metrics)
	}
}

// testdata/format1.zip is a data directory in format 1, after the events of
// `streamd simulate catalog --from 2018 --to 2020` and a heartbeat. It is never rebuilt.
func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/format1.zip")
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "streamd-data"), archive))

	conn := startIn(t, dir, "regions: {chile: {}, anew: {model: chile, feed: chile}}"+logins).connect(as("wall"))
	for _, region := range []string{"chile", "anew"} {
		natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog."+region).Find("every event", func(s wire.CatalogStatus) bool {
			return s.Events == 271 && s.Clock.Equal(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
		})
	}
	if got := len(natstest.Ask[wire.History](t, conn, "streamd.api.history.catalog.chile", nil).Messages); got <= 107 {
		t.Errorf("the history holds %d forecasts, want one an event and one for the heartbeat", got)
	}
	if chart := natstest.AskUntil[wire.CatalogChart](t, conn, "streamd.api.chart.catalog.chile", `{"span_s":1e9}`, nil); len(chart.Times) <= 107 || len(chart.Events) != 271 {
		t.Errorf("the chart has %d points and %d events", len(chart.Times), len(chart.Events))
	}
}

// A power cut can leave part of a message that was never acknowledged.
func TestTornWriteIsNoDamage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	last := stock(t, dir)
	for _, stream := range []string{"streamd_events", "streamd_forecasts"} {
		messages := filepath.Join(dir, "streamd-data", "jetstream", "$G", "streams", stream, "msgs")
		block, err := os.ReadFile(filepath.Join(messages, "1.blk"))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(messages, "1.blk"), append(block, block[:100]...), 0o600))
	}
	wantEveryEventAndNoDamage(t, dir, last.Events)
}

func TestPortOrDirectoryInUseIsNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	last := stock(t, dir)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	taken := listener.Addr().String()

	c := settings(t, dir, "")
	c.Listen = taken
	_, err = launch(t, c)
	wantError(t, err, taken, "cannot listen")
	c = settings(t, dir, "")
	c.HTTP = taken
	_, err = launch(t, c)
	wantError(t, err, taken, "web pages")

	d := startIn(t, dir, "")
	_, err = launch(t, settings(t, dir, ""))
	wantError(t, err, "another streamd")
	if got := natstest.Ask[wire.CatalogPrediction](t, d.connect(), "streamd.api.latest.catalog.chile", nil); asJSON(t, got) != asJSON(t, last) {
		t.Errorf("after the failed starts the forecast is %+v, want %+v", got, last)
	}
}
