package rate

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/optimize"

	"github.com/labquake/streamd/model/internal/num"
)

// ETAS is the temporal epidemic-type aftershock sequence model. Its rate of
// events of magnitude Mc or more, per day, is
//
//	Mu + Σ K 10^(Alpha (M - Mc)) (age + C)^-P
//
// over the past events of magnitude Mc or more.
type ETAS struct {
	Mc    float64 `json:"mc"`
	Mu    float64 `json:"mu"`
	K     float64 `json:"k"`
	Alpha float64 `json:"alpha"`
	C     float64 `json:"c"`
	P     float64 `json:"p"`
}

// magTolerance is how close two magnitudes are when they count as equal.
const magTolerance = 1e-6

// minEvents is the fewest events to which five parameters are fitted.
const minEvents = 10

func (e ETAS) weight(mag float64) float64 {
	if mag < e.Mc-magTolerance {
		return 0
	}
	return math.Exp(math.Ln10 * e.Alpha * (mag - e.Mc))
}

// Check reports parameters that do not describe a positive, finite rate.
func (e ETAS) Check() error {
	for i, v := range [parameters]float64{e.Mu, e.K, e.Alpha, e.C, e.P} {
		if b := bounds[i]; !(v >= b.low*0.999 && v <= b.high*1.001) {
			return fmt.Errorf("ETAS %s is %g: it must be from %g to %g", b.name, v, b.low, b.high)
		}
	}
	return nil
}

const parameters = 5

// bound keeps a parameter between two limits: the optimiser moves the logit of
// its place between them, on a log scale.
type bound struct {
	name      string
	low, high float64
}

var bounds = [parameters]bound{
	{"mu", 1e-7, 1e6}, {"k", 1e-9, 1e2}, {"alpha", 0.05, 2}, {"c", 1e-4, 10}, {"p", 0.7, 3},
}

// value returns the parameter at x and its derivative by x.
func (b bound) value(x float64) (v, slope float64) {
	share, width := num.Sigmoid(x), math.Log(b.high/b.low)
	v = b.low * math.Exp(share*width)
	return v, v * width * share * (1 - share)
}

func (b bound) position(v float64) float64 {
	share := min(max(math.Log(v/b.low)/math.Log(b.high/b.low), 0.01), 0.99)
	return num.Logit(share)
}

// FitETAS returns the maximum-likelihood model of the events of magnitude mc or
// more, observed from times[0] until the day end. Times ascend. Each step of
// the search takes time linear in the events.
func FitETAS(times, mags []float64, mc, end float64) (ETAS, error) {
	l := likelihood{mc: mc, end: end}
	for i, mag := range mags {
		if mag >= mc-magTolerance {
			l.times, l.mags = append(l.times, times[i]), append(l.mags, mag)
		}
	}
	if len(l.times) < minEvents {
		return ETAS{}, fmt.Errorf("ETAS needs %d events of magnitude %g or more, found %d", minEvents, mc, len(l.times))
	}
	l.start = times[0]
	if !(end > l.start) {
		return ETAS{}, errors.New("ETAS needs events that span some time")
	}
	return l.maximise()
}

type likelihood struct {
	times, mags    []float64
	mc, start, end float64
}

func (l *likelihood) model(x []float64) (e ETAS, slopes [parameters]float64) {
	var v [parameters]float64
	for i, b := range bounds {
		v[i], slopes[i] = b.value(x[i])
	}
	return ETAS{Mc: l.mc, Mu: v[0], K: v[1], Alpha: v[2], C: v[3], P: v[4]}, slopes
}

func (l *likelihood) maximise() (ETAS, error) {
	n := float64(len(l.times))
	start := make([]float64, parameters)
	for i, v := range [parameters]float64{0.5 * n / (l.end - l.start), 0.01, 0.7, 0.02, 1.1} {
		start[i] = bounds[i].position(v)
	}
	// gonum asks for the value and then the gradient at the same point.
	var at, gradient [parameters]float64
	cost := func(x []float64) float64 {
		e, slopes := l.model(x)
		value, by := l.evaluate(e)
		for i := range gradient {
			gradient[i] = -by[i] * slopes[i] / n
		}
		copy(at[:], x)
		return -value / n
	}
	problem := optimize.Problem{Func: cost, Grad: func(dst, x []float64) {
		if at != [parameters]float64(x) {
			cost(x)
		}
		copy(dst, gradient[:])
	}}
	settings := &optimize.Settings{GradientThreshold: 1e-6, FuncEvaluations: 300}
	// A line search that stalls on a flat ridge still returns its best point.
	result, err := optimize.Minimize(problem, start, settings, &optimize.BFGS{})
	if result == nil || !num.Finite(result.F) {
		return ETAS{}, errors.Join(errors.New("the ETAS likelihood is not finite"), err)
	}
	e, _ := l.model(result.X)
	return e, nil
}

// triggering is a kernel's mixture and its derivatives by C and P.
type triggering struct{ w, byC, byP spectrum }

func newTriggering(e ETAS) *triggering {
	t := &triggering{w: powerLaw(e.C, e.P)}
	digamma := mathext.Digamma(e.P)
	for k, w := range t.w {
		t.byC[k] = -decayRate(k) * w
		t.byP[k] = (math.Log(decayRate(k)) - digamma) * w
	}
	t.byP[0] -= t.w[0] * math.Ln2 / (math.Exp2(e.P) - 1)
	return t
}

// apply returns Mu days + K Σ w sums and its gradient, where byAlpha is the
// derivative of sums. It is a rate, or with integrated sums an expected count.
func (t *triggering) apply(e ETAS, days float64, sums, byAlpha *spectrum) (float64, [parameters]float64) {
	var triggered, alpha, c, p float64
	for k, sum := range sums {
		triggered += t.w[k] * sum
		alpha += t.w[k] * byAlpha[k]
		c += t.byC[k] * sum
		p += t.byP[k] * sum
	}
	return e.Mu*days + e.K*triggered, [parameters]float64{days, triggered, e.K * alpha, e.K * c, e.K * p}
}

// evaluate returns the log-likelihood, Σ log rate(event) - ∫ rate, and its gradient.
func (l *likelihood) evaluate(e ETAS) (value float64, gradient [parameters]float64) {
	kernel := newTriggering(e)
	var sums, byAlpha, loss spectrum
	var total, totalByAlpha float64
	var weight, weightByAlpha float64 // of the event before, not yet in the sums
	decay := func(days float64) {
		loss.setLosses(days)
		for k := range loss {
			sums[k] = (sums[k] + weight) * (1 - loss[k])
			byAlpha[k] = (byAlpha[k] + weightByAlpha) * (1 - loss[k])
		}
	}
	last := l.start
	for i, t := range l.times {
		decay(t - last)
		rate, by := kernel.apply(e, 1, &sums, &byAlpha)
		value += math.Log(rate)
		for j := range gradient {
			gradient[j] += by[j] / rate
		}
		last, weight = t, e.weight(l.mags[i])
		weightByAlpha = weight * math.Ln10 * (l.mags[i] - e.Mc)
		total, totalByAlpha = total+weight, totalByAlpha+weightByAlpha
	}
	decay(l.end - last)
	for k := range sums { // what each decay has lost, over its rate, is its integral
		sums[k] = (total - sums[k]) / decayRate(k)
		byAlpha[k] = (totalByAlpha - byAlpha[k]) / decayRate(k)
	}
	count, by := kernel.apply(e, l.end-l.start, &sums, &byAlpha)
	for j := range gradient {
		gradient[j] -= by[j]
	}
	return value - count, gradient
}
