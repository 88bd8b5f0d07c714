package network

import (
	"errors"
	"fmt"
	"math"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/network/internal/kernel"
)

const (
	// normEpsilon is added to the variance in batch normalisation, as in Keras.
	normEpsilon = 1e-3
	// overshoot is how many training ranges an input may lie outside its own before it is clamped.
	overshoot = 1
	// meanTarget is the mean time to failure in the heads' unit. The paper's learning rate and loss
	// weights suit cycles of about ten seconds, so every rig's cycles are scaled to that.
	meanTarget = 5
)

// scaling converts features to a network's units, and its outputs back to seconds.
type scaling struct {
	Features []featureScale `json:"features"`
	Seconds  float64        `json:"seconds_per_unit"`
}

// featureScale describes a feature's training values. Mean and Variance are taken after min-max
// scaling: since batch normalisation is the first layer, they are its exact running statistics.
type featureScale struct {
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Mean     float64 `json:"mean"`
	Variance float64 `json:"variance"`
}

func fitScaling(d Data) scaling {
	s := scaling{Features: make([]featureScale, len(d.X[0])), Seconds: stat.Mean(d.TTF, nil) / meanTarget}
	var known []float64
	for j := range s.Features {
		known = known[:0]
		for _, row := range d.X {
			if num.Finite(row[j]) {
				known = append(known, row[j])
			}
		}
		if len(known) == 0 {
			continue
		}
		f := &s.Features[j]
		f.Min, f.Max = floats.Min(known), floats.Max(known)
		for i, x := range known {
			known[i] = f.scale(x)
		}
		f.Mean, f.Variance = stat.PopMeanVariance(known, nil)
	}
	return s
}

func (f featureScale) scale(x float64) float64 {
	if !num.Finite(x) || f.Max == f.Min {
		return f.Mean
	}
	return min(max((x-f.Min)/(f.Max-f.Min), -overshoot), 1+overshoot)
}

func (s scaling) check(inputs int) error {
	if len(s.Features) != inputs {
		return fmt.Errorf("%d feature ranges for %d inputs", len(s.Features), inputs)
	}
	if !(s.Seconds > 0 && s.Seconds < math.MaxFloat32) {
		return errors.New("the mean time to failure must be above zero, and finite")
	}
	for j, f := range s.Features {
		if !(f.Min <= f.Max && num.Finite(f.Max-f.Min) && f.Mean >= 0 && f.Mean <= 1 && f.Variance >= 0 && f.Variance <= 1) {
			return fmt.Errorf("feature %d has impossible statistics: %+v", j, f)
		}
	}
	return nil
}

// apply min-max scales one row.
func (s scaling) apply(dst []float32, x []float64) {
	for j, f := range s.Features {
		dst[j] = float32(f.scale(x[j]))
	}
}

// standardize is batch normalisation, before its gain and bias, as a trained network does it.
func (s scaling) standardize(dst, input kernel.Matrix) {
	for j, f := range s.Features {
		standardizeRow(dst.Row(j), input.Row(j), f.Mean, f.Variance)
	}
}

// standardizeBatch is the same during training: by the statistics of the first n columns.
func standardizeBatch(dst, input kernel.Matrix, n int) {
	for j := range input.Rows {
		row := input.Row(j)
		standardizeRow(dst.Row(j), row, float64(f32.Mean(row[:n])), float64(f32.Variance(row[:n])))
	}
}

func standardizeRow(dst, x []float32, mean, variance float64) {
	gain := 1 / math.Sqrt(variance+normEpsilon)
	if len(x) == 1 { // a single prediction, where the call would cost more than the arithmetic
		dst[0] = float32(x[0]*float32(gain)) + float32(-mean*gain)
		return
	}
	f32.Affine(dst, x, float32(gain), float32(-mean*gain))
}
