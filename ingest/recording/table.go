package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/internal/delimited"
)

// The headings that give a column its role, best first. Case, punctuation and units do not matter.
var (
	labelNames = []string{"time_to_failure", "time_to_failure_s", "time_to_failure_ms", "ttf", "ttf_s", "ttf_ms", "label"}
	timeNames  = []string{"time", "timestamp", "datetime", "time_utc", "time_s", "time_sec", "seconds", "second", "t", "t_s", "elapsed", "elapsed_s", "elapsed_time", "time_ms", "t_ms", "time_us", "t_us", "time_ns", "t_ns", "failure_time"}
	indexNames = []string{"index", "sample_index", "failure_index", "sample_number", "sample", "row", "frame", "n", "i", "Unnamed: 0"}
	idNames    = []string{"segment", "seg_id"}
	otherNames = []string{"run", "cycle", "id", "date", "time_since_failure", "tsf", "tsf_s", "comment"}
)

// table is a delimited table with one row of look-ahead, so that its first row can be inspected
// before it is read. For a binary file it has only the headings.
type table struct {
	*delimited.Table
	first []string // nil once taken
	width int
	dates delimited.TimeParser

	// What an instrument's format says of its columns.
	roles      map[int]Column // of those that are not found by their headings; without names
	interval   float64        // seconds from one row to the next; 0 if it is not stated
	setting    string         // the name of the setting that states the interval
	start      time.Time      // of the first row, if there is no column of times
	slowStress *slowStress    // nil unless the stress has a rate of its own
	// adjustRow may change a row before it is parsed, or return nil to skip it.
	adjustRow func(fields []string) ([]string, error)
}

var errNoRows = errors.New("the table has no rows of numbers")

// openTable reads a table of no particular format up to its first row of values.
func (r *Reader) openTable() (*table, error) {
	rows, err := r.rows()
	if err != nil {
		return nil, err
	}
	if err := rows.SkipToData(nil); err != nil {
		return nil, err
	}
	first, err := rows.Next()
	if errors.Is(err, io.EOF) {
		return nil, errNoRows
	}
	if err != nil {
		return nil, err
	}
	t := &table{Table: rows, first: slices.Clone(first), width: delimited.Width(rows.Header)}
	if rows.Header == nil {
		t.width = delimited.Width(first)
	}
	if names, found := rows.UnfitHeader(); found {
		return nil, fmt.Errorf("line %d has %d values, but the line above it has fewer names (%q): name every column, or delete that line",
			t.Line(), t.width, delimited.Excerpt(names))
	}
	return t, nil
}

// assign gives a column a role that its heading does not show.
func (t *table) assign(column int, role, note string) {
	if t.roles == nil {
		t.roles = map[int]Column{}
	}
	t.roles[column] = Column{Role: role, Note: note}
}

// assignAll gives the times, which may be nil, and the columns that are not -1 their roles.
func (t *table) assignAll(times *timeColumn, columns map[string]int) {
	if times != nil {
		columns[roleTime], columns["date"] = times.column, times.date
	}
	for role, column := range columns {
		if column >= 0 {
			t.assign(column, role, "")
		}
	}
}

// namedColumn returns the column that the user has given by its heading or its number from 1, or -1.
func (t *table) namedColumn(name string) int {
	number, _ := strconv.Atoi(name)
	for _, column := range []int{slices.Index(t.Header, name), t.Column(name), number - 1} {
		if column >= 0 && column < t.width {
			return column
		}
	}
	return -1
}

// usableColumn is namedColumn for one that must be there, and that the format has not left out.
func (t *table) usableColumn(name string, cause error) (int, error) {
	column := t.namedColumn(name)
	if column < 0 {
		return -1, fmt.Errorf("%w: %q was asked for, but the columns are %s", cause, name, listNames(t.Header))
	}
	if use := t.roles[column]; use.Role == LeftOut {
		return -1, fmt.Errorf("%s cannot be read beside the others: %s", t.describe(column), use.Note)
	}
	return column, nil
}

