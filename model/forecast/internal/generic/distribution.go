package generic

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
)

// The features here ignore the order of the values.

func (e *Extractor) occurrences(value float64) float64 {
	return count(e.x, func(v float64) bool { return v == value })
}

func (e *Extractor) duplicates(dst []float64) {
	distinct := len(slices.Compact(append(e.spare[:0], e.sorted...)))
	dst[0], dst[1], dst[2] = indicator(e.occurrences(e.hi) > 1), indicator(e.occurrences(e.lo) > 1), indicator(distinct < len(e.x))
}

func (e *Extractor) repeats(dst []float64) {
	var distinct, values, points, valueSum, pointSum float64
	for rest := e.sorted; len(rest) > 0; distinct++ {
		n := 1
		for n < len(rest) && rest[n] == rest[0] {
			n++
		}
		if n > 1 {
			values, points = values+1, points+float64(n)
			valueSum, pointSum = valueSum+rest[0], pointSum+rest[0]*float64(n)
		}
		rest = rest[n:]
	}
	copy(dst, []float64{values / distinct, points / e.n, valueSum, pointSum, distinct / e.n})
}

// shape gives the adjusted Fisher-Pearson coefficients G1 and G2, which are 0 for equal values.
func (e *Extractor) shape(dst []float64) {
	var third, fourth float64
	for _, v := range e.centred {
		z := v / e.std
		third, fourth = third+z*z*z, fourth+z*z*z*z
	}
	var skew, kurtosis float64
	if n := e.n; e.variance > 0 {
		skew = math.Sqrt(n*(n-1)) / (n - 2) * third / n
		kurtosis = (n - 1) / ((n - 2) * (n - 3)) * ((n+1)*fourth/n - 3*(n-1))
	}
	if e.n > 2 {
		dst[0] = skew
	}
	if e.n > 3 {
		dst[1] = kurtosis
	}
}

var benfordShares = func() (shares [9]float64) {
	for i := range shares {
		shares[i] = math.Log10(1 + 1/float64(i+1))
	}
	return shares
}()

// benford correlates the counts of the leading digits with Benford's law.
func (e *Extractor) benford() float64 {
	counts := e.digits[:]
	clear(counts)
	for _, v := range e.x {
		counts[leadingDigit(math.Abs(v))]++
	}
	return stat.Correlation(benfordShares[:], counts[1:], nil)
}

func leadingDigit(v float64) int {
	if v >= 1 && v < 10 {
		return int(v)
	}
	var text [32]byte // dividing would turn 0.3 into 2.99…
	return int(strconv.AppendFloat(text[:0], v, 'e', -1, 64)[0] - '0')
}

func (e *Extractor) looksSymmetric(r pythonFloat) float64 {
	median := (e.sorted[len(e.x)/2] + e.sorted[(len(e.x)-1)/2]) / 2
	return indicator(math.Abs(e.mean-median) < float64(r)*(e.hi-e.lo))
}

func (e *Extractor) rangeCounts(dst []float64) {
	for i, r := range [][2]float64{{-1, 1}, {-1e12, 0}, {0, 1e12}} {
		dst[i] = count(e.x, func(v float64) bool { return v >= r[0] && v < r[1] })
	}
}

func (e *Extractor) shareBeyond(sigmas float64) float64 {
	return count(e.centred, func(v float64) bool { return math.Abs(v) > sigmas*e.std }) / e.n
}

func (e *Extractor) sidesOfZero(dst []float64) {
	dst[0] = count(e.x, func(v float64) bool { return v >= 0 }) / e.n
	dst[1] = count(e.x, func(v float64) bool { return v <= 0 }) / e.n
}

// meanOfGreatest averages the seven greatest absolute values, which lie at the ends of the sorted ones.
func (e *Extractor) meanOfGreatest() float64 {
	const wanted = 7
	if len(e.x) <= wanted {
		return math.NaN()
	}
	sum, rest := 0.0, e.sorted
	for range wanted {
		if last := len(rest) - 1; rest[last] >= -rest[0] {
			sum, rest = sum+math.Abs(rest[last]), rest[:last]
		} else {
			sum, rest = sum-rest[0], rest[1:]
		}
	}
	return sum / wanted
}
