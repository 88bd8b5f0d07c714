package history

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const (
	hop         = 0.125
	cycleLength = 10.0
	// A bench's countdown and clock are this far from the truth.
	ownError, clockError = 0.5, 2.0
)

var everything = wire.ChartRequest{Span: 1e10, Points: wire.MaxChartPoints}

// bench plays a rig that fails every cycleLength seconds to one daemon after another.
type bench struct {
	*Lab
	t     *testing.T
	store Store

	wall time.Time
	// origin is the stream's clock at the start of the run, and speed its seconds for each of the wall's.
	origin, seconds, speed float64
	// byArrival dates the windows by the wall clock.
	byArrival, newRun bool
	noStress          bool
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, store: newStore(t), wall: time.Unix(1_800_000_000, 0), origin: 1_800_000_000, speed: 1}
	b.restart()
	return b
}

// restart drops the daemon as a kill would, and starts another.
func (b *bench) restart() {
	b.Lab, b.newRun = NewLab(b.store, failOn(b.t), func() time.Time { return b.wall }), true
}

func (b *bench) wait(seconds float64) {
	b.seconds += seconds
	b.wall = b.wall.Add(time.Duration(seconds / b.speed * float64(time.Second)))
}

func (b *bench) play(seconds float64, status wire.Status) {
	for range int(seconds / hop) {
		b.wait(hop)
		at, truth := fromEpoch(b.origin+b.seconds), cycleLength-math.Mod(b.seconds-hop/2, cycleLength)-hop/2
		if b.byArrival {
			at = b.wall
		}
		r := lab.Result{Seconds: b.seconds, NewRun: b.newRun, ClockTTF: truth + clockError, Stress: truth, Samples: []float32{}}
		r.Prediction = wire.LabPrediction{Envelope: wire.NewEnvelope(at, status), Rig: "r", Channel: "c"}
		if r.Prediction.Hint = "a hint"; status == wire.OK {
			r.Prediction.TTF, r.Prediction.Basis = wire.Number(truth+ownError), "learned"
		}
		if passed := b.seconds - hop; passed > 0 && math.Mod(passed, cycleLength) == 0 && !b.newRun {
			r.Failures = []float64{passed}
		}
		if b.noStress {
			r.Stress = math.NaN()
		}
		b.newRun = false
		b.Window(&r)
		b.Rig(&wire.RigPrediction{Envelope: r.Prediction.Envelope, Rig: "r", Countdown: r.Prediction.Countdown})
	}
	b.sync()
}

func (b *bench) status(status wire.LabStatus, failures ...float64) {
	status.Rig, status.Channel = "r", "c"
	b.Statuses([]Status{{&status, failures}})
	b.sync()
}

func (b *bench) sync() {
	b.load(b.t.Context())
	b.save(b.t.Context(), func() bool { return true })
}

func (b *bench) chart(channel string) *wire.LabChart {
	b.t.Helper()
	chart, err := b.Chart(b.t.Context(), "r", channel, everything)
	must(b.t, err)
	return chart
}

// spans describes a chart's spans in seconds since its origin.
func (b *bench) spans(chart *wire.LabChart) string {
	var spans []string
	for _, s := range chart.Spans {
		spans = append(spans, fmt.Sprintf("%s %g-%g", s.Cause, s.From-b.origin, s.To-b.origin))
	}
	return strings.Join(spans, ", ")
}

var stale = wire.LabStatus{Envelope: wire.Envelope{Status: wire.Stale}}

// checkTruth wants the truth up to the last mark, and none after it.
func checkTruth(t *testing.T, chart *wire.LabChart) {
	t.Helper()
	for i, at := range chart.Times {
		truth, known := chart.Curve["truth_s"][i], at <= chart.Marks[len(chart.Marks)-1]
		if known == isNone(truth) || known && !near(float64(chart.Curve["ttf_s"][i]-truth), ownError) {
			t.Fatalf("at %v the truth is %v, and the countdown %v", at-chart.First, truth, chart.Curve["ttf_s"][i])
		}
	}
}

