package recording

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// The headings that give a column its role, best first. Case, punctuation and units do not matter.
var (
	labelNames  = []string{"time_to_failure", "time_to_failure_s", "time_to_failure_ms", "ttf", "ttf_s", "ttf_ms", "label"}
	stressNames = []string{"shear_stress", "shear_stress_mpa", "stress", "stress_mpa", "shear", "tau", "friction"}
	timeNames   = []string{"time", "timestamp", "datetime", "time_utc", "time_s", "time_sec", "seconds", "t", "t_s", "elapsed", "elapsed_s", "elapsed_time", "time_ms", "t_ms", "time_us", "t_us", "time_ns", "t_ns", "failure_time"}
	indexNames  = []string{"index", "sample_index", "sample_number", "sample", "row", "frame", "n", "i", "Unnamed: 0"}
	idNames     = []string{"segment", "seg_id"}
	otherNames  = []string{"run", "cycle", "id", "date", "normal_stress", "time_since_failure", "tsf", "tsf_s", "displacement"}
)

// textTable is a delimited table with one row of look-ahead, so that its first row can be
// inspected before it is read.
type textTable struct {
	*delimited.Table
	first []string // nil once taken
	width int
	dates delimited.TimeParser
}

func openTable(text io.Reader) (*textTable, error) {
	table, err := delimited.NewTable(text, nil)
	if err != nil {
		return nil, err
	}
	first, err := table.Next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the table has no rows of numbers")
	}
	if err != nil {
		return nil, err
	}
	t := &textTable{Table: table, first: slices.Clone(first), width: delimited.Width(table.Header)}
	if table.Header == nil {
		t.width = delimited.Width(first)
	}
	return t, nil
}

// readRow passes the next row, if it is as wide as the table, to parse. An invalid last row with no
// line end counts as cut off.
func (t *textTable) readRow(parse func(fields []string) error) error {
	fields, ended := t.first, true
	if t.first = nil; fields == nil {
		ended = len(t.Buffered()) > 0
		var err error
		if fields, err = t.Next(); err != nil {
			return err
		}
	}
	var err error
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
func (t *textTable) number(fields []string, column int) (float64, error) {
	if column < 0 {
		return math.NaN(), nil
	}
	v, err := t.Number(fields[column])
	if err != nil {
		return 0, fmt.Errorf("%s: %w", t.describe(column), err)
	}
	return v, nil
}

func (t *textTable) heading(column int) string {
	if column < len(t.Header) {
		return t.Header[column]
	}
	return ""
}

func (t *textTable) describe(column int) string {
	if heading := t.heading(column); heading != "" {
		return fmt.Sprintf("column %q", delimited.Excerpt(heading))
	}
	return fmt.Sprintf("column %d", column+1)
}

// isText reports whether a column starts with something other than a number.
func (t *textTable) isText(column int) bool {
	if column >= len(t.first) {
		return false
	}
	_, err := delimited.ParseNumber(strings.Replace(t.first[column], ",", ".", 1))
	return err != nil
}

// isNamed reports whether a column has one of the headings.
func (t *textTable) isNamed(column int, names ...string) bool {
	key, _ := delimited.SplitUnit(t.heading(column))
	return slices.ContainsFunc(names, func(name string) bool { return delimited.Key(name) == key })
}

func (r *Reader) openText() error {
	t, err := openTable(delimited.Decode(r.in))
	if err != nil {
		return err
	}
	if t.Column(r.options.Features...) >= 0 || t.Column("window") >= 0 || t.Column(idNames...) >= 0 {
		return r.startFeatures(t)
	}
	return r.startCSV(t)
}
