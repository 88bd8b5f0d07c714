package tdms

import (
	"fmt"
	"math"
	"slices"
)

// rawInput is the input source of a scale that takes the stored values.
const rawInput = math.MaxUint32

// scaling turns stored values into the channel's unit.
type scaling struct {
	scaleID uint32 // of the DAQmx scaler that gives the stored values, or rawInput
	// polynomials are applied in turn. Each has its lowest coefficient first.
	polynomials [][]float64
}

// findScaling follows the scales from the last, which gives the result, back to the stored values.
// They are the channel's, or else its group's or the file's.
func findScaling(levels ...properties) (scaling, error) {
	s := scaling{scaleID: rawInput}
	i := slices.IndexFunc(levels, func(p properties) bool { return p.scales() > 0 })
	if i < 0 || levels[i].text("NI_Scaling_Status") == "scaled" {
		return s, nil
	}
	p := levels[i]
	for s.scaleID = uint32(p.scales() - 1); s.scaleID != rawInput; {
		prefix := fmt.Sprintf("NI_Scale[%d]_", s.scaleID)
		kind := p.text(prefix + "Scale_Type")
		if kind == "" {
			break // a DAQmx scaler has no properties
		}
		coefficients, err := p.polynomial(prefix, kind)
		if err != nil {
			return s, err
		}
		if s.polynomials = slices.Insert(s.polynomials, 0, coefficients); len(s.polynomials) > MaxScales {
			return s, fmt.Errorf("it has over %d scales, or they form a loop", MaxScales)
		}
		s.scaleID = rawInput
		if source, ok := p.number(prefix + kind + "_Input_Source"); ok {
			s.scaleID = uint32(int64(source))
		}
	}
	return s, nil
}

// scales returns how many scales the properties define.
func (p properties) scales() int {
	if n, ok := p.number("NI_Number_Of_Scales"); ok {
		return int(min(n, math.MaxInt32))
	}
	for n := MaxScales; n > 0 && p != nil; n-- {
		if p.text(fmt.Sprintf("NI_Scale[%d]_Scale_Type", n-1)) != "" {
			return n
		}
	}
	return 0
}

func (p properties) polynomial(prefix, kind string) (coefficients []float64, err error) {
	var names []string
	switch kind {
	case "Linear":
		names = []string{"Y_Intercept", "Slope"}
	case "Polynomial":
		size, stated := p.number(prefix + "Polynomial_Coefficients_Size")
		if !stated {
			size = 4
		}
		if !(size >= 1 && size <= MaxCoefficients) {
			return nil, fmt.Errorf("its scale has %g coefficients, and the limit is %d", size, MaxCoefficients)
		}
		for i := range int(size) {
			names = append(names, fmt.Sprintf("Coefficients[%d]", i))
		}
	default:
		return nil, fmt.Errorf("it has a scale of the type %.40q, and only linear and polynomial ones are read", kind)
	}
	for _, name := range names {
		c, ok := p.number(prefix + kind + "_" + name)
		if !ok {
			return nil, fmt.Errorf("its scale lacks the property %s%s_%s", prefix, kind, name)
		}
		coefficients = append(coefficients, c)
	}
	return coefficients, nil
}

// apply scales values by Horner's rule.
func (s *scaling) apply(values []float64) {
	for _, coefficients := range s.polynomials {
		for i, x := range values {
			y := coefficients[len(coefficients)-1]
			for k := len(coefficients) - 2; k >= 0; k-- {
				y = y*x + coefficients[k]
			}
			values[i] = y
		}
	}
}
