package etas

import "math"

const (
	minB, maxB = 0.3, 2.5
	// slopeWidth is the range of magnitude that each of the Slopes covers.
	slopeWidth = 0.5
	// ranges is the number of Slopes.
	ranges = 8
	// slopeEvidence is how many events the prior of a b-value is worth.
	slopeEvidence = 30
	// slopeMemory is about how many events a recent b-value remembers.
	slopeMemory = 300
)

// Magnitudes is the Gutenberg-Richter law of a region.
type Magnitudes struct {
	// B is the b-value of all the events.
	B float64 `json:"b"`
	// Slopes are the b-values of each half unit of magnitude from Mc up, and the
	// last holds for all that follow. Agencies measure small and large events on
	// different scales, so one b-value can be far out for the large ones. Without
	// Slopes, B holds throughout.
	Slopes []float64 `json:"slopes,omitempty"`
	Max    float64   `json:"max"`
	// Step is what magnitudes are rounded to, or 0.
	Step float64 `json:"step"`
}

// Share returns the number of events of the magnitude or more for each event of Mc
// or more, by the fitted b-values. [Outlook.Share] follows the recent ones.
func (m *Model) Share(mag float64) float64 { return m.Magnitudes.share(m.Mc, mag) }

// share returns the number of events of the magnitude or more for each event of Mc or
// more. Under Mc it is over 1, and follows B.
func (g *Magnitudes) share(mc, mag float64) float64 {
	if mag < mc {
		return pow10(g.B * (mc - mag))
	}
	beyond := g.beyond(mc)
	return max(pow10(-g.fall(mag-mc))-beyond, 0) / (1 - beyond)
}

// beyond returns the share of magnitudes that Max cuts off.
func (g *Magnitudes) beyond(mc float64) float64 { return pow10(-g.fall(g.Max - mc)) }

// fall returns the powers of ten by which the count falls from Mc to Mc + excess.
func (g *Magnitudes) fall(excess float64) float64 {
	fall, b := 0.0, g.B
	for _, b = range g.Slopes {
		part := min(excess, slopeWidth)
		fall, excess = fall+b*part, excess-part
	}
	return fall + b*excess
}

// inverse returns the inverse of share, rounded down to a Step.
func (g *Magnitudes) inverse(mc float64) func(share float64) (mag float64) {
	beyond := g.beyond(mc)
	return func(share float64) float64 {
		excess := g.excess(-math.Log10(beyond + share*(1-beyond)))
		if g.Step > 0 {
			return math.Round((mc+math.Floor(excess/g.Step)*g.Step)*1e6) / 1e6
		}
		return mc + excess
	}
}

// excess is the inverse of fall.
func (g *Magnitudes) excess(fall float64) float64 {
	excess, b := 0.0, g.B
	for _, b = range g.Slopes {
		part := min(fall, b*slopeWidth)
		excess, fall = excess+part/b, fall-part
	}
	return excess + fall/b
}

// slope gathers the maximum-likelihood b-value of one range of magnitude: the events
// that end in the range, over the magnitude that all events cover in it.
type slope struct{ events, covered float64 }

// add takes an event that could have been seen from the magnitude low up.
func (s *slope) add(mag, low, high float64) {
	if mag < low || low >= high {
		return
	}
	s.covered += min(mag, high) - low
	if mag < high {
		s.events++
	}
}

// b returns the estimate, drawn towards a prior.
func (s slope) b(prior float64) float64 {
	return clamp((s.events+slopeEvidence)/(s.covered*math.Ln10+slopeEvidence/prior), minB, maxB)
}

// firstB estimates the b-value from the rises between successive magnitudes, which
// needs no knowledge of the completeness (van der Elst 2021).
func firstB(events []Event, step float64) float64 {
	leastRise := 0.3
	if step > classWidth {
		leastRise = step // the edge between two steps
	}
	var s slope
	for i := 1; i < len(events); i++ {
		s.add(events[i].Mag-events[i-1].Mag+step/2+tolerance, leastRise, math.Inf(1))
	}
	return s.b(1)
}

// aboveMc returns how far above Mc lie a record's magnitude, and that from which the
// catalogue was complete at its time.
func (m *Model) aboveMc(r *record) (excess, complete float64) {
	return m.excess(&r.Event) + tolerance, math.Ceil(r.incomplete/classWidth-tolerance) * classWidth
}

// fitMagnitudes estimates the b-values, each event counting only above the
// completeness of its time.
func fitMagnitudes(m *Model, records []record) Magnitudes {
	var all slope
	var parts [ranges]slope
	g := m.Magnitudes
	for i := range records {
		r := &records[i]
		if r.Outside {
			continue
		}
		excess, complete := m.aboveMc(r)
		all.add(excess, complete, math.Inf(1))
		for j := range parts {
			parts[j].add(excess, max(complete, float64(j)*slopeWidth), float64(j+1)*slopeWidth)
		}
	}
	g.B, g.Slopes = all.b(1), make([]float64, ranges)
	prior := g.B
	for j, part := range parts {
		g.Slopes[j] = part.b(prior)
		prior = (prior + 1) / 2 // large events have a b-value near 1 everywhere
	}
	return g
}

// recentSlopes follows the b-value of each range of magnitude. A network that improves, an
// agency that changes its scale and a sequence poor in large events all change how many small
// events come for each large one. The lower ranges, which have many events, follow fastest.
type recentSlopes [ranges]struct {
	slope
	reached int // how many events have, each of which makes it forget a little
}

const slopeKept = 1 - 1.0/slopeMemory

func (s *recentSlopes) observe(excess, complete float64) {
	for j := int(complete/slopeWidth + tolerance); j < ranges; j++ {
		low, r := max(complete, float64(j)*slopeWidth), &s[j]
		if excess < low {
			return
		}
		r.events, r.covered, r.reached = r.events*slopeKept, r.covered*slopeKept, r.reached+1
		r.add(excess, low, float64(j+1)*slopeWidth)
	}
}

// rebase takes slopes that were followed from the earlier ones old, and makes them what
// the same events would have given from fresh.
func (s *recentSlopes) rebase(old, fresh *recentSlopes) {
	for j := range s {
		if r := &s[j]; old[j] != fresh[j] {
			kept := math.Pow(slopeKept, float64(r.reached-old[j].reached))
			r.events, r.covered = r.events+kept*(fresh[j].events-old[j].events), r.covered+kept*(fresh[j].covered-old[j].covered)
			r.reached += fresh[j].reached - old[j].reached
		}
	}
}

// magnitudes returns the fitted law with the recent slopes, each drawn towards the fitted one.
// Under the level of completeness nothing recent is known.
func (s *state) magnitudes(g Magnitudes) Magnitudes {
	slopes, prior := make([]float64, ranges), g.B
	for j := range slopes {
		if j < len(g.Slopes) {
			prior = g.Slopes[j]
		}
		complete := clamp(float64(j+1)-s.drift.level/slopeWidth, 0, 1)
		slopes[j] = prior + complete*(s.slopes[j].b(prior)-prior)
	}
	g.Slopes = slopes
	return g
}
