package generic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	maxLag      = 40
	partialLags = 10
	arOrder     = 10
)

func (e *Extractor) autocorrelation(dst []float64) {
	if e.variance > 1e-8 {
		copy(dst, e.correlations)
	}
}

func (e *Extractor) autocorrelationSummary(dst []float64) {
	if e.variance < 1e-10 {
		clear(dst)
		return
	}
	lags := e.spare[:copy(e.spare, e.correlations[1:])]
	slices.Sort(lags)
	dst[0], dst[2] = meanAndVariance(lags)
	dst[1] = quantile(lags, 0.5)
}

// partialAutocorrelation runs the Levinson-Durbin recursion, for lags under half the window.
func (e *Extractor) partialAutocorrelation(dst []float64) {
	lags := min(partialLags, len(e.x)/2)
	if lags < 2 {
		return
	}
	var weights [partialLags]float64
	unexplained := 1.0
	dst[0] = 1
	for k := 1; k < lags; k++ {
		before, residual := weights, e.correlations[k]
		for j := 1; j < k; j++ {
			residual -= before[j] * e.correlations[k-j]
		}
		dst[k] = ratio(residual, unexplained)
		for j := 1; j < k; j++ {
			weights[j] -= dst[k] * before[k-j]
		}
		weights[k] = dst[k]
		unexplained *= 1 - dst[k]*dst[k]
	}
}

// autoregression gives the constant and the weights of a least-squares fit on the last ten values.
func (e *Extractor) autoregression(dst []float64) {
	rows := len(e.x) - arOrder
	if rows < arOrder+1 {
		return
	}
	e.fit.reset()
	for lag := 1; lag <= arOrder; lag++ {
		if !e.fit.add(e.x[arOrder-lag:][:rows]) {
			return
		}
	}
	e.fit.add(e.x[arOrder:])
	e.fit.solve(dst)
}

// dickeyFuller is the augmented test with a constant: the t statistic of the
// level, in a regression of each step on the level and on the steps before it.
func (e *Extractor) dickeyFuller(dst []float64) {
	lags, ok := e.dickeyFullerLags()
	if !ok {
		return
	}
	rows := len(e.steps) - lags
	e.fit.reset()
	for lag := 1; lag <= lags; lag++ {
		e.fit.add(e.steps[lags-lag:][:rows])
	}
	if !e.fit.add(e.x[lags:][:rows]) || !e.fit.add(e.steps[lags:]) {
		return
	}
	parts := e.fit.lastColumn()
	t := parts[lags] / parts[lags+1] * math.Sqrt(float64(rows-lags-2))
	dst[0], dst[1], dst[2] = t, macKinnon(t), float64(lags)
}

// dickeyFullerLags picks the number of earlier steps by Akaike's criterion, on
// the rows that Schwert's longest lag leaves.
func (e *Extractor) dickeyFullerLags() (best int, ok bool) {
	most := min(int(math.Ceil(12*math.Pow(e.n/100, 0.25))), len(e.x)/2-2)
	if most < 0 {
		return 0, false
	}
	rows := len(e.steps) - most
	e.fit.reset()
	if !e.fit.add(e.x[most:][:rows]) {
		return 0, false
	}
	lags := 0
	for lags < most && e.fit.add(e.steps[most-lags-1:][:rows]) {
		lags++
	}
	ok = e.fit.add(e.steps[most:])
	parts, least := e.fit.lastColumn(), math.Inf(1)
	for k := range lags + 1 {
		unexplained := floats.Dot(parts[k+1:], parts[k+1:])
		if score := float64(rows)*math.Log(unexplained) + 2*float64(k); score < least {
			best, least = k, score
		}
	}
	return best, ok
}

// macKinnon approximates the test's p-value (MacKinnon 1994, J. Bus. Econ. Stat. 12, 167-176).
func macKinnon(t float64) float64 {
	switch {
	case t > 2.74:
		return 1
	case t < -18.83:
		return 0
	case t <= -1.61:
		return distuv.UnitNormal.CDF(2.1659 + t*(1.4412+t*0.038269))
	}
	return distuv.UnitNormal.CDF(1.7339 + t*(0.93202+t*(-0.12745-t*0.010368)))
}

// regression is a least-squares fit with a constant, as a QR decomposition built
// column by column with the target last. One such fit also gives the residual of each fit
// on fewer of the columns.
type regression struct {
	q     []float64 // orthonormal columns, end to end
	r     []float64 // the triangle, column by column
	means []float64
}

func (f *regression) reset() { f.q, f.r, f.means = f.q[:0], f.r[:0], f.means[:0] }

// add appends a column, and reports whether it is linearly independent of the others.
func (f *regression) add(column []float64) bool {
	n, start := len(column), len(f.q)
	mean := floats.Sum(column) / float64(n)
	f.q, f.means = append(f.q, column...), append(f.means, mean)
	rest := f.q[start:]
	floats.AddConst(-mean, rest)
	for at := 0; at < start; at += n {
		along := floats.Dot(f.q[at:at+n], rest)
		floats.AddScaled(rest, -along, f.q[at:at+n])
		f.r = append(f.r, along)
	}
	norm := math.Sqrt(floats.Dot(rest, rest))
	f.r = append(f.r, norm)
	if norm <= 1e-10*math.Sqrt(floats.Dot(column, column)) {
		clear(rest)
		return false
	}
	floats.Scale(1/norm, rest)
	return true
}

// lastColumn returns the target's part along each column, and then the norm of its residual.
func (f *regression) lastColumn() []float64 { return f.r[len(f.r)-len(f.means):] }

// solve fills dst with the constant and then each column's weight.
func (f *regression) solve(dst []float64) {
	weights := dst[1:]
	copy(weights, f.lastColumn())
	for k := range slices.Backward(weights) {
		column := f.r[k*(k+1)/2:]
		weights[k] /= column[k]
		floats.AddScaled(weights[:k], -weights[k], column[:k])
	}
	dst[0] = f.means[len(weights)] - floats.Dot(weights, f.means[:len(weights)])
}
