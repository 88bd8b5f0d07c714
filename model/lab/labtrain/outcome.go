package labtrain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/wire"
)

// The predictors, as the scores name them.
const (
	ConstantName = "constant"
	ClockName    = "clock"
	// RollingClockName is the mean length of the last five cycles, less the time since the last mark.
	RollingClockName = "rolling clock"
	TreesName        = "trees"
	NN1DName         = "nn-1d"
	NN2DName         = "nn-2d"
	StackName        = "stack"
	TrackedName      = "tracked"
	// LearnedName and SignalName are ttf_s and signal_ttf_s of a model that a rig has learned.
	LearnedName = "learned"
	SignalName  = "signal"
	JointName   = "joint"
	// ForgetfulName is the tracker without its use of the previous cycle's length.
	ForgetfulName = "tracked without the previous cycle"
)

// Outcome is what was predicted for one labelled window.
type Outcome struct {
	Cycle   int
	Truth   float64 // the true time to failure, in seconds
	Message wire.LabPrediction
	Values  map[string]float64 // by predictor; one that gave no value is left out
	Targets map[string]float64 // the true values that are known

	file        int     // the position of its file among the paths, or of its run
	seconds     float64 // within its run
	usual       float64 // the seconds between failures that the model expects
	window      int     // its position in the series, if there is one
	interrupted bool    // the rig had given up on the cycle's length
}

func (o *Outcome) set(predictor string, value float64) {
	if !math.IsNaN(value) {
		o.Values[predictor] = value
	}
}

// leadIn is how many cycles before a fold the rig starts. The tracker uses the
// previous cycle's length, so it must have seen the two failures around it.
const leadIn = 2

// follow takes consecutive cycles through a predictor as the daemon would. If
// estimate is false, the windows hold the predictor's estimates already.
func (d *dataset) follow(p *sensor.Predictor, cycles []int, estimate bool) []Outcome {
	from := 0
	if first := cycles[0] - leadIn; first > 0 {
		from = d.cycles[first].from
	}
	worker := sensor.NewWorker()
	served, forgetful := d.serve(p), d.serve(withoutMemory(p))
	var outcomes []Outcome
	for _, number := range cycles {
		c, lengths := d.cycles[number], d.lengthsBefore(number)
		for i := from; i < c.to; i++ {
			w := d.Windows[i] // a copy, as other folds read the same windows
			if estimate {
				p.Estimate(&w.Result, worker)
			}
			message, plain := served.Step(w.Window, &w.Result).Prediction, forgetful.Step(w.Window, &w.Result).Prediction
			if i < c.from || math.IsNaN(w.TTF) {
				continue
			}
			o := Outcome{file: w.File, window: i, Cycle: number, Truth: w.TTF, Message: message, Values: map[string]float64{}, Targets: d.truths(i), seconds: d.seconds(i)}
			o.Message.Estimates = slices.Clone(message.Estimates)
			o.set(RollingClockName, rollingClock(lengths, d.tsf[i]))
			o.set(TreesName, w.Result.Estimates.Trees)
			o.set(NN2DName, w.Result.Estimates.Network)
			o.set(StackName, w.Result.Estimates.Stack)
			if p.Spec.Tracker != nil {
				o.set(TrackedName, wire.Value(message.TTF))
				o.set(ForgetfulName, wire.Value(plain.TTF))
				o.usual = p.Spec.Tracker.Cycle
				o.set(ConstantName, p.Spec.MedianTTF)
				o.set(ClockName, max(p.Spec.Tracker.Cycle-wire.Value(message.TSF), 0))
			}
			outcomes = append(outcomes, o)
		}
		from = c.to
	}
	return outcomes
}

// rollingClock returns the baseline that needs no signal, or NaN before the first whole cycle.
func rollingClock(lengths []float64, elapsed float64) float64 {
	return max(stat.Mean(lengths[max(len(lengths)-learn.RollingCycles, 0):], nil)-elapsed, 0)
}

// lengthsBefore returns the lengths of the cycles that lead up to one within its run, oldest first.
func (d *dataset) lengthsBefore(number int) (lengths []float64) {
	for k := number - 1; k >= max(number-learn.RollingCycles, 0); k-- {
		first := d.cycles[k].from
		if math.IsNaN(d.tsf[first] + d.tsf[d.cycles[k+1].from]) {
			break
		}
		lengths = append(lengths, d.tsf[first]+d.Windows[first].TTF)
	}
	slices.Reverse(lengths)
	return lengths
}

// serve returns the channel of a new rig whose model is p.
func (d *dataset) serve(p *sensor.Predictor) *lab.Channel {
	rig, _ := lab.NewRig(lab.Config{Model: sensor.ModelOf(p, d.rate)}) // only a missing model is refused
	return rig.Channel(d.Channel)
}

func withoutMemory(p *sensor.Predictor) *sensor.Predictor {
	forgetful := *p
	if p.Spec.Tracker != nil {
		params := *p.Spec.Tracker
		params.Memory = 0
		forgetful.Spec.Tracker = &params
	}
	return &forgetful
}

// merge adds another recipe's values for the same windows, under its suffix.
func merge(outcomes, others []Outcome, suffix string) []Outcome {
	if suffix == "" {
		return others
	}
	for i, other := range others {
		for name, value := range other.Values {
			outcomes[i].Values[name+suffix] = value
		}
	}
	return outcomes
}
