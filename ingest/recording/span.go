package recording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// Span is the part of a file to use, from From and before To. A zero time is no limit.
// A limit in plain seconds counts from [Epoch], as a file's own seconds do.
// In a file that has dates, it counts from the file's first time.
type Span struct{ From, To time.Time }

// Contains reports whether a time is within the span, in a file that begins at first.
func (s Span) Contains(t, first time.Time) bool {
	s = s.in(first)
	return (s.From.IsZero() || !t.Before(s.From)) && (s.To.IsZero() || t.Before(s.To))
}

// in returns the span on the clock of a file that begins at first.
func (s Span) in(first time.Time) Span {
	place := func(limit time.Time) time.Time {
		if !limit.IsZero() && IsPlain(limit) && !IsPlain(first) {
			return first.Add(limit.Sub(Epoch))
		}
		return limit
	}
	return Span{place(s.From), place(s.To)}
}

// spanCutter takes from a reader's blocks what lies outside [Options.Span].
type spanCutter struct {
	Span
	first   time.Time // of the file's first sample or row
	inside  bool      // the newest of those was within the span
	reached bool      // any was
}

// cut reports whether anything is left of the block.
func (r *Reader) cut(b *Block) bool {
	s := &r.span
	if len(b.Chunk.Data) > 0 {
		r.cutFrames(b)
	}
	b.Rows = slices.DeleteFunc(b.Rows, func(row Row) bool {
		at := cmp.Or(row.Time, r.timeOf(row.Index, row.Rate))
		s.first = cmp.Or(s.first, at)
		s.inside = s.Contains(at, s.first)
		s.reached = s.reached || s.inside
		return !s.inside
	})
	isOutside := func(t time.Time) bool { return !s.Contains(t, cmp.Or(s.first, t)) }
	b.Readings = slices.DeleteFunc(b.Readings, func(sample wire.StressSample) bool { return isOutside(sample.Time) })
	b.Marks = slices.DeleteFunc(b.Marks, func(mark wire.Failure) bool {
		if mark.HasIndex { // it is stored among the samples around it, or before all of them
			return !s.inside && !s.first.IsZero()
		}
		return isOutside(mark.Time)
	})
	return len(b.Chunk.Data)+len(b.Rows)+len(b.Marks)+len(b.Readings) > 0
}

func (r *Reader) cutFrames(b *Block) {
	s, c := &r.span, &b.Chunk
	start, rate := cmp.Or(c.Time, c.Received, r.timeOf(c.Index, c.Rate)), cmp.Or(c.Rate, r.Rate())
	s.first = cmp.Or(s.first, start)
	firstFrameFrom := func(limit time.Time, otherwise int) int {
		if limit.IsZero() {
			return otherwise
		}
		const rounding = 0.01 // frames: times are in whole nanoseconds
		return int(min(max(0, math.Ceil(limit.Sub(start).Seconds()*rate-rounding)), float64(c.Frames())))
	}
	limits := s.in(s.first)
	from := firstFrameFrom(limits.From, 0)
	to := max(from, firstFrameFrom(limits.To, c.Frames()))
	s.inside = from < to
	s.reached = s.reached || s.inside
	b.keepFrames(from, to)
}

// timeOf returns the time of a sample in a file that gives none.
func (r *Reader) timeOf(index int64, rate float64) time.Time {
	return r.Start().Add(ingest.Duration(index, cmp.Or(rate, r.Rate())))
}

// check is called at the end of the file.
func (s *spanCutter) check() error {
	if s.reached || s.first.IsZero() {
		return nil
	}
	return fmt.Errorf("%w; the file begins at %s", ErrOutsideSpan, ShowTime(s.first))
}
