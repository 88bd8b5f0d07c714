package etas

import "math"

const (
	minB, maxB = 0.3, 2.5
	// slopeWidth is the range of magnitude that each of the Slopes covers.
	slopeWidth = 0.5
	// slopeEvidence is how many events the prior of a b-value is worth.
	slopeEvidence = 30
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
// or more. Under Mc it is over 1, and follows B.
func (m *Model) Share(mag float64) float64 {
	if mag < m.Mc {
		return pow10(m.Magnitudes.B * (m.Mc - mag))
	}
	beyond := pow10(-m.Magnitudes.fall(m.Magnitudes.Max - m.Mc))
	return max(pow10(-m.Magnitudes.fall(mag-m.Mc))-beyond, 0) / (1 - beyond)
}

// fall returns the powers of ten by which the count falls from Mc to Mc + excess.
func (g *Magnitudes) fall(excess float64) float64 {
	fall, b := 0.0, g.B
	for _, b = range g.Slopes {
		part := min(excess, slopeWidth)
		fall, excess = fall+b*part, excess-part
	}
	return fall + b*excess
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

// RoundingStep returns 0.1 if nearly all the magnitudes are whole tenths, and otherwise 0.
func RoundingStep(mags []float64) float64 {
	rounded := 0
	for _, mag := range mags {
		if math.Abs(mag*10-math.Round(mag*10)) < 1e-4 {
			rounded++
		}
	}
	if 10*rounded >= 8*len(mags) {
		return 0.1
	}
	return 0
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
	const leastRise = 0.3
	var s slope
	for i := 1; i < len(events); i++ {
		s.add(events[i].Mag-events[i-1].Mag+step/2+tolerance, leastRise, math.Inf(1))
	}
	return s.b(1)
}

// fitMagnitudes estimates the b-values, each event counting only above the
// completeness of its time.
func fitMagnitudes(m *Model, records []record) Magnitudes {
	const ranges = 8
	var all slope
	var parts [ranges]slope
	g := m.Magnitudes
	for i := range records {
		r := &records[i]
		if r.Outside {
			continue
		}
		excess, complete := r.Mag-m.Mc+g.Step/2+tolerance, math.Ceil(r.incomplete/classWidth-tolerance)*classWidth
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
