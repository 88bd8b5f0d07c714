package etas

import (
	"math"
	"slices"
)

// record is an event and what the history made of it.
type record struct {
	Event
	// productivity includes that of the missed events for which this one stands.
	productivity float64
	// hidden is that of the missed events, for K 1. A fit holds it apart from the
	// record's own, or Alpha would be fitted to it.
	hidden  float64
	learned float64 // the multiplier that its aftershocks showed
	inArea  float64 // the share of its aftershocks
	// The level of completeness at its time was incomplete: the higher of the
	// drift, and of what large events caused. glare is theirs, before any relief.
	incomplete, drift, glare float64
}

// Period is a stretch of time, in days.
type Period struct{ From, To float64 }

// Meets reports whether the period overlaps any of the others.
func (p Period) Meets(others []Period) bool {
	return slices.ContainsFunc(others, func(other Period) bool { return p.From < other.To && other.From < p.To })
}

// History follows a catalogue through time. What it says depends only on the events
// that it holds, within the error that [History.Revise] states. It is not safe for concurrent use.
type History struct {
	process *Process
	records []record
	state   state // just after the last record
	blocks  []*block
	closed  int // the number of records in the blocks
	holes   []Period
	spans   *[]span // kept only for a fit
}

// NewHistory returns a history with no events.
func (p *Process) NewHistory() *History { return &History{process: p} }

// Len returns the number of events held.
func (h *History) Len() int { return len(h.records) }

// Append adds an event that is no earlier than the last. It takes constant time.
func (h *History) Append(e Event) {
	if h.endsBlock(e) {
		h.closeBlock()
	}
	a := h.arrive(e)
	h.add(&a)
}

// endsBlock reports whether the next event should start a new block.
func (h *History) endsBlock(e Event) bool {
	return len(h.records)-h.closed >= blockEvents && e.Day > h.state.day
}

// arrival is an event that has come, and the rates that the events before it gave.
type arrival struct {
	record
	rates
	hazard float64 // of the silence before it
	hole   bool    // that silence was a hole
	// blinded is the level of completeness that the sequence numbered brightest caused.
	blinded   float64
	brightest int
}

// arrive moves the state to an event's time.
func (h *History) arrive(e Event) arrival { return h.arriveWith(e, h.process.inArea(&e)) }

// arriveWith is arrive for an event whose share of aftershocks in the area is known.
func (h *History) arriveWith(e Event, inArea float64) (a arrival) {
	p, s := h.process, &h.state
	if len(h.records) == 0 {
		*s = p.newState(e.Day)
	}
	from := s.day
	if a.hazard, a.hole = p.advance(s, e.Day, h.spans); a.hole {
		h.holes = append(h.holes, Period{from, e.Day})
	}
	a.record, a.rates = record{Event: e, learned: 1, inArea: inArea, drift: s.drift.level}, p.rates(s)
	a.glare, a.brightest = s.glare(e.Day)
	a.blinded = p.blinded(a.glare)
	a.glare, a.incomplete = a.glare+s.sequences[a.brightest].relief, max(a.drift, a.blinded)
	return a
}

// add learns from the event that has just arrived, and lets it trigger.
func (h *History) add(a *arrival) {
	p, s, m := h.process, &h.state, h.process.model
	excess := m.excess(&a.Event)
	// An event far under the level shows that the level is wrong. The many that are
	// missed at a very high level count as part of the sequence that hides them.
	const highestLevel = 1.2
	a.hidden = atLevel(&p.detection.hidden, min(a.incomplete, excess+1/rollOff, highestLevel))
	a.productivity = p.startingProductivity(s, &a.record) + m.K*a.hidden
	if m.Learning != nil && !a.Outside {
		p.observe(s, a)
	}
	h.records = append(h.records, a.record)
	p.trigger(s, h.records)
}

// Holes returns the silences up to a day that were too long to be chance. The
// catalogue is taken to be unknown in them, and not calm.
func (h *History) Holes(day float64) []Period {
	holes := append([]Period(nil), h.holes...)
	if s := h.state; len(h.records) > 0 {
		if _, hole := h.process.advance(&s, day, nil); hole {
			holes = append(holes, Period{h.state.day, day})
		}
	}
	return holes
}

// Outlook returns the view ahead from a day that is no earlier than the last event.
// It is valid until the history next changes.
func (h *History) Outlook(day float64) *Outlook { return h.OutlookTo(new(Outlook), day) }

// OutlookTo is [History.Outlook] into o, for a caller that takes one at every event. It returns o.
func (h *History) OutlookTo(o *Outlook, day float64) *Outlook {
	o.Day, o.process, o.records, o.state = day, h.process, h.records, h.state
	if len(h.records) == 0 {
		o.state = h.process.newState(day)
	}
	h.process.advance(&o.state, day, nil)
	for i := range o.state.active {
		o.left[i] = h.process.law.left(math.Max(day-o.state.sequences[i].day, 0))
	}
	o.magnitudes = o.state.magnitudes(h.process.model.Magnitudes)
	o.Adjust(1)
	return o
}