func TestMarksTruthAndErrorsAtAnySpeedOrDate(t *testing.T) {
	for name, adjust := range map[string]func(*bench){
		"live":              func(*bench) {},
		"2019, four times":  func(b *bench) { b.origin, b.speed = 1_560_000_000, 4 },
		"from zero":         func(b *bench) { b.origin = 0 },
		"undated, too fast": func(b *bench) { b.byArrival, b.speed = true, 4 },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			adjust(b)
			b.play(35, wire.OK)
			scale := 1.0
			if b.byArrival {
				scale = b.speed
			}
			for _, channel := range []string{"c", ""} {
				chart := b.chart(channel)
				if want := []float64{b.origin + 10/scale, b.origin + 20/scale, b.origin + 30/scale}; !slices.Equal(chart.Marks, want) || len(chart.Spans) > 0 {
					t.Fatalf("got the marks %v and the spans %v, want only %v", chart.Marks, chart.Spans, want)
				}
				checkTruth(t, chart)
				for _, c := range chart.Cycles {
					if !near(*c.Error, ownError) || channel != "" && (!near(*c.ClockError, clockError) || c.Basis != "learned") {
						t.Errorf("got %s", asJSON(t, c))
					}
				}
			}
		})
	}
}

func TestASlowLoggersStressIsHeldButNotForEver(t *testing.T) {
	b := newBench(t)
	b.play(1, wire.OK)
	b.noStress = true
	b.play(12, wire.OK)
	chart := b.chart("c")
	for i, at := range chart.Times {
		got, seconds := chart.Curve["stress"][i], at-b.origin
		if seconds >= 1 && seconds <= 11 && got != cycleLength-1 || seconds > 11 && !isNone(got) {
			t.Fatalf("at %g s the stress is %g", seconds, got)
		}
	}
}

func TestAKillLeavesTheCurveAndShowsAsAnOutage(t *testing.T) {
	b := newBench(t)
	b.play(12, wire.OK)
	b.play(3, wire.Flat)
	b.play(8, wire.OK)
	b.status(wire.LabStatus{LostSamples: 7_000_050})
	before := asJSON(t, b.chart("c"))

	b.wait(9)
	b.restart()
	if after := asJSON(t, b.chart("c")); after != before {
		t.Fatalf("before the kill: %s\nafter it: %s", before, after)
	}
	b.play(10, wire.OK)
	for _, channel := range []string{"c", ""} {
		chart := b.chart(channel)
		if got := b.spans(chart); got != "flat 12-15, outage 23-32.125" {
			t.Errorf("got the spans %s", got)
		}
		// The failure at 30 passed unseen, so the windows before it have no truth.
		i := slices.Index(chart.Times, b.origin+23)
		if len(chart.Marks) != 3 || !isNone(chart.Curve["truth_s"][i]) || !isNone(chart.Curve["ttf_s"][i+1]) || !near(*chart.Cycles[2].Error, ownError) {
			t.Errorf("got the marks %v, the truth %v and the cycles %s", chart.Marks, chart.Curve["truth_s"][i], asJSON(t, chart.Cycles))
		}
	}
	var notes []string
	for _, note := range b.chart("c").Notes {
		notes = append(notes, note.Text)
	}
	if want := []string{"No daemon served the rig for 9.1 s.", "Samples that never came: 7,000,050.", "flat: a hint"}; !slices.Equal(notes, want) {
		t.Errorf("got the notes %q, want %q", notes, want)
	}
}

func TestASilenceIsPutDownToItsCause(t *testing.T) {
	for want, silence := range map[string]func(*bench){
		"gap 5-6.625":                   func(b *bench) { b.wait(1.5) },
		"stale 5-25.125":                func(b *bench) { b.wait(3); b.status(stale); b.wait(17) },
		"stale 5-65.125":                func(b *bench) { b.wait(3); b.status(stale); b.wait(27); b.restart(); b.wait(30) },
		"outage 5-15, stale 15-115.125": func(b *bench) { b.wait(10); b.restart(); b.wait(100) },
		"outage 5-9.125": func(b *bench) { // its lease was in doubt
			for range forgetAfter {
				b.Statuses(nil)
			}
			b.wait(4)
		},
	} {
		b := newBench(t)
		b.play(5, wire.OK)
		silence(b)
		b.play(1, wire.OK)
		if got, rig := b.spans(b.chart("c")), b.spans(b.chart("")); got != want || rig != want {
			t.Errorf("got %s, and for the rig %s, want %s", got, rig, want)
		}
	}
}

