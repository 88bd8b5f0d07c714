package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// sampleRows is how many rows a table's header is checked against.
const sampleRows = 100

// The columns of the formats that may have no header.
var (
	zmapHeader = []string{"lon", "lat", "year", "month", "day", "mag", "depth", "hour", "minute", "second"}
	fdsnHeader = []string{"EventID", "Time", "Latitude", "Longitude", "Depth/km", "Author", "Catalog", "Contributor", "ContributorID",
		"MagType", "Magnitude", "MagAuthor", "EventLocationName", "EventType"}
)

var jsonMember = regexp.MustCompile(`^[\[\s]*\{\s*("\w+"\s*:|$)`)

// row is one row of a table, as it was split.
type row struct {
	cells []string
	text  string
	line  int
}

func (c *collector) readTable(text io.Reader) error {
	isHeader := c.names.isHeader
	if c.names.hasNumbers() {
		isHeader = nil // any line would pass
	}
	t, err := delimited.NewTable(text, isHeader)
	if err != nil {
		return err
	}
	c.number = t.Number
	var sample []row
	cells, err := t.Next()
	for ; err == nil && len(sample) < sampleRows; cells, err = t.Next() {
		sample = append(sample, row{slices.Clone(cells), t.Text(), t.Line()})
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	shape, headerErr := c.readHeader(t, sample)
	if headerErr != nil {
		return headerErr
	}
	c.reserve(sample)
	for _, r := range sample {
		if err := c.addRow(shape, r); err != nil {
			return err
		}
	}
	for ; err == nil; cells, err = t.Borrow() {
		if err := c.addRow(shape, row{cells, t.Text(), t.Line()}); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// reserve makes room for the events that a file of such rows will hold, which saves a tenth of the time.
func (c *collector) reserve(sample []row) {
	size := 1
	for _, r := range sample {
		size += len(r.text)
	}
	expected := c.fileSize * int64(len(sample)) / int64(size)
	c.batch.Events = make([]catalog.Event, 0, min(expected+expected/16, catalog.MaxEvents))
}

// addRow keeps nothing of the row's text, which may be borrowed.
func (c *collector) addRow(shape *rowShape, in row) error {
	r := record{line: in.line}
	cells, fits := shape.fit(in)
	if !fits {
		return c.reject(in.line, "", fmt.Errorf("the row has %d fields, which does not match the header: %q", len(in.cells), delimited.Excerpt(in.text)))
	}
	if n := len(c.columns); len(cells) > n && slices.ContainsFunc(cells[n:], isNumeric) {
		c.longRows++
	}
	for _, i := range shape.read {
		if col := &c.columns[i]; col.partOf != nil {
			r.text[col.partOf.field] = strings.TrimSpace(r.text[col.partOf.field] + " " + cells[i])
		} else {
			r.set(col.meaning, cells[i])
		}
	}
	return c.add(&r)
}

// readHeader decides what each column holds, and checks that against the first rows.
func (c *collector) readHeader(t *delimited.Table, sample []row) (*rowShape, error) {
	var first []string
	if len(sample) > 0 {
		first = sample[0].cells
	}
	if top := slices.Concat(t.Preamble, t.Header, first); slices.ContainsFunc(top, jsonMember.MatchString) {
		return nil, fmt.Errorf("the text looks like JSON, but starts with %q; remove what stands before the JSON", delimited.Excerpt(top[0]))
	}
	header := t.Header
	switch {
	case header != nil && (first != nil || c.names.isHeader(header)):
	case header == nil && first != nil && c.names.hasNumbers():
		header = numberedHeader(len(first))
	case isZMAP(first):
		c.format, header = "ZMAP", zmapHeader[:min(len(first), len(zmapHeader))]
	case isFDSNText(t, first):
		header = fdsnHeader[:min(len(first), len(fdsnHeader))]
	default:
		return nil, errNoHeader(t, first)
	}
	if len(header) > MaxColumns {
		return nil, fmt.Errorf("%w: the limit is %d columns", ErrTooLarge, MaxColumns)
	}
	if t.Delimiter == '|' && key(header[0]) == "eventid" {
		c.format = "FDSN text"
	}
	shape := newRowShape(t, header, sample, c.names)
	units := make([]string, len(shape.header))
	for i := range units {
		if _, inHeading := splitBrackets(shape.header[i]); inHeading == "" && len(shape.header) == len(header) {
			units[i] = t.Unit(i)
		}
	}
	c.describeColumns(shape.header, units, shape.wholeRows(sample))
	if err := c.checkHeader(delimited.Excerpt(strings.Join(header, string(t.Delimiter)))); err != nil {
		return nil, err
	}
	c.adoptZone(units)
	for i := range c.columns {
		if col := &c.columns[i]; col.partOf != nil && c.column(col.partOf.field) == col.partOf || col.rank > 0 && c.column(col.field) == col {
			shape.read = append(shape.read, i)
		}
	}
	return shape, c.checkFit(t, shape, sample)
}

// checkFit refuses a header that most of the first rows do not fit.
func (c *collector) checkFit(t *delimited.Table, shape *rowShape, sample []row) error {
	var misfits []row
	for _, r := range sample {
		if _, fits := shape.fit(r); !fits && slices.ContainsFunc(r.cells, delimited.IsValue) {
			misfits = append(misfits, r)
		}
	}
	if 2*len(misfits) > len(sample) {
		return fmt.Errorf("%w: it names %d columns, but line %d has %d; give each column one name, with no spaces in it",
			ErrHeaderMisfit, len(shape.header), misfits[0].line, len(misfits[0].cells))
	}
	// Free text at the end of a row can hide a heading of two words from the count above.
	const enough = 20
	mag := c.column(fieldMag)
	if t.Delimiter == delimited.Spaces && t.Header != nil && len(mag.values) >= enough &&
		!slices.ContainsFunc(mag.values, func(text string) bool { return trimDigits(text) != "" }) {
		return fmt.Errorf("%w: every value under %q is a whole number; give each column one name, with no spaces in it", ErrHeaderMisfit, mag.name)
	}
	return nil
}

// isFDSNText is true of a row that has the columns of FDSN text, whose last is optional.
func isFDSNText(t *delimited.Table, row []string) bool {
	return t.Delimiter == '|' && len(row) >= len(fdsnHeader)-1
}

// isZMAP is true of a row that has a year, a month and a day where ZMAP does.
func isZMAP(row []string) bool {
	within := func(i int, low, high float64, whole bool) bool {
		v, err := delimited.ParseNumber(strings.Replace(row[i], ",", ".", 1))
		return err == nil && v >= low && v <= high && (!whole || v == math.Floor(v))
	}
	return len(row) >= len(zmapHeader)-1 && within(1, -90, 90, false) && within(2, 100, 9999, false) && within(3, 1, 12, true) && within(4, 1, 31, true)
}

// startsTable reports whether text starts with a table of events.
func startsTable(start io.Reader) bool {
	var usual vocabulary
	t, err := delimited.NewTable(start, usual.isHeader)
	if err != nil {
		return false
	}
	if t.Header != nil {
		// A rig's table may have a time and a column "M", so the name must be a plain one.
		meanings := usual.meanings(t.Header)
		return fieldsOf(meanings).has(fieldLatitude) || slices.ContainsFunc(meanings, func(m meaning) bool {
			return m.field == fieldMag && m.rank > usualNames["m"].rank
		}) || slices.ContainsFunc(t.Header, func(name string) bool { return name == "Mw" || name == "ML" })
	}
	first, _ := t.Next()
	return isZMAP(first) || isFDSNText(t, first)
}
