package etas

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// Outlook is the view ahead from one moment. Its counts are of all the events in the
// area, whether the network will detect them or not.
type Outlook struct {
	Day float64

	process    *Process
	records    []record
	state      state
	weights    parts                  // multipliers, beside the factors
	magnitudes Magnitudes             // as they have lately been
	left       [maxSequences]spectrum // of each sequence
}

// Clone returns a copy that stays valid when the history changes.
func (o *Outlook) Clone() *Outlook {
	clone := *o
	clone.records = slices.Clone(o.records)
	return &clone
}

// Model returns the model, which must not be changed.
func (o *Outlook) Model() *Model { return o.process.model }

// HasPlaces reports whether the model has an area.
func (o *Outlook) HasPlaces() bool { return o.process.area != nil }

// Completeness returns the magnitude from which the catalogue has lately been
// complete, apart from the hours after a large event.
func (o *Outlook) Completeness() float64 { return o.Model().Mc + o.state.drift.level }

// Share returns the number of events of the magnitude or more for each event of Mc or
// more, by the recent b-values. Under Mc it is over 1.
func (o *Outlook) Share(mag float64) float64 { return o.magnitudes.share(o.Model().Mc, mag) }

// Mainshock returns the largest event whose sequence is under way. It is of M5 or
// more, or two units above Mc, and under a year old. Tomorrow its own aftershocks will still come at a
// tenth of the background's rate.
func (o *Outlook) Mainshock() (mainshock Event, found bool) {
	const longestDays = 365
	m, s := o.Model(), &o.state
	for i := range s.active {
		q := &s.sequences[i]
		if q.mag >= min(5, m.Mc+2)-tolerance && o.Day-q.day <= longestDays && (!found || q.mag > mainshock.Mag) && o.process.tomorrow(q, o.Day) >= m.Mu*s.background.mean()/10 {
			mainshock, found = o.records[q.index].Event, true
		}
	}
	return mainshock, found
}

// hazard returns -log of the chance that no target event is marked.
func (o *Outlook) hazard(q question) float64 {
	c, s, w := o.integrals(q), &o.state, &o.weights
	hazard := s.background.hazard(w.background*c.background) + s.triggered.hazard(w.triggered*c.triggered)
	for i := range s.active {
		hazard += s.sequences[i].hazard(w.sequences[i] * c.sequences[i])
	}
	return hazard
}

// Probability returns the chance of an event of the magnitude or more within the days.
func (o *Outlook) Probability(mag, days float64) float64 {
	if mag < o.Model().Mc-tolerance {
		return o.Count(mag, days).Probability
	}
	return -math.Expm1(-o.hazard(question{o.Share(mag), days, 1}))
}

// Expected returns the mean number of events of the magnitude or more within the days.
func (o *Outlook) Expected(mag, days float64) float64 {
	const rarely = 1e-15 // the hazard is then the mean number of marked events
	return o.hazard(question{1, days, rarely}) / rarely * o.Share(mag)
}

// Count is the forecast of a number of events.
type Count struct {
	// Expected is the mean, and Probability the chance of at least one.
	Expected, Probability float64
	// The quantiles are those of a negative binomial distribution.
	shape, scale float64
}

// Count forecasts the events of the magnitude or more within the days, through all
// generations of aftershocks. Under Mc it relies on the b-value.
func (o *Outlook) Count(mag, days float64) Count {
	// Rare large sequences dominate the variance. So the negative binomial is matched
	// to the generating function at two points that describe the bulk of the counts.
	const ratio, largestHazard = 4, 3
	m := o.Model()
	q := question{min(o.Share(mag), 1), days, 1}
	high := o.hazard(q)
	c := Count{Expected: o.Expected(mag, days), Probability: -math.Expm1(-high)}
	lower := func() float64 { q.marked /= ratio; return o.hazard(q) }
	low := lower()
	for low > largestHazard/2 {
		high, low = low, lower()
	}
	if !(low > 0) {
		return c
	}
	// The hazard of a negative binomial is shape log(1 + scale w).
	const leastLog, steps, stepsPerUnit = -12, 1 << 15, 1 << 10
	x := func(i int) float64 { return math.Exp(leastLog + float64(i)/stepsPerUnit) }
	match := x(sort.Search(steps, func(i int) bool { v := x(i); return log1p(ratio*v)/log1p(v) <= high/low }))
	c.shape, c.scale = low/math.Log1p(match), match/q.marked
	if mag < m.Mc-tolerance {
		c.scale *= o.Share(mag)
		c.Probability = -math.Expm1(-c.shape * math.Log1p(c.scale))
	}
	return c
}

// atMost returns the chance of n events or fewer.
func (c Count) atMost(n int) float64 {
	switch {
	case n < 0:
		return 0
	case n == 0:
		return 1 - c.Probability
	case c.shape == 0:
		return 1
	}
	return mathext.RegIncBeta(c.shape, float64(n+1), 1/(1+c.scale))
}

// Quantile returns the least count that is not exceeded with the chance p, which is under 1.
func (c Count) Quantile(p float64) int {
	const most, walked = 1 << 30, 200
	if c.atMost(0) >= p {
		return 0
	}
	// Small counts are reached sooner by adding up their chances than by the beta function.
	if c.shape > 0 && c.shape*c.scale < walked {
		chance, odds := math.Exp(-c.shape*math.Log1p(c.scale)), c.scale/(1+c.scale)
		for n, sum := 1.0, chance; n < 2*walked; n++ {
			chance *= odds * (c.shape + n - 1) / n
			if sum += chance; sum >= p {
				return int(n)
			}
		}
	}
	high := 1
	for high < most && c.atMost(high-1) < p {
		high *= 2
	}
	return high/2 + sort.Search(high-high/2, func(i int) bool { return c.atMost(high/2+i) >= p })
}

// Range returns counts between which, both included, the outcome lies with a chance
// of at least 95%. At most 2.5% lies below.
func (c Count) Range() (low, high int) {
	low = c.Quantile(0.025)
	return low, c.Quantile(0.95 + c.atMost(low-1))
}

// parents returns what each past event is expected to trigger directly within the
// days, anywhere, by the envelope of the Omori law. The sequences' are left out.
// It also returns the events in the area that have no known parent: the background's,
// and those that unknown time is expected to trigger.
func (o *Outlook) parents(days float64) (triggered []float64, unseen float64) {
	p, s := o.process, &o.state
	triggered = make([]float64, len(o.records))
	var known float64
	for i := range o.records {
		r := &o.records[i]
		triggered[i] = r.learned * r.productivity * p.law.envelope(o.Day-r.Day, days)
	}
	for _, q := range s.sequences[:s.active] {
		triggered[q.index] = 0
	}
	for i, v := range triggered {
		known += v * o.records[i].inArea
	}
	var loss spectrum
	p.law.losses(&loss, days)
	for k := range loss {
		unseen += s.triggering[k] * loss[k] * p.law.weights[k] * p.law.lifetimes[k]
	}
	return triggered, max(unseen-known, 0)
}
