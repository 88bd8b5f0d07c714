package ingest

import (
	"strconv"
	"strings"
)

// The bounds on reordering. A chunk that arrives early waits for those before it until
// ReorderChunks more have arrived, or the waiting ones hold more than ReorderSamples.
const (
	ReorderChunks  = 8
	ReorderSamples = 1 << 21
)

// nearJump is how far, in windows, a chunk may jump and still be accepted with only one neighbour, or at a flush.
const nearJump = 4

// place writes c, holds it or counts it as a duplicate, and then writes the held chunks that may follow.
func (s *Stream) place(c *Chunk, emit func(Window)) {
	switch {
	case s.continuesRestart(c):
		s.behind.insert(hold(c, 0))
		s.restart(emit)
	case c.Index < s.next && !s.overlapsEnd(c):
		s.placeBehind(c, emit)
	case c.Index <= s.next || s.followsDeadTime(c):
		s.advance(c, emit)
	case c.Ordered:
		for len(s.ahead) > 0 && s.ahead[0].Index <= c.Index {
			s.release(emit)
		}
		s.advance(c, emit)
	case s.ahead.covers(c):
		s.counters.Duplicates += int64(c.Frames())
	default:
		s.arrivals++
		s.ahead.insert(hold(c, s.arrivals))
		s.expire(emit)
	}
}

// overlapsEnd reports whether c starts among the samples already written and carries on past them.
func (s *Stream) overlapsEnd(c *Chunk) bool {
	return c.end() > s.next && (c.Index > 0 || s.ring.repeats(c))
}

// followsDeadTime reports whether c comes after the same short gap as the last one joined. A rig
// with dead time leaves that gap after every block, and waiting for it to fill would only add delay.
func (s *Stream) followsDeadTime(c *Chunk) bool {
	return c.Index-s.next == s.deadTime && int64(c.Frames()) > s.deadTime &&
		(len(s.ahead) == 0 || s.ahead[0].Index >= c.Index)
}

func (s *Stream) advance(c *Chunk, emit func(Window)) {
	s.arrivals++
	s.dropBehind()
	s.apply(c, emit)
	s.drain(emit)
	s.expire(emit)
}

// drain releases the held chunks that nothing is missing before.
func (s *Stream) drain(emit func(Window)) {
	for len(s.ahead) > 0 && (s.ahead[0].Index <= s.next || s.followsDeadTime(&s.ahead[0].Chunk)) {
		s.release(emit)
	}
}

// release writes the first chunk ahead, accepting any gap before it.
func (s *Stream) release(emit func(Window)) {
	s.dropBehind()
	s.apply(&s.ahead[0].Chunk, emit)
	s.ahead.remove(0)
}

// expire decides on the chunks that have waited for as long as they may.
func (s *Stream) expire(emit func(Window)) {
	for len(s.ahead) > 0 {
		oldest := s.ahead.oldest()
		if s.arrivals-s.ahead[oldest].arrival < ReorderChunks && !s.ahead.full() {
			return
		}
		if !s.followed(oldest) {
			s.rejectAhead(oldest)
			continue
		}
		s.release(emit)
		s.drain(emit)
	}
}

// followed reports whether the stream went on from ahead[i], as it does after a real gap, and not
// from below it, as it does after a corrupt index.
func (s *Stream) followed(i int) bool {
	h, above, joinGap := &s.ahead[i], int64(len(s.ahead)-1-i), int64(s.config.JoinGap)
	if above > 0 && 2*above >= s.arrivals-h.arrival {
		return true
	}
	hasNeighbour := s.ahead[i:].chained(joinGap) || i > 0 && s.ahead[i-1:].chained(joinGap)
	return hasNeighbour && s.isNear(h) || h.Index-s.next <= joinGap
}

// isNear reports whether h jumps by no more than a few windows, or a few chunks of its own size.
func (s *Stream) isNear(h *heldChunk) bool {
	return h.Index-s.next <= nearJump*int64(max(s.config.Window, h.Frames()))
}

// Flush releases the held chunks, for when the input has ended or gone quiet. A lone chunk that
// jumps far stays held until a later one continues it.
func (s *Stream) Flush(emit func(Window)) {
	if s.behind.chained(int64(s.config.JoinGap)) && !s.ring.missed(&s.behind[0].Chunk) {
		s.restart(emit)
	}
	s.flushAhead(emit)
}

func (s *Stream) flushAhead(emit func(Window)) {
	for len(s.ahead) > 0 && (!s.started || s.isNear(&s.ahead[0]) || s.followed(0)) {
		s.release(emit)
	}
}

// endRun writes or rejects every chunk ahead.
func (s *Stream) endRun(emit func(Window)) {
	s.flushAhead(emit)
	for len(s.ahead) > 0 {
		s.rejectAhead(0)
	}
}

func (s *Stream) rejectAhead(i int) {
	s.counters.Rejected++
	s.ahead.remove(i)
}

// placeBehind takes a chunk whose indices have passed: a repeat, a late chunk or a restart.
func (s *Stream) placeBehind(c *Chunk, emit func(Window)) {
	if s.ring.repeats(c) {
		s.dropBehind()
		s.counters.Duplicates += int64(c.Frames())
		return
	}
	// A rig that plays the same samples again from index 0 has restarted all the same.
	fromZero := c.Index == 0 || len(s.behind) > 0 && s.behind[0].Index == 0
	if s.behind.covers(c) || !fromZero && s.recent.has(c) {
		s.counters.Duplicates += int64(c.Frames())
		return
	}
	s.behindCount++
	s.behind.insert(hold(c, s.behindCount))
	// Late chunks continue each other too, so away from index 0 a restart is accepted only once
	// the old run has stayed silent for as long as reordering could explain.
	chained := s.behind.chained(int64(s.config.JoinGap))
	overdue := len(s.behind) > ReorderChunks || s.behind.full()
	switch {
	case chained && (overdue || s.behind[0].Index == 0):
		s.restart(emit)
	case overdue:
		s.discardBehind(s.behind.oldest())
	}
}

// continuesRestart reports whether c, which could also continue the old run, continues a chunk at
// index 0 that differed from that run.
func (s *Stream) continuesRestart(c *Chunk) bool {
	return len(s.behind) > 0 && s.behind[0].Index == 0 && c.end() > s.next &&
		continues(&s.behind[0].Chunk, c, int64(s.config.JoinGap)) && s.next <= int64(s.config.Window)
}

// restart begins a new run with the chunks behind.
func (s *Stream) restart(emit func(Window)) {
	first, nextUnindexed := s.behind, s.nextUnindexed
	s.behind = nil
	s.endRun(emit)
	s.restarts++
	s.counters.Restarts++
	s.beginRun(strings.TrimPrefix(s.sentRun+".restart-"+strconv.Itoa(s.restarts), "."))
	s.ahead, s.behind, s.nextUnindexed = first, s.ahead, nextUnindexed
	s.release(emit)
	s.drain(emit)
	for i := range s.ahead {
		s.ahead[i].arrival = 0
	}
	for last := len(s.ahead) - 1; last >= 0 && !s.isNear(&s.ahead[last]); last-- {
		s.rejectAhead(last)
	}
}

// dropBehind discards the chunks behind, now that the run has gone on without them.
func (s *Stream) dropBehind() {
	for len(s.behind) > 0 {
		s.discardBehind(0)
	}
}

func (s *Stream) discardBehind(i int) {
	if c := &s.behind[i].Chunk; s.ring.missed(c) {
		s.counters.Rejected++
	} else {
		s.counters.Duplicates += int64(c.Frames())
	}
	s.behind.remove(i)
}
