package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// maxRejected is the number of bad records at which reading stops, if they also
// outnumber the good ones.
const maxRejected = 10_000

// collector turns records into a batch.
type collector struct {
	names  vocabulary
	times  delimited.TimeParser
	number func(string) (float64, error)

	batch    catalog.Batch
	deferred []deferredTime
}

func newCollector(o Options) (*collector, error) {
	names, err := newVocabulary(o.Columns)
	return &collector{
		names:  names,
		times:  delimited.TimeParser{Zone: o.Zone, Order: o.DateOrder},
		number: delimited.ParseNumber,
	}, err
}

// add takes one record. An error is about the input as a whole.
func (c *collector) add(r *record) error {
	if len(c.batch.Events) >= catalog.MaxEvents {
		return fmt.Errorf("%w: the limit is %d events", ErrTooLarge, catalog.MaxEvents)
	}
	waiting := len(c.deferred)
	e, err := c.convert(r)
	if err == nil {
		c.batch.Events = append(withRoom(c.batch.Events), e)
		return nil
	}
	c.deferred = c.deferred[:waiting]
	return c.reject(r.line, e.ID, err)
}

// withRoom doubles a full slice. Left alone, append copies a long slice five times over.
func withRoom(events []catalog.Event) []catalog.Event {
	if len(events) < cap(events) {
		return events
	}
	return slices.Grow(events, len(events))
}

func (c *collector) convert(r *record) (catalog.Event, error) {
	e, err := r.event(c.number)
	if err != nil {
		return e, err
	}
	origin, inDays, err := r.originTime(c.number)
	if err != nil {
		return e, err
	}
	if inDays && origin != "" {
		days, err := readNumber(fieldDay, origin, c.number)
		if err != nil {
			return e, err
		}
		e.Time = fromEpoch(days, 24*time.Hour)
	} else if e.Time, err = c.readTime(r, fieldTime, origin); err != nil {
		return e, err
	}
	if e.Updated, err = c.readTime(r, fieldUpdated, r.value(fieldUpdated)); err != nil {
		return e, err
	}
	return e, e.Validate()
}

func (c *collector) reject(line int, id string, cause error) error {
	if errors.Is(cause, ErrAmbiguousDate) || errors.Is(cause, ErrMixedDates) {
		return fmt.Errorf("line %d: %w", line, cause)
	}
	b := &c.batch
	b.Rejected = append(b.Rejected, catalog.Rejection{Line: line, ID: delimited.Excerpt(id), Reason: cause.Error(), Cause: cause})
	if len(b.Rejected) >= maxRejected && len(b.Rejected) > len(b.Events) {
		return fmt.Errorf("most records are bad; the first is %w", b.Rejected[0])
	}
	return nil
}

// heartbeat takes a record that says how far the feed is complete.
func (c *collector) heartbeat(r *record) error {
	t, err := c.times.Parse(r.text[fieldHeartbeat])
	if err != nil {
		return c.reject(r.line, "", fmt.Errorf("heartbeat: %w", err))
	}
	if t.After(c.batch.Heartbeat) && t.Year() <= 9999 {
		c.batch.Heartbeat = t
	}
	return nil
}

func (c *collector) finish() (catalog.Batch, error) {
	if err := c.resolveDeferred(); err != nil {
		return catalog.Batch{}, err
	}
	slices.SortStableFunc(c.batch.Rejected, func(a, b catalog.Rejection) int { return cmp.Compare(a.Line, b.Line) })
	numberTies(c.batch.Events)
	return c.batch, nil
}

// numberTies names the rows that nothing else tells apart. In a list of days
// and magnitudes, equal rows are different events, and their order is all that
// is known of their times.
func numberTies(events []catalog.Event) {
	isCoarse := func(e *catalog.Event) bool {
		return e.ID == "" && math.IsNaN(e.Latitude) && e.Time.Second() == 0 && e.Time.Nanosecond() == 0
	}
	newestFirst := len(events) > 0 && events[0].Time.After(events[len(events)-1].Time)
	for start, end := 0, 1; start < len(events); start, end = end, end+1 {
		for end < len(events) && isCoarse(&events[start]) && isCoarse(&events[end]) && events[end].Time.Equal(events[start].Time) {
			end++
		}
		for rank := 1; rank < end-start; rank++ {
			e := &events[start+rank]
			if newestFirst {
				e = &events[end-1-rank]
			}
			when, what, _ := strings.Cut(e.Key(), "-")
			e.ID = fmt.Sprintf("%s-%d-%s", when, rank, what)
		}
	}
}
