package labtrain

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

const (
	lateSeconds = 2.0
	resamples   = 2000
)

// predictorNames are in the order of the table.
var predictorNames = []string{
	ConstantName, ClockName, RollingClockName, SignalName, LearnedName, TreesName, NN1DName, NN2DName, StackName, TrackedName, ForgetfulName, JointName,
	TreesName + WithoutMel, NN1DName + WithoutMel, NN2DName + WithoutMel, StackName + WithoutMel, TrackedName + WithoutMel,
}

// errorSum is a sum of absolute errors and their number.
type errorSum struct{ sum, count float64 }

func (e *errorSum) add(other errorSum) { e.sum, e.count = e.sum+other.sum, e.count+other.count }
func (e errorSum) mean() float64       { return e.sum / max(e.count, 1) }

// byCycle sums a predictor's errors in each cycle, over the windows whose truth
// is under limit. Outcomes come cycle by cycle.
func byCycle(outcomes []Outcome, predictor string, limit float64) []errorSum {
	var sums []errorSum
	for i, o := range outcomes {
		if i == 0 || o.Cycle != outcomes[i-1].Cycle {
			sums = append(sums, errorSum{})
		}
		if value, ok := o.Values[predictor]; ok && o.Truth < limit {
			sums[len(sums)-1].add(errorSum{math.Abs(value - o.Truth), 1})
		}
	}
	return sums
}

func total(sums []errorSum) (all errorSum) {
	for _, s := range sums {
		all.add(s)
	}
	return all
}

// meanWithInterval resamples whole cycles, since errors within one move
// together. What the cycles are too few to measure is 0.
func meanWithInterval(sums []errorSum) (mean, low, high float64) {
	sums = slices.DeleteFunc(slices.Clone(sums), func(s errorSum) bool { return s.count == 0 })
	if len(sums) < 2 {
		return total(sums).mean(), 0, 0
	}
	random := rand.New(rand.NewPCG(1, 1))
	means := make([]float64, resamples)
	for i := range means {
		var drawn errorSum
		for range sums {
			drawn.add(sums[random.IntN(len(sums))])
		}
		means[i] = drawn.mean()
	}
	slices.Sort(means)
	const tail = resamples / 40 // 2.5%
	return total(sums).mean(), means[tail], means[resamples-1-tail]
}

func score(protocol string, outcomes []Outcome) *model.LabScores {
	scores := &model.LabScores{Protocol: protocol, Windows: len(outcomes)}
	for _, name := range predictorNames {
		sums := byCycle(outcomes, name, math.Inf(1))
		scores.Cycles = len(sums)
		windows := int(total(sums).count)
		if windows == 0 {
			continue
		}
		var values pairs
		for _, o := range outcomes {
			if value, ok := o.Values[name]; ok {
				values.add(value, o.Truth)
			}
		}
		s := model.LabScore{Predictor: name, R2: values.rSquared(), Windows: windows}
		s.MAE, s.Low, s.High = meanWithInterval(sums)
		s.LateMAE, s.LateLow, s.LateHigh = meanWithInterval(byCycle(outcomes, name, lateSeconds))
		if tracked, _ := scores.Find(TrackedName); name != ForgetfulName || s.MAE != tracked.MAE {
			scores.Predictors = append(scores.Predictors, s)
		}
	}
	var inside, intervals float64
	for _, o := range outcomes {
		switch m := &o.Message; {
		case m.Status != wire.OK:
			scores.Unanswered++
		case m.TTFLow != nil:
			intervals++
			if *m.TTFLow <= o.Truth && o.Truth <= *m.TTFHigh {
				inside++
			}
		}
	}
	scores.Coverage = wire.Number(inside / intervals)
	scores.Targets, scores.Verdict = scoreTargets(outcomes), verdict(outcomes, scores)
	return scores
}

// ErrorByCycle returns a predictor's mean absolute error in each scored cycle, or NaN where it gave no value.
func (c *ChannelResult) ErrorByCycle(predictor string) (means []float64) {
	for _, s := range byCycle(c.Outcomes, predictor, math.Inf(1)) {
		means = append(means, s.sum/s.count)
	}
	return means
}
