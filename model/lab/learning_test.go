package lab_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// table is a made-up rig's measurements, ten a second. Its level rises as failure nears, and
// its cycles last 3 to 5 s.
type table struct {
	rows  []lab.Row
	truth []float64
	marks []wire.Failure
}

func at(seconds float64) time.Time { return start.Add(time.Duration(seconds * 1e9)) }

func newTable(seed uint64, cycles int) (t table) {
	random := rand.New(rand.NewPCG(seed, 1))
	end := 1.05
	for range cycles + 1 {
		for now := 0.1 * float64(len(t.rows)); now < end; now = 0.1 * float64(len(t.rows)) {
			level := math.Exp(-(end - now) + 0.1*random.NormFloat64())
			t.rows = append(t.rows, lab.Row{Time: at(now), Names: []string{"level", "noise"}, Values: []float64{level, random.Float64()}})
			t.truth = append(t.truth, end-now)
		}
		t.marks = append(t.marks, wire.Failure{Time: at(end)})
		end += 3 + float64(random.IntN(21))/10
	}
	return t
}

// play sends each mark lead rows before the first row after it.
func (tb table) play(t *testing.T, config lab.Config, lead int) (*lab.Rig, []wire.LabPrediction) {
	t.Helper()
	var messages []wire.LabPrediction
	config.OnChannel = func(r *lab.Result) { messages = append(messages, r.Prediction) }
	rig, marks := newRig(t, config), tb.marks
	rig.Channel("c").WaitForFits = true
	for i, row := range tb.rows {
		for ; len(marks) > 0 && marks[0].Time.Before(tb.rows[min(i+lead, len(tb.rows)-1)].Time); marks = marks[1:] {
			if err := rig.Mark(marks[0]); err != nil {
				t.Fatal(err)
			}
		}
		if err := rig.PushRow("c", row); err != nil {
			t.Fatal(err)
		}
	}
	return rig, messages
}

// playLive sends every mark and then the rows, and waits for no fit.
func (tb table) playLive(t *testing.T, config lab.Config) *lab.Rig {
	t.Helper()
	rig := newRig(t, config)
	for _, mark := range tb.marks {
		_ = rig.Mark(mark)
	}
	for _, row := range tb.rows {
		_ = rig.PushRow("c", row)
	}
	return rig
}

func (tb table) meanError(messages []wire.LabPrediction, from int) float64 {
	var sum float64
	for i := from; i < len(messages); i++ {
		sum += math.Abs(wire.Value(messages[i].TTF) - tb.truth[i])
	}
	return sum / float64(len(messages)-from)
}

func TestRigLearnsFromNothing(t *testing.T) {
	tb := newTable(1, 12)
	rig, messages := tb.play(t, lab.Config{Learn: true}, 0)
	var stages []string
	for i, p := range messages {
		stages = append(stages, p.Status.String()+" "+p.Basis)
		if counts := tb.rows[i].Time.After(tb.marks[1].Time); (p.TTF != nil) != counts || p.Index != int64(i+1) {
			t.Fatalf("row %d: %+v; the countdown must begin with the second failure", i+1, p)
		}
	}
	if got, want := slices.Compact(stages), []string{"learning ", "ok clock", "ok learned"}; !slices.Equal(got, want) {
		t.Errorf("stages %q, want %q", got, want)
	}
	// The last mark comes after the last row, so 11 whole cycles have ended.
	if s := rig.Channel("c").Status(); s.Cycles != 11 || s.Failures != 12 || !(*s.RecentError < 0.7**s.ClockError) {
		t.Errorf("%+v, with errors %v and %v", s, *s.RecentError, *s.ClockError)
	}
}

func TestLearningDoesNotDependOnTiming(t *testing.T) {
	tb := newTable(2, 7)
	_, want := tb.play(t, lab.Config{Learn: true}, 0)
	_, got := tb.play(t, lab.Config{Learn: true, Background: func(fit func()) { go fit() }}, 100)
	if !reflect.DeepEqual(got, want) {
		t.Error("early marks and background fits changed the predictions")
	}
}

