package daemon_test

import (
	"encoding/json"
	"fmt"
	"math"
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

const chileForecasts = "streamd.predictions.catalog.chile"

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func TestForecastsDoNotDependOnBatching(t *testing.T) {
	t.Parallel()
	conn := start(t, "regions: {chile: {}, single: {model: chile}}").connect()
	whole := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	single := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.single")
	events := append(history(t, 10), quake("last", 48*time.Hour, 5))
	newestFirst := slices.Clone(events)
	slices.Reverse(newestFirst)
	sendEvents(t, conn, newestFirst...)
	for _, event := range events {
		must(t, conn.Publish("streamd.events.single", format.AppendEvent(nil, &event)))
	}

	if last := whole.Find("the last event", isAbout("last")); last.Status != wire.OK || last.Probability == nil || !last.Backfill {
		t.Fatalf("got %+v, want a backfilled forecast", last)
	}
	single.Find("the last event", isAbout("last"))
	want := asJSON(t, whole.All())
	if got := strings.ReplaceAll(asJSON(t, single.All()), `"single"`, `"chile"`); got != want {
		t.Error("events sent one by one give other forecasts than one batch")
	}
	stored := natstest.Ask[wire.History](t, conn, "streamd.api.history.catalog.chile", nil)
	if asJSON(t, stored.Messages) != want {
		t.Error("the history differs from what was published")
	}
}

func TestBadEventsAreNamedAndTheRestKept(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	statuses := natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog.chile")
	ack := natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", []byte(`[
		{"id":"good","time":"2010-02-27T06:34:11Z","latitude":-35,"longitude":-72,"mag":8.8},
		{"id":"future","time":"2211-01-01T00:00:00Z","latitude":-35,"longitude":-72,"mag":5},
		{"id":"nowhere","time":"2010-02-28T00:00:00Z","latitude":-135,"longitude":-72,"mag":5}]`))
	causes := strings.Join(ack.Rejections, "\n")
	if !ack.OK || ack.Stored != 1 || ack.Rejected != 2 || !strings.Contains(causes, "future") || !strings.Contains(causes, "latitude") {
		t.Errorf("got %+v", ack)
	}
	for subject, code := range map[string]string{"chile": wire.CodeBadRequest, "peru": wire.CodeUnknownFeed, "chile.north": wire.CodeUnknownFeed} {
		if ack := natstest.Ask[wire.EventsAck](t, conn, "streamd.events."+subject, []byte("{oops")); ack.OK || ack.Code != code {
			t.Errorf("%s: got %+v, want %s", subject, ack, code)
		}
	}
	statuses.Find("the counts", func(s wire.CatalogStatus) bool {
		return s.Events == 1 && s.Rejected == 3 && s.Clock.Year() == 2010 && s.Status == wire.OK
	})
}

func TestRestartKeepsForecastsAndRepeatsNoAlert(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const text = "regions: {chile: {features: true, alert: {raise: 0.02, clear: 0.01}}}"
	d := startIn(t, dir, text)
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.catalog.chile")
	features := natstest.Collect[map[string]any](t, conn, "streamd.features.catalog.chile")
	page := append(history(t, 10), quake("live", time.Hour, 6.5))
	sendEvents(t, conn, page...)
	before := forecasts.Find("the live event", isAbout("live"))
	if got := alerts.Count(1); len(got) != 1 || !got[0].Time.Equal(before.Time) || got[0].Value != *before.Probability {
		t.Fatalf("got the alerts %+v, want one, from the live forecast alone", got)
	}
	features.Find("features", func(row map[string]any) bool { return row["event_id"] == "live" && len(row) > 7 })
	must(t, d.Close())

	conn = startIn(t, dir, text).connect()
	forecasts = natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	alerts = natstest.Collect[wire.Alert](t, conn, "streamd.alerts.catalog.chile")
	if after := natstest.Ask[wire.CatalogPrediction](t, conn, "streamd.api.latest.catalog.chile", nil); asJSON(t, after) != asJSON(t, before) {
		t.Errorf("after a restart the forecast is %s, want %s", asJSON(t, after), asJSON(t, before))
	}
	sendEvents(t, conn, page...)
	sendEvents(t, conn, quake("next", time.Minute, 5))
	next := forecasts.Find("the next event", isAbout("next"))
	natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog.chile").Find("the alert", func(s wire.CatalogStatus) bool { return s.Alert })
	if next.Events != before.Events+1 || len(forecasts.All()) != 1 || len(alerts.All()) != 0 {
		t.Errorf("the same page again: %d events after %d, %d forecasts, %d alerts", next.Events, before.Events, len(forecasts.All()), len(alerts.All()))
	}
}

func TestDefaultAlertFollowsTheBaseRate(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.catalog.chile")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	sendEvents(t, conn, append(history(t, 10), quake("great", time.Minute, 8.5))...)
	base := *forecasts.Find("the live event", isAbout("great")).BaseRate
	odds := func(p float64) float64 { return p / (1 - p) }
	if got := alerts.Count(1)[0]; !got.Active || math.Abs(odds(got.Threshold)/odds(base)-5) > 1e-9 {
		t.Errorf("got %+v, want one raised at five times the odds of %v", got, base)
	}
}

func TestRevisionReissuesAndSilenceGoesStale(t *testing.T) {
	t.Parallel()
	d := start(t, "regions: {chile: {stale_after: 1s}}")
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	event := quake("a", time.Hour, 5)
	sendEvents(t, conn, append(history(t, 10), event)...)
	first := forecasts.Find("the event", isAbout("a"))
	event.Mag, event.Updated = 7.5, time.Now()
	sendEvents(t, conn, event)
	revised := forecasts.Find("the revision", func(p wire.CatalogPrediction) bool { return p.EventID == "a" && *p.EventMag == 7.5 })
	if revised.Events != first.Events || *revised.Probability <= *first.Probability {
		t.Errorf("revised up: %v with %d events, after %v with %d", *revised.Probability, revised.Events, *first.Probability, first.Events)
	}
	listed := natstest.Ask[wire.Events](t, conn, "streamd.api.events.catalog.chile", nil).Events
	if len(listed) != revised.Events || listed[len(listed)-1].Mag != 7.5 {
		t.Errorf("the API lists %d events, want %d with the revision last", len(listed), revised.Events)
	}
	natstest.Eventually(t, "a stale region with no gauge", func() bool {
		metrics := d.metrics()
		return strings.Contains(metrics, `streamd_catalog_status_code{region="chile"} 3`) && !strings.Contains(metrics, "streamd_catalog_probability")
	})
}

func TestLiveForecastsAreScoredAsHorizonsClose(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	bundle, err := builtin.Open("chile")
	must(t, err)
	bundle.Catalog.HorizonDays = 0.25 // so that a live forecast's horizon can have closed
	must(t, bundle.WriteFile(dir+"/short.zip"))
	const text = "regions: {chile: {model: short.zip}}"
	d := startIn(t, dir, text)
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	sendEvents(t, conn, append(history(t, 10), quake("hit", 20*time.Hour, 4.8), quake("miss", 18*time.Hour, 5.5))...)
	hit, miss := forecasts.Find("a forecast", isAbout("hit")), forecasts.Find("a forecast", isAbout("miss"))
	must(t, d.Close())

	d = startIn(t, dir, text)
	conn = d.connect()
	statuses := natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog.chile")
	natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(catalog.Batch{Heartbeat: time.Now()}))
	status := statuses.Find("two scores", func(s wire.CatalogStatus) bool { return s.Scored == 2 })
	brier := func(ofHit, ofMiss *float64) float64 { return (1-*ofHit)*(1-*ofHit) + *ofMiss**ofMiss }
	if want := 1 - brier(hit.Probability, miss.Probability)/brier(hit.BaseRate, miss.BaseRate); math.Abs(*status.LiveSkill-want) > 1e-12 {
		t.Errorf("got the skill %v, want %v", *status.LiveSkill, want)
	}

	must(t, d.Reload(settings(t, dir, "regions: {chile: {model: japan}}")))
	if s := statuses.Find("another model", func(s wire.CatalogStatus) bool { return s.Model == "japan" }); s.Scored != 0 || s.LiveSkill != nil {
		t.Errorf("got %+v, want none of the last model's score", s)
	}
}

func TestHistoryLoadedIntoALiveRegionIsBackfill(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(catalog.Batch{Heartbeat: time.Now()}))
	sendEvents(t, conn, append(history(t, 40), quake("late", 72*time.Hour, 5))...)
	forecasts.Find("the late event", isAbout("late"))
	for _, p := range forecasts.All()[1:] {
		if p.Backfill == (p.EventID == "late") {
			t.Fatalf("the forecast after %s has backfill %v", p.EventID, p.Backfill)
		}
	}
}

func TestEveryRequestIsAnsweredInOrderOnOneInbox(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	answers := natstest.Collect[wire.EventsAck](t, conn, "_INBOX.one")
	// The client library takes this for a server's notice that nobody answered.
	must(t, conn.PublishMsg(&nats.Msg{Subject: "streamd.events.chile", Header: nats.Header{"Status": {"503"}}}))
	for i := range 20 {
		event := quake(fmt.Sprint(i), time.Duration(100-i)*time.Hour, 5)
		if i == 12 {
			event.Updated = time.Now().AddDate(200, 0, 0)
		}
		must(t, conn.PublishRequest("streamd.events.chile", "_INBOX.one", format.AppendEvent(nil, &event)))
	}
	for i, ack := range answers.Count(20) {
		if ack.OK == (i == 12) {
			t.Errorf("answer %d is %+v", i, ack)
		}
	}
}

func TestBusyRegionAgesOutNoOtherRegionsState(t *testing.T) {
	t.Parallel()
	conn := start(t, "storage: {forecasts_mib: 1}\nregions: {chile: {}, quiet: {model: chile}}").connect()
	event := quake("only", time.Hour, 5)
	natstest.Ask[wire.EventsAck](t, conn, "streamd.events.quiet", format.AppendEvent(nil, &event))
	kept := func() int {
		return len(natstest.Ask[wire.History](t, conn, "streamd.api.history.catalog.quiet", nil).Messages)
	}
	natstest.Eventually(t, "the quiet forecast", func() bool { return kept() == 1 })
	for page := 0; kept() > 0; page++ {
		var events []catalog.Event
		for i := range 2000 {
			events = append(events, quake(fmt.Sprint(page, "-", i), time.Duration(200_000-2000*page-i)*time.Hour, 4.4+float64(i%13)/10))
		}
		sendEvents(t, conn, events...)
		natstest.Eventually(t, "the page's forecasts", func() bool {
			return natstest.Ask[wire.CatalogPrediction](t, conn, "streamd.api.latest.catalog.chile", nil).Events == 2000*(page+1)
		})
	}
	if p := natstest.Ask[wire.CatalogPrediction](t, conn, "streamd.api.latest.catalog.quiet", nil); p.EventID != "only" {
		t.Errorf("got %+v, want the quiet region's forecast", p)
	}
}

func TestFullStoreRefusesNewEventsAndKeepsTheOld(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, "storage: {events_mib: 1}")
	conn := d.connect()
	page := func(n int) (batch catalog.Batch) {
		for i := range 400 {
			event := quake(fmt.Sprintf("%0200d", n*400+i), 0, 4.5)
			event.Time = time.Date(2015, 1, 1, n, 0, i, 0, time.UTC)
			event.Updated = event.Time
			batch.Events = append(batch.Events, event)
		}
		return batch
	}
	for range 20 { // twice the limit, if a repeated page were stored again
		sendEvents(t, conn, page(0).Events...)
	}
	pages := 1
	for ; ; pages++ {
		ack := natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(page(pages)))
		if ack.OK && pages < 20 {
			continue
		}
		if ack.Code != wire.CodeLimit || !strings.Contains(ack.Error, "storage.events_mib") {
			t.Fatalf("page %d: got %+v, want the limit named", pages, ack)
		}
		break
	}
	must(t, d.Close())

	conn = startIn(t, dir, "storage: {events_mib: 2}").connect()
	sendEvents(t, conn, page(pages).Events...)
	natstest.Collect[wire.CatalogStatus](t, conn, "streamd.status.catalog.chile").
		Find("every event", func(s wire.CatalogStatus) bool { return s.Events == 400*(pages+1) })
}
