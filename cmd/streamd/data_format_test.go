//go:build unix

package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// The figures are those of the input in scripts/fixtures/stored_formats.py, which made the data directory:
// eight failures of a rig, and 150 events of a region that fitted itself to the first 120.
// The directory of the first release is in the tests of internal/daemon.
func TestStoredLearningModelsAndChartsOpen(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader("testdata/data_format1.zip")
	check(t, err)
	defer archive.Close()
	data := t.TempDir()
	check(t, os.CopyFS(data, archive))
	daemon, conn := serveEmbedded(t, data, "--config", filepath.Join(data, "streamd.yaml"))

	natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog.own").Find("the stored model", func(s wire.CatalogStatus) bool {
		return s.Events == 150 && s.Model == "fitted-to-120-events"
	})
	bundle := filepath.Join(t.TempDir(), "saved.zip")
	mustRun(t, "model", "save", "--rig=r", "--out", bundle, "--nats", daemon.natsURL)
	if shown := mustRun(t, "model", "show", bundle); !strings.Contains(shown, "learned from 7 cycles of energy, speed") {
		t.Errorf("the saved model is\n%s", shown)
	}

	// A request is refused while its history is being loaded.
	natstest.Eventually(t, "the rig's curve and marks", func() bool {
		chart := natstest.Ask[wire.LabChart](t, conn, "streamd.api.chart.lab.r.ch1", []byte(`{"span_s":100}`))
		return len(chart.Marks) == 8 && len(chart.Curve["ttf_s"]) >= 300
	})
	natstest.Eventually(t, "the region's curve and events", func() bool {
		chart := natstest.Ask[wire.CatalogChart](t, conn, "streamd.api.chart.catalog.own", nil)
		return len(chart.Curve["probability"]) > 0 && chart.EventsInSpan == 150
	})
	natstest.Eventually(t, "the rig's raised alerts", func() bool {
		alerts := natstest.Ask[wire.Alerts](t, conn, "streamd.api.alerts", nil).Alerts
		return slices.ContainsFunc(alerts, func(a wire.Alert) bool { return a.Active && a.Rig == "r" })
	})
	if strings.Contains(daemon.log(), `"level":"error"`) {
		t.Errorf("the daemon logged an error:\n%s", daemon.log())
	}
}
