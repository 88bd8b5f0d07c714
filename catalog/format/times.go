package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// deferredTime is a time that only the whole input explains: a bare number, or
// a date such as 01/02/2024.
type deferredTime struct {
	event, line int
	field       field
	text        string
	number      float64 // NaN for a date
}

// placeholderTime lets an event be checked before its time is known.
var placeholderTime = time.Unix(0, 0)

func (c *collector) readTime(r *record, f field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	number := c.bareNumber(text)
	if r.isUSGS() && !math.IsNaN(number) { // even near 1970, where the size would suggest another unit
		return fromEpoch(number, time.Millisecond), nil
	}
	if math.IsNaN(number) {
		t, err := c.times.Parse(text)
		if err == nil {
			return t, nil
		}
		if !errors.Is(err, delimited.ErrAmbiguousDate) {
			return t, fmt.Errorf("%s: %w", f, err)
		}
	}
	c.deferred = append(c.deferred, deferredTime{len(c.batch.Events), r.line, f, strings.Clone(text), number})
	return placeholderTime, nil
}

// bareNumber is NaN unless text is a number.
func (c *collector) bareNumber(text string) float64 {
	if len(text) > 4 && text[4] == '-' { // the usual case, a date
		return math.NaN()
	}
	if v, err := c.number(text); err == nil {
		return v
	}
	return math.NaN()
}

// fromEpoch returns the time count units after 1970. One that is too far off
// becomes a time that [catalog.Event.Validate] refuses.
func fromEpoch(count float64, unit time.Duration) time.Time {
	const far = 1e18
	return time.UnixMicro(int64(min(max(math.Round(count*(float64(unit)/1e3)), -far), far))).UTC()
}

func fromDecimalYear(year float64) time.Time {
	whole := math.Floor(year)
	start := time.Date(int(whole), 1, 1, 0, 0, 0, 0, time.UTC)
	return start.Add(time.Duration((year - whole) * float64(start.AddDate(1, 0, 0).Sub(start)))).Round(time.Millisecond)
}

// resolveDeferred fills in the deferred times, and drops the events that then
// prove bad.
func (c *collector) resolveDeferred() error {
	if len(c.deferred) == 0 {
		return nil
	}
	readers := map[field]numberReader{fieldTime: c.chooseReader(fieldTime), fieldUpdated: c.chooseReader(fieldUpdated)}
	bad := map[int]bool{}
	for _, d := range c.deferred {
		e := &c.batch.Events[d.event]
		err := c.resolve(e, d, readers[d.field])
		if err == nil || bad[d.event] {
			continue
		}
		bad[d.event] = true
		if err := c.reject(d.line, e.ID, err); err != nil {
			return err
		}
	}
	kept := c.batch.Events[:0]
	for i, e := range c.batch.Events {
		if !bad[i] {
			kept = append(kept, e)
		}
	}
	c.batch.Events = kept
	return nil
}

func (c *collector) resolve(e *catalog.Event, d deferredTime, read numberReader) (err error) {
	if math.IsNaN(d.number) {
		read = c.readWritten
	}
	t := &e.Time
	if d.field == fieldUpdated {
		t = &e.Updated
	}
	if *t, err = read(d); err != nil {
		return fmt.Errorf("%s: %w", d.field, err)
	}
	return e.Validate()
}

type numberReader func(deferredTime) (time.Time, error)

func (c *collector) readWritten(d deferredTime) (time.Time, error) { return c.times.Parse(d.text) }

// chooseReader decides once what a field's numbers count. Their sizes tell,
// because any other unit would put most of them before 1973 or after 2286.
func (c *collector) chooseReader(f field) numberReader {
	var sizes []float64
	compact, years := 0, 0
	for _, d := range c.deferred {
		if d.field != f || math.IsNaN(d.number) {
			continue
		}
		sizes = append(sizes, math.Abs(d.number))
		if c.isCompactDate(d.text) {
			compact++
		}
		if d.number >= 1000 && d.number <= 2300 {
			years++
		}
	}
	slices.Sort(sizes)
	switch {
	case len(sizes) == 0 || 2*compact > len(sizes):
		return c.readWritten
	case years == len(sizes):
		return func(d deferredTime) (time.Time, error) { return fromDecimalYear(d.number), nil }
	case sizes[len(sizes)/2] < 1e8:
		return refuseNumber
	}
	unit := time.Second
	for size := sizes[len(sizes)/2]; size >= 1e10 && unit > time.Nanosecond; size /= 1000 {
		unit /= 1000
	}
	return func(d deferredTime) (time.Time, error) { return fromEpoch(d.number, unit), nil }
}

// isCompactDate is true of 20100227, 201002270634 and 20100227063411.5.
func (c *collector) isCompactDate(text string) bool {
	whole, _, _ := strings.Cut(text, ".")
	if n := len(whole); n != 8 && n != 12 && n != 14 {
		return false
	}
	t, err := c.times.Parse(text)
	return err == nil && t.Year() <= 2300
}

func refuseNumber(d deferredTime) (time.Time, error) {
	return time.Time{}, columnError(fieldDay, "the number %s has no clear unit: write a time such as 2010-02-27T06:34:11Z, "+
		"unless it counts days since 1970", delimited.Excerpt(d.text))
}
