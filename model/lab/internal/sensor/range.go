package sensor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
)

// rangeFeatures describe a sensor's background and hardly move in a burst: the
// rate of peaks, the noise floor (twice, as the feature sets differ there) and
// the shape of the spectrum.
var rangeFeatures = []string{
	"num_peaks_2_denoise_simple", "percentile_roll50_std_20", "percentile_roll20_std_50", "mfcc_mean4", "mfcc_mean18",
}

const (
	rangeMargin    = 0.3 // beyond the training values, as a share of their spread
	loudShare      = 0.1 // of the training windows
	distanceMargin = 2.5 // times the distance that holds 99% of the others

	rangeAdvice = "Check the gain, the unit (Streamd-Scale), the byte order (Streamd-Format) and the rate. " + trainHint
)

// RangeFeatures returns those of names that the range check uses.
func RangeFeatures(names []string) []string {
	return slices.DeleteFunc(slices.Clone(rangeFeatures), func(name string) bool { return !slices.Contains(names, name) })
}

// Bounds returns the accepted range of a feature whose training values ran from low to high.
func Bounds(name string, low, high float64) model.LabFeatureRange {
	margin := rangeMargin * (high - low)
	bounds := model.LabFeatureRange{Name: name, Low: low - margin, High: high + margin, Mean: (low + high) / 2}
	if low > 0 && name != "mfcc_mean4" && name != "mfcc_mean18" {
		// A level or a count stays positive, however high bursts take it.
		bounds.Low = max(bounds.Low, low/4)
	}
	return bounds
}

// FitRange bounds the training windows, of which there must be several, read
// with the named features.
func FitRange(names []string, results []*WindowResult) model.LabRange {
	var bounds model.LabRange
	used := RangeFeatures(names)
	if len(used) == 0 {
		return bounds
	}
	columns, _ := Columns(names, used) // used is drawn from names
	values := make([]float64, len(results))
	for j, name := range used {
		for i, r := range results {
			values[i] = r.Features[columns[j]]
		}
		bounds.Features = append(bounds.Features, Bounds(name, floats.Min(values), floats.Max(values)))
	}
	for i, r := range results {
		values[i] = r.Amplitude
	}
	if floats.HasNaN(values) {
		return bounds
	}
	loud := num.Quantile(values, 1-loudShare)
	var quiet []float64
	for _, r := range results {
		if r.Amplitude <= loud {
			quiet = num.Pick(quiet, r.Features, columns)
		}
	}
	fitDistance(&bounds, mat.NewDense(len(quiet)/len(used), len(used), quiet), loud)
	return bounds
}

// fitDistance adds the joint check, unless the features are too few or too
// alike to have a covariance.
func fitDistance(bounds *model.LabRange, quiet *mat.Dense, loud float64) {
	rows, _ := quiet.Dims()
	var covariance mat.SymDense
	var precision mat.Dense
	stat.CovarianceMatrix(&covariance, quiet, nil)
	if precision.Inverse(&covariance) != nil || floats.HasNaN(precision.RawMatrix().Data) {
		return
	}
	for j := range bounds.Features {
		bounds.Features[j].Mean = stat.Mean(mat.Col(nil, j, quiet), nil)
	}
	bounds.Precision, bounds.Loud = precision.RawMatrix().Data, loud
	distances := make([]float64, rows)
	for i := range distances {
		distances[i] = distance(bounds, quiet.RawRowView(i))
	}
	bounds.Distance = distanceMargin * num.Quantile(distances, 0.99)
}

func distance(bounds *model.LabRange, x []float64) float64 {
	var sum float64
	for i, a := range bounds.Features {
		for j, b := range bounds.Features {
			sum += (x[i] - a.Mean) * bounds.Precision[i*len(x)+j] * (x[j] - b.Mean)
		}
	}
	return math.Sqrt(sum)
}

// outOfRange says why a window with the range features x is unlike the
// training data, or returns "".
func outOfRange(bounds *model.LabRange, x []float64, amplitude float64) string {
	for i, f := range bounds.Features {
		if !(f.Low <= x[i] && x[i] <= f.High) {
			return fmt.Sprintf("%s: %s is %s, and the model accepts %s to %s. %s",
				difference(f, x[i]), f.Name, num.Text(x[i], 4), num.Text(f.Low, 4), num.Text(f.High, 4), rangeAdvice)
		}
	}
	if len(bounds.Precision) > 0 && amplitude < bounds.Loud && distance(bounds, x) > bounds.Distance {
		return "The noise floor and the spectrum are unlike the training data's. " + rangeAdvice
	}
	return ""
}

// difference says in words what it means that a feature is outside its bounds.
func difference(f model.LabFeatureRange, value float64) string {
	switch {
	case !isLevel(f.Name):
		return "This signal is unlike the model's"
	case value < f.Low:
		return "This signal is much quieter than the model's"
	}
	return "This signal is much louder than the model's"
}

// isLevel reports whether a feature grows with the loudness of the signal.
func isLevel(name string) bool {
	return strings.HasPrefix(name, "num_peaks") || strings.HasPrefix(name, "percentile_roll")
}
