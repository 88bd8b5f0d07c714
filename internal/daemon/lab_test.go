package daemon_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

const labOnly = "regions: {}\n"

func countdowns(predictions []wire.LabPrediction) (values []string) {
	for _, p := range predictions {
		values = append(values, fmt.Sprint(p.Index, p.Status, wire.Value(p.TTF), wire.Value(p.WindowTTF)))
	}
	return values
}

func TestBareChunksOfAnySizeAndInterleavedOnesAgree(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"rigs: {pair: {channels: [x, y]}}").connect()
	samples := windows(t, 3)
	whole := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.whole")
	send(t, conn, "streamd.samples.r.whole", samples, noPause...)
	want := whole.Count(3)
	if want[2].Status != wire.OK || want[2].TTF == nil || want[2].Index != 3*dsp.WindowSize {
		t.Fatalf("got %+v, want a countdown at the third window", want[2])
	}

	var doubled []byte
	for sample := range slices.Chunk(samples, 2) {
		doubled = append(append(doubled, sample...), sample...)
	}
	for _, c := range []struct {
		in, out string
		data    []byte
		size    int
	}{
		{"r.small", "r.small", samples, 2 * 997},
		{"r.large", "r.large", samples, len(samples)},
		{"pair", "pair.y", doubled, 4 * 50_001},
	} {
		got := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab."+c.out)
		for chunk := range slices.Chunk(c.data, c.size) {
			must(t, conn.Publish("streamd.samples."+c.in, chunk))
		}
		if got, want := countdowns(got.Count(3)), countdowns(want); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.in, got, want)
		}
	}
}

func TestRequestIsAnsweredAfterItsWindows(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly).connect()
	arrivals := make(chan *nats.Msg, 8)
	for _, subject := range []string{"streamd.predictions.lab.>", "_INBOX.answer"} {
		_, err := conn.ChanSubscribe(subject, arrivals)
		must(t, err)
	}
	must(t, conn.PublishRequest("streamd.samples.r.c", "_INBOX.answer", windows(t, 2)))
	natstest.Eventually(t, "three messages", func() bool { return len(arrivals) == 3 })
	<-arrivals
	<-arrivals
	if last := <-arrivals; string(last.Data) != `{"ok":true}` {
		t.Fatalf("the last message is %s, want the answer", last.Data)
	}
}

func TestMalformedInputIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly)
	conn := d.connect()
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	samples := windows(t, 1)
	send(t, conn, "streamd.samples.r.c", samples[:1000])

	for _, c := range []struct {
		subject, data, code, cause string
		headers                    []string
	}{
		{"samples.r.c", "abc", ingest.CodePartialSample, "3 bytes", nil},
		{"samples.r.c", "ab", ingest.CodeBadFormat, "int24", []string{"streamd-format", "int24"}},
		{"samples.r.c", "ab", ingest.CodeBadHeader, "Streamd-Index", []string{"Streamd-Index", "soon"}},
		{"samples.r.c", "abcd", ingest.CodeBadHeader, "interleaved", []string{"Streamd-Channels", "a,b"}},
		{"samples.s", "ab", ingest.CodeBadHeader, "names no channel", nil},
		{"samples.s", "abcd", "", "a.b", []string{"Streamd-Channels", "a.b,c"}},
		{"samples.s.c.d", "ab", wire.CodeBadRequest, "<channel>", nil},
		{"samples." + strings.Repeat("s", 65) + ".c", "ab", wire.CodeBadRequest, "limit is 64", nil},
		{"failures.r", "{}", wire.CodeBadRequest, "index", nil},
		{"stress.r", `{"value":"high"}`, wire.CodeBadRequest, "value", nil},
	} {
		ack := natstest.Ask[wire.Ack](t, conn, "streamd."+c.subject, []byte(c.data), c.headers...)
		if ack.OK || ack.Code == "" || c.code != "" && ack.Code != c.code || !strings.Contains(ack.Error, c.cause) {
			t.Errorf("%s %v: got %+v, want code %q and %q", c.subject, c.headers, ack, c.code, c.cause)
		}
	}

	send(t, conn, "streamd.samples.r.c", samples[1000:])
	if p := predictions.Count(1)[0]; p.Status != wire.OK {
		t.Errorf("after the refusals: got %+v, want a prediction", p)
	}
	statuses.Find("six rejections", func(s wire.LabStatus) bool { return s.Rejected == 6 && s.LastRejection != "" && s.Windows == 1 })
	if n := strings.Count(d.log.String(), `"rig r"`); n != 1 {
		t.Errorf("the rig's errors were logged %d times, want once", n)
	}
}

