package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// maxRejected is the number of bad records at which reading stops, if they also
// outnumber the good ones.
const maxRejected = 10_000

// collector turns records into a batch, and keeps an account of how it read them.
type collector struct {
	names  vocabulary
	times  delimited.TimeParser
	number numberParser

	fileSize int64 // in bytes; 0 if it is not known
	batch    catalog.Batch
	deferred []deferredTime
	clocks   packedClocks

	format    string
	columns   []column
	used      fieldSet // the fields that went into some origin time
	zoneless  bool     // some origin time gave no offset
	zoneKnown bool     // the options or a heading gave the zone
	longRows  int      // with numbers after the last column that has a name
	notes     []string
}

func newCollector(o Options) (*collector, error) {
	names, err := newVocabulary(o.Columns)
	return &collector{
		names:     names,
		times:     delimited.TimeParser{Zone: o.Zone, Order: o.DateOrder},
		number:    delimited.ParseNumber,
		zoneKnown: o.Zone != nil,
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
	previous := &catalog.Event{}
	if n := len(c.batch.Events); n > 0 {
		previous = &c.batch.Events[n-1]
	}
	e, err := r.event(c.number, previous)
	if err != nil {
		return e, err
	}
	o, err := c.originOf(r)
	if err != nil {
		return e, err
	}
	c.used |= o.used
	if e.Time, err = c.readTime(r, fieldTime, o); err != nil {
		return e, err
	}
	if e.Updated, err = c.readTime(r, fieldUpdated, origin{text: r.value(fieldUpdated)}); err != nil {
		return e, err
	}
	return e, e.Validate()
}

// parse reads a written time, and notes an origin time that gives no offset.
func (c *collector) parse(f field, text string) (time.Time, error) {
	t, err := c.times.Parse(text)
	c.zoneless = c.zoneless || f == fieldTime && err == nil && !c.times.HadOffset
	return t, err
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

// finish settles what only the whole input shows, and checks the reading against the data.
func (c *collector) finish() error {
	if err := c.resolveDeferred(); err != nil {
		return err
	}
	slices.SortStableFunc(c.batch.Rejected, func(a, b catalog.Rejection) int { return cmp.Compare(a.Line, b.Line) })
	if err := cmp.Or(c.checkTimeParts(), c.checkZone()); err != nil {
		return err
	}
	c.checkDepths()
	if n := catalog.DropReusedIDs(c.batch.Events); n > 0 {
		c.notes = append(c.notes, fmt.Sprintf("%d events share their ids with others that lie far away in time, and are taken as different events.", n))
	}
	numberTies(c.batch.Events)
	return nil
}
