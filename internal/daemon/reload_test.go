package daemon_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/wire"
)

func copyBundle(t *testing.T, builtinName, name, path string) {
	t.Helper()
	bundle, err := builtin.Open(builtinName)
	must(t, err)
	bundle.Name = name
	must(t, bundle.WriteFile(path))
}

func TestReloadLosesNoSampleAndKeepsTheCountdown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, labOnly)
	conn := d.connect()
	steady := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.steady")
	reloaded := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.reloaded")
	samples := windows(t, 3)
	send(t, conn, "streamd.samples.r.steady", samples, noPause...)
	for chunk := range slices.Chunk(samples, 200_000) {
		publishChunk(t, conn, "streamd.samples.r.reloaded", chunk, noPause...)
		must(t, d.Reload(settings(t, dir, labOnly+"lab: {features: true}")))
	}
	if got, want := countdowns(reloaded.Count(3)), countdowns(steady.Count(3)); !slices.Equal(got, want) {
		t.Fatalf("with reloads: got %v, want %v", got, want)
	}
}

func TestReloadTakesNewBundlesAndRefusesBadOnes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rig, region := filepath.Join(dir, "rig.zip"), filepath.Join(dir, "region.zip")
	copyBundle(t, "lanl", "first", rig)
	copyBundle(t, "chile", "first", region)
	const text = "lab: {model: rig.zip}\nregions: {chile: {model: region.zip}}\n"
	d := startIn(t, dir, text)
	conn := d.connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.*")
	sendEvents(t, conn, append(history(t, 10), quake("last", 48*time.Hour, 5))...)
	before := forecasts.Find("the last event", isAbout("last"))
	samples := windows(t, 2)

	must(t, os.WriteFile(rig, []byte("cut off"), 0o600))
	wantError(t, d.Reload(settings(t, dir, text)), "lab.model", "rig.zip")
	wantError(t, d.Reload(settings(t, dir, "lab: {model: chile}")), "lab.model")
	wantError(t, d.Reload(settings(t, dir, "prefix: other")), "prefix", "restart")
	send(t, conn, "streamd.samples.r.c", samples[:windowBytes+1000])

	copyBundle(t, "lanl", "second", rig)
	copyBundle(t, "chile", "second", region)
	must(t, d.Reload(settings(t, dir, "lab: {model: rig.zip}\nregions: {chile: {model: region.zip}, twin: {model: chile, feed: chile}}")))
	send(t, conn, "streamd.samples.r.c", samples[windowBytes+1000:])
	if got := predictions.Count(2); got[0].Model != "first" || got[1].Model != "second" || got[1].Status != wire.OK {
		t.Errorf("got %+v, want the first model and then the second", got)
	}
	reissued := forecasts.Find("a reissue", func(p wire.CatalogPrediction) bool { return p.Model == "second" })
	twin := forecasts.Find("the new region", func(p wire.CatalogPrediction) bool { return p.Region == "twin" && p.EventID == "last" })
	if reissued.Events != before.Events || *twin.Probability != *before.Probability {
		t.Errorf("got %+v and %+v, want both as %+v", reissued, twin, before)
	}
}

func TestReloadReplacesLogins(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, labOnly)
	stranger := d.connect(nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(t, d.Reload(settings(t, dir, labOnly+logins)))
	natstest.Eventually(t, "a client with no login to be dropped", stranger.IsClosed)
	send(t, d.connect(as("r1")), "streamd.samples.r1.c", windows(t, 1))
}

func TestRegionsAlertEndsWithItsFeedOrArea(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const first = "regions: {chile: {}, moved: {model: chile, feed: chile}, retrained: {model: chile, feed: chile}}"
	d := startIn(t, dir, first)
	conn := d.connect()
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.catalog.*")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.retrained")
	sendEvents(t, conn, append(history(t, 10), quake("great", time.Minute, 8.5))...)
	alerts.Count(3)

	copyBundle(t, "chile", "second", filepath.Join(dir, "second.zip"))
	must(t, d.Reload(settings(t, dir, "regions: {chile: {feed: new}, moved: {model: japan, feed: chile}, retrained: {model: second.zip, feed: chile}}")))
	forecasts.Find("a reissue", func(p wire.CatalogPrediction) bool { return p.Model == "second" })
	for _, alert := range alerts.Count(5)[3:] {
		if alert.Active || alert.Status != wire.Stale || alert.Region == "retrained" {
			t.Errorf("got %+v, want only the alerts cleared that no forecast supports", alert)
		}
	}
}

func TestClockOutlivesItsHeartbeat(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, "")
	conn := d.connect()
	beat := func(at time.Time) {
		natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(catalog.Batch{Heartbeat: at}))
	}
	clock := time.Now().Truncate(time.Second)
	beat(clock)
	for range 1001 { // as many as have the first one trimmed
		beat(clock.AddDate(-1, 0, 0))
	}
	must(t, d.Close())

	conn = startIn(t, dir, "").connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	sendEvents(t, conn, quake("late", time.Hour, 5))
	if p := forecasts.Find("the late event", isAbout("late")); !p.Time.Equal(clock) || len(forecasts.All()) != 1 {
		t.Errorf("got %+v, want one forecast, as of %v", forecasts.All(), clock)
	}
}

func TestEventsRequestIsAnsweredWhileARegionLoads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, "")
	conn := d.connect()
	sendEvents(t, conn, history(t, 10)...)
	for i := range 5 {
		must(t, d.Reload(settings(t, dir, fmt.Sprintf("regions: {chile: {stale_after: %dh}}", i+1))))
		if got := natstest.Ask[wire.Events](t, conn, "streamd.api.events.catalog.chile", nil); !got.OK && got.Code != wire.CodeUnavailable {
			t.Fatalf("got %+v, want the events or to ask again", got)
		}
	}
}

func TestReloadThatFailsHalfwayIsUndone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	copyBundle(t, "lanl", "second", filepath.Join(dir, "second.zip"))
	d := startIn(t, dir, "regions: {chile: {}}")
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	sendEvents(t, conn, append(history(t, 10), quake("before", 48*time.Hour, 4))...)
	before := forecasts.Find("the last event", isAbout("before"))

	// No file can name this feed. The rigs are changed and chile is stopped before its subscription fails.
	c := settings(t, dir, "lab: {model: second.zip}\nregions: {japan: {}}"+logins)
	c.TakeRigs = []string{"other"}
	region := c.Regions["japan"]
	region.Feed = "two words"
	c.Regions["japan"] = region
	if err := d.Reload(c); !errors.Is(err, nats.ErrBadSubject) || strings.Contains(err.Error(), "could not be undone") {
		t.Fatalf("got %v", err)
	}

	conn = d.connect() // with no login
	send(t, conn, "streamd.samples.r.c", windows(t, 1))
	if p := predictions.Count(1)[0]; p.Model != "lanl" {
		t.Errorf("got %+v, want the old model", p)
	}
	sendEvents(t, conn, quake("after", 24*time.Hour, 4))
	if p := forecasts.Find("a new event", isAbout("after")); p.Events != before.Events+1 {
		t.Errorf("got %+v, want one event more than %d", p, before.Events)
	}
}
