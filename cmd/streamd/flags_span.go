package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client/playback"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/wire"
)

// spanFlags is embedded in the commands that can use a part of a lab's run.
type spanFlags struct {
	From string `group:"Recording" placeholder:"TIME" help:"Leave out what is before this time: seconds on the file's clock, or RFC 3339. In a file with dates, seconds count from its start."`
	To   string `group:"Recording" placeholder:"TIME" help:"Leave out what is from this time on."`
}

func (f *spanFlags) span() (scan.Span, error) {
	from, fromErr := parseLabTime("--from", f.From)
	to, toErr := parseLabTime("--to", f.To)
	if f.From != "" && f.To != "" && scan.IsPlain(from) == scan.IsPlain(to) && !from.Before(to) {
		toErr = cmp.Or(toErr, errors.New("--to must be later than --from"))
	}
	return scan.Span{From: from, To: to}, cmp.Or(fromErr, toErr)
}

// parseLabTime returns the zero time for an empty flag.
func parseLabTime(flag, text string) (time.Time, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) < 9e9 {
		return recording.Epoch.Add(time.Duration(math.Round(seconds * 1e9))), nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return t, fmt.Errorf("%s is %q; it must be seconds, or a time such as 2026-03-01T12:00:00Z", flag, text)
	}
	return t, nil
}

// spanSink passes on the part of one file that lies within a span.
type spanSink struct {
	next playback.Sink
	span scan.Span

	first   time.Time // of the first chunk or row
	reached bool      // one of them was within the span
}

func (s *spanSink) contains(t time.Time) bool { return s.span.Contains(t, cmp.Or(s.first, t)) }

func (s *spanSink) takes(t time.Time) bool {
	s.first = cmp.Or(s.first, t)
	s.reached = s.reached || s.contains(t)
	return s.contains(t)
}

func (s *spanSink) Chunk(c ingest.Chunk) error {
	if !s.takes(c.Time) {
		return nil
	}
	return s.next.Chunk(c)
}

func (s *spanSink) Row(r *recording.Row) error {
	if !s.takes(r.Time) {
		return nil
	}
	return s.next.Row(r)
}

// Mark passes on any mark by index once the span has begun: the rig waits for samples that reach it.
func (s *spanSink) Mark(f wire.Failure) error {
	if f.HasIndex && (s.reached || s.span.From.IsZero()) || !f.HasIndex && s.contains(f.Time) {
		return s.next.Mark(f)
	}
	return nil
}

func (s *spanSink) Stress(sample wire.StressSample) error {
	if !s.contains(sample.Time) {
		return nil
	}
	return s.next.Stress(sample)
}