func TestUnnoticedRefusalLeavesAGapInAStreamWithNoIndex(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly).connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.c")
	samples := windows(t, 2)
	must(t, conn.Publish("streamd.samples.r.c", samples[:1000]))
	must(t, conn.Publish("streamd.samples.r.c", []byte("odd")))
	send(t, conn, "streamd.samples.r.c", samples[1000:])
	if got := predictions.Count(2); got[0].Status != wire.Gap || got[0].TTF != nil || got[1].Status != wire.OK {
		t.Fatalf("got %v, want a gap and then a prediction", countdowns(got))
	}
}

func TestRepliesGoOnlyToInboxes(t *testing.T) {
	t.Parallel()
	conn := start(t, "").connect()
	misdirected := natstest.Collect[any](t, conn, "streamd.failures.other")
	for _, subject := range []string{"samples.r.c", "events.chile", "events.none", "api.streams"} {
		must(t, conn.PublishRequest("streamd."+subject, "streamd.failures.other", []byte("odd")))
		natstest.Ask[wire.Ack](t, conn, "streamd."+subject, []byte("odd"))
	}
	if got := misdirected.All(); len(got) > 0 {
		t.Fatalf("the daemon published %v on another rig's subject", got)
	}
}

func TestSilentChannelGoesStaleLosesItsGaugesAndIsFreed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := startIn(t, dir, labOnly+"lab: {"+alwaysAlerting+"}")
	conn := d.connect()
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r.c")
	window := windows(t, 1)
	natstest.Eventually(t, "a gauge", func() bool {
		send(t, conn, "streamd.samples.r.c", window)
		return strings.Contains(d.metrics(), `streamd_lab_ttf_seconds{channel="c",rig="r"}`)
	})
	before := len(statuses.All())
	natstest.Eventually(t, "a stale status", func() bool {
		return slices.ContainsFunc(statuses.All()[before:], func(s wire.LabStatus) bool { return s.Status == wire.Stale && s.StatusCode == 3 })
	})
	natstest.Eventually(t, "the gauge to go", func() bool { return !strings.Contains(d.metrics(), "streamd_lab_ttf_seconds") })
	if latest := natstest.Ask[wire.LabPrediction](t, conn, "streamd.api.latest.lab.r.c", nil); latest.TTF == nil {
		t.Errorf("got %+v, want the last prediction", latest)
	}
	must(t, d.Reload(settings(t, dir, labOnly+"limits: {idle_after: 3s}")))
	natstest.Eventually(t, "the channel to be freed", func() bool { return !strings.Contains(d.metrics(), `rig="r"`) })
	if last := alerts.Count(2)[1]; last.State != "cleared" || last.Status != wire.Stale {
		t.Errorf("got %+v, want the alert cleared", last)
	}
}

func TestChannelLimitsRefuseNewNamesOnly(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"limits: {channels: 6, rig_channels: 4}\nlab: {stale_after: 1h}").connect()
	taken := map[string]int{}
	for _, rig := range []string{"flood", "other"} {
		for i := range 50 {
			switch ack := natstest.Ask[wire.Ack](t, conn, fmt.Sprintf("streamd.samples.%s.c%d", rig, i), []byte("ab")); {
			case ack.OK:
				taken[rig]++
			case ack.Code != wire.CodeLimit || !strings.Contains(ack.Error, "limits."):
				t.Fatalf("got %+v, want the limit named", ack)
			}
		}
	}
	if taken["flood"] != 4 || taken["other"] != 2 {
		t.Errorf("channels taken: %v, want 4 and 2", taken)
	}
	send(t, conn, "streamd.samples.flood.c0", []byte("ab"))
}

