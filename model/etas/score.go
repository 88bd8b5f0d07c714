package etas

import (
	"context"
	"math"
)

// Scores are mean log-likelihoods of each event given all before it, as the
// EarthquakeNPP benchmark defines them (Stockman, Lawson and Werner).
type Scores struct {
	Events int
	// Temporal is that of an event's time, with rates per day.
	Temporal float64
	// Spatial is that of its place, with densities per km². It is NaN without an area.
	Spatial float64
	// Holes are those of the whole catalogue, up to the period's end.
	Holes []Period
}

// Score follows events in time order, and scores those in the area from the period's
// start on. The first event of all, and the first after a hole, are not scored.
func (p *Process) Score(ctx context.Context, events []Event, period Period) (Scores, error) {
	// Of more events than mostPlaces, only evenly spaced ones have their place scored.
	const precision, mostPlaces = 0.02, 20_000
	h := p.NewHistory()
	places := placeScorer{parents: query{law: p.law, precision: precision}, sources: query{precision: precision}}
	stride := 1
	for i, e := range events {
		if e.Day >= period.From {
			stride += (len(events) - i) / mostPlaces
			break
		}
	}
	var s Scores
	var hazard, placed float64
	known := false
	for i, e := range events {
		if i%blockEvents == 0 && ctx.Err() != nil {
			return s, ctx.Err()
		}
		var logWait, extra float64
		if e.Day >= period.From {
			logWait, extra = h.correctWait(e.Day)
		}
		a := h.arrive(e)
		hazard, known = hazard+a.hazard+extra, known && !a.hole
		if known && !e.Outside && e.Day >= period.From {
			if p.area != nil && s.Events%stride == 0 {
				s.Spatial, placed = s.Spatial+places.logDensity(h, &a), placed+1
			}
			s.Events, s.Temporal = s.Events+1, s.Temporal+logWait+math.Log(p.detection.seen(a.incomplete)*a.total)-hazard
		}
		if h.add(&a); !e.Outside {
			hazard, known = 0, true
		}
	}
	s.Temporal, s.Spatial = s.Temporal/float64(s.Events), s.Spatial/placed
	s.Holes = h.Holes(period.To)
	return s, nil
}

// placeScorer gives the density of an event's place. It takes each earlier event at the
// productivity that it started with: what is learned from times alone places them no better.
type placeScorer struct {
	past             past
	added            int      // records, to past
	triggering       spectrum // of those records, in the area
	parents, sources query
}

// logDensity scores an event that has arrived and is not yet added.
func (s *placeScorer) logDensity(h *History, e *arrival) float64 {
	p, m := h.process, h.process.model
	terms := make([]term, 0, len(h.records)-s.added)
	for ; s.added < len(h.records); s.added++ {
		r, next := &h.records[s.added], e.Day
		if s.added+1 < len(h.records) {
			next = h.records[s.added+1].Day
		}
		terms = append(terms, p.term(r, s.added))
		for k, left := range p.law.left(next - r.Day) {
			s.triggering[k] = (s.triggering[k] + r.productivity*r.inArea) * left
		}
	}
	s.past.add(terms...)
	at := newPlace(e.Latitude, e.Longitude)
	density := e.background * p.background().density(&s.sources, at, -1)
	s.parents.start(at, e.Day, density)
	s.past.search(&s.parents)
	for _, pick := range s.parents.picks {
		r := &h.records[pick.index]
		width := p.widths[m.class(r.Mag)]
		kernel := m.Rho / (math.Pi * width) * math.Exp(-(1+m.Rho)*math.Log1p(pick.km2/width))
		density += pick.weight * r.productivity * p.law.at(e.Day-r.Day) * kernel
	}
	return math.Log(density / (e.background + s.triggering.dot(&p.law.weights)))
}
