package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest/recording"
)

// spanFlags is embedded in the commands that can use a part of a lab's run.
type spanFlags struct {
	From string `group:"Recording" placeholder:"TIME" help:"Leave out what is before this time: seconds on the file's clock, or RFC 3339. In a file with dates, seconds count from its start."`
	To   string `group:"Recording" placeholder:"TIME" help:"Leave out what is from this time on."`
}

func (f *spanFlags) span() (recording.Span, error) {
	from, fromErr := parseLabTime("--from", f.From)
	to, toErr := parseLabTime("--to", f.To)
	if f.From != "" && f.To != "" && recording.IsPlain(from) == recording.IsPlain(to) && !from.Before(to) {
		toErr = cmp.Or(toErr, errors.New("--to must be later than --from"))
	}
	return recording.Span{From: from, To: to}, cmp.Or(fromErr, toErr)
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
