// Package num holds the few numerical functions that several packages need and
// the standard library lacks.
package num

import (
	"math"
	"slices"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Logit returns the log of the odds of p.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Sigmoid is the inverse of [Logit].
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Pick appends the given columns of a row to dst.
func Pick(dst, row []float64, columns []int) []float64 {
	dst = slices.Grow(dst, len(columns))
	for _, column := range columns {
		dst = append(dst, row[column])
	}
	return dst
}
