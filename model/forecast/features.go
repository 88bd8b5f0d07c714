package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast/internal/generic"
)

// A row holds the paper's 60 features, then these two, then the generic
// features if any is asked for.
const (
	featureBPositive = catalog.FeatureCount + iota
	featureAPositive
	firstGeneric
)

// magnitudeBin is the step to which agencies report magnitudes.
const magnitudeBin = 0.1

// ErrUnknownFeature means that a name is in no feature set.
var ErrUnknownFeature = errors.New("unknown feature")

var featureNames = slices.Concat(catalog.FeatureNames(), []string{"b_positive", "a_positive"}, generic.Names())

// FeatureSet returns the names in a set: "ssf", the paper's 60; "positive",
// those with b-positive and a-positive; "generic", the paper's control; or
// "all", the 60 and the control.
func FeatureSet(name string) ([]string, error) {
	ssf, control := featureNames[:catalog.FeatureCount], featureNames[firstGeneric:]
	switch name {
	case "ssf":
		return slices.Clone(ssf), nil
	case "positive":
		return slices.Clone(featureNames[:firstGeneric]), nil
	case "generic":
		return slices.Clone(control), nil
	case "all":
		return slices.Concat(ssf, control), nil
	}
	return nil, fmt.Errorf("unknown feature set %q: use ssf, positive, generic or all", name)
}

// Columns returns the place of each named feature in an [Extractor]'s row.
func Columns(names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i] = slices.Index(featureNames, name); columns[i] < 0 {
			return nil, fmt.Errorf("%w %q", ErrUnknownFeature, name)
		}
	}
	return columns, nil
}

// Extractor computes the row of features of any event in one series.
type Extractor struct {
	window  int
	ssf     *catalog.Extractor
	generic *generic.Extractor // nil unless a column needs it
	row     []float64

	positive bool // a column needs b-positive or a-positive
}

// NewExtractor returns an extractor whose rows hold at least the given columns.
func NewExtractor(window int, mc float64, columns []int, background catalog.Background) *Extractor {
	x := &Extractor{window: window, ssf: catalog.NewExtractor(window, mc, background), row: make([]float64, firstGeneric)}
	x.positive = slices.Contains(columns, featureBPositive) || slices.Contains(columns, featureAPositive)
	if slices.ContainsFunc(columns, func(column int) bool { return column >= firstGeneric }) {
		x.generic, x.row = generic.NewExtractor(window), make([]float64, len(featureNames))
	}
	return x
}

// Row returns the features of the last event given, valid until the next call.
// One that is undefined or infinite is NaN. Row returns nil unless a whole
// window of events precedes that one.
func (x *Extractor) Row(times, mags []float64) []float64 {
	n := len(times)
	if n <= x.window {
		return nil
	}
	x.ssf.Extract(x.row[:catalog.FeatureCount], times, mags, n-1)
	times, mags = times[n-x.window:], mags[n-x.window:]
	if x.positive {
		x.row[featureBPositive] = catalog.BPositive(mags, magnitudeBin, magnitudeBin)
		x.row[featureAPositive] = catalog.APositive(times, mags, magnitudeBin, magnitudeBin)
	}
	if x.generic != nil {
		x.generic.Extract(x.row[firstGeneric:], mags)
	}
	for i := featureBPositive; i < len(x.row); i++ {
		if math.IsInf(x.row[i], 0) {
			x.row[i] = math.NaN()
		}
	}
	return x.row
}
