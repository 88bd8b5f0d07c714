package daemon_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func TestAReplayedRigsHistoryOutlastsARestart(t *testing.T) {
	t.Parallel()
	const text = labOnly + "lab: {stale_after: 1h, " + alwaysAlerting + "}" + logins
	dir, began := t.TempDir(), time.Now()
	d := startIn(t, dir, text)
	rig, wall := d.connect(as("r1")), d.connect(as("wall"))
	samples, origin := append(windows(t, 4), make([]byte, 2*windowBytes)...), time.Date(2019, 6, 1, 0, 0, 0, 0, time.UTC)
	for i := range 6 {
		at := origin.Add(ingest.Duration(int64(i*dsp.WindowSize), ingest.DefaultRate))
		send(t, rig, "streamd.samples.r1.c", samples[i*windowBytes:][:windowBytes], ingest.HeaderTime, at.Format(time.RFC3339Nano))
		if i == 1 {
			natstest.Ask[wire.Ack](t, rig, "streamd.failures.r1", []byte(`{"index":400000}`))
		}
	}
	before := natstest.AskUntil[wire.LabChart](t, wall, "streamd.api.chart.lab.r1.c", "", nil)
	must(t, d.Close())

	wall = startIn(t, dir, text).connect(as("wall"))
	chart := natstest.Ask[wire.LabChart](t, wall, "streamd.api.chart.lab.r1.c", nil)
	if asJSON(t, chart.Chart) != asJSON(t, before.Chart) {
		t.Errorf("before the restart: %+v\nafter it: %+v", before, chart)
	}
	// At 4 MHz the failure is 0.1 s in, and the first window ends 0.0375 s in.
	if len(chart.Marks) != 1 || math.Abs(chart.Marks[0]-float64(origin.Unix())-0.1) > 1e-4 || math.Abs(float64(chart.Curve["truth_s"][0])-0.0625) > 1e-4 {
		t.Errorf("got the marks %v and the truth %v", chart.Marks, chart.Curve["truth_s"])
	}
	isFlat := func(n wire.Note) bool { return n.Cause == "flat" && n.Time.After(began) }
	if !slices.ContainsFunc(chart.Spans, func(s wire.Span) bool { return s.Cause == "flat" && s.To == chart.To }) || !slices.ContainsFunc(chart.Notes, isFlat) {
		t.Errorf("got the spans %+v and the notes %+v", chart.Spans, chart.Notes)
	}
	if joint := natstest.Ask[wire.LabChart](t, wall, "streamd.api.chart.rig.r1", nil); !slices.Equal(joint.Marks, chart.Marks) {
		t.Errorf("the rig has the marks %v", joint.Marks)
	}
	alerts := natstest.AskUntil[wire.Alerts](t, wall, "streamd.api.alerts", "", nil).Alerts
	if n := len(alerts); n < 2 || alerts[0].Active || !alerts[n-1].Active || alerts[n-1].Time.Year() != 2019 || alerts[n-1].Issued.Before(began) {
		t.Errorf("got %+v, want an alert of 2019 that was issued now, and its end", alerts)
	}

	for request, code := range map[string]string{
		"chart.lab.r1.other ": wire.CodeNotFound, "chart.catalog.none ": wire.CodeNotFound, "chart.lab.r1.* ": wire.CodeBadRequest,
		`chart.lab.r1.c {"span_s":-1}`: wire.CodeBadRequest, `chart.rig.r1 {"span":1}`: wire.CodeBadRequest, "alerts.lab ": wire.CodeBadRequest,
		`chart.lab.r1.c {"span_s":1e300,"points":1000000000}`: "", `chart.lab.r1.c {"span_s":1e-300,"points":1}`: "",
	} {
		subject, payload, _ := strings.Cut(request, " ")
		if got := natstest.Ask[wire.Ack](t, wall, "streamd.api."+subject, []byte(payload)); got.Code != code {
			t.Errorf("%s: got %+v, want the code %q", request, got, code)
		}
	}
}

