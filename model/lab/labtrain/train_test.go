package labtrain

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/wire"
)

const step = 0.0375

// madeUp is a table whose features show, with noise, how far each cycle has
// gone. Lengths are in windows; a burst comes two windows before each failure.
func madeUp(names []string, lengths ...int) *scan.Series {
	random := rand.New(rand.NewPCG(1, 1))
	s := &scan.Series{Channel: "ch1"}
	for _, length := range lengths {
		for left := length; left > 0; left-- {
			r := lab.WindowResult{Amplitude: 5 + random.Float64(), Estimates: sensor.NoEstimates()}
			if left == 2 {
				r.Amplitude = 100
			}
			for range names {
				r.Features = append(r.Features, 3-float64(left)/float64(length)+0.2*random.NormFloat64())
			}
			n := len(s.Windows)
			s.Windows = append(s.Windows, scan.Window{
				Window: ingest.Window{Index: int64(n+1) * dsp.WindowSize, Run: "run", NewRun: n == 0, Rate: 4e6},
				Names:  names, Scale: 1, Result: r, TTF: (float64(left) - 0.5) * step,
			})
		}
	}
	return s
}

var (
	core      = featureSet("core")
	sixCycles = []int{5, 20, 24, 18, 22, 19, 21}
	quick     = Config{Name: "test", Folds: 2, Quick: true, Seed: 1}
)

