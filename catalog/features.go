package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
)

// Sizes of the feature set.
const (
	DefaultWindow = 50 // events, as in the paper
	FeatureCount  = 60
)

// Positions in a row of features. Where there is one for each fit, the maximum
// likelihood one comes first.
const (
	FeatureSpan = 0               // t_days
	FeatureB    = 1               // b_mle
	FeatureX6   = featureEta + 2  // x6
	featureA    = FeatureB + 1    // a_mle; b_lsq and a_lsq follow
	featureSigB = featureA + 3    // sigma_b_*
	featureTr   = featureSigB + 2 // tr_*
	featureBeta = featureTr + 2*recurrenceCount
	featureZ    = featureBeta + 1
	featureMean = featureZ + 1
	featureRate = featureMean + 1 // de_half
	featureDef  = featureRate + 1 // m_def_*
	featureEta  = featureDef + 2
	featureX7   = FeatureX6 + 1
)

const (
	binWidth        = 0.1
	x6Days          = 7
	recurrenceFrom  = 4.0 // the smallest magnitude given a recurrence time
	recurrenceCount = 21
)

// FeatureNames returns the names of the 60 features, in the order of a row.
func FeatureNames() []string {
	names := []string{"t_days", "b_mle", "a_mle", "b_lsq", "a_lsq", "sigma_b_mle", "sigma_b_lsq"}
	for _, fit := range []string{"mle", "lsq"} {
		for k := range recurrenceCount {
			names = append(names, fmt.Sprintf("tr_%s_%.1f", fit, recurrenceFrom+binWidth*float64(k)))
		}
	}
	return append(names, "beta", "z", "m_mean", "de_half", "m_def_mle", "m_def_lsq", "eta_mle", "eta_lsq", "x6", "x7_mle", "x7_lsq")
}

// Extractor computes the features of the events of one series, in any order.
// It keeps running sums over the series: the series may grow freely, but any
// other change must be reported to [Extractor.Invalidate]. It is not safe for
// concurrent use.
type Extractor struct {
	window     int
	background Background
	magnitudes magnitudeWindow

	counts []dayCount // after each event
	larger []int32    // for each event, the last one before it that is larger, or -1
}

// NewExtractor returns an extractor for windows of at least 2 events, none
// under mc. The background of z and beta is the series before the window, and
// whatever part of background (which may be nil) precedes the series.
func NewExtractor(window int, mc float64, background Background) *Extractor {
	if window < 2 {
		panic("catalog: a window needs at least 2 events")
	}
	return &Extractor{window: window, background: background, magnitudes: newMagnitudeWindow(window, mc)}
}

// Invalidate says that the series has changed from position on.
func (x *Extractor) Invalidate(position int) {
	n := min(position, len(x.counts))
	x.counts, x.larger = x.counts[:n], x.larger[:n]
}

// Extract fills dst, of length [FeatureCount], with the features of event i,
// which depend on events 0 to i only. times are ascending [Days]. A feature that
// is undefined is NaN. If fewer events than a window precede i, all are, and the
// result is false. It costs O(window), once the sums have reached i.
func (x *Extractor) Extract(dst, times, mags []float64, i int) bool {
	row := (*[FeatureCount]float64)(dst)
	if i < x.window {
		for k := range row {
			row[k] = math.NaN()
		}
		return false
	}
	x.extendSums(times, mags, i)
	first := i - x.window + 1
	window := x.windowTally(times, first, i)
	background := x.counts[first-1].tally(first, times[first]-times[0]).plus(x.background.Before(times[0]))

	row[FeatureSpan] = window.Span
	row[featureBeta], row[featureZ] = betaValue(window, background), zValue(window, background)
	row[FeatureX6] = x.largestOfWeek(times, mags, i)
	x.magnitudes.describe(row, mags[first:i+1], first, window.Span)
	if math.Abs(f64.Sum(row[:])) <= math.MaxFloat64 { // the quick way to see that none is infinite
		return true
	}
	for k, v := range row {
		if math.Abs(v) > math.MaxFloat64 {
			row[k] = math.NaN()
		}
	}
	return true
}

func (x *Extractor) extendSums(times, mags []float64, last int) {
	from := len(x.counts)
	if from > last {
		return
	}
	var count dayCount
	if from > 0 {
		count = x.counts[from-1]
	}
	if last >= cap(x.counts) { // as much room as the series has, so as to grow no more often than it does
		x.counts, x.larger = slices.Grow(x.counts, cap(times)-from), slices.Grow(x.larger, cap(times)-from)
	}
	x.counts, x.larger = resized(x.counts, last+1), resized(x.larger, last+1)
	for i := from; i <= last; i++ {
		count = countDay(count, times, i)
		x.counts[i] = count
		j := int32(i - 1) // a series has at most MaxEvents
		for j >= 0 && mags[j] <= mags[i] {
			j = x.larger[j]
		}
		x.larger[i] = j
	}
}

// windowTally subtracts the running sums, and corrects for the day in which the window starts.
func (x *Extractor) windowTally(times []float64, first, last int) Tally {
	before, after := x.counts[first-1], x.counts[last]
	c := dayCount{squares: after.squares - before.squares, activeDays: after.activeDays - before.activeDays}
	inside := int64(0)
	for i := first; i <= last && x.counts[i].activeDays == before.activeDays; i++ {
		inside++
	}
	if inside > 0 {
		c.activeDays++
		c.squares -= 2 * inside * int64(before.today) // (a+b)² - a² - b²
	}
	return c.tally(x.window, times[last]-times[first])
}

// largestOfWeek follows the chain of ever larger events back through the week.
func (x *Extractor) largestOfWeek(times, mags []float64, i int) float64 {
	since := times[i] - x6Days
	for x.larger[i] >= 0 && times[x.larger[i]] >= since {
		i = int(x.larger[i])
	}
	return mags[i]
}