func TestARegionsChartFollowsRevisionsAndItsModel(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, "regions: {chile: {}}")
	conn := d.connect()
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, chileForecasts)
	large := quake("large", 3*time.Hour, 6.5)
	sendEvents(t, conn, append(history(t, 10), large, quake("last", time.Hour, 4))...)
	last := forecasts.Find("the last event", isAbout("last"))
	ask := func() wire.CatalogChart {
		return natstest.AskUntil[wire.CatalogChart](t, conn, "streamd.api.chart.catalog.chile", "", nil)
	}
	shows := func(chart wire.CatalogChart) (mark, event bool) {
		return slices.Contains(chart.Marks, float64(large.Time.Unix())), slices.ContainsFunc(chart.Events, func(e wire.Event) bool { return e.ID == "large" })
	}

	chart := ask()
	curve := chart.Curve["probability"]
	if mark, event := shows(chart); !mark || !event || curve[len(curve)-1] != float32(*last.Probability) || len(curve) < 50 {
		t.Fatalf("got %+v", chart)
	}
	if want := (wire.Chance{Magnitude: 6, HorizonDays: 7, Probability: *last.M6Day7}); !slices.Contains(chart.Horizons, want) {
		t.Errorf("got %+v, want %+v among them", chart.Horizons, want)
	}
	m := natstest.AskUntil[wire.Map](t, conn, "streamd.api.map.catalog.chile", `{"magnitude":6,"horizon_days":7,"max_cells":100}`, nil)
	if math.Abs(m.Probability-*last.M6Day7) > 1e-9 || m.Expected < m.Probability || m.Rows*m.Columns > 100 || m.Outline[0][0] != [2]float64{-72.5, -36} {
		t.Errorf("got %+v, want a chance of %v", m, *last.M6Day7)
	}
	if got := natstest.Ask[wire.Ack](t, conn, "streamd.api.map.catalog.chile", []byte(`{"magnitude":1}`)); got.Code != wire.CodeBadRequest {
		t.Errorf("a map of M1: got %+v", got)
	}

	// The first answer after a revision's forecast is right already.
	for i, deleted := range []bool{false, true} {
		known := len(forecasts.All())
		large.Mag, large.Deleted, large.Updated = 4.5, deleted, time.Now().Add(time.Duration(i)*time.Second)
		sendEvents(t, conn, large)
		forecasts.Count(known + 1)
		if mark, event := shows(ask()); mark || event == deleted {
			t.Errorf("deleted: %v; marked: %v; listed: %v", deleted, mark, event)
		}
	}

	must(t, d.Reload(settings(t, dir, "regions: {chile: {model: japan}}")))
	forecasts.Find("a reissue", func(p wire.CatalogPrediction) bool { return p.Model == "japan" })
	if chart := ask(); chart.Model != "japan" || len(chart.Times) != 1 || len(chart.Earlier) != 1 || chart.Earlier[0].Model != "chile" {
		t.Errorf("with another model: got %+v", chart)
	}
}

func TestStatusSaysWhyThereIsNothing(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	far, near, small := quake("far", time.Hour, 5), quake("near", 2*time.Hour, 5), quake("small", 3*time.Hour, 2)
	far.Latitude, near.Latitude = 10, -32
	sendEvents(t, conn, []catalog.Event{far, near, small}...)
	for _, subject := range []string{"samples.nameless", "samples.a.b.c", "events.japan", "events.peru"} {
		if ack := natstest.Ask[wire.Ack](t, conn, "streamd."+subject, []byte("{{")); ack.OK {
			t.Fatalf("%s: got %+v", subject, ack)
		}
	}
	streams := natstest.AskUntil(t, conn, "streamd.api.streams", "", func(s wire.Streams) bool {
		return len(s.Catalog) == 2 && s.Catalog[0].LeftOut == 3 && s.Catalog[1].Rejected == 1
	})
	var table bytes.Buffer
	must(t, client.WriteStreams(&table, streams))
	for _, want := range []string{
		"No rig's samples are being taken", "streamd.samples.nameless", "the subject names no channel", "names cannot hold '.'", "no region reads \"streamd.events.peru\"",
		"has left out all of the feed's events (2 outside its area, 1 under Mc)", "has refused all that its feed has sent: the message cannot be read",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &table)
		}
	}

	counts, floats := windows(t, 1), []byte{}
	for pair := range slices.Chunk(counts, 2) {
		floats = binary.LittleEndian.AppendUint32(floats, math.Float32bits(float32(int16(binary.LittleEndian.Uint16(pair)))))
	}
	send(t, conn, "streamd.samples.r.c", floats)
	p := natstest.Ask[wire.LabPrediction](t, conn, "streamd.api.latest.lab.r.c", nil)
	if p.Status != wire.Mismatch || !strings.Contains(p.Hint, "Streamd-Format: float32le") {
		t.Errorf("floats with no header: got %v, %q", p.Status, p.Hint)
	}
}

func TestAnAnswerTooLargeForTheServerIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, func(o *server.Options) { o.MaxPayload = 32 << 10 }).ClientURL()
	conn := start(t, fmt.Sprintf("nats: {url: %s}\nregions: {chile: {}}", url)).connect()
	for batch := range slices.Chunk(history(t, 10), 20) {
		sendEvents(t, conn, batch...)
	}
	natstest.Eventually(t, "a refusal", func() bool {
		got := natstest.Ask[wire.Ack](t, conn, "streamd.api.chart.catalog.chile", []byte(`{"span_s":1e9}`))
		return got.Code == wire.CodeLimit && strings.Contains(got.Error, "max_payload")
	})
}
