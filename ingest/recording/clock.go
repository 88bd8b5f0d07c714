package recording

import (
	"errors"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// clock follows a recording's column of times or row numbers, to find its rate and its breaks.
type clock struct {
	step  float64 // from one row to the next; 0 if the first rows do not show it
	first float64 // of the run
	last  float64
	rises int     // among the first rows
	tick  float64 // the last rise, which is many steps if the times are rounded
}

// cut is a break before a row.
type cut struct {
	row     int
	missing int64 // rows
	newRun  bool
}

// newClock learns the step from a column's first values, and fills in the very first if it is missing.
func newClock(values []float64) (*clock, error) {
	var rises []float64
	var lengths []int // in rows, of each rise
	falls, since := 0, 0
	for i := 1; i < len(values); i++ {
		since++
		switch change := values[i] - values[i-1]; {
		case change == 0:
			continue
		case change > 0 && delimited.Finite(change):
			rises, lengths = append(rises, change), append(lengths, since)
		case change < 0:
			falls++
		}
		since = 0
	}
	if falls > len(rises) {
		return nil, errors.New("the times decrease: put the oldest row first")
	}
	if len(rises) > 1 && slices.Max(lengths) > 1 {
		rises, lengths = rises[1:], lengths[1:] // the file began part of the way through a tick
	}
	c := &clock{first: math.NaN(), last: math.NaN(), rises: len(rises)}
	if len(rises) == 0 {
		return c, nil
	}
	c.tick = slices.Sorted(slices.Values(rises))[len(rises)/2]
	span, rows := 0.0, 0
	for i, rise := range rises {
		if rise <= 2.5*c.tick { // longer ones are dead time
			span, rows = span+rise, rows+lengths[i]
		}
	}
	c.step = span / float64(rows)
	if row := slices.IndexFunc(values, delimited.Finite); row > 0 {
		values[0] = values[row] - float64(row)*c.step
	}
	return c, nil
}

// rateOf returns the samples a second at an interval in seconds, or 0 if that is out of range.
func rateOf(interval float64) float64 {
	rate := delimited.Round(1/interval, 7)
	if rounded := delimited.Round(rate, 5); math.Abs(rounded-rate) < 1e-6*rate {
		rate = rounded // the interval was a float32, or had seven digits
	}
	if (ingest.Chunk{Rate: rate}).Check() != nil {
		return 0
	}
	return rate
}

// measuredRate is rateOf for a step between rounded times. It prefers a round number that is close.
func measuredRate(step float64) float64 {
	rate := rateOf(step)
	if rounded := delimited.Round(rate, 3); math.Abs(rounded-rate) < 3e-4*rate {
		return rounded
	}
	return rate
}

// follow appends the breaks among the next values to cuts, and fills in values that are missing.
// A return to the start is a new run; a smaller step back means that the clock was adjusted.
func (c *clock) follow(cuts []cut, values []float64) []cut {
	joined := (ingest.DefaultJoinGap + 1.5) * c.step
	for row, v := range values {
		change := v - c.last
		switch {
		case !delimited.Finite(v):
			v = c.last + c.step
			values[row] = v
		case change > 0 && (change <= joined || change <= 20*c.tick || c.step == 0):
			c.tick = change
		case change > 0:
			cuts = append(cuts, cut{row: row, missing: int64(min(math.Round(change/c.step)-1, 1<<48))})
		case change < 0 && v <= c.first+joined:
			cuts, c.first = append(cuts, cut{row: row, newRun: true}), v
		case change < 0:
			cuts = append(cuts, cut{row: row})
		case math.IsNaN(c.first):
			c.first = v
		}
		c.last = v
	}
	return cuts
}