// namedColumns finds the columns that the user has named, and gives them a role.
func (t *table) namedColumns(names []string, role string) (columns []int, err error) {
	for _, name := range names {
		column, err := t.usableColumn(name, ErrInputChoice)
		if err != nil {
			return nil, err
		}
		t.assign(column, role, "")
		columns = append(columns, column)
	}
	return columns, nil
}

// assigned returns the column that has been given a role, or -1. It suits roles that one column has.
func (t *table) assigned(role string) int {
	for column, use := range t.roles {
		if use.Role == role {
			return column
		}
	}
	return -1
}

// uses returns every column's name and role, with a note for those that have none.
func (t *table) uses(unusedNote string) []Column {
	uses := make([]Column, t.width)
	for column := range uses {
		uses[column] = cmp.Or(t.roles[column], Column{Role: LeftOut, Note: unusedNote})
		uses[column].Name = cmp.Or(t.heading(column), "column "+strconv.Itoa(column+1))
	}
	if s := t.slowStress; s != nil && s.use.Name != "" {
		uses = append(uses, s.use)
	}
	return uses
}

// readRow passes the next row, if it is as wide as the table, to parse. An invalid last row with no
// line end counts as cut off.
func (t *table) readRow(parse func(fields []string) error) error {
	fields, ended := t.first, true
	if t.first = nil; fields == nil {
		ended = len(t.Buffered()) > 0
		var err error
		if fields, err = t.Next(); err != nil {
			return err
		}
	}
	var err error
	if t.adjustRow != nil && (ended || len(fields) >= t.width) {
		if fields, err = t.adjustRow(fields); err != nil {
			return fmt.Errorf("line %d: %w", t.Line(), err)
		} else if fields == nil {
			return nil
		}
	}
	if len(fields) < t.width || delimited.Width(fields) > t.width {
		err = fmt.Errorf("%d values where the table has %d columns", len(fields), t.width)
	} else if err = parse(fields); err == nil {
		return nil
	}
	line := t.Line()
	if !ended && len(fields) <= t.width {
		if _, end := t.Next(); errors.Is(end, io.EOF) {
			return errCutOff
		}
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// number reads one field of a row.
func (t *table) number(fields []string, column int) (float64, error) {
	if column < 0 {
		return math.NaN(), nil
	}
	v, err := t.Number(fields[column])
	if err != nil {
		return 0, fmt.Errorf("%s: %w", t.describe(column), err)
	}
	return v, nil
}

func (t *table) heading(column int) string {
	if column < len(t.Header) {
		return t.Header[column]
	}
	return ""
}

func (t *table) describe(column int) string {
	if heading := t.heading(column); heading != "" {
		return fmt.Sprintf("column %q", delimited.Excerpt(heading))
	}
	return fmt.Sprintf("column %d", column+1)
}

// isText reports whether a column starts with something other than a number.
func (t *table) isText(column int) bool {
	if column >= len(t.first) {
		return false
	}
	_, err := delimited.ParseNumber(strings.Replace(t.first[column], ",", ".", 1))
	return err != nil
}

// isNamed reports whether a column has one of the headings.
func (t *table) isNamed(column int, names ...string) bool {
	key, _ := delimited.SplitUnit(t.heading(column))
	return slices.ContainsFunc(names, func(name string) bool { return delimited.Key(name) == key })
}

// rows returns the file as delimited text, which is at its first line until a format reads on.
func (r *Reader) rows() (*delimited.Table, error) {
	if r.text == nil && r.textErr == nil {
		r.text, r.textErr = delimited.NewRows(delimited.Decode(r.in))
	}
	return r.text, r.textErr
}

func (r *Reader) openText() error {
	t, err := r.openTable()
	switch {
	case err != nil:
		return err
	case r.wantsRows():
	case t.Column(r.options.Features...) >= 0 || t.Column("window") >= 0 || t.Column(idNames...) >= 0:
		return r.startFeatures(t)
	case t.Column("channel") >= 0 && t.Column("value") >= 0:
		return errors.New("the table names each row's channel: a recording has a column for each channel")
	case t.Column("latitude", "lat") >= 0 && t.Column("mag", "magnitude") >= 0:
		return ErrCatalog
	}
	return r.startCSV(t)
}
