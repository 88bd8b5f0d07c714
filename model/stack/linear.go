// Package stack combines the predictions of several models into one.
//
// Fit a stack on predictions that the models made for rows they were not trained on: otherwise
// it rewards whichever model overfits most.
package stack

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/labquake/streamd/model/internal/num"
)

// rankTolerance is the size, relative to the largest, under which a singular value counts as zero.
const rankTolerance = 1e-8

// Linear is a weighted sum of predictions, with no intercept.
type Linear struct {
	Weights []float64 `json:"weights"`
}

// FitLinear finds the weights w that minimise Σ(x[i]·w - y[i])², by singular value
// decomposition. They may be negative, and need not add up to 1. x has a row for each value of y and a
// column for each model. Models that always agree share their weight equally.
func FitLinear(x [][]float64, y []float64) (Linear, error) {
	if len(x) == 0 || len(x[0]) == 0 || len(x) != len(y) {
		return Linear{}, fmt.Errorf("stack: %d rows of predictions for %d targets: want one for each, and at least one model", len(x), len(y))
	}
	design := mat.NewDense(len(x), len(x[0]), nil)
	for i, row := range x {
		if len(row) != len(x[0]) {
			return Linear{}, fmt.Errorf("stack: row %d has %d predictions: want %d", i, len(row), len(x[0]))
		}
		if sum := floats.Sum(row) + y[i]; !num.Finite(sum) {
			return Linear{}, fmt.Errorf("stack: row %d has predictions %v and target %v: want finite numbers", i, row, y[i])
		}
		design.SetRow(i, row)
	}
	var svd mat.SVD
	if !svd.Factorize(design, mat.SVDThin) {
		return Linear{}, errors.New("stack: least squares did not converge")
	}
	weights := make([]float64, len(x[0]))
	if rank := svd.Rank(rankTolerance); rank > 0 {
		svd.SolveVecTo(mat.NewVecDense(len(weights), weights), mat.NewVecDense(len(y), y), rank)
	}
	return Linear{weights}, nil
}

// Predict returns Σ Weights[j]·x[j], in the unit of the targets, where x has one prediction from
// each model. It panics unless x has a value for each weight.
func (l Linear) Predict(x []float64) float64 { return floats.Dot(l.Weights, x) }
