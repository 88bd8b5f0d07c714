package etas

import (
	"context"
	"fmt"
	"math"
	"slices"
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
	// A catalogue in which the triggered rate is usually over sequenceRatio times an
	// even background's lies within a sequence.
	sequenceRatio = 3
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
	f := &fitting{
		events: events, area: area, period: period, counted: len(counted), targets: thin(positions, mostTargets),
		guess: firstGuess(counted, mc, period),
	}
	// A background that is smoothed from one sequence lies on its fault, and so takes the aftershocks
	// for its own. An even background cannot, so a short catalogue is tried with that first.
	if area != nil && f.coverage() < 1 {
		m, err := f.fit(ctx, false)
		if err != nil || f.usualRatio > sequenceRatio {
			return m, err
		}
	}
	return f.fit(ctx, area != nil)
}

// fitting is the data of a fit.
type fitting struct {
	events  []Event
	area    *Area
	period  Period
	counted int   // the events in the area and the period
	targets []int // the positions of those whose rates are evaluated
	guess   *Model

	usualRatio float64 // of the triggered rate to the background's, in the last fit
}

// coverage returns the length of the period as a share of Tau, the time for which events trigger. It is at most 1.
func (f *fitting) coverage() float64 { return min((f.period.To-f.period.From)/f.guess.Tau, 1) }

// priorSpread holds the background nearer to the generic one in a short period, whose aftershocks
// could nearly as well be background. That costs a region that is really so busy only a few events.
func (f *fitting) priorSpread() vector {
	spreads := priorSpread
	if f.coverage() < 1 {
		spreads[byMu] = 1
	}
	return spreads
}

// fit smooths the background from the events, or else leaves it even.
func (f *fitting) fit(ctx context.Context, smoothed bool) (*Model, error) {
	m := new(*f.guess)
	l := &likelihood{spatial: f.area != nil, weight: float64(f.counted) / float64(len(f.targets))}
	var sources []Event
	var kms []float64
	if smoothed {
		// From a uniform first guess, the fit can explain all clustering in space by triggering. From
		// one that is all smoothed, it takes aftershock zones for background.
		const firstUniform = 0.8
		sources = pickEvents(f.events, f.targets)
		kms = neighbourKms(sources)
		m.Background, m.Uniform = newSources(sources, kms, math.Sqrt(m.D)), firstUniform
	}
	h := &History{}
	for range fitRounds {
		p, err := NewProcess(m, f.area)
		if err != nil {
			return nil, err
		}
		spans := make([]span, 0, len(f.events))
		*h = History{process: p, records: slices.Grow(h.records[:0], len(f.events)), spans: &spans}
		f.usualRatio = h.follow(f.events, f.period.To)
		l.base = *m
		l.setPairs(p, h.records, f.targets)
		l.setExposure(p, h.records, spans, f.period.From)
		if m, err = l.maximise(ctx, f.priorSpread()); err != nil {
			return nil, err
		}
		// A short period may lie within one sequence, and says little of the years before it.
		m.Typical = math.Pow(f.usualRatio, f.coverage()) * math.Pow(f.guess.Typical, 1-f.coverage())
		m.Retained = retained(h.records)
		m.Magnitudes = fitMagnitudes(m, h.records)
		m.Learning = &Learning{Recovery: fitRecovery(p, h.records), Evidence: min(backgroundEvidence, float64(f.counted)/4), Familiar: m.Learning.Familiar}
		if smoothed {
			m.Uniform = l.uniformShare(p.background())
			m.Background = newSources(sources, kms, math.Sqrt(m.D))
			for i, t := range l.targets {
				m.Background[i].Weight = roundUp(max(t.fromIt, tolerance))
			}
		}
	}
	p, err := NewProcess(m, f.area)
	if err != nil {
		return nil, err
	}
	*h = History{process: p, records: h.records[:0]}
	m.Learning.Waits = h.fitWaits(f.events, f.targets)
	m.Activity = h.activity(f.period.To)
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
