package forecasttrain

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/stack"
)

const (
	// ridge is a prior on a weight, with a spread of 0.25. A
	// catalogue holds few independent sequences, and large weights fitted to
	// them do not carry over to the next.
	ridge = 16
	// eventShare is the weight of all event times against that of all midnights.
	eventShare = 0.25
)

// sample is a row of a weight's fit.
type sample struct {
	stack.Observation
	midnight bool
}

// weigh returns the rows with their weights set.
func weigh(samples []sample, horizonDays float64) []stack.Observation {
	var midnights float64
	for _, s := range samples {
		midnights += indicator(s.midnight)
	}
	perMidnight := midnightWeight(horizonDays)
	perEvent := eventShare * perMidnight * midnights / (float64(len(samples)) - midnights)
	rows := make([]stack.Observation, len(samples))
	for i, s := range samples {
		rows[i] = s.Observation
		if rows[i].Weight = perEvent; s.midnight {
			rows[i].Weight = perMidnight
		}
	}
	return rows
}

// fitWeight returns the weight of one input, from rows that its model did not see. A
// weight fitted to noise gains half a nat on average, so it shrinks by that share of
// its gain, as in James and Stein's estimator. With no more gain than that it is 0.
func fitWeight(rows []stack.Observation) float64 {
	weights := stack.FitLogistic(rows, 1, ridge)
	var gain float64
	for _, row := range rows {
		gain += row.Weight * (logLoss(num.Sigmoid(row.Offset), row.Happened) - logLoss(num.Sigmoid(row.Margin(weights)), row.Happened))
	}
	return weights[0] * (1 - 0.5/max(gain, 0.5))
}

func logLoss(p float64, happened bool) float64 {
	const least = 1e-12
	if !happened {
		p = 1 - p
	}
	return -math.Log(max(p, least))
}

// fitX6 returns the baseline forecast from x6 alone.
func fitX6(q question, points []point, x6 []float64, baseRate float64) stack.Logistic {
	term := newTerm(points, x6)
	samples := make([]sample, len(points))
	for i, p := range points {
		o := stack.Observation{X: []float64{term.Centre(x6[i])}, Offset: num.Logit(baseRate), Happened: q.happens(p)}
		samples[i] = sample{o, p.midnight}
	}
	term.Weight = stack.FitLogistic(weigh(samples, q.days), 1, ridge)[0]
	return stack.Logistic{BaseRate: baseRate, Terms: []stack.Term{term}}
}

// midnightWeight counts the midnights of one horizon as one observation, since
// one event decides them all.
func midnightWeight(days float64) float64 { return min(1, 1/days) }

// newTerm returns an input's range over all points and its mean over the midnights.
func newTerm(points []point, inputs []float64) stack.Term {
	t := stack.Term{Low: math.Inf(1), High: math.Inf(-1)}
	var midnights float64
	for i, p := range points {
		t.Low, t.High = min(t.Low, inputs[i]), max(t.High, inputs[i])
		if p.midnight {
			midnights++
			t.Mean += (inputs[i] - t.Mean) / midnights
		}
	}
	return t
}
