package etas

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// reviser changes a catalogue at random, and tells a history of each change.
type reviser struct {
	*History
	events []Event
	random *rand.Rand
}

func newReviser(t *testing.T, events []Event, seed uint64) *reviser {
	return &reviser{follow(newProcess(t, Generic(3), testArea), events), slices.Clone(events), rand.New(rand.NewPCG(seed, 0))}
}

// change alters, removes or repeats up to so many events in a row, at each of some places.
func (r *reviser) change(places, most int) {
	revisions := make([]Revision, places)
	for k := range revisions {
		i := r.random.IntN(len(r.events))
		end := min(i+1+r.random.IntN(most), len(r.events))
		revisions[k].Period = Period{r.events[i].Day, r.events[end-1].Day}
		switch r.random.IntN(3) {
		case 0:
			r.events[i].Mag = 3 + math.Round(10*r.random.ExpFloat64())/10
		case 1:
			r.events = slices.Delete(r.events, i, min(end, i+len(r.events)-1))
		case 2:
			r.events = slices.Insert(r.events, i, slices.Repeat(r.events[i:i+1], end-i)...)
		}
	}
	for k, revision := range revisions {
		revisions[k].Events = slices.DeleteFunc(slices.Clone(r.events), func(e Event) bool { return e.Day < revision.From || e.Day > revision.To })
	}
	r.Revise(revisions...)
}

func TestRevisingRecentEventsLeavesNoTrace(t *testing.T) {
	events := simulate(t, truth(1), testArea, 700, 8)[:900]
	for seed := range uint64(4) {
		r := newReviser(t, events, seed)
		for step := 0; step < 10 && len(r.events) < exactEvents-600; step++ {
			r.change(1+step%2, 1+300*(step%3/2)) // long runs empty whole blocks, and leave holes
			last := r.events[len(r.events)-1]
			r.events = append(r.events, last)
			r.Append(last)

			fresh := follow(r.process, r.events)
			got, want := r.Outlook(700), fresh.Outlook(700)
			gotParents, _ := got.parents(15)
			wantParents, _ := want.parents(15)
			if got.state != want.state || !slices.Equal(gotParents, wantParents) || !slices.Equal(r.Holes(700), fresh.Holes(700)) {
				t.Fatalf("seed %d, step %d: the outlook differs from that of the events in order", seed, step)
			}
		}
	}
}

func TestRevisingAwayTheNewestEventsThenAddingOneOnTheSameDay(t *testing.T) {
	events := simulate(t, truth(1), testArea, 700, 8)[:3*blockEvents]
	for _, kept := range []int{blockEvents, 2 * blockEvents} {
		h, last := newReviser(t, events, 0), events[kept-1]
		h.Revise(Revision{Period: Period{events[kept].Day, 700}})
		h.Append(last)
		h.Revise(Revision{Period: Period{699, 700}})
		if h.state != follow(h.process, append(slices.Clone(events[:kept]), last)).state {
			t.Errorf("after %d events, the one that shares its day is not counted", kept)
		}
	}
}

func TestRevisingOldEventsStaysWithinTheStatedError(t *testing.T) {
	skipIfShort(t)
	const days = 7000
	events := slices.DeleteFunc(simulate(t, truth(1), testArea, days, 8), func(e Event) bool { return e.Day > 3000 && e.Day < 3100 })
	r := newReviser(t, events, 1)
	for round := range 4 {
		for range 20 {
			r.change(1+round%2, 2)
		}
		fresh := follow(r.process, r.events)
		got, want := r.Outlook(days), fresh.Outlook(days)
		near(t, "the expected count", got.Expected(4, 15), want.Expected(4, 15), 1e-3)
		gotParents, _ := got.parents(15)
		wantParents, _ := want.parents(15)
		if apart := floats.Distance(gotParents, wantParents, 1); !(apart < 1e-3*floats.Sum(wantParents)) {
			t.Errorf("the events' own aftershocks differ by %g of %g", apart, floats.Sum(wantParents))
		}
		if holes := r.Holes(days); len(holes) == 0 || !slices.Equal(holes, fresh.Holes(days)) {
			t.Errorf("the holes are %v, want %v", holes, fresh.Holes(days))
		}
	}
}

func TestAnOldRevisionLeavesMostBlocksAsTheyAre(t *testing.T) {
	skipIfShort(t)
	events := simulate(t, truth(1), testArea, 7000, 8)
	r, e := newReviser(t, events, 0), events[1000]
	before := slices.Clone(r.blocks)
	e.Mag += 0.1
	r.Revise(Revision{Period{e.Day, e.Day}, []Event{e}})
	if followed := slices.DeleteFunc(slices.Clone(r.blocks), func(b *block) bool { return slices.Contains(before, b) }); len(followed) == 0 || len(followed) > len(before)/4 {
		t.Errorf("%d of %d blocks were followed again", len(followed), len(before))
	}
}
