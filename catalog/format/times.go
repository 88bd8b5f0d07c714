package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// deferredTime is a time that only the whole input explains: a bare number, a
// date such as 01/02/2024, or a date with a time of day such as 1720.
type deferredTime struct {
	event, line int
	field       field
	text        string
	clock       string  // if it has no colon
	number      float64 // NaN for a date
}

// timeReader is one way to read deferred times.
type timeReader func(deferredTime) (time.Time, error)

// placeholderTime lets an event be checked before its time is known.
var placeholderTime = time.Unix(0, 0)

func (c *collector) readTime(r *record, f field, o origin) (time.Time, error) {
	if o.text == "" {
		return o.exact, nil
	}
	number := math.NaN()
	if o.clock == "" {
		number = c.bareNumber(o.text)
	} else if digits := wholeDigits(o.clock); digits > len("hhmm") || r.from[fieldTime].unit == hhmmss {
		c.clocks.count(o.clock)
		o = origin{text: o.text + " " + padded(o.clock, len("hhmmss"))}
	}
	if r.isUSGS() && !math.IsNaN(number) { // even near 1970, where the size would suggest another unit
		return fromEpoch(number, time.Millisecond), nil
	}
	if math.IsNaN(number) && o.clock == "" {
		t, err := c.parse(f, o.text)
		if !errors.Is(err, ErrAmbiguousDate) {
			return t, wrapField(f, err)
		}
	}
	c.deferred = append(c.deferred, deferredTime{len(c.batch.Events), r.line, f, strings.Clone(o.text), strings.Clone(o.clock), number})
	return placeholderTime, nil
}

