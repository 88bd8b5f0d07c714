package daemon_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// cycleScore is the mean error in one cycle, as a share of the rig's usual cycle, and the coverage of the interval.
type cycleScore struct{ miss, coverage float64 }

// playSteppedRig sends so many cycles of each simulated rig in turn, as one run with marks, and scores each cycle.
func playSteppedRig(t *testing.T, conn *nats.Conn, name string, cycles int, stages ...sim.RigConfig) (scores []cycleScore) {
	t.Helper()
	inbox := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab."+name+".c")
	publisher, err := publish.New(conn, publish.Config{Rig: name, Channels: []string{"c"}, Rate: stages[0].Rate, Acknowledged: true})
	must(t, err)
	defer publisher.Close()
	var failures []int64
	samples := make([]int16, dsp.WindowSize)
	for _, config := range stages {
		rig, err := sim.NewRig(config)
		must(t, err)
		for range cycles {
			left := rig.Truth(rig.Index()).Failure - rig.Index()
			failures = append(failures, publisher.Index()+left)
			for ; left > 0; left -= dsp.WindowSize {
				part := samples[:min(left, dsp.WindowSize)]
				rig.Read(part)
				must(t, publish.Samples(t.Context(), publisher, part))
			}
			mark, _ := wire.Failure{Index: publisher.Index(), HasIndex: true}.MarshalJSON()
			natstest.Ask[wire.Ack](t, conn, "streamd.failures."+name, mark)
		}
	}
	must(t, publisher.Flush(t.Context()))
	scores = make([]cycleScore, len(failures))
	counts := make([]float64, len(failures))
	for _, p := range inbox.Count(int(publisher.Index() / dsp.WindowSize)) {
		if i, _ := slices.BinarySearch(failures, p.Index); p.TTF != nil {
			truth := float64(failures[i]-p.Index) / stages[0].Rate
			counts[i]++
			scores[i].miss += math.Abs(*p.TTF-truth) / stages[i/cycles].Cycle
			if *p.TTFLow <= truth && truth <= *p.TTFHigh {
				scores[i].coverage++
			}
		}
	}
	for i, n := range counts {
		scores[i] = cycleScore{scores[i].miss / n, scores[i].coverage / n}
	}
	return scores
}

func meanScore(scores []cycleScore) (mean cycleScore) {
	for _, s := range scores {
		mean.miss += s.miss / float64(len(scores))
		mean.coverage += s.coverage / float64(len(scores))
	}
	return mean
}

// The control has the same cycles after the step, at the old length and gain. Twelve cycles give
// only a rough error, so the margin is wide.
func TestLearningFollowsAStepInTheRig(t *testing.T) {
	if testing.Short() {
		t.Skip("streams 180 simulated cycles")
	}
	const cycles, settled = 18, 6
	conn := start(t, "").connect()
	afterStep := func(name string, gain, cycle float64) cycleScore {
		before, after := sim.RigConfig{Seed: 1, Rate: 1e6, Gain: 8, Cycle: 6}, sim.RigConfig{Seed: 2, Rate: 1e6, Gain: gain, Cycle: cycle}
		scores := playSteppedRig(t, conn, name, cycles, before, after)[cycles:]
		early, late := meanScore(scores[:settled]), meanScore(scores[settled:])
		t.Logf("%s: the error is %.3f of a cycle and the coverage %.2f at first, and then %.3f and %.2f", name, early.miss, early.coverage, late.miss, late.coverage)
		return late
	}
	control := afterStep("control", 8, 6)
	for _, got := range []cycleScore{afterStep("longer", 8, 9), afterStep("shorter", 8, 3), afterStep("louder", 12, 6), afterStep("quieter", 4, 6)} {
		if !(got.miss < 1.4*control.miss && got.coverage > min(control.coverage, 0.8)-0.1) {
			t.Errorf("%+v has not recovered to %+v", got, control)
		}
	}
}

