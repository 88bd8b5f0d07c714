package generic

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The features here follow the values in their order.

func (e *Extractor) totalChange() float64 { return floats.Norm(e.steps, 1) }

func (e *Extractor) meanChanges(dst []float64) {
	last := len(e.steps) - 1
	if last >= 0 {
		dst[0], dst[1] = e.totalChange()/(e.n-1), (e.x[last+1]-e.x[0])/(e.n-1)
	}
	if last >= 1 {
		dst[2] = (e.steps[last] - e.steps[0]) / (2 * (e.n - 2))
	}
}

func (e *Extractor) sidesOfMean(dst []float64) {
	var below, above, longestBelow, longestAbove, allBelow, allAbove int
	for _, v := range e.centred {
		isBelow, isAbove := oneIf(v < 0), oneIf(v > 0)
		below, above = (below+1)*isBelow, (above+1)*isAbove
		longestBelow, longestAbove = max(longestBelow, below), max(longestAbove, above)
		allBelow, allAbove = allBelow+isBelow, allAbove+isAbove
	}
	copy(dst, []float64{float64(longestBelow), float64(longestAbove), float64(allAbove), float64(allBelow)})
}

// locations gives where the last copy of an extreme ends and the first starts, as shares of the window.
func (e *Extractor) locations(dst []float64) {
	for k, extreme := range []float64{e.hi, e.lo} {
		end := len(e.x)
		for e.x[end-1] != extreme {
			end--
		}
		dst[2*k], dst[2*k+1] = float64(end)/e.n, float64(slices.Index(e.x, extreme))/e.n
	}
}

// meanOfTriples averages f over the values lag apart. Like tsfresh, it gives 0 if there are none.
func (e *Extractor) meanOfTriples(lag int, f func(a, b, c float64) float64) float64 {
	sum, n := 0.0, len(e.x)-2*lag
	for i := range n {
		sum += f(e.x[i], e.x[i+lag], e.x[i+2*lag])
	}
	return sum / float64(max(n, 1))
}

func (e *Extractor) asymmetry(lag int) float64 {
	return e.meanOfTriples(lag, func(a, b, c float64) float64 { return b * (c - a) * (c + a) })
}

func (e *Extractor) c3(lag int) float64 {
	return e.meanOfTriples(lag, func(a, b, c float64) float64 { return a * b * c })
}

func (e *Extractor) complexity(dst []float64) {
	dst[0], dst[1] = 0, math.Sqrt(floats.Dot(e.steps, e.steps))
	if e.std > 0 {
		dst[0] = dst[1] / e.std
	}
}

// peaks counts the values above all of their neighbours, support on each side.
func (e *Extractor) peaks(support int) (n float64) {
	for i := support; i < len(e.x)-support; i++ {
		reach := 1
		for reach <= support && e.x[i] > e.x[i-reach] && e.x[i] > e.x[i+reach] {
			reach++
		}
		n += indicator(reach > support)
	}
	return n
}

// massQuantiles gives the share of the window that holds each decile of the absolute sum.
func (e *Extractor) massQuantiles(dst []float64) {
	for i, v := range e.x {
		e.spare[i] = math.Abs(v)
	}
	total := pairwiseSum(e.spare)
	if total == 0 {
		return
	}
	taken, mass := 0, 0.0
	for k, level := range deciles {
		for ; mass/total < level; taken++ {
			mass += e.spare[taken]
		}
		dst[k] = float64(taken) / e.n
	}
}

// A corridor runs from one of these quantiles to a higher one.
var corridorLevels = [...]pythonFloat{0, 0.2, 0.4, 0.6, 0.8, 1}

func corridorNames() (names []string) {
	for i, low := range corridorLevels {
		for _, high := range corridorLevels[i+1:] {
			for _, absolute := range []string{"False", "True"} {
				format := fmt.Sprintf("change_quantiles__f_agg_%%q__isabs_%s__qh_%v__ql_%v", absolute, high, low)
				names = append(names, named(format, "mean", "var")...)
			}
		}
	}
	return names
}

// corridorChanges describes the steps that start and end within each corridor.
func (e *Extractor) corridorChanges(dst []float64) {
	var bounds [len(corridorLevels)]float64
	for i, level := range corridorLevels {
		bounds[i] = quantile(e.sorted, float64(level))
	}
	for i, low := range bounds {
		for _, high := range bounds[i+1:] {
			n, was := 0, oneIf(e.x[0] >= low)&oneIf(e.x[0] <= high)
			for k, v := range e.x[1:] {
				is := oneIf(v >= low) & oneIf(v <= high)
				e.spare[n] = e.steps[k]
				n, was = n+was&is, is
			}
			inside := e.spare[:n]
			dst[0], dst[1] = meanAndVariance(inside)
			for k, step := range inside {
				inside[k] = math.Abs(step)
			}
			dst[2], dst[3] = meanAndVariance(inside)
			dst = dst[4:]
		}
	}
}

func (e *Extractor) crossings(level float64) (n float64) {
	for i, v := range e.x[1:] {
		n += indicator((v > level) != (e.x[i] > level))
	}
	return n
}

// energyShares cuts the window into parts, the longer ones first.
func (e *Extractor) energyShares(dst []float64) {
	rest := e.x
	for i := range dst {
		n := len(e.x)/len(dst) + oneIf(i < len(e.x)%len(dst))
		dst[i], rest = floats.Dot(rest[:n], rest[:n])/e.energy, rest[n:]
	}
}