func TestSilentChannelsMakeRoomAtTheLimit(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"limits: {channels: 1}\nlab: {stale_after: 100ms}").connect()
	send(t, conn, "streamd.samples.old.c", []byte("ab"))
	natstest.Eventually(t, "room", func() bool { return natstest.Ask[wire.Ack](t, conn, "streamd.samples.new.c", []byte("ab")).OK })
}

func TestRigAtItsOwnLimitEvictsNoOtherRig(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"limits: {rig_channels: 1}\nlab: {stale_after: 100ms}").connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.paused.c")
	window := windows(t, 1)
	send(t, conn, "streamd.samples.paused.c", window)
	send(t, conn, "streamd.samples.full.old", []byte("ab"))
	natstest.Eventually(t, "room", func() bool { return natstest.Ask[wire.Ack](t, conn, "streamd.samples.full.new", []byte("ab")).OK })
	send(t, conn, "streamd.samples.paused.c", window)
	if got := predictions.Count(2)[1].Index; got != 2*dsp.WindowSize {
		t.Errorf("the paused channel went on at index %d", got)
	}
}

func TestOverloadSkipsAndCountsWindowsAndSparesOthers(t *testing.T) {
	t.Parallel()
	const hop, sent = 15_000, 64
	conn := start(t, labOnly+"rigs: {loud: {model: lanl-mel, hop: 15000}}").connect()
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.loud.c")
	quiet := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.quiet.c")
	window := windows(t, 1)
	for i := range sent {
		must(t, conn.Publish("streamd.samples.loud.c", window))
		if i%16 == 0 {
			must(t, conn.Publish("streamd.samples.quiet.c", window))
		}
	}
	send(t, conn, "streamd.samples.loud.c", window)

	status := statuses.Find("all the samples", func(s wire.LabStatus) bool { return s.Samples == (sent+1)*dsp.WindowSize })
	if status.SkippedWindows == 0 || status.Windows+status.SkippedWindows != status.Samples/hop || status.LostSamples != 0 {
		t.Errorf("got %+v, want some skipped and all %d windows published or counted", status, status.Samples/hop)
	}
	for _, p := range quiet.Count(sent / 16) {
		if p.Status != wire.OK {
			t.Errorf("the quiet rig got %v", p.Status)
		}
	}
}

func TestHeldChunksAreReleasedWhenTheRigGoesQuiet(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly).connect()
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	window := windows(t, 1)
	for _, index := range []int{0, dsp.WindowSize + 40_000} {
		send(t, conn, "streamd.samples.r.c", window, "Streamd-Index", strconv.Itoa(index))
	}
	statuses.Find("the loss", func(s wire.LabStatus) bool { return s.LostSamples == 40_000 && s.Samples == 2*dsp.WindowSize })
}

func TestLabAlertMarksFeaturesAndJointCountdown(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"lab: {stale_after: 1h, features: true, "+alwaysAlerting+"}").connect()
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r.c")
	features := natstest.Collect[map[string]any](t, conn, "streamd.features.lab.r.c")
	joint := natstest.Collect[wire.RigPrediction](t, conn, "streamd.predictions.rig.r")
	marks := natstest.Collect[wire.Mark](t, conn, "streamd.marks.r")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	send(t, conn, "streamd.samples.r.c", windows(t, 4))
	send(t, conn, "streamd.failures.r", []byte(`{"index":600000}`))

	statuses.Find("a live error", func(s wire.LabStatus) bool { return s.Failures == 1 && s.LiveError != nil && s.Alert })
	if got := alerts.Count(1); len(got) != 1 || got[0].State != "raised" || got[0].Threshold != 100 || got[0].Key != "ttf_s" {
		t.Errorf("got the alerts %+v, want one raised", got)
	}
	if row := features.Count(4)[3]; row["mfcc_mean4"] == nil || row["index"] != 600000.0 || row["status"] != "ok" {
		t.Errorf("got the features %v", row)
	}
	if got := joint.Count(1)[0]; got.TTF == nil || got.Channels != 1 {
		t.Errorf("got the joint countdown %+v", got)
	}
	if got := marks.Count(1)[0]; got.Index == nil || *got.Index != 600000 {
		t.Errorf("got the mark %+v", got)
	}
}

