package scan

import (
	"errors"
	"time"

	"github.com/labquake/streamd/ingest/recording"
)

// ErrOutsideSpan means that nothing in a file lies within the [Span] that was asked for.
var ErrOutsideSpan = errors.New("nothing lies within the times that were asked for")

// Span is the part of a file to use, from From and before To. A zero time is no limit.
// A limit in plain seconds counts from [recording.Epoch], as a file's own seconds do.
// In a file that has dates, it counts from the file's first time.
type Span struct{ From, To time.Time }

// Contains reports whether a time is within the span, in a file that begins at first.
func (s Span) Contains(t, first time.Time) bool {
	place := func(limit time.Time) time.Time {
		if IsPlain(limit) && !IsPlain(first) {
			return first.Add(limit.Sub(recording.Epoch))
		}
		return limit
	}
	return (s.From.IsZero() || !t.Before(place(s.From))) && (s.To.IsZero() || t.Before(place(s.To)))
}
