package format

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// The columns of the formats that may have no header.
var (
	zmapHeader = []string{"lon", "lat", "year", "month", "day", "mag", "depth", "hour", "minute", "second"}
	fdsnHeader = []string{"id", "time", "lat", "lon", "depth", "", "", "", "", "", "mag", "", "", "type"}
)

var jsonMember = regexp.MustCompile(`^[\[\s]*\{\s*("\w+"\s*:|$)`)

// column is one that is read.
type column struct {
	index int
	meaning
}

// schema says how to read a table's rows.
type schema struct {
	columns  []column
	shortest int // fields in a row
	longest  int // likewise, leaving out empty ones at the end
}

func (c *collector) readTable(text io.Reader) error {
	t, err := delimited.NewTable(text, c.names.isHeader)
	if err != nil {
		return err
	}
	c.number = t.Number
	row, err := t.Next()
	if top := slices.Concat(t.Preamble, t.Header, row); slices.ContainsFunc(top, jsonMember.MatchString) {
		return fmt.Errorf("the text looks like JSON, but starts with %q; remove what stands before the JSON", delimited.Excerpt(top[0]))
	}
	s, schemaErr := c.schemaOf(t, row)
	if schemaErr != nil {
		return schemaErr
	}
	for ; err == nil; row, err = t.Next() {
		r := s.record(row, t.Line())
		if err := c.add(&r); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *schema) record(row []string, line int) record {
	r := record{line: line}
	width := len(row)
	for width > s.longest && row[width-1] == "" {
		width--
	}
	if width < s.shortest || width > s.longest {
		r.err = fmt.Errorf("the row has %d fields, which does not match the header: %q", width, delimited.Excerpt(strings.Join(row, " ")))
		return r
	}
	for _, col := range s.columns {
		r.set(col.meaning, row[col.index])
	}
	return r
}

func (c *collector) schemaOf(t *delimited.Table, firstRow []string) (*schema, error) {
	header := t.Header
	if missingField(c.names.columns(header)) != "" {
		switch {
		case header == nil && isZMAP(firstRow):
			header = zmapHeader[:min(len(firstRow), len(zmapHeader))]
		case header == nil && t.Delimiter == '|' && len(firstRow) >= len(fdsnHeader)-1:
			header = fdsnHeader[:min(len(firstRow), len(fdsnHeader))]
		default:
			return nil, c.explainHeader(t, firstRow)
		}
	}
	s := &schema{columns: c.names.columns(header), longest: len(header)}
	for i, col := range s.columns {
		s.shortest = max(s.shortest, col.index+1)
		s.columns[i].metres = col.metres || col.field == fieldDepth && strings.EqualFold(t.Unit(col.index), "m")
	}
	if t.Header == nil || t.Delimiter == delimited.Spaces || t.Delimiter == '|' {
		s.longest = delimited.MaxLine // free text or further columns may end a row
	}
	if t.Delimiter == delimited.Spaces && s.shortest < len(header) {
		s.shortest = max(s.shortest, min(len(header), len(firstRow))) // a blank field would shift the rest
	}
	return s, errors.Join(c.checkChoices(header, s.columns), c.adoptZone(t, s.columns), checkClock(header, s.columns, firstRow))
}

// isHeader is false of the row of units "UTC, deg, deg, m", although it seems to name a time and a magnitude.
func (v vocabulary) isHeader(names []string) bool {
	return missingField(v.columns(names)) == "" && !slices.Contains(names, "deg")
}

// columns picks the best column for each field.
func (v vocabulary) columns(header []string) []column {
	var best [fieldCount]column
	for i, name := range header {
		m := v.lookUp(name)
		if m.field == fieldMonth && best[fieldHour].rank > 0 && best[fieldMonth].rank > 0 {
			m.field = fieldMinute // the second MM of YYYY MM DD HH MM SS
		}
		if m.rank > best[m.field].rank {
			best[m.field] = column{i, m}
		}
	}
	if best[fieldDay].rank == rankChosen && best[fieldMonth].rank == 0 {
		best[fieldTime], best[fieldDate], best[fieldYear] = column{}, column{}, column{}
	}
	return slices.DeleteFunc(best[:fieldHeartbeat], func(c column) bool { return c.rank == 0 })
}

// missingField names a field that a catalogue needs and the columns do not give.
func missingField(columns []column) string {
	has := func(fields ...field) bool {
		return slices.ContainsFunc(columns, func(c column) bool { return slices.Contains(fields, c.field) })
	}
	switch {
	case !has(fieldTime, fieldDate, fieldYear, fieldDay):
		return "time"
	case !has(fieldMag):
		return "mag"
	case has(fieldLatitude) && !has(fieldLongitude):
		return "longitude"
	case has(fieldLongitude) && !has(fieldLatitude):
		return "latitude"
	}
	return ""
}

func (c *collector) explainHeader(t *delimited.Table, firstRow []string) error {
	if t.Header == nil || firstRow == nil {
		first := slices.Concat(t.Preamble, t.Header, []string{strings.Join(firstRow, string(t.Delimiter))})[0]
		return fmt.Errorf("%w: it starts with %q, and is not JSON, QuakeML, ZMAP or a table whose header names the time and the magnitude",
			ErrNotCatalog, delimited.Excerpt(first))
	}
	missing := missingField(c.names.columns(t.Header))
	return &ColumnError{missing, fmt.Sprintf("the header %q has no %s column", delimited.Excerpt(strings.Join(t.Header, string(t.Delimiter))), missing)}
}

// checkChoices refuses a name from the user that is not there, and a choice
// between magnitude scales that only the user can make.
func (c *collector) checkChoices(header []string, columns []column) error {
	for key, f := range c.names {
		if !slices.ContainsFunc(columns, func(col column) bool { return col.field == f && col.rank == rankChosen }) {
			return columnError(f, "the header has no column %q for %s", key, f)
		}
	}
	mag := columns[slices.IndexFunc(columns, func(col column) bool { return col.field == fieldMag })]
	chosen := header[mag.index]
	for _, name := range header {
		if c.names.lookUp(name) == mag.meaning && delimited.Key(name) != delimited.Key(chosen) {
			return columnError(fieldMag, "both %q and %q are magnitudes", chosen, name)
		}
	}
	return nil
}

// checkClock refuses to put every event at midnight because the time of day is
// in a column with an unknown name.
func checkClock(header []string, columns []column, firstRow []string) error {
	if slices.ContainsFunc(columns, func(col column) bool { return col.field == fieldTime || col.field == fieldHour }) {
		return nil
	}
	for i, text := range firstRow[:min(len(firstRow), len(header))] {
		if strings.Contains(text, ":") && isTimeOfDay(text) {
			return columnError(fieldTime, "the column %q seems to hold the time of day", header[i])
		}
	}
	return nil
}

var zoneInHeading = regexp.MustCompile(`^([A-Z]{2,3}T|WIB|MSK|(?i:local( time)?))$`)

// adoptZone honours a heading such as "Time (UTC+9)", and refuses to take
// "Time (JST)" for UTC. Abbreviations do not name one zone each.
func (c *collector) adoptZone(t *delimited.Table, columns []column) error {
	for _, col := range columns {
		unit := t.Unit(col.index)
		if c.times.Zone != nil || col.field != fieldTime && col.field != fieldDate || unit == "" {
			continue
		}
		if zone, err := delimited.ParseZone(unit); err == nil && (strings.HasPrefix(unit, "GMT") || !zoneInHeading.MatchString(unit)) {
			c.times.Zone = zone
		} else if zoneInHeading.MatchString(unit) {
			return fmt.Errorf("the column %q says that %w", t.Header[col.index], ErrUnknownZone)
		}
	}
	return nil
}

// isZMAP is true of a row that has a year, a month and a day where ZMAP does.
func isZMAP(row []string) bool {
	within := func(i int, low, high float64) bool {
		v, err := delimited.ParseNumber(strings.Replace(row[i], ",", ".", 1))
		return err == nil && v >= low && v <= high
	}
	return len(row) >= len(zmapHeader)-1 && within(1, -90, 90) && within(2, 100, 9999) && within(3, 1, 12) && within(4, 1, 31)
}
