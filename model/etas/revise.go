package etas

import (
	"math"
	"slices"
	"sort"
)

// A change to the past alters every later state, but ever less: the factors forget it, and
// what it triggers fades by the Omori law. So the records are kept in blocks, and a block is
// followed again only if the state before it is no longer near the one that it was followed from.
// Differences add up against that state, so many small changes are not lost one by one.
const (
	// blockEvents is the usual number of records in a block.
	blockEvents = 256
	// exactEvents is how many of the newest events are revised with no block skipped.
	exactEvents = 2048
	// The distance that is allowed before the last block grows by a factor of e for each
	// forgettingEvents that are still to come, up to the largest.
	lastDistance, largestDistance, forgettingEvents = 1e-4, 1e-2, 1000
)

// block is a run of records. It ends with all those of the day of its state after.
type block struct {
	// basis is the state from which the records were last followed.
	basis, after state
	// readsSlopes is set if it has an event whose productivity may rest on the recent b-values.
	readsSlopes bool
}

// Revision gives all the events of a period, both ends included, as they now stand.
type Revision struct {
	Period
	Events []Event // in time order
}

// Revise replaces the events of some periods. Its work grows little with their age.
//
// Revising only the newest 2,048 events gives exactly the result of appending all in order.
// After changes to older ones, however many, the rates differ from that by under one part in 1,000
// on the catalogues tried.
func (h *History) Revise(revisions ...Revision) {
	if len(revisions) == 0 {
		return
	}
	earliest := math.Inf(1)
	for _, r := range revisions {
		h.splice(r)
		earliest = min(earliest, r.From)
	}
	first := sort.Search(len(h.blocks), func(i int) bool { return h.blocks[i].after.day >= earliest })
	pass := revising{History: h, all: h.records, oldHoles: h.holes, exact: len(h.records)-firstFrom(h.records, earliest) <= exactEvents}
	later := slices.Clone(h.blocks[first:])
	h.records, h.blocks, h.holes, h.closed = h.records[:0], h.blocks[:first], nil, 0
	if first > 0 {
		pass.take(h.blocks[first-1], math.Inf(-1))
	}
	old := h.state // before the next block, until this pass
	for _, b := range later {
		changed := slices.ContainsFunc(revisions, func(r Revision) bool { return r.From <= b.after.day && (r.To > old.day || len(h.records) == 0) })
		before := old
		if old = b.after; changed || !pass.skip(b, &before) {
			pass.follow(firstAfter(pass.all, b.after.day))
			h.closeBlock()
		}
	}
	pass.follow(len(pass.all))
	if n := len(h.blocks); n > 0 && h.closed == len(h.records) { // more events may come on the last block's day
		if h.blocks, h.closed = h.blocks[:n-1], 0; n > 1 {
			h.closed = firstAfter(h.records, h.blocks[n-2].after.day)
		}
	}
}

func firstFrom(records []record, day float64) int {
	return sort.Search(len(records), func(i int) bool { return records[i].Day >= day })
}

func firstAfter(records []record, day float64) int {
	return sort.Search(len(records), func(i int) bool { return records[i].Day > day })
}

// splice puts a revision's events among the records, still to be followed.
func (h *History) splice(r Revision) {
	from, to := firstFrom(h.records, r.From), firstAfter(h.records, r.To)
	records := make([]record, len(r.Events))
	for i, e := range r.Events {
		records[i] = record{Event: e, learned: 1, inArea: h.process.inArea(&e)}
	}
	h.records = slices.Replace(h.records, from, to, records...)
	renumber := func(s *state) {
		for i := range s.active {
			if q := &s.sequences[i]; q.index >= to {
				q.index += len(records) - (to - from)
			} else if q.index >= from {
				q.index = -1
			}
		}
	}
	for _, b := range slices.Backward(h.blocks) {
		if b.after.day < r.From {
			break
		}
		renumber(&b.basis)
		renumber(&b.after)
	}
}

