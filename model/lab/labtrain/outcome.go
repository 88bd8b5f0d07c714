package labtrain

import (
	"math"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// The predictors, as the scores name them.
const (
	constantName = "constant"
	clockName    = "clock"
	treesName    = "trees"
	nn1dName     = "nn-1d"
	nn2dName     = "nn-2d"
	stackName    = "stack"
	trackedName  = "tracked"
	// forgetfulName is the tracker without its use of the previous cycle's length.
	forgetfulName = "tracked without the previous cycle"
)

// outcome is what was predicted for one labelled window.
type outcome struct {
	window, cycle int
	truth         float64
	message       wire.LabPrediction
	values        map[string]float64 // by predictor; one that gave none is left out
}

func (o *outcome) set(predictor string, value float64) {
	if !math.IsNaN(value) {
		o.values[predictor] = value
	}
}

// leadIn is how many cycles before a fold the follower starts: it remembers
// the previous cycle's length, and so the two failures around it.
const leadIn = 2

// follow takes consecutive cycles through a predictor as the daemon would. If
// estimate is false, the readings hold the predictor's estimates already.
func (d *dataset) follow(p *lab.Predictor, cycles []int, estimate bool) []outcome {
	from := 0
	if first := cycles[0] - leadIn; first > 0 {
		from = d.cycles[first].from
	}
	worker := lab.NewWorker()
	follower, forgetful := lab.NewFollower("", d.Channel, "", p), forgetfulFollower(p)
	var outcomes []outcome
	for _, number := range cycles {
		c := d.cycles[number]
		for i := from; i < c.to; i++ {
			w := d.Windows[i] // a copy, as other folds read the same windows
			if estimate {
				p.Estimate(&w.Reading, worker)
			}
			message, plain := follower.Step(w.Window, &w.Reading), forgetful.Step(w.Window, &w.Reading)
			if i < c.from || math.IsNaN(w.TTF) {
				continue
			}
			o := outcome{window: i, cycle: number, truth: w.TTF, message: message, values: map[string]float64{}}
			o.set(treesName, w.Reading.Estimates.Trees)
			o.set(nn2dName, w.Reading.Estimates.Network)
			o.set(stackName, w.Reading.Estimates.Stack)
			if p.Spec.Tracker != nil {
				o.set(trackedName, wire.Value(message.TTF))
				o.set(forgetfulName, wire.Value(plain.TTF))
				o.set(constantName, p.Spec.MedianTTF)
				o.set(clockName, max(p.Spec.Tracker.Cycle-wire.Value(message.TSF), 0))
			}
			outcomes = append(outcomes, o)
		}
		from = c.to
	}
	return outcomes
}

func forgetfulFollower(p *lab.Predictor) *lab.Follower {
	forgetful := *p
	if p.Spec.Tracker != nil {
		params := *p.Spec.Tracker
		params.Memory = 0
		forgetful.Spec.Tracker = &params
	}
	return lab.NewFollower("", "", "", &forgetful)
}

// merge adds another recipe's values for the same windows, under its suffix.
func merge(outcomes, others []outcome, suffix string) []outcome {
	if suffix == "" {
		return others
	}
	for i, other := range others {
		for name, value := range other.values {
			outcomes[i].values[name+suffix] = value
		}
	}
	return outcomes
}