func TestFitThatIsLateDelaysNoPrediction(t *testing.T) {
	tb, answered := newTable(2, 5), 0
	rig := tb.playLive(t, lab.Config{Learn: true, Background: func(func()) {}, OnChannel: func(r *lab.Result) {
		if r.Prediction.TTF != nil {
			answered++
		}
	}})
	if s := rig.Channel("c").Status(); s.LateFits != 1 || s.Basis != "clock" || answered < len(tb.rows)/2 {
		t.Errorf("%d of %d rows were answered, with status %+v", answered, len(tb.rows), s)
	}
}

func TestReplayRunsAFitThatIsStuckBehindOthers(t *testing.T) {
	tb := newTable(2, 5)
	_, want := tb.play(t, lab.Config{Learn: true}, 0)
	if _, got := tb.play(t, lab.Config{Learn: true, Background: func(func()) {}}, 0); !reflect.DeepEqual(got, want) {
		t.Error("the predictions differ from those with fits that run at once")
	}
}

func TestFitsPauseUnlessAReplayWaitsForThem(t *testing.T) {
	tb, pauses := newTable(2, 5), 0
	config := lab.Config{Learn: true, Pause: func() { pauses++ }}
	if tb.play(t, config, 0); pauses > 0 {
		t.Errorf("a replay's fits paused %d times", pauses)
	}
	tb.playLive(t, config)
	if pauses < 100 {
		t.Errorf("two fits paused only %d times", pauses)
	}
}

func TestRestoredChannelIsWarmingUntilItsModelIsFitted(t *testing.T) {
	tb := newTable(1, 6)
	first, _ := tb.play(t, lab.Config{Learn: true}, 0)
	var last wire.LabPrediction
	rig := newRig(t, lab.Config{Learn: true, Background: func(func()) {}, OnChannel: func(r *lab.Result) { last = r.Prediction }})
	awaitFit, err := rig.Channel("c").Restore(first.Channel("c").Learned())
	if err := errors.Join(err, rig.PushRow("c", tb.rows[0])); err != nil || last.Status != wire.Warming {
		t.Fatalf("before the fit: %v, %+v", err, last)
	}
	awaitFit()
	if err := rig.PushRow("c", tb.rows[1]); err != nil || last.Basis != "learned" || rig.Channel("c").Status().LateFits != 0 {
		t.Errorf("after the fit: %v, %+v", err, last)
	}
}

func TestLearnedBundleServesANewRunWithoutMarks(t *testing.T) {
	rig, _ := newTable(1, 10).play(t, lab.Config{Learn: true}, 0)
	bundle, err := lab.LearnedBundle("saved", "", map[string]*lab.Learned{"other": rig.Channel("c").Learned()})
	if err != nil {
		t.Fatal(err)
	}
	m, err := lab.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	next := newTable(5, 4)
	next.marks = nil
	_, messages := next.play(t, lab.Config{Model: m}, 0)
	// The best constant errs by about 1 s.
	if last, miss := messages[len(messages)-1], next.meanError(messages, 20); !(miss < 0.5) || last.Cycles != 9 || *last.TTF != *last.SignalTTF {
		t.Errorf("error %v s, and at the end %+v", miss, last)
	}

	state := bundle.Files["channel-0/learned.gz"]
	bundle.Files["channel-0/learned.gz"] = state[:len(state)/2]
	if _, err := lab.NewModel(bundle); !errors.Is(err, lab.ErrLearnedFormat) {
		t.Errorf("a cut-off state: %v", err)
	}
}

func TestRigSaysWhenTheMarksHaveStopped(t *testing.T) {
	tb := newTable(1, 14)
	tb.marks = tb.marks[:10]
	_, messages := tb.play(t, lab.Config{Learn: true}, 0)
	if last := messages[len(messages)-1]; !strings.Contains(last.Hint, "marks have stopped") || !(tb.meanError(messages, len(messages)-50) < 0.5) {
		t.Errorf("%+v", last)
	}
}

