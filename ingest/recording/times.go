package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/labquake/streamd/internal/delimited"
)

// Epoch is time zero for files that give times as plain numbers.
var Epoch = time.Unix(0, 0).UTC()

// IsPlain reports whether a file wrote a time as seconds, or as a time of day, with no date.
func IsPlain(t time.Time) bool { return t.Year() <= Epoch.Year() }

// ShowTime returns a time for a message: in plain seconds if its file wrote it so, or else as a date.
func ShowTime(t time.Time) string {
	if IsPlain(t) {
		return fmt.Sprintf("%.10g s", t.Round(time.Microsecond).Sub(Epoch).Seconds())
	}
	return t.UTC().Format("2006-01-02T15:04:05.999Z")
}

// maxSeconds is the end of the year 9999, the last that RFC 3339 can write.
const maxSeconds = 253_402_300_799

var (
	timeOfDay = regexp.MustCompile(`^\d{1,2}:\d\d:\d\d`)
	timeUnits = map[string]float64{
		"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
		"ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "ns": 1e-9, "nsec": 1e-9, "nanosecond": 1e-9,
		"us": 1e-6, "µs": 1e-6, "μs": 1e-6, "usec": 1e-6, "µsec": 1e-6, "μsec": 1e-6, "microsecond": 1e-6,
	}
	unitNames = map[float64]string{1: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
)

// timeColumn reads times that are numbers, dates with times, or times of day.
type timeColumn struct {
	table  *table
	column int
	date   int     // a separate column of dates, or -1
	text   bool    // the times are not plain numbers
	unit   float64 // seconds in one unit of a number
	stated bool    // the table gives the unit
}

// findTime returns the table's column of times, or nil. In a table with no header that is a first
// column of dates.
func (t *table) findTime() *timeColumn {
	column, date := t.Column(timeNames...), t.Column("date")
	switch {
	case t.assigned(roleTime) >= 0:
		column = t.assigned(roleTime)
	case t.roles[column].Role == LeftOut:
		return nil
	case column < 0 && date >= 0:
		column = date
	case t.Header == nil && t.isText(0) && delimited.IsValue(t.first[0]):
		column = 0
	case column < 0:
		return nil
	}
	c := t.timeColumn(column, t.firstNumber(column))
	if c.text && date >= 0 && timeOfDay.MatchString(t.first[column]) {
		c.date = date
	}
	return c
}

// seconds returns the seconds in a column's unit: 1 unless the table states a unit of time.
func (t *table) seconds(column int) (seconds float64, stated bool) {
	if column < 0 {
		return 1, false
	}
	heading := t.heading(column)
	unit := strings.ToLower(cmp.Or(t.Unit(column), heading[strings.LastIndexAny(heading, "_ ")+1:]))
	seconds = cmp.Or(timeUnits[unit], timeUnits[strings.TrimSuffix(unit, "s")])
	return cmp.Or(seconds, 1), seconds != 0
}

// firstNumber returns a column's first value, or NaN. Any error comes again with the row.
func (t *table) firstNumber(column int) float64 {
	if column < len(t.first) {
		if v, err := t.Number(t.first[column]); err == nil {
			return v
		}
	}
	return math.NaN()
}

// timeColumn is given the column's first value, whose size shows the unit of a Unix time.
func (t *table) timeColumn(column int, first float64) *timeColumn {
	c := &timeColumn{table: t, column: column, date: -1, text: t.isText(column), unit: 1}
	if seconds, ok := t.seconds(column); ok && !c.text {
		c.unit, c.stated = seconds, true
	} else if !c.text {
		c.unit = unixUnit(first)
	}
	return c
}

// unixUnit tells by its size whether a Unix time is in seconds, or milli-, micro- or nanoseconds.
func unixUnit(value float64) float64 {
	for _, unit := range []float64{1, 1e-3, 1e-6} {
		if value*unit <= 1e11 || !delimited.Finite(value) {
			return unit
		}
	}
	return 1e-9
}

// read returns the zero time for an empty cell.
func (c *timeColumn) read(fields []string) (time.Time, error) {
	if c == nil || delimited.IsMissing(fields[c.column]) {
		return time.Time{}, nil
	}
	if !c.text {
		v, err := c.table.number(fields, c.column)
		if err != nil {
			return time.Time{}, err
		}
		return addSeconds(Epoch, v*c.unit)
	}
	text := fields[c.column]
	if c.date >= 0 {
		text = fields[c.date] + " " + text
	} else if timeOfDay.MatchString(text) {
		text = "1970-01-01 " + text
	}
	t, err := c.table.dates.Parse(text)
	if errors.Is(err, delimited.ErrAmbiguousDate) {
		err = fmt.Errorf("%w: write the year first, as in 2026-03-01", err)
	}
	if err != nil {
		return t, fmt.Errorf("%s: %w", c.table.describe(c.column), err)
	}
	return t, nil
}

func addSeconds(t time.Time, seconds float64) (time.Time, error) {
	if at := float64(t.Unix()) + seconds; !(at > -1e10 && at < maxSeconds) {
		return time.Time{}, fmt.Errorf("%g is not a time in seconds", seconds)
	}
	whole, fraction := math.Modf(seconds)
	return time.Unix(t.Unix()+int64(whole), int64(t.Nanosecond())+int64(math.Round(fraction*1e9))).UTC(), nil
}