func TestAPI(t *testing.T) {
	t.Parallel()
	conn := start(t, "prefix: site.a\nlab: {hop: 5000}").connect()
	send(t, conn, "site.a.samples.r.c", windows(t, 2))
	send(t, conn, "site.a.samples.r.other", windows(t, 1))

	var history wire.History
	natstest.Eventually(t, "the history", func() bool {
		history = natstest.Ask[wire.History](t, conn, "site.a.api.history.lab.r.c", nil)
		return len(history.Messages) == 60
	})
	newest := natstest.Ask[wire.History](t, conn, "site.a.api.history.lab.r.c", []byte(`{"limit":20}`))
	if got, want := fmt.Sprintf("%s", newest.Messages), fmt.Sprintf("%s", history.Messages[40:]); got != want {
		t.Errorf("with a limit: got %s, want %s", got, want)
	}
	if p := natstest.Ask[wire.LabPrediction](t, conn, "site.a.api.latest.lab.r.c", nil); p.Index != 2*dsp.WindowSize {
		t.Errorf("latest: got index %d", p.Index)
	}
	natstest.Eventually(t, "every stream to be listed", func() bool {
		streams := natstest.Ask[wire.Streams](t, conn, "site.a.api.streams", nil)
		return len(streams.Lab) == 2 && len(streams.Catalog) == 2 && streams.Catalog[1].Region == "japan"
	})
	for subject, code := range map[string]string{
		"latest.lab.r.none": wire.CodeNotFound, "latest.catalog.chile": wire.CodeNotFound,
		"events.catalog.peru": wire.CodeNotFound, "latest.lab.r": wire.CodeBadRequest, "history": wire.CodeBadRequest, "shutdown": wire.CodeBadRequest,
	} {
		if ack := natstest.Ask[wire.Ack](t, conn, "site.a.api."+subject, nil); ack.OK || ack.Code != code {
			t.Errorf("%s: got %+v, want %s", subject, ack, code)
		}
	}
	if ack := natstest.Ask[wire.Ack](t, conn, "site.a.api.history.lab.r.c", []byte(`{"limt":1}`)); ack.Code != wire.CodeBadRequest {
		t.Errorf("a misspelt request: got %+v", ack)
	}
}

func TestMarkBeforeTheFirstSamplesCountsOnEveryChannel(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"lab: {stale_after: 1h}").connect()
	marks := natstest.Collect[wire.Mark](t, conn, "streamd.marks.r")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.*")
	send(t, conn, "streamd.failures.r", []byte(`{"index":300000}`))
	for _, channel := range []string{"a", "b"} {
		send(t, conn, "streamd.samples.r."+channel, windows(t, 2))
		status := statuses.Find("both windows", func(s wire.LabStatus) bool { return s.Channel == channel && s.Windows == 2 })
		if status.Failures != 1 || status.LiveError == nil {
			t.Errorf("got %+v, want the mark counted and scored", status)
		}
	}
	if got := marks.Count(1); len(got) != 1 || *got[0].Index != 300000 {
		t.Errorf("got the marks %+v, want the one", got)
	}
}

func TestNewRunHasAnAlertOfItsOwn(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"lab: {stale_after: 1h, "+alwaysAlerting+"}").connect()
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r.c")
	for _, run := range []string{"first", "second"} {
		send(t, conn, "streamd.samples.r.c", windows(t, 2), "Streamd-Run", run)
	}
	if got := alerts.Count(3); len(got) != 3 || got[1].Active || got[1].Status != wire.Stale || !got[2].Active {
		t.Errorf("got %+v, want the alert raised, cleared and raised", got)
	}
}