func TestBadRowsAreRefusedAndTheChannelCarriesOn(t *testing.T) {
	var last wire.LabPrediction
	rig := newRig(t, lab.Config{Learn: true, OnChannel: func(r *lab.Result) { last = r.Prediction }})
	for _, c := range []struct {
		seconds float64
		names   string
		err     error
		run     string
		index   int64
	}{
		{1, "a b", nil, "", 1}, {2, "b a", nil, "", 2}, {3, "a", nil, "", 3},
		{3, "a b", lab.ErrRowOrder, "", 3}, {2.5, "a b", lab.ErrRowOrder, "", 3}, {4, "a c", lab.ErrRowColumns, "", 3},
		{5, "a b", nil, "", 4}, {0, "c", nil, "restart-1", 1},
	} {
		names := strings.Fields(c.names)
		err := rig.PushRow("c", lab.Row{Time: at(c.seconds), Names: names, Values: make([]float64, len(names))})
		if !errors.Is(err, c.err) || last.Run != c.run || last.Index != c.index || last.Status != wire.Learning {
			t.Errorf("%v: %v, and then %+v", c, err, last)
		}
	}
}

func TestSignalThatNoBundleFitsIsLearnedAtItsOwnScale(t *testing.T) {
	b := newBench(t, loadModel(t, "lanl"), 0)
	if err := b.rig.Reconfigure(lab.Config{Model: loadModel(t, "lanl"), Learn: true}, 0); err != nil {
		t.Fatal(err)
	}
	var features []float64
	record := b.OnResult
	b.OnResult = func(r *lab.Result) { record(r); features = slices.Clone(r.Features) }
	volts := amplified(simulated().windows[0], 1.0/4096, 10)
	var statuses []wire.Status
	for i := range int64(12) {
		if i%5 == 2 {
			_ = b.rig.Mark(wire.Failure{Index: i*size + 1, HasIndex: true})
		}
		statuses = append(statuses, b.send(volts).Status)
	}
	if got, want := slices.Compact(statuses), []wire.Status{wire.OutOfRange, wire.Learning, wire.OK}; !slices.Equal(got, want) {
		t.Errorf("statuses %v, want %v", got, want)
	}
	// Unscaled, the features would measure only the dither of 0.5 counts.
	if floor := features[slices.Index(loadModel(t, "lanl").Features(), "percentile_roll50_std_20")]; floor < 2 || floor > 4 {
		t.Errorf("the noise floor is %v, want about 3", floor)
	}
}

func TestNextRunLearnsFromTheFeaturesOfANewBundle(t *testing.T) {
	b := newBench(t, loadModel(t, "lanl"), 0)
	play := func(model, run string) (inputs int) {
		if err := b.rig.Reconfigure(lab.Config{Model: loadModel(t, model), Learn: true}, 0); err != nil {
			t.Fatal(err)
		}
		for i := range 7 {
			if i%4 == 1 {
				_ = b.rig.Mark(wire.Failure{Run: run, Index: b.next + 1, HasIndex: true})
			}
			chunk := b.chunk(simulated().windows[i])
			chunk.Run = run
			b.push(chunk)
		}
		bundle, err := lab.LearnedBundle("saved", "", map[string]*lab.Learned{"c": b.Learned()})
		if err != nil {
			t.Fatal(err)
		}
		return len(bundle.Lab.Learned[0].Inputs)
	}
	if got, want := []int{play("lanl", "a"), play("lanl-mel", "a"), play("lanl-mel", "b")}, []int{4, 4, 33}; !slices.Equal(got, want) {
		t.Errorf("it learned from %v features, want %v", got, want)
	}
}

func FuzzParseLearned(f *testing.F) {
	rig, _ := lab.NewRig(lab.Config{Learn: true})
	tb := newTable(1, 2)
	_, _ = rig.Mark(tb.marks[0]), rig.Mark(tb.marks[1])
	for _, row := range tb.rows {
		_ = rig.PushRow("c", row)
	}
	data, _ := rig.Channel("c").Learned().MarshalBinary()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := lab.ParseLearned(data); err != nil && !errors.Is(err, lab.ErrLearnedFormat) {
			t.Error(err)
		}
	})
}
