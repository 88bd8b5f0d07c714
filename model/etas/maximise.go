package etas

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
)

// The priors are normal in the search's vector, and centred on the [Generic] model.
var (
	priorSpread = vector{byMu: 10, byK: 1.5, byAlpha: 0.1, byC: 1.5, byP: 0.1, byD: 3, byGamma: 0.2, byRho: 0.4, byRupture: 0.7}
	lowest      = toVector(&Parameters{Mu: 1e-8, K: 1e-8, Alpha: 0.1, C: 1e-5, P: 0.5, D: 1e-6, Gamma: 0.01, Rho: 0.2, Rupture: 1e-4})
	highest     = toVector(&Parameters{Mu: 1e8, K: 10, Alpha: 2, C: 10, P: 2.5, D: 1e6, Gamma: 1.5, Rho: 5, Rupture: 1})
)

// maximise climbs the posterior by Fisher scoring, from the base model.
func (l *likelihood) maximise(ctx context.Context, spreads vector) (*Model, error) {
	const mostSteps, leastGain = 40, 0.02
	prior := toVector(&Generic(l.base.Mc).Parameters)
	best, bestValue := toVector(&l.base.Parameters), math.Inf(-1)
	x := best
	for range mostSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		value, gradient, information := l.evaluate(&x)
		for j, spread := range spreads {
			z := (x[j] - prior[j]) / spread
			value, gradient[j], information[j][j] = value-z*z/2, gradient[j]-z/spread, information[j][j]+1/(spread*spread)
		}
		if !(value > bestValue) {
			if value > bestValue-leastGain {
				break
			}
			for j := range x {
				x[j] = best[j] + (x[j]-best[j])/3
			}
			continue
		}
		best, bestValue = x, value
		var promised float64
		if x, promised = scoringStep(x, gradient, information); promised < leastGain*l.weight {
			break
		}
	}
	if math.IsInf(bestValue, 0) {
		return nil, errors.New("the ETAS likelihood is not finite")
	}
	return l.model(&best), nil
}

// scoringStep returns the next point within the bounds, and the gain that it promises.
func scoringStep(x, gradient vector, information [fitted]vector) (next vector, promised float64) {
	const longest = 1.5
	matrix := mat.NewSymDense(fitted, nil)
	for j := range x {
		for k := j; k < fitted; k++ {
			matrix.SetSym(j, k, information[j][k])
		}
		if x[j] <= lowest[j] && gradient[j] < 0 || x[j] >= highest[j] && gradient[j] > 0 {
			matrix.SetSym(j, j, information[j][j]*1e6) // holds it at its bound
		}
	}
	var factors mat.Cholesky
	var step mat.VecDense
	slopes := mat.NewVecDense(fitted, gradient[:])
	if !factors.Factorize(matrix) || factors.SolveVecTo(&step, slopes) != nil {
		return x, 0
	}
	scale := min(1, longest/mat.Norm(&step, math.Inf(1)))
	for j := range x {
		next[j] = clamp(x[j]+scale*step.AtVec(j), lowest[j], highest[j])
	}
	return next, mat.Dot(&step, slopes) / 2
}