func TestARecordingThatEndsShortOfItsFailureGetsItsMarkOnce(t *testing.T) {
	b := newBench(t)
	b.play(9.5, wire.OK)
	b.status(stale, cycleLength)
	for range 2 {
		chart := b.chart("c")
		if !slices.Equal(chart.Marks, []float64{b.origin + 10}) || chart.To < chart.Marks[0] || chart.Curve["truth_s"][0] != 10-hop {
			t.Fatalf("got the marks %v in a chart that ends at %v", chart.Marks, chart.To)
		}
		b.origin += 60 // the rig goes on after a pause that its index does not show
		b.play(3, wire.OK)
		b.origin -= 60
	}
}

func TestAReplayFromTheStartReplacesWhatItOverlaps(t *testing.T) {
	b := newBench(t)
	b.play(35, wire.OK)
	b.origin, b.seconds, b.newRun = b.origin+15, 0, true
	b.play(12, wire.OK)
	chart := b.chart("c")
	if want := []float64{b.origin - 5, b.origin + 10}; !slices.Equal(chart.Marks, want) || !slices.IsSorted(chart.Times) || chart.To != b.origin+12 ||
		chart.Notes[0].Cause != "clock" {
		t.Errorf("got the marks %v and the notes %v, want %v", chart.Marks, chart.Notes, want)
	}
}

func TestALongRunStaysSmallAndComesBackWhole(t *testing.T) {
	b := newBench(t)
	for round := range maxAdditions + 20 {
		for range 4 {
			b.play(20, wire.OK)
			b.play(hop, wire.Clipped)
		}
		b.status(wire.LabStatus{Service: wire.Service{Rejected: int64(round), LastRejection: strings.Repeat("x", 5000)}})
	}
	records, err := b.store.ChartRecords(t.Context(), "lab", "r", "c")
	must(t, err)
	before := b.chart("c")
	if size := len(slices.Concat(records...)); len(records) > maxAdditions+1 || size > 1<<20 || len(asJSON(t, before)) > 1<<19 {
		t.Errorf("%d records of %d bytes give a chart of %d", len(records), size, len(asJSON(t, before)))
	}
	if before.First != b.origin+hop || len(before.Spans) != keptSpans || len(before.Notes) != keptNotes || len(before.Marks) != keptCycles {
		t.Errorf("from %v there are %d spans, %d notes and %d marks", before.First, len(before.Spans), len(before.Notes), len(before.Marks))
	}
	if b.restart(); asJSON(t, b.chart("c")) != asJSON(t, before) {
		t.Error("the stored chart differs from the one in memory")
	}
}

func TestALongCycleIsScoredEvenly(t *testing.T) {
	track := newTrack()
	const windows = 20_000
	for i := range windows { // a countdown of 0 errs by half the cycle on average
		track.apply(&entry{Time: float64(i), Seconds: float64(i), Status: "ok", Values: [valueCount]float32{clockTTF: none}})
	}
	track.apply(&entry{Kind: failuresEntry, Failures: []float64{windows}})
	if c := track.chart(everything).Cycles[0]; math.Abs(*c.Error/(windows/2)-1) > 0.01 || c.ClockError != nil {
		t.Errorf("got %s", asJSON(t, c))
	}
}

