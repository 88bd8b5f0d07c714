package etas

import (
	"math"

	"github.com/tphakala/simd/f64"
)

// The Omori law g is written as a mixture of exponential decays, so that a state of
// fixed size stands for every past event. Each decay is twice as fast as the one
// before. Together they follow g to one part in a thousand.
const (
	decays       = 40
	slowestDecay = 1.0 / (1 << 19) // per day
)

// spectrum holds one number for each decay, the slowest first.
type spectrum [decays]float64

// dot is a plain loop, since a vector kernel would move both arrays to the heap.
func (s *spectrum) dot(other *spectrum) float64 {
	var a, b, c, d float64
	for k := 0; k <= decays-4; k += 4 {
		a, b, c, d = a+s[k]*other[k], b+s[k+1]*other[k+1], c+s[k+2]*other[k+2], d+s[k+3]*other[k+3]
	}
	return a + b + c + d
}

// omori is the law g of one model.
type omori struct {
	c, p, tau float64
	// g(age) is the sum of weights[k] exp(-age / lifetimes[k]).
	weights, lifetimes spectrum
}

// newOmori applies the trapezium rule, in log s, to the Laplace transform
// (t + c)^-p = ∫ s^(p-1) exp(-s (t + c)) ds / Γ(p).
func newOmori(p *Parameters) *omori {
	o := &omori{c: p.C, p: p.P, tau: p.Tau}
	rate, power, doubling := slowestDecay, math.Ln2/math.Gamma(p.P)*math.Pow(slowestDecay, p.P), math.Exp2(p.P)
	for k := range decays {
		o.weights[k], o.lifetimes[k] = power*math.Exp(-rate*p.C), 1/(rate+1/p.Tau)
		rate, power = 2*rate, power*doubling
	}
	o.weights[0] /= 1 - 1/doubling // the geometric series of all slower decays
	return o
}

// losses stores the share of each decay that is lost over the given days. Doubling
// a rate squares what is left, so two exponentials serve all of them.
func (o *omori) losses(dst *spectrum, days float64) {
	loss, taper := -math.Expm1(-slowestDecay*days), -math.Expm1(-days/o.tau)
	for k := range dst {
		dst[k] = loss + taper*(1-loss)
		loss *= 2 - loss
	}
}

// left returns the share of each decay that is left at an age.
func (o *omori) left(age float64) (s spectrum) {
	o.losses(&s, age)
	for k := range s {
		s[k] = 1 - s[k]
	}
	return s
}

// at returns g(age).
func (o *omori) at(age float64) float64 { return math.Exp(-o.p*math.Log(age+o.c) - age/o.tau) }

// within returns the integral of g from age 0 to the given days.
func (o *omori) within(days float64) float64 {
	var loss spectrum
	o.losses(&loss, days)
	f64.Mul(loss[:], loss[:], o.lifetimes[:])
	return o.weights.dot(&loss)
}

// Under seriesLimit, three terms of a power series are right to about one part in a million.
const seriesLimit = 0.01

// envelope returns the integral of g over the days that follow an age, with the
// taper held at its first value. That is an upper bound, and close for days well
// under Tau.
func (o *omori) envelope(age, days float64) float64 {
	q, start := 1-o.p, age+o.c
	span := days / start
	if span < seriesLimit {
		span *= o.shortMean(span)
	} else if span = math.Log1p(span); q != 0 {
		span = math.Expm1(q*span) / q
	}
	return span * math.Exp(q*math.Log(start)-age/o.tau)
}

// step returns envelope(age, days), and moves g from at(age) to at(age + days). taper is
// exp(-days / Tau). Most steps are short against the age, and then need only power series.
func (o *omori) step(g *float64, age, days, taper float64) float64 {
	x, before := days/(age+o.c), *g
	if x >= seriesLimit {
		*g = o.at(age + days)
		return o.envelope(age, days)
	}
	p := o.p
	*g *= taper * (1 - p*x*(1-(p+1)*x/2*(1-(p+2)*x*(1.0/3)*(1-(p+3)*x/4))))
	return before * days * o.shortMean(x)
}

// shortMean returns the mean of (1 + s)^-P from 0 to an x under seriesLimit.
func (o *omori) shortMean(x float64) float64 { return 1 - o.p*x/2*(1-(o.p+1)*x*(1.0/3)) }

// wait returns the days after an age by which the given share of envelope(age, days) has passed.
func (o *omori) wait(age, days, share float64) float64 {
	q, start := 1-o.p, age+o.c
	span := math.Log1p(days / start)
	if q == 0 {
		return start * math.Expm1(share*span)
	}
	return start * math.Expm1(math.Log1p(share*math.Expm1(q*span))/q)
}
