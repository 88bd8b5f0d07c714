package daemon_test

import (
	"fmt"
	"os"
	"regexp"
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

// alwaysAlerting raises an alert at a channel's first countdown.
const alwaysAlerting = "alert: {raise: 100, clear: 200}"

// publishChunk sends a message with no reply subject. headers are name and value in turn.
func publishChunk(t *testing.T, conn *nats.Conn, subject string, data []byte, headers ...string) {
	t.Helper()
	msg := &nats.Msg{Subject: subject, Data: data, Header: nats.Header{}}
	for pair := range slices.Chunk(headers, 2) {
		msg.Header.Set(pair[0], pair[1])
	}
	must(t, conn.PublishMsg(msg))
}

func TestTrafficWithoutProgressIsStaleAndClearsTheAlert(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly+"lab: {stale_after: 500ms, "+alwaysAlerting+"}")
	conn, window := d.connect(), windows(t, 1)
	for channel, repeated := range map[string][]byte{"empty": nil, "repeats": window[windowBytes-2000:]} {
		statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r."+channel)
		alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r."+channel)
		send(t, conn, "streamd.samples.r."+channel, window, ingest.HeaderIndex, "0")
		natstest.Eventually(t, "a stale status while chunks keep coming", func() bool {
			natstest.Ask[wire.Ack](t, conn, "streamd.samples.r."+channel, repeated, ingest.HeaderIndex, strconv.Itoa(dsp.WindowSize-1000))
			return len(alerts.All()) == 2 && slices.ContainsFunc(statuses.All(), func(s wire.LabStatus) bool { return s.Status == wire.Stale && !s.Alert })
		})
	}
}

// A copy of the files of a running daemon is what kill -9 would leave.
func TestAlertOfAKilledInstanceIsClearedByTheNext(t *testing.T) {
	t.Parallel()
	const text = labOnly + "lab: {stale_after: 1h, " + alwaysAlerting + "}"
	dir, killed, window := t.TempDir(), t.TempDir(), windows(t, 1)
	conn := startIn(t, dir, text).connect()
	for _, rig := range []string{"gone", "resumes"} {
		send(t, conn, "streamd.samples."+rig+".c", window)
	}
	natstest.Eventually(t, "the alerts to be stored", func() bool {
		block, _ := os.ReadFile(streamFile(dir, "streamd_alerts/msgs/1.blk"))
		return strings.Count(string(block), `"raised"`) == 2
	})
	must(t, os.CopyFS(streamFile(killed, "streamd_alerts"), os.DirFS(streamFile(dir, "streamd_alerts")))) // the other streams may still be changing

	conn = startIn(t, killed, text).connect()
	send(t, conn, "streamd.samples.resumes.c", window)
	alertsOf := func(rig string, count int) []wire.Alert { // newest first
		return natstest.AskUntil(t, conn, "streamd.api.alerts.rig."+rig, "", func(a wire.Alerts) bool { return len(a.Alerts) >= count }).Alerts
	}
	if got := alertsOf("gone", 1); len(got) != 1 || got[0].State != "cleared" || got[0].Status != wire.Stale || got[0].Rig != "gone" {
		t.Errorf("for the rig that has gone: got %+v", got)
	}
	if got := alertsOf("resumes", 2); len(got) != 2 || got[1].Active || !got[0].Active {
		t.Errorf("for the rig that resumes: got %+v, want the old alert cleared and a new one raised", got)
	}
}

func TestFloodOfMarksIsRefusedAndCounted(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly).connect()
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r.c")
	send(t, conn, "streamd.samples.r.c", []byte("ab"))
	// A flood's last mark may happen to be within the limit, and is then refused as empty.
	natstest.Eventually(t, "refused marks", func() bool {
		for range 1000 {
			must(t, conn.Publish("streamd.failures.r", nil))
		}
		natstest.Ask[wire.Ack](t, conn, "streamd.failures.r", nil)
		return slices.ContainsFunc(statuses.All(), func(s wire.LabStatus) bool {
			return s.Rejected > 1000 && strings.Contains(s.LastRejection, "marks a second")
		})
	})
	send(t, conn, "streamd.failures.other", []byte(`{"index":5}`))
}

func TestTinyInterleavedChunksGiveTheResultOfLargeOnes(t *testing.T) {
	t.Parallel()
	conn, window := start(t, labOnly).connect(), windows(t, 1)
	whole := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.whole.c")
	tiny := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.tiny.c1")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.tiny.c1")
	send(t, conn, "streamd.samples.whole.c", window)

	const frames = 25
	order := make([]int, dsp.WindowSize/frames)
	for i := range order {
		order[i] = i
	}
	order[100], order[101] = order[101], order[100]
	for _, i := range slices.Insert(order, 200, 199) {
		var data []byte
		for sample := range slices.Chunk(window[2*frames*i:2*frames*(i+1)], 2) {
			data = append(append(data, 0, 0), sample...)
		}
		publishChunk(t, conn, "streamd.samples.tiny", data, "streamd-channels", "c0,c1", ingest.HeaderIndex, strconv.Itoa(frames*i))
	}
	if got, want := countdowns(tiny.Count(1)), countdowns(whole.Count(1)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	statuses.Find("the repeat", func(s wire.LabStatus) bool {
		return s.Samples == dsp.WindowSize && s.DuplicateSamples == frames && s.LostSamples == 0
	})
}

func TestChunksOutOfOrderStayWithinTheBacklogsLimit(t *testing.T) {
	t.Parallel()
	d := start(t, labOnly+"limits: {backlog_mib: 16}")
	conn, list, data := d.connect(), "a,b", make([]byte, 1<<20-1000)
	backlog := regexp.MustCompile(`(?m)^streamd_lab_backlog_bytes (.*)$`)
	most := 0.0
	for i := range 8 {
		natstest.Ask[wire.Ack](t, conn, "streamd.samples.r", data, ingest.HeaderChannels, list, ingest.HeaderIndex, strconv.Itoa(i*len(data)))
		bytes, err := strconv.ParseFloat(backlog.FindStringSubmatch(d.metrics())[1], 64)
		must(t, err)
		most = max(most, bytes)
	}
	if most < 1<<20 || most > 8<<20 { // a quarter of the limit, and the chunk that has just been answered, with its decoded copy
		t.Errorf("the rig held %.0f bytes", most)
	}
}

func TestCounterInANameLocksNoRigOut(t *testing.T) {
	t.Parallel()
	conn, window := start(t, labOnly+"limits: {channels: 40}\nlab: {stale_after: 1h}").connect(), windows(t, 1)
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.good.c")
	runs := 0
	flood := func(names int) {
		for range names {
			runs++
			must(t, conn.Publish(fmt.Sprintf("streamd.samples.run%d.c", runs), []byte("ab")))
		}
	}
	flood(2000)
	natstest.Eventually(t, "room for the good rig", func() bool {
		flood(20)
		return natstest.Ask[wire.Ack](t, conn, "streamd.samples.good.c", window).OK
	})
	for range 3 {
		flood(30)
		send(t, conn, "streamd.samples.good.c", window)
	}
	if got := predictions.Count(4)[3].Index; got != 4*dsp.WindowSize {
		t.Errorf("the good rig went on at index %d", got)
	}
}
