package etas

import "math"

// zone is where a sequence's aftershocks have been. The kernel f is round and centred on the
// epicentre, but a rupture is long and often runs one way.
type zone struct {
	sources []Source
	// share is the part of the sequence's aftershocks in the area that the sources place.
	share float64
}

// zone smooths the first events that followed a sequence's own, within its rupture's length or
// the reach of its kernel.
func (o *Outlook) zone(q *sequence) zone {
	const mostEvents, mostDays, mostSearched = 300, 30, 5000
	const largestShare, evidence = 0.9, 5 // chosen on validation periods
	p, m, first := o.process, o.Model(), &o.records[q.index]
	if p.area == nil || m.Learning == nil {
		return zone{}
	}
	centre, km := newPlace(first.Latitude, first.Longitude), max(RuptureKm(q.mag), 4*math.Sqrt(m.width(q.mag)))
	var events []Event
	for _, r := range o.records[q.index+1 : min(q.index+mostSearched, len(o.records))] {
		if len(events) == mostEvents || r.Day > q.day+mostDays {
			break
		}
		if at := newPlace(r.Latitude, r.Longitude); !r.Outside && at.km2(&centre) <= km*km {
			events = append(events, r.Event)
		}
	}
	if len(events) == 0 {
		return zone{}
	}
	n := float64(len(events))
	return zone{newSources(events, neighbourKms(events), math.Sqrt(m.D)), largestShare * n / (n + evidence)}
}