func TestInputsHaveColumnsOfTheirOwnAndDoNotPileUp(t *testing.T) {
	b := newBench(t)
	for run := range 50 {
		r := lab.Result{NewRun: true, FeatureNames: []string{"ttf_s", fmt.Sprint("v", run)}, Features: []float64{7, 8}}
		r.Prediction = wire.LabPrediction{Envelope: wire.NewEnvelope(fromEpoch(float64(run)), wire.OK), Rig: "r", Channel: "c"}
		r.Prediction.SetEstimate("slip", 9)
		b.Window(&r)
	}
	b.sync()
	chart := b.chart("c")
	if len(chart.Inputs) > valueCount+maxExtras || chart.Inputs["ttf_s"][0] != 7 || chart.Inputs["v49"][49] != 8 || chart.Estimates["slip"][0] != 9 || chart.Curve["ttf_s"] != nil {
		t.Errorf("got %s", asJSON(t, chart))
	}
}

// failingStore refuses writes while it is down.
type failingStore struct {
	Store
	down bool
}

func (s *failingStore) AppendChart(ctx context.Context, record []byte, replace bool, path ...string) error {
	if s.down {
		return errors.New("down")
	}
	return s.Store.AppendChart(ctx, record, replace, path...)
}

func TestWhatCouldNotBeSavedIsSavedLater(t *testing.T) {
	b := newBench(t)
	store, reports := &failingStore{Store: b.store}, 0
	b.Lab.store, b.report = store, func(error) { reports++ }
	b.play(5, wire.OK)
	store.down = true
	b.play(10, wire.OK)
	store.down = false
	b.sync()
	before := asJSON(t, b.chart("c"))
	if b.restart(); asJSON(t, b.chart("c")) != before || reports == 0 {
		t.Errorf("after %d reports, the stored chart differs from the one in memory", reports)
	}
}

func TestDamageAndAReplacedOwnersRecordsAreLeftOut(t *testing.T) {
	b := newBench(t)
	b.play(5, wire.OK)
	late := encode(&record{Session: 1, Entries: []entry{{Time: 5, NewRun: true}}})
	for _, data := range [][]byte{late, []byte("\x01garbage"), append([]byte{formatVersion + 1}, late[1:]...)} {
		must(t, b.store.AppendChart(t.Context(), data, false, "lab", "r", "c"))
	}
	b.restart()
	var reported error
	b.report = func(err error) { reported = err }
	b.play(1, wire.OK)
	if chart := b.chart("c"); len(chart.Times) != 6/hop || !errors.Is(reported, errUnreadable) {
		t.Errorf("got %d points, and the report %v", len(chart.Times), reported)
	}
}

func FuzzReplay(f *testing.F) {
	track, entries := newTrack(), []entry{{Time: 1, Status: "ok"}, {Time: 2, Seconds: 1, Status: "flat", Failures: []float64{0.5}}, {Kind: staleEntry}}
	for i := range entries {
		track.apply(&entries[i])
	}
	f.Add(encode(&record{Track: track}), encode(&record{Entries: entries}))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		track, _ := replay([][]byte{first, second})
		if chart := track.chart(wire.ChartRequest{Span: 1e10, Points: 16}); len(chart.Times) > 16 || !track.Curve.isValid() {
			t.Errorf("got %+v", chart)
		}
	})
}

func BenchmarkWindow(b *testing.B) {
	l := NewLab(nil, nil, time.Now)
	r := lab.Result{Samples: []float32{}, Prediction: wire.LabPrediction{Rig: "r", Channel: "c"}}
	one := wire.Number(1)
	r.Prediction.Countdown, r.Prediction.TreesTTF = wire.Countdown{TTF: one, TTFLow: one, TTFHigh: one}, one
	channel, rig := l.journal(stream{"r", "c"}), l.journal(stream{rig: "r"})
	channel.track, rig.track = newTrack(), newTrack()
	for i := 0; b.Loop(); i++ {
		r.Seconds += hop
		r.Prediction.Time = fromEpoch(r.Seconds)
		l.Window(&r)
		l.Rig(&wire.RigPrediction{Envelope: r.Prediction.Envelope, Rig: "r", Countdown: r.Prediction.Countdown})
		if i%27 == 0 {
			channel.unsaved, rig.unsaved = channel.unsaved[:0], rig.unsaved[:0]
		}
	}
}