func mustTrain(t *testing.T, c Config, series ...*scan.Series) *Result {
	t.Helper()
	result, err := Train(t.Context(), series, c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCyclesStartWhereTheLabelRises(t *testing.T) {
	s := madeUp(core, 3, 10, 12, 11)
	s.Windows = s.Windows[:30]
	d, err := newDataset(s)
	if err != nil {
		t.Fatal(err)
	}
	if want := []cycle{{0, 3, false}, {3, 13, true}, {13, 25, true}, {25, 30, false}}; !slices.Equal(d.cycles, want) {
		t.Errorf("cycles %v, want %v", d.cycles, want)
	}
	if !math.IsNaN(d.tsf[2]) || math.Abs(d.tsf[4]-1.5*step) > 1e-9 {
		t.Errorf("times since failure %v", d.tsf[:5])
	}
}

func TestHeldOutLabelsNeverReachTheirPredictions(t *testing.T) {
	predict := func(shift float64) (messages []wire.LabPrediction) {
		d, err := newDataset(madeUp(core, sixCycles...))
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range d.rows([]int{3}) {
			d.Windows[i].TTF += shift
			d.tsf[i] += shift
		}
		f := &fitter{dataset: d, networks: network.DefaultConfig, cores: make(chan struct{}, 2)}
		f.startProgress(Config{}, 1)
		outcomes, err := f.holdOut(t.Context(), []int{3}, recipes(core), false)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range outcomes {
			messages = append(messages, o.Message)
		}
		return messages
	}
	if honest, changed := predict(0), predict(7); len(honest) != 18 || !reflect.DeepEqual(honest, changed) {
		t.Error("changing a held-out cycle's labels changed its predictions")
	}
}

func TestTrainingIsRepeatableAndBeatsTheConstant(t *testing.T) {
	if testing.Short() {
		t.Skip("trains twice")
	}
	first, second := mustTrain(t, quick, madeUp(core, sixCycles...)), mustTrain(t, quick, madeUp(core, sixCycles...))
	a, errA := first.Bundle.Bytes()
	b, errB := second.Bundle.Bytes()
	if errA != nil || errB != nil || !bytes.Equal(a, b) {
		t.Errorf("two runs with one seed differ (%v, %v)", errA, errB)
	}
	scores := first.Channels[0].LabScores
	constant, _ := scores.Find(ConstantName)
	tracked, _ := scores.Find(TrackedName)
	if scores.Cycles != 6 || scores.Windows != 124 || !(tracked.MAE < 0.5*constant.MAE) {
		t.Errorf("%+v", scores)
	}
}

func TestPaperProtocolComparesWithAndWithoutMel(t *testing.T) {
	if testing.Short() {
		t.Skip("trains twelve networks")
	}
	lengths := slices.Repeat([]int{8}, 16)
	lengths[3] = 30 // not one of the paper's
	result := mustTrain(t, Config{Paper: true}, madeUp(featureSet("paper"), lengths...))
	if c := result.Channels[0]; c.Windows != 80 || len(c.Predictors) != 8 || c.predictor.Spec.Tracker != nil {
		t.Errorf("%+v", c.LabScores)
	}
}

func TestJointCountdownIsScored(t *testing.T) {
	// Three channels whose errors are -1, 0.25 and 2 s. Their median errs by 0.25 s, but the
	// first message comes before the rig knows of the other two.
	var channels []*ChannelResult
	for name, miss := range []float64{-1, 0.25, 2} {
		d, err := newDataset(madeUp(core, 5, 5))
		if err != nil {
			t.Fatal(err)
		}
		c := &ChannelResult{data: d, LabScores: &model.LabScores{}}
		for i, w := range d.Windows {
			o := Outcome{window: i, Cycle: i / 5, Truth: w.TTF + 1}
			o.Message = wire.LabPrediction{Channel: strconv.Itoa(name), Index: w.Index, Countdown: wire.Countdown{TTF: wire.Number(o.Truth + miss)}}
			c.Outcomes = append(c.Outcomes, o)
		}
		channels = append(channels, c)
	}
	if s := scoreJoint(channels); s.Windows != 10 || s.Cycles != 2 || math.Abs(s.Predictors[0].MAE-(1+9*0.25)/10) > 1e-9 {
		t.Errorf("%+v", s)
	}
}

func TestUnusableDataIsRefusedWithItsCause(t *testing.T) {
	each := func(change func(i int, w *scan.Window)) *scan.Series {
		s := madeUp(core, sixCycles...)
		for i := range s.Windows {
			change(i, &s.Windows[i])
		}
		return s
	}
	for cause, series := range map[string]*scan.Series{
		"3 whole cycles and at least 4": madeUp(core, 5, 20, 20, 20),
		"no failure marks":              each(func(_ int, w *scan.Window) { w.TTF = math.NaN() }),
		"must be 0 or more":             each(func(_ int, w *scan.Window) { w.TTF -= 0.1 }),
		"rate is near 2e+06":            each(func(_ int, w *scan.Window) { w.TTF *= 2 }),
		"scales differ":                 each(func(i int, w *scan.Window) { w.Scale = float64(1 + i/60) }),
		"the last is flat":              each(func(_ int, w *scan.Window) { w.Result.Refuse(wire.Flat, "") }),
	} {
		if _, err := Train(t.Context(), []*scan.Series{series}, quick); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, []*scan.Series{madeUp(core, sixCycles...)}, quick); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFoldLeavesEnoughToTrainOn(t *testing.T) {
	for cycles := MinCycles; cycles < 40; cycles++ {
		d, err := newDataset(madeUp(core, slices.Repeat([]int{5}, cycles)...))
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range []int{2, 3, 15} {
			folds := d.outerFolds(n)
			short := slices.ContainsFunc(folds, func(fold []int) bool { return len(fold) == 0 || cycles-len(fold) < innerFolds })
			if short || !slices.Equal(slices.Concat(folds...), d.allCycles()) {
				t.Errorf("%d cycles in %d folds: %v", cycles, n, folds)
			}
		}
	}
}

func TestScoresByHand(t *testing.T) {
	var outcomes []Outcome
	for i, truth := range []float64{4, 1, 6, 1.5} {
		value := []float64{3, 1.5, 3, 1.5}[i]
		o := Outcome{Cycle: i / 2, Truth: truth, Values: map[string]float64{TrackedName: value}}
		o.Message.TTFLow, o.Message.TTFHigh = wire.Number(value-1), wire.Number(value+1)
		outcomes = append(outcomes, o)
	}
	scores := score("", outcomes)
	// The errors are 1 and 0.5, then 3 and 0. Two cycles resample to means of 0.75 to 1.5.
	if s := scores.Predictors[0]; len(scores.Predictors) != 1 || s.MAE != 1.125 || s.LateMAE != 0.25 || s.Low != 0.75 || s.High != 1.5 || *scores.Coverage != 0.75 {
		t.Errorf("%+v", scores)
	}
}

func TestScoresSayWhatTheyCouldNotMeasure(t *testing.T) {
	// One cycle, cut off before its last 2 s, and an interval that misses.
	o := Outcome{Truth: 5, Values: map[string]float64{TrackedName: 3}}
	o.Message.TTFLow, o.Message.TTFHigh = wire.Number(2), wire.Number(4)
	result := Result{Bundle: &model.Bundle{}, Channels: []*ChannelResult{{LabScores: score("", []Outcome{o})}}}
	var text strings.Builder
	result.WriteText(&text)
	if err := result.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{"tracked 2.000 - - -", "holds 0.0%", "too narrow", "is rough", `"mae_s": 2 }`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}
