package dsp

import (
	"math"

	"github.com/labquake/streamd/dsp/internal/kernel"
)

// A Summary describes raw samples: enough to tell a dead, clipped or wrongly scaled
// sensor from a working one.
type Summary struct {
	Finite       bool // no sample is NaN or infinite; if false, the other fields are zero
	Min, Max     float64
	AtMin, AtMax int // how many samples equal Min and Max
	Mean         float64
	Std          float64 // the sample standard deviation, which is the feature "std"
}

// Inspect summarises a window of any length, without allocating. The results are in the unit of
// the samples. Mean and Std are good to a millionth of Std, which
// is √(Σ(x-Mean)²/(n-1)), or 0 for one sample.
func Inspect(window []float32) Summary {
	if len(window) == 0 {
		return Summary{Finite: true}
	}
	// The window is read in parts, so that counting the extremes rereads only the parts that hold one.
	var lows, highs [128]float32
	size := (len(window)/len(lows)/64 + 1) * 64
	part := func(i int) []float32 { return window[i*size : min((i+1)*size, len(window))] }
	parts := (len(window) + size - 1) / size

	centre, lo, hi := float64(window[0]), infinity, -infinity
	var total, squares float64
	for i := range parts {
		var t, s float64
		lows[i], highs[i], t, s = kernel.Moments(part(i), centre)
		lo, hi, total, squares = min(lo, lows[i]), max(hi, highs[i]), total+t, squares+s
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return Summary{}
	}

	n := float64(len(window))
	s := Summary{Finite: true, Min: float64(lo), Max: float64(hi), Mean: centre + total/n}
	s.Std = math.Sqrt(max(squares-total*total/n, 0) / max(n-1, 1))
	for i := range parts {
		if lows[i] == lo {
			s.AtMin += countEqual(part(i), lo)
		}
		if highs[i] == hi {
			s.AtMax += countEqual(part(i), hi)
		}
	}
	return s
}

func countEqual(x []float32, value float32) (count int) {
	for _, v := range x {
		if v == value {
			count++
		}
	}
	return count
}