// closeBlock makes a block of the records since the last one, if there are any.
func (h *History) closeBlock() {
	if h.closed == len(h.records) {
		return
	}
	b := &block{after: h.state}
	if l := h.process.model.Learning; l != nil {
		b.readsSlopes = slices.ContainsFunc(h.records[h.closed:], func(r record) bool { return r.Mag > l.Familiar })
	}
	if len(h.blocks) > 0 {
		b.basis = h.blocks[len(h.blocks)-1].after
	}
	h.blocks, h.closed = append(h.blocks, b), len(h.records)
}

// revising is one pass over a history's records. The history holds those that it has reached.
type revising struct {
	*History
	all      []record
	oldHoles []Period
	exact    bool
}

// follow takes the records up to end again, in place. It splits a block that has grown to twice the usual size.
func (r *revising) follow(end int) {
	for i := len(r.records); i < end; i++ {
		e := r.all[i].Event
		if end-i >= blockEvents && r.endsBlock(e) {
			r.closeBlock()
		}
		a := r.arriveWith(e, r.all[i].inArea)
		a.learned = r.all[i].learned // its sequence may end in a block that is skipped
		r.add(&a)
	}
}

// take moves to the end of a block, and keeps the holes that it has after a day.
func (r *revising) take(b *block, since float64) {
	for _, hole := range r.oldHoles {
		if hole.To > since && hole.To <= b.after.day {
			r.holes = append(r.holes, hole)
		}
	}
	r.closed = firstAfter(r.all, b.after.day)
	r.records, r.state = r.all[:r.closed], b.after
}

// skip passes over an unchanged block if the present state is near enough to its basis. What has
// been added to the triggering and the slopes since the state was old is carried through it.
func (r *revising) skip(b *block, old *state) bool {
	allowed := min(lastDistance*math.Exp(float64(len(r.all)-len(r.records))/forgettingEvents), largestDistance)
	if r.exact || len(r.records) == 0 || !(r.process.distance(&r.state, &b.basis) <= allowed) {
		return false
	}
	if b.readsSlopes && math.Abs(r.process.referenceShare(&r.state)/r.process.referenceShare(&b.basis)-1) > allowed {
		return false
	}
	b.after.slopes.rebase(&old.slopes, &r.state.slopes)
	for k, left := range r.process.law.left(b.after.day - old.day) {
		b.after.triggering[k] = max(b.after.triggering[k]+left*(r.state.triggering[k]-old.triggering[k]), 0)
	}
	r.take(b, old.day)
	r.blocks = append(r.blocks, b)
	return true
}

// distance returns the largest relative difference between the parts of two states. It is infinite
// if they differ in their day, their sequences or their level of completeness.
func (p *Process) distance(s, other *state) float64 {
	if s.day != other.day || s.active != other.active || s.drift.level != other.drift.level {
		return math.Inf(1)
	}
	var triggered float64
	for k, weight := range &p.law.weights {
		triggered += weight * math.Abs(s.triggering[k]-other.triggering[k])
	}
	d := max(triggered*s.triggered.mean()/(p.model.Mu*s.background.mean()), s.background.distance(&other.background), s.triggered.distance(&other.triggered))
	for i, behind := range &s.drift.behind {
		if apart := math.Abs(behind - other.drift.behind[i]); apart > d {
			d = apart
		}
	}
	for i := range s.active {
		q := &s.sequences[i]
		j := slices.IndexFunc(other.sequences[:other.active], func(o sequence) bool { return o.index == q.index })
		if j < 0 {
			return math.Inf(1)
		}
		d = max(d, q.distance(&other.sequences[j].factor), math.Abs(q.relief-other.sequences[j].relief), math.Abs(q.productivity-other.sequences[j].productivity)/(q.productivity+math.SmallestNonzeroFloat64))
	}
	return d
}

func (f *factor) distance(other *factor) float64 {
	return max(math.Abs(f.came/other.came-1), math.Abs(f.expected/other.expected-1))
}
