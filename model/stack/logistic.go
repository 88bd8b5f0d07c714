package stack

import (
	"math"

	"github.com/labquake/streamd/model/internal/num"
)

// Logistic turns several scores into one probability. Each input is held
// within the range seen in training and centred on its training mean, so that
// with zero weights, or with average inputs, it gives the base rate.
type Logistic struct {
	BaseRate float64 `json:"base_rate"`
	Terms    []Term  `json:"terms"`
}

// Term is one input of a Logistic.
type Term struct {
	Weight float64 `json:"weight"`
	Mean   float64 `json:"mean"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Centre returns x, held within the term's range, less its mean.
func (t Term) Centre(x float64) float64 { return min(max(x, t.Low), t.High) - t.Mean }

// Predict returns the probability for x, which has a value for each term.
func (l Logistic) Predict(x []float64) float64 {
	offset := num.Logit(l.BaseRate)
	margin := offset
	for i, t := range l.Terms {
		margin += t.Weight * t.Centre(x[i])
	}
	if margin == offset {
		return l.BaseRate // with no rounding on the way there and back
	}
	return num.Sigmoid(margin)
}

// Observation is one row of a logistic fit.
type Observation struct {
	X        []float64 // centred inputs
	Offset   float64   // log-odds that the inputs add to
	Happened bool
	Weight   float64
}

// Margin returns the row's log-odds under the given weights.
func (o Observation) Margin(weights []float64) float64 {
	margin := o.Offset
	for j, w := range weights {
		margin += w * o.X[j]
	}
	return margin
}

// FitLogistic returns the weights, none negative, of the first inputs of each
// row that minimise the weighted log loss plus ridge/2 times their squares.
// There is no intercept. The ridge must be positive.
func FitLogistic(rows []Observation, inputs int, ridge float64) []float64 {
	const sweeps, tolerance, longestStep = 500, 1e-7, 0.5
	weights := make([]float64, inputs)
	for range sweeps {
		var moved float64
		for j, w := range weights { // Newton's method, one weight at a time
			slope, curvature := logLossDerivatives(rows, weights, j)
			step := (slope + ridge*w) / (curvature + ridge)
			weights[j] = max(0, w-min(max(step, -longestStep), longestStep))
			moved = max(moved, math.Abs(weights[j]-w))
		}
		if moved < tolerance {
			break
		}
	}
	return weights
}

func logLossDerivatives(rows []Observation, weights []float64, j int) (slope, curvature float64) {
	for _, row := range rows {
		p := num.Sigmoid(row.Margin(weights))
		residual := p
		if row.Happened {
			residual--
		}
		slope += row.Weight * residual * row.X[j]
		curvature += row.Weight * p * (1 - p) * row.X[j] * row.X[j]
	}
	return slope, curvature
}
