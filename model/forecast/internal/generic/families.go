package generic

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
)

// family is a run of features computed together. compute is given a dst full of NaN,
// and does not write the features that are undefined.
type family struct {
	names   []string
	compute func(e *Extractor, dst []float64)
}

// together is a family of the space-separated names.
func together(names string, compute func(*Extractor, []float64)) family {
	return family{strings.Fields(names), compute}
}

func single(name string, compute func(*Extractor) float64) family {
	return family{[]string{name}, func(e *Extractor, dst []float64) { dst[0] = compute(e) }}
}

// each is a family with one feature for each value of a parameter.
func each[T any](format string, values []T, compute func(*Extractor, T) float64) family {
	return family{named(format, values...), func(e *Extractor, dst []float64) {
		for i, v := range values {
			dst[i] = compute(e, v)
		}
	}}
}

func named[T any](format string, values ...T) (names []string) {
	for _, v := range values {
		names = append(names, fmt.Sprintf(format, v))
	}
	return names
}

// upTo returns 0 to n-1.
func upTo(n int) (values []int) {
	for i := range n {
		values = append(values, i)
	}
	return values
}

// twentieths returns multiples of 0.05 from first on, with the rounding that shows in tsfresh's names.
func twentieths(first int) (values []pythonFloat) {
	for i := first; i < 20; i++ {
		values = append(values, pythonFloat(float64(i)*0.05))
	}
	return values
}

// pythonFloat prints a whole number with ".0".
type pythonFloat float64

func (f pythonFloat) String() string {
	if v := float64(f); v != math.Trunc(v) {
		return fmt.Sprint(v)
	}
	return fmt.Sprintf("%.1f", float64(f))
}

var (
	deciles  = []float64{0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9}
	binnings = []int{2, 3, 5, 10, 100}
)

// families lists every feature, in tsfresh's order.
var families = sync.OnceValue(func() []family { return slices.Concat(plainFamilies(), parameterFamilies()) })

func plainFamilies() []family {
	return []family{
		single("variance_larger_than_standard_deviation", func(e *Extractor) float64 { return indicator(e.variance > e.std) }),
		together("has_duplicate_max has_duplicate_min has_duplicate", (*Extractor).duplicates),
		single("sum_values", func(e *Extractor) float64 { return e.sum }),
		single("abs_energy", func(e *Extractor) float64 { return e.energy }),
		together("mean_abs_change mean_change mean_second_derivative_central", (*Extractor).meanChanges),
		single("median", func(e *Extractor) float64 { return quantile(e.sorted, 0.5) }),
		single("mean", func(e *Extractor) float64 { return e.mean }),
		single("length", func(e *Extractor) float64 { return e.n }),
		single("standard_deviation", func(e *Extractor) float64 { return e.std }),
		single("variation_coefficient", func(e *Extractor) float64 { return ratio(e.std, e.mean) }),
		single("variance", func(e *Extractor) float64 { return e.variance }),
		together("skewness kurtosis", (*Extractor).shape),
		single("root_mean_square", func(e *Extractor) float64 { return math.Sqrt(e.energy / e.n) }),
		single("absolute_sum_of_changes", (*Extractor).totalChange),
		together("longest_strike_below_mean longest_strike_above_mean count_above_mean count_below_mean", (*Extractor).sidesOfMean),
		together("last_location_of_maximum first_location_of_maximum last_location_of_minimum first_location_of_minimum", (*Extractor).locations),
		together(`percentage_of_reoccurring_values_to_all_values percentage_of_reoccurring_datapoints_to_all_datapoints
			sum_of_reoccurring_values sum_of_reoccurring_data_points ratio_value_number_to_time_series_length`, (*Extractor).repeats),
		single("sample_entropy", (*Extractor).sampleEntropy),
		single("maximum", func(e *Extractor) float64 { return e.hi }),
		single("absolute_maximum", func(e *Extractor) float64 { return max(e.hi, -e.lo) }),
		single("minimum", func(e *Extractor) float64 { return e.lo }),
		single("benford_correlation", (*Extractor).benford),
	}
}

func parameterFamilies() []family {
	return []family{
		each("time_reversal_asymmetry_statistic__lag_%d", []int{1, 2, 3}, (*Extractor).asymmetry),
		each("c3__lag_%d", []int{1, 2, 3}, (*Extractor).c3),
		together("cid_ce__normalize_True cid_ce__normalize_False", (*Extractor).complexity),
		each("symmetry_looking__r_%v", twentieths(0), (*Extractor).looksSymmetric),
		each("large_standard_deviation__r_%v", twentieths(1), func(e *Extractor, r pythonFloat) float64 { return indicator(e.std > float64(r)*(e.hi-e.lo)) }),
		each("quantile__q_%v", deciles, func(e *Extractor, level float64) float64 { return quantile(e.sorted, level) }),
		{named("autocorrelation__lag_%d", upTo(10)...), (*Extractor).autocorrelation},
		{named("agg_autocorrelation__f_agg_%q__maxlag_40", "mean", "median", "var"), (*Extractor).autocorrelationSummary},
		{named("partial_autocorrelation__lag_%d", upTo(partialLags)...), (*Extractor).partialAutocorrelation},
		each("number_cwt_peaks__n_%d", []int{1, widestPeak}, (*Extractor).waveletPeaks),
		each("number_peaks__n_%d", []int{1, 3, 5, 10, 50}, (*Extractor).peaks),
		single("binned_entropy__max_bins_10", func(e *Extractor) float64 { return e.binnedEntropy(e.sorted, 10) }),
		{named("index_mass_quantile__q_%v", deciles...), (*Extractor).massQuantiles},
		{waveletNames(), (*Extractor).waveletCoefficients},
		{named("spkt_welch_density__coeff_%d", densityBins...), (*Extractor).density},
		{named("ar_coefficient__coeff_%d__k_10", upTo(arOrder+1)...), (*Extractor).autoregression},
		{corridorNames(), (*Extractor).corridorChanges},
		{fourierNames(), (*Extractor).fourier},
		each("value_count__value_%v", []float64{0, 1, -1}, (*Extractor).occurrences),
		together("range_count__max_1__min_-1 range_count__max_0__min_-1000000000000.0 range_count__max_1000000000000.0__min_0", (*Extractor).rangeCounts),
		{named("approximate_entropy__m_2__r_%v", radii[:]...), (*Extractor).approximateEntropy},
		{named(`augmented_dickey_fuller__attr_%q__autolag_"AIC"`, "teststat", "pvalue", "usedlag"), (*Extractor).dickeyFuller},
		each("number_crossing_m__m_%v", []float64{0, -1, 1}, (*Extractor).crossings),
		{named("energy_ratio_by_chunks__num_segments_10__segment_focus_%d", upTo(10)...), (*Extractor).energyShares},
		each("ratio_beyond_r_sigma__r_%v", []float64{0.5, 1, 1.5, 2, 2.5, 3, 5, 6, 7, 10}, (*Extractor).shareBeyond),
		together("count_above__t_0 count_below__t_0", (*Extractor).sidesOfZero),
		each("lempel_ziv_complexity__bins_%d", binnings, (*Extractor).lempelZiv),
		{named("fourier_entropy__bins_%d", binnings...), (*Extractor).spectralEntropy},
		each("permutation_entropy__dimension_%d__tau_1", []int{3, 4, 5, 6, 7}, (*Extractor).permutationEntropy),
		single("mean_n_absolute_max__number_of_maxima_7", (*Extractor).meanOfGreatest),
	}
}
