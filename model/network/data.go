package network

import (
	"fmt"
	"math"

	"github.com/labquake/streamd/model/internal/num"
)

// Data is a table of windows.
type Data struct {
	X   [][]float64 // a row of features for each window; NaN and infinities are missing values
	TTF []float64   // seconds to failure
	TSF []float64   // seconds since failure; NaN where unknown, or nil if none is known
}

func (d Data) check(inputs int) error {
	if len(d.TTF) != len(d.X) || d.TSF != nil && len(d.TSF) != len(d.X) {
		return fmt.Errorf("%d rows have %d times to failure and %d times since failure", len(d.X), len(d.TTF), len(d.TSF))
	}
	for i, row := range d.X {
		if len(row) != inputs {
			return fmt.Errorf("row %d has %d features: want %d", i, len(row), inputs)
		}
		if !num.Finite(d.TTF[i]) || d.TTF[i] < 0 {
			return fmt.Errorf("row %d has a time to failure of %v: want zero seconds or more", i, d.TTF[i])
		}
	}
	return nil
}

func (d Data) examples(s scaling) []example {
	examples, inputs := make([]example, len(d.X)), len(s.Features)
	values := make([]float32, len(d.X)*inputs)
	for i, row := range d.X {
		e := example{input: values[i*inputs:][:inputs], ttf: d.TTF[i] / s.Seconds, tsf: math.NaN()}
		s.apply(e.input, row)
		if d.TSF != nil && num.Finite(d.TSF[i]) {
			e.tsf = d.TSF[i] / s.Seconds
		}
		if d.TTF[i] < ImminentSeconds {
			e.imminent = 1
		}
		examples[i] = e
	}
	return examples
}
