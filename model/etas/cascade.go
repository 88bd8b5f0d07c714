package etas

import (
	"math"
	"sort"

	"github.com/tphakala/simd/f64"
)

// Future events trigger others in turn. The generating function of the count that
// results obeys an integral equation, which is solved here once for each question, so
// that a forecast needs no simulation.
//
// Let each event of the target magnitude be marked with the chance w, and let h(u) be
// the chance that an event with u days to go is marked or has a marked descendant:
//
//	1 - h(u) = Σ share(M) (1 - w [M is a target]) (1 - chanceOfAny(productivity(M) ∫ g(s) h(u - s) ds))
//
// Events come from the past and the background as a Poisson process, so the chance
// that none is marked is exp(-∫ rate(s) h(days - s) ds).

// question is the share of events that are targets, a horizon and the chance w. The targets
// are the largest events. They are given as a share because a [History] learns anew which
// magnitude goes with each share, while the productivity of that share stays the model's.
type question struct{ share, days, marked float64 }

// cascade holds the integral of h against each source of events.
type cascade struct {
	background float64  // for one event a day
	triggering spectrum // for a unit of productivity in each decay
}

// magnitudeClass is the future events of one class.
type magnitudeClass struct{ share, targets, productivity float64 }

// chanceOfAny returns the chance that a future event has any of the aftershocks of which it
// has so many on average. In a model that learns, its productivity is as uncertain as that
// of a new sequence, which is exponentially distributed.
func (p *Process) chanceOfAny(mean float64) float64 {
	if p.model.Learning == nil {
		return -math.Expm1(-mean)
	}
	return mean / (1 + mean)
}

// retained returns the share of a future event's aftershocks that count.
func (p *Process) retained() float64 {
	if p.area == nil {
		return 1
	}
	return p.model.Retained
}

func (m *Model) classShares() (shares []float64) {
	for class := 0; m.classMag(class) < m.Magnitudes.Max-tolerance; class++ {
		shares = append(shares, m.Share(m.classMag(class)))
	}
	return append(shares, 0)
}

// magnitudeClasses takes the share of events that are targets.
func (m *Model) magnitudeClasses(targets, retained float64) []magnitudeClass {
	shares := m.classShares()
	all := make([]magnitudeClass, len(shares)-1)
	for class := range all {
		share, above := shares[class]-shares[class+1], shares[class+1]
		all[class] = magnitudeClass{
			share: share, targets: clamp(targets-above, 0, share),
			productivity: retained * m.productivity(m.classMag(class)+(classWidth-m.Magnitudes.Step)/2),
		}
	}
	return all
}

// Branching returns how many events an average event triggers directly, in all time.
func (m *Model) Branching() float64 {
	return meanProductivity(m.magnitudeClasses(1, 1), math.Inf(1)) * newOmori(&m.Parameters).within(math.Inf(1))
}

func meanProductivity(all []magnitudeClass, most float64) (mean float64) {
	for _, c := range all {
		mean += c.share * min(c.productivity, most)
	}
	return mean
}

// productivityCap keeps the cascade from growing without end, which fitted parameters
// can imply when they are carried up to the largest magnitudes.
func (p *Process) productivityCap() float64 {
	const mostBranching, days = 0.95, 365
	all, limit := p.model.magnitudeClasses(1, p.retained()), mostBranching/p.law.within(days)
	if meanProductivity(all, math.Inf(1)) <= limit {
		return math.Inf(1)
	}
	most := all[len(all)-1].productivity
	for meanProductivity(all, most) > limit {
		most *= 0.9
	}
	return most
}

// parts holds a number for each part of the rate.
type parts struct {
	background, triggered float64
	sequences             [maxSequences]float64
}

// damping multiplies the productivity of future events. If recent events have triggered less than the
// model says, so will those to come. It never raises it, since the cascade could then grow without end.
func (s *state) damping() float64 { return min(s.triggered.mean(), 1) }

// dampingSteps is the number of dampings above 0 for which the equation is solved.
const dampingSteps = 20

// neighbour is a point at which the equation is solved, and its weight in an interpolation.
type neighbour struct{ at, weight float64 }

func between(x, low, high float64) [2]neighbour {
	part := (x - low) / (high - low)
	return [2]neighbour{{high, part}, {low, 1 - part}}
}

// integrals returns the integral of h against each part of the rate, before its factor and weight.
// It interpolates between the solutions for the nearest classes and dampings.
func (o *Outlook) integrals(q question) (sums parts) {
	p, s := o.process, &o.state
	class := sort.Search(len(p.shares)-2, func(i int) bool { return p.shares[i+1] < q.share })
	step := math.Floor(s.damping() * dampingSteps)
	dampings := between(s.damping(), step/dampingSteps, (step+1)/dampingSteps)
	for _, share := range between(q.share, p.shares[class+1], p.shares[class]) {
		for _, damping := range dampings {
			weight := share.weight * damping.weight
			if q.share = share.at; share.at <= 0 || weight <= 1e-9 {
				continue
			}
			c := p.solved(q, damping.at)
			sums.background += weight * p.model.Mu * c.background
			sums.triggered += weight * f64.DotProductUnsafe(s.triggering[:], c.triggering[:])
			for i := range s.active {
				sums.sequences[i] += weight * s.sequences[i].productivity * f64.DotProductUnsafe(o.left[i][:], c.triggering[:])
			}
		}
	}
	return sums
}

// futureProductivity returns what becomes of the productivity that the model gives a future event.
func (p *Process) futureProductivity(productivity, damping float64) float64 {
	return damping * min(productivity, p.mostProductive)
}

// solved returns the solution for q, from the cache if it can.
func (p *Process) solved(q question, damping float64) *cascade {
	const mostCached = 4096
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// Integers hash several times faster.
	key := [4]uint64{math.Float64bits(q.share), math.Float64bits(q.days), math.Float64bits(q.marked), math.Float64bits(damping)}
	c := p.cascades[key]
	if c == nil {
		if len(p.cascades) == mostCached {
			clear(p.cascades)
		}
		c = p.solve(q, damping)
		p.cascades[key] = c
	}
	return c
}

// solve takes implicit steps in u, each longer than the last.
func (p *Process) solve(q question, damping float64) *cascade {
	const steps, growth, iterations = 56, 1.25, 3
	all := p.model.magnitudeClasses(q.share, p.retained())
	c := &cascade{}
	var loss, sums spectrum // sums[k] is ∫ exp(-s / lifetimes[k]) h(u - s) ds
	var u, h float64
	for step := range steps {
		days := q.days*math.Pow(growth, float64(step+1-steps)) - u
		p.law.losses(&loss, days)
		var earlier, now float64
		for k := range sums {
			sums[k] *= 1 - loss[k]
			loss[k] *= p.law.lifetimes[k]
			earlier, now = earlier+p.law.weights[k]*sums[k], now+p.law.weights[k]*loss[k]
		}
		for range iterations {
			integral := earlier + now*h
			h = 0
			for _, class := range all {
				own := q.marked * class.targets
				h += own + (class.share-own)*p.chanceOfAny(p.futureProductivity(class.productivity, damping)*integral)
			}
		}
		for k := range sums {
			sums[k] += h * loss[k]
		}
		u, c.background = u+days, c.background+h*days
	}
	for k := range sums {
		c.triggering[k] = p.law.weights[k] * sums[k]
	}
	return c
}
