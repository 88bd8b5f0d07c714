package daemon_test

import (
	"archive/zip"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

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

func TestDamagedDataIsReportedAndLeftAsItWas(t *testing.T) {
	t.Parallel()
	flip := func(data []byte) []byte {
		data[len(data)/2] ^= 0xff
		return data
	}
	halve := func(data []byte) []byte { return data[:len(data)/2] }
	remove := func([]byte) []byte { return nil }
	template := t.TempDir()
	last := stock(t, template)
	for name, c := range map[string]struct {
		file   string
		damage func([]byte) []byte
	}{
		"a changed event":    {"streamd_events/msgs/1.blk", flip},
		"events cut short":   {"streamd_events/msgs/1.blk", halve},
		"events missing":     {"streamd_events/msgs/1.blk", remove},
		"changed settings":   {"streamd_events/meta.inf", flip},
		"settings missing":   {"streamd_events/meta.inf", remove},
		"a changed forecast": {"streamd_forecasts/msgs/1.blk", flip},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(template)))
			data := filepath.Join(dir, "streamd-data")
			path := filepath.Join(data, "jetstream", "$G", "streams", c.file)
			whole, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			if damaged := c.damage(slices.Clone(whole)); damaged != nil {
				must(t, os.WriteFile(path, damaged, 0o600))
			}
			before := contents(t, data)

			_, err = launch(t, settings(t, dir, ""))
			wantError(t, err, "damaged", data)
			if !maps.Equal(contents(t, data), before) {
				t.Error("the failed start changed the directory")
			}

			must(t, os.WriteFile(path, whole, 0o600))
			natstest.Collect[wire.CatalogStatus](t, startIn(t, dir, "").connect(), "streamd.status.catalog.chile").
				Find("every event, once repaired", func(s wire.CatalogStatus) bool { return s.Events == last.Events })
		})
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

	conn := startIn(t, dir, "regions: {chile: {}, anew: {model: chile, feed: chile}}").connect()
	for _, region := range []string{"chile", "anew"} {
		natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog."+region).Find("every event", func(s wire.CatalogStatus) bool {
			return s.Events == 107 && s.Clock.Equal(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
		})
	}
	if got := len(natstest.Ask[wire.History](t, conn, "streamd.api.history.catalog.chile", nil).Messages); got <= 107 {
		t.Errorf("the history holds %d forecasts, want one an event and one for the heartbeat", got)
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
	natstest.Collect[wire.CatalogStatus](t, startIn(t, dir, "").connect(), "streamd.status.catalog.chile").
		Find("every event", func(s wire.CatalogStatus) bool { return s.Events == last.Events })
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
