// Package num holds the few numerical functions that several packages need and
// the standard library lacks.
package num

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Text writes x for a reader, to so many significant digits. Unlike %g, it writes out a large number.
func Text(x float64, digits int) string {
	text := strconv.FormatFloat(x, 'g', digits, 64)
	if strings.Contains(text, "e+") && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return text
}

// Logit returns the log of the odds of p.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Sigmoid is the inverse of [Logit].
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Median returns the middle one of the values that are not NaN, or the mean of the middle two.
// It is NaN if there are none.
func Median(values []float64) float64 {
	var few [32]float64
	sorted := sortKnown(few[:0], values)
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Quantile returns the least of the values that at least a share p of them do not exceed. It leaves
// out NaN, and is NaN if nothing is left.
func Quantile(values []float64, p float64) float64 {
	sorted := sortKnown(nil, values)
	return sorted[max(int(math.Ceil(p*float64(len(sorted))))-1, 0)]
}

// sortKnown returns, in dst, the values that are not NaN in rising order, or else one NaN.
func sortKnown(dst, values []float64) []float64 {
	if dst = slices.DeleteFunc(append(dst, values...), math.IsNaN); len(dst) == 0 {
		return append(dst, math.NaN())
	}
	slices.Sort(dst)
	return dst
}

// Pick appends the given columns of a row to dst.
func Pick(dst, row []float64, columns []int) []float64 {
	dst = slices.Grow(dst, len(columns))
	for _, column := range columns {
		dst = append(dst, row[column])
	}
	return dst
}