// bareNumber is NaN unless text is a number.
func (c *collector) bareNumber(text string) float64 {
	if len(text) > 4 && (text[4] == '-' || text[4] == '/') { // the usual case, a date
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

func fromDecimalYear(year float64, written string) time.Time {
	whole := math.Floor(year)
	start := time.Date(int(whole), 1, 1, 0, 0, 0, 0, time.UTC)
	length := start.AddDate(1, 0, 0).Sub(start)
	return start.Add(time.Duration((year - whole) * float64(length))).Round(precision(written, length))
}

// resolveDeferred fills in the deferred times, and drops the events that then prove bad.
func (c *collector) resolveDeferred() error {
	readClock, err := c.chooseClockReader()
	if err != nil || len(c.deferred) == 0 {
		return err
	}
	readNumber := map[field]timeReader{fieldTime: c.chooseNumberReader(fieldTime), fieldUpdated: c.chooseNumberReader(fieldUpdated)}
	bad := map[int]bool{}
	for _, d := range c.deferred {
		read := c.readWritten
		if d.clock != "" {
			read = readClock
		} else if !math.IsNaN(d.number) {
			read = readNumber[d.field]
		}
		e := &c.batch.Events[d.event]
		err := resolve(e, d, read)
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

func resolve(e *catalog.Event, d deferredTime, read timeReader) (err error) {
	t := &e.Time
	if d.field == fieldUpdated {
		t = &e.Updated
	}
	if *t, err = read(d); err != nil {
		return wrapField(d.field, err)
	}
	return e.Validate()
}

func (c *collector) readWritten(d deferredTime) (time.Time, error) {
	return c.parse(d.field, d.text)
}

// chooseNumberReader decides once what a field's numbers count. Their sizes tell,
// because any other unit would put most of them before 1973 or after 2286.
func (c *collector) chooseNumberReader(f field) timeReader {
	var sizes []float64
	compact, short, years := 0, 0, 0
	for _, d := range c.deferred {
		if d.field != f || math.IsNaN(d.number) {
			continue
		}
		sizes = append(sizes, math.Abs(d.number))
		if isCompactDate(d.text) {
			compact++
		}
		short += count(len(d.text) <= len("yymmdd") && isCompactDate("20"+padded(d.text, len("yymmdd"))))
		if d.number >= 1000 && d.number <= 2300 {
			years++
		}
	}
	if len(sizes) == 0 || 2*compact > len(sizes) {
		return c.readWritten
	}
	slices.Sort(sizes)
	median := sizes[len(sizes)/2]
	switch {
	case years == len(sizes):
		c.noteOn(f, "decimal years")
		return func(d deferredTime) (time.Time, error) { return fromDecimalYear(d.number, d.text), nil }
	case median < 1e8:
		err := c.explainNumbers(f, sizes[len(sizes)-1])
		if short == len(sizes) {
			err = errors.New("the dates seem to be yymmdd, with two-digit years; save them with all four digits")
		}
		return func(deferredTime) (time.Time, error) { return time.Time{}, err }
	}
	unit := time.Second
	for ; median >= 1e10 && unit > time.Nanosecond; median /= 1000 {
		unit /= 1000
	}
	c.noteOn(f, fmt.Sprintf("steps of %v since 1970", unit))
	return func(d deferredTime) (time.Time, error) { return fromEpoch(d.number, unit), nil }
}

// isCompactDate is true of 20100227, 201002270634 and 20100227063411.5.
func isCompactDate(text string) bool {
	whole, _, _ := strings.Cut(text, ".")
	if n := len(whole); n != 8 && n != 12 && n != 14 {
		return false
	}
	t, err := new(delimited.TimeParser).Parse(text)
	return err == nil && t.Year() <= 2300
}

// explainNumbers names the count of days that would put the largest number in the recent past.
func (c *collector) explainNumbers(f field, largest float64) error {
	problem := fmt.Sprintf("numbers such as %s have no clear unit; write times such as 2010-02-27T06:34:11Z", strconv.FormatFloat(largest, 'f', -1, 64))
	count, name := noUnit, "day"
	const days2040 = 25567 // since 1970
	switch column := c.dateColumn(); {
	case f != fieldTime || column == nil:
	case largest > days2040-epochs[matlabDays] || largest > days2040-epochs[modifiedJulianDays] && largest < 600_000:
	default:
		for _, other := range []struct {
			count unit
			name  string
		}{{excelDays, "excel_day"}, {modifiedJulianDays, "mjd"}, {matlabDays, "datenum"}} {
			if largest+epochs[count] > days2040 {
				count, name = other.count, other.name
			}
		}
		date := fromEpoch(largest+epochs[count], 24*time.Hour).Format(time.DateOnly)
		return columnError(name+"="+column.choice(), "%s. As %s, that one would be %s", problem, unitNotes[count], date)
	}
	return errors.New(problem)
}

// packedClocks counts the times of day that are surely hhmmss by their length.
type packedClocks struct {
	long, impossible int
	example          string // of an impossible one
}

func (p *packedClocks) count(clock string) {
	p.long++
	if digits := padded(clock, len("hhmmss")); digits[2:4] > "60" || digits[4:6] > "61" {
		p.impossible++
		p.example = strings.Clone(clock)
	}
}

// chooseClockReader decides once what the short numbers beside a date are.
func (c *collector) chooseClockReader() (timeReader, error) {
	var short, fractions int
	lowest, highest, example := math.Inf(1), 0.0, c.clocks.example
	for _, d := range c.deferred {
		if v := c.bareNumber(d.clock); !math.IsNaN(v) {
			short, lowest, highest, example = short+1, min(lowest, v), max(highest, v), d.clock
			if v != math.Floor(v) {
				fractions++
			}
		}
	}
	withClock := func(note string, write func(d deferredTime, v float64) string) (timeReader, error) {
		c.noteOn(fieldTime, note)
		return func(d deferredTime) (time.Time, error) {
			return c.parse(fieldTime, d.text+" "+write(d, c.bareNumber(d.clock)))
		}, nil
	}
	stated := c.column(fieldTime) != nil && c.column(fieldTime).unit == hhmm
	switch {
	case short+c.clocks.long == 0:
		return nil, nil
	case 10*c.clocks.impossible > c.clocks.long: // such as the seconds since midnight
		example = c.clocks.example
	case c.clocks.long > 0 || highest > 2400 && !stated && short < 10:
		return withClock("hhmmss", func(d deferredTime, _ float64) string { return padded(d.clock, len("hhmmss")) })
	case fractions == 0 && (stated || highest > 24):
		return withClock("hhmm", func(_ deferredTime, v float64) string { return fmt.Sprintf("%04.0f", v) })
	case highest < 1:
		return withClock("fractions of a day", func(d deferredTime, v float64) string {
			t := fromEpoch(v, 24*time.Hour).Round(precision(d.clock, 24*time.Hour))
			return fmt.Sprint(t.Unix()/3600, t.Format(":04:05.999"))
		})
	case fractions > 0 && lowest >= 1000 && highest <= 2300:
		c.noteOn(fieldTime, "decimal years")
		return c.readYearOnDate, nil
	case fractions == 0:
		return nil, columnError("hour="+c.column(fieldTime).choice(), "times of day such as %q seem to be whole hours", example)
	}
	return nil, fmt.Errorf("times of day such as %q are not hhmm or hhmmss; write them as 06:34:11", example)
}

// readYearOnDate reads a decimal year, if it has enough digits to fall on the date beside it.
func (c *collector) readYearOnDate(d deferredTime) (time.Time, error) {
	date, err := c.parse(fieldTime, d.text)
	if t := fromDecimalYear(c.bareNumber(d.clock), d.clock); t.Sub(date) >= 0 && t.Sub(date) < 24*time.Hour {
		return t, err
	}
	return date, err
}
