package trees

import (
	"errors"
	"fmt"
	"math"
)

const (
	// maxRows leaves the fixed-point sums at least four bits for an average row.
	maxRows = 1 << 25
	// maxMagnitude bounds labels and weights, so that squared sums stay finite.
	maxMagnitude = 1e50
)

// Data is a table to train or validate on. Training does not change it.
type Data struct {
	X      [][]float64 // rows; NaN is a missing value
	Y      []float64
	Weight []float64 // optional
	Names  []string  // optional; any text
}

func (d *Data) check(features int) error {
	switch rows := len(d.X); {
	case rows == 0:
		return errors.New("there are no rows")
	case rows > maxRows:
		return fmt.Errorf("%d rows is over the limit of %d", rows, maxRows)
	case features < 1 || features > maxFeatures:
		return fmt.Errorf("there are %d features: there must be 1 to %d", features, maxFeatures)
	case len(d.Y) != rows:
		return fmt.Errorf("there are %d labels for %d rows", len(d.Y), rows)
	case d.Weight != nil && len(d.Weight) != rows:
		return fmt.Errorf("there are %d weights for %d rows", len(d.Weight), rows)
	case d.Names != nil && len(d.Names) != features:
		return fmt.Errorf("there are %d names for %d features", len(d.Names), features)
	}
	total := 0.0
	for i, row := range d.X {
		weight := weightAt(d.Weight, i)
		switch {
		case len(row) != features:
			return fmt.Errorf("row %d has %d features, not %d", i+1, len(row), features)
		case !(math.Abs(d.Y[i]) <= maxMagnitude):
			return fmt.Errorf("row %d has the label %v: it must be a number within ±%g", i+1, d.Y[i], maxMagnitude)
		case !(weight >= 0 && weight <= maxMagnitude):
			return fmt.Errorf("row %d has the weight %v: it must be 0 to %g", i+1, weight, maxMagnitude)
		}
		total += weight
	}
	if total == 0 {
		return errors.New("every weight is 0")
	}
	return checkNames(d.Names)
}

func checkNames(names []string) error {
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		if name == "" {
			return fmt.Errorf("feature %d has no name", i+1)
		}
		if seen[name] {
			return fmt.Errorf("two features are named %.80q", name)
		}
		seen[name] = true
	}
	return nil
}

func (p *Params) checkLabels(labels []float64) error {
	for i, label := range labels {
		if p.Loss == Logistic && (label < 0 || label > 1) {
			return fmt.Errorf("row %d has the label %v: the logistic loss needs 0 to 1", i+1, label)
		}
	}
	return nil
}

func weightAt(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}
