package etas

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
)

func TestAQuantileIsTheFirstCountAtWhichTheBetaFunctionReachesItsChance(t *testing.T) {
	for _, shape := range []float64{0.05, 1, 30, 1e5} {
		for _, mean := range []float64{0.01, 3, 150, 199, 5000} {
			c := Count{Probability: 1 - math.Pow(1+mean/shape, -shape), shape: shape, scale: mean / shape}
			atMost := func(n int) float64 { return mathext.RegIncBeta(shape, float64(n+1), 1/(1+c.scale)) }
			for _, p := range []float64{0.025, 0.51, 0.975} {
				if n := c.Quantile(p); atMost(n) < p || n > 0 && atMost(n-1) >= p {
					t.Errorf("with shape %g and mean %g, the quantile at %g is %d", shape, mean, p, n)
				}
			}
		}
	}
}

func TestManyStepsKeepToTheOmoriLaw(t *testing.T) {
	for _, p := range []Parameters{{C: 1e-5, P: 0.6, Tau: 1000}, {C: 0.01, P: 1, Tau: 3000}, {C: 0.3, P: 1.8, Tau: 1e5}} {
		law := newOmori(&p)
		g := law.at(0)
		for age, days := 0.0, 1e-3; age < 3000; age, days = age+days, 0.0099*(age+days) {
			near(t, "the integral", law.step(&g, age, days, math.Exp(-days/p.Tau)), law.envelope(age, days), 1e-5)
			near(t, "the law", g, law.at(age+days), 1e-5)
		}
	}
}
