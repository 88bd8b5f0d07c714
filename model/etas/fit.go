package etas

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// MinEvents is the fewest events in the area to which a model is fitted. The
	// priors then supply most of it.
	MinEvents = 5
	// mostTargets bounds the events whose rates a fit evaluates. Beyond it they are
	// thinned evenly, though all still trigger.
	mostTargets = 16_000
	// fitRounds is how often the fit renews the background and its view of what the
	// catalogue missed.
	fitRounds = 3
)

// The priors are normal in the search's vector, and centred on the [Generic] model.
var (
	priorSpread = vector{byMu: 10, byK: 1.5, byAlpha: 0.1, byC: 1.5, byP: 0.1, byD: 3, byGamma: 0.2, byRho: 0.4, byRupture: 0.7}
	lowest      = toVector(&Parameters{Mu: 1e-8, K: 1e-8, Alpha: 0.1, C: 1e-5, P: 0.5, D: 1e-6, Gamma: 0.01, Rho: 0.2, Rupture: 1e-4})
	highest     = toVector(&Parameters{Mu: 1e8, K: 10, Alpha: 2, C: 10, P: 2.5, D: 1e6, Gamma: 1.5, Rho: 5, Rupture: 1})
)

// Fit returns the most probable model of events of magnitude mc or more, which are in
// time order. Those before the period only trigger, and none may follow it. With a
// nil area the model is over time alone. The result does not depend on the machine's
// load or cores, and the time taken is about linear in the events.
func Fit(ctx context.Context, events []Event, area *Area, mc float64, period Period) (*Model, error) {
	var positions []int
	for i, e := range events {
		if !e.Outside && e.Day >= period.From {
			positions = append(positions, i)
		}
	}
	if len(positions) < MinEvents {
		return nil, fmt.Errorf("%w: ETAS needs %d of magnitude %g or more, and there are %d", ErrTooFewEvents, MinEvents, mc, len(positions))
	}
	period.From = max(period.From, events[0].Day)
	if !(period.To > period.From) {
		return nil, fmt.Errorf("%w: ETAS needs events that span some time", ErrTooFewEvents)
	}
	if area != nil {
		events = spreadPlaces(events)
	}
	counted := pickEvents(events, positions)
	m := firstGuess(counted, mc, period)
	positions = thin(positions, mostTargets)
	l := &likelihood{spatial: area != nil, weight: float64(len(counted)) / float64(len(positions))}
	var sources []Event
	var kms []float64
	if l.spatial {
		// From a uniform first guess, the fit can explain all clustering in space by triggering. From
		// one that is all smoothed, it takes aftershock zones for background.
		const firstUniform = 0.8
		sources = pickEvents(events, positions)
		kms = neighbourKms(sources)
		m.Background, m.Uniform = newSources(sources, kms, math.Sqrt(m.D)), firstUniform
	}
	h := &History{}
	for range fitRounds {
		p, err := NewProcess(m, area)
		if err != nil {
			return nil, err
		}
		spans := make([]span, 0, len(events))
		*h = History{process: p, records: slices.Grow(h.records[:0], len(events)), spans: &spans}
		typical := h.follow(events, period.To)
		l.base = *m
		l.setPairs(p, h.records, positions)
		l.setExposure(p, h.records, spans, period.From)
		if m, err = l.maximise(ctx); err != nil {
			return nil, err
		}
		m.Typical, m.Retained = typical, retained(h.records)
		m.Magnitudes = fitMagnitudes(m, h.records)
		m.Learning = &Learning{Recovery: fitRecovery(p, h.records), Evidence: min(backgroundEvidence, float64(len(counted))/4), Familiar: m.Learning.Familiar}
		if l.spatial {
			m.Uniform = l.uniformShare(p.background())
			m.Background = newSources(sources, kms, math.Sqrt(m.D))
			for i, t := range l.targets {
				m.Background[i].Weight = roundUp(max(t.fromIt, tolerance))
			}
		}
	}
	p, err := NewProcess(m, area)
	if err != nil {
		return nil, err
	}
	*h = History{process: p, records: h.records[:0]}
	m.Learning.Waits = h.fitWaits(events, positions)
	m.Activity = h.activity(period.To)
	return m, nil
}

func pickEvents(events []Event, positions []int) []Event {
	picked := make([]Event, len(positions))
	for i, position := range positions {
		picked[i] = events[position]
	}
	return picked
}

func thin(positions []int, most int) []int {
	if len(positions) <= most {
		return positions
	}
	kept := make([]int, most)
	for i := range kept {
		kept[i] = positions[(2*i+1)*len(positions)/(2*most)]
	}
	return kept
}

// firstGuess is the generic model with the events' own magnitudes and rough rate.
func firstGuess(events []Event, mc float64, period Period) *Model {
	const parts = 20
	mags, counts := make([]float64, len(events)), make([]float64, parts)
	days := (period.To - period.From) / parts
	for i, e := range events {
		mags[i] = e.Mag
		counts[min(int((e.Day-period.From)/days), parts-1)]++
	}
	step := RoundingStep(mags)
	if step > 0 {
		mc = math.Ceil(mc/step-tolerance) / math.Round(1/step)
	}
	m := Generic(mc)
	m.Magnitudes.Step, m.Magnitudes.B = step, firstB(events, step)
	slices.Sort(mags)
	m.Learning.Familiar = clamp(mags[len(mags)-MinEvents], leastFamiliar, mostFamiliar)
	counts = slices.DeleteFunc(counts, func(count float64) bool { return count == 0 })
	slices.Sort(counts)
	m.Mu, m.Learning.Evidence = clamp(counts[len(counts)/2]/days/2, 1e-8, 1e8), 3
	return m
}

// follow appends the events and waits until the day end. It returns the median, over
// time, of the ratio of the triggered rate to the background's.
func (h *History) follow(events []Event, end float64) (typical float64) {
	const samples = 200
	var ratios []float64
	next, step := events[0].Day, (end-events[0].Day)/samples
	for _, e := range events {
		a := h.arrive(e)
		if h.add(&a); e.Day >= next && !a.hole {
			ratios, next = append(ratios, a.total/a.background-1), next+step*math.Ceil((e.Day-next)/step+tolerance)
		}
	}
	h.process.advance(&h.state, end, h.spans)
	slices.Sort(ratios)
	return clamp(ratios[len(ratios)/2], 0, 10)
}

func retained(records []record) float64 {
	var sum, count float64
	for i := range records {
		if r := &records[i]; !r.Outside {
			sum, count = sum+r.inArea, count+1
		}
	}
	return min(sum/count, 1)
}

// maximise climbs the posterior by Fisher scoring, from the base model.
func (l *likelihood) maximise(ctx context.Context) (*Model, error) {
	const mostSteps, leastGain = 40, 0.02
	prior := toVector(&Generic(l.base.Mc).Parameters)
	best, bestValue := toVector(&l.base.Parameters), math.Inf(-1)
	x := best
	for range mostSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		value, gradient, information := l.evaluate(&x)
		for j, spread := range priorSpread {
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