func TestInputsAreAnsweredOrRefusedWithTheCause(t *testing.T) {
	conn := start(t, "rigs: {fixed: {learn: false}}").connect()
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.>")
	for _, c := range []struct{ rig, text, cause string }{
		{"r", `[{"time":1,"a":1},{"time":2,"a":2}]`, ""},
		{"r", `[{"time":3,"a":1},{"time":4,"a":"x"}]`, "row 2"},
		{"r", `{"time":2,"a":1}`, "time order"},
		{"r", `{"time":3,"b":1}`, `"b" is not among`},
		{"r", `{"time":"9999-01-01T00:00:00Z","a":1}`, "set the rig's clock"},
		{"r", `{"time":3,"a":null}`, ""},
		{"fixed", `{"time":1,"a":1}`, ""},
	} {
		ack := natstest.Ask[wire.Ack](t, conn, "streamd.inputs."+c.rig+".c", []byte(c.text))
		if ack.OK != (c.cause == "") || !strings.Contains(ack.Error, c.cause) {
			t.Errorf("%s: %+v, want %q", c.text, ack, c.cause)
		}
	}
	for i, want := range []wire.Status{wire.Learning, wire.Learning, wire.Gap, wire.Mismatch} {
		if p := predictions.Count(4)[i]; p.Status != want || p.Index != int64(i%3+1) {
			t.Errorf("prediction %d: %+v, want %v", i, p, want)
		}
	}
}

func TestAlertIsClearedWhenItsChannelGivesNoCountdown(t *testing.T) {
	t.Parallel()
	conn := start(t, labOnly+"lab: {stale_after: 1h, "+alwaysAlerting+"}").connect()
	healthy := windows(t, 2)
	nan, _ := ingest.Encode(slices.Repeat([]float32{float32(math.NaN())}, 2*dsp.WindowSize))
	for channel, c := range map[string]struct {
		data    []byte
		headers []string
		want    wire.Status
	}{
		"flat":  {make([]byte, len(healthy)), nil, wire.Flat},
		"nan":   {nan, []string{ingest.HeaderFormat, "float32le"}, wire.Gap},
		"quiet": {healthy, []string{ingest.HeaderScale, "0.001"}, wire.OutOfRange},
	} {
		alerts, subject := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r."+channel), "streamd.samples.r."+channel
		send(t, conn, subject, healthy)
		send(t, conn, subject, c.data, c.headers...)
		send(t, conn, subject, healthy)
		got := alerts.Count(3)
		if !got[0].Active || got[1].Active || got[1].Status != c.want || !got[2].Active {
			t.Errorf("%s: got %+v, want the alert raised, cleared as %v, and raised again", channel, got, c.want)
		}
	}
}

func TestLearningOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	first := startIn(t, dir, "")
	conn := first.connect()
	for cycle := range 5 {
		var rows []string
		for i := range 20 {
			rows = append(rows, fmt.Sprintf(`{"time":%d,"a":%d}`, 20*cycle+i, i+1))
		}
		natstest.Ask[wire.Ack](t, conn, "streamd.failures.r", fmt.Appendf(nil, `{"time":%d.5}`, 20*cycle-1))
		for _, channel := range []string{"x", "y"} {
			natstest.Ask[wire.Ack](t, conn, "streamd.inputs.r."+channel, []byte("["+strings.Join(rows, ",")+"]"))
		}
	}
	must(t, first.Close())

	conn = startIn(t, dir, "").connect()
	if list := natstest.Ask[wire.Learned](t, conn, "streamd.api.learned.rig.r", nil); !slices.Equal(list.Channels, []string{"x", "y"}) {
		t.Errorf("%+v", list)
	}
	predictions, second := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.r.y"), 0
	natstest.Eventually(t, "a countdown from the stored cycles, with no new mark", func() bool {
		natstest.Ask[wire.Ack](t, conn, "streamd.inputs.r.y", fmt.Appendf(nil, `{"time":%d,"a":%d}`, second, second%20+1))
		second++
		p := predictions.Count(second)[second-1]
		return p.Cycles >= 3 && p.TTF != nil
	})
}
