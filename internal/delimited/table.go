package delimited

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"
)

// Errors from [NewTable].
var (
	ErrEmpty   = errors.New("the file is empty")
	ErrNotText = errors.New("the file is not text; save a spreadsheet as CSV, and unpack any archive but gzip")
)

// Table streams the rows of delimited text.
type Table struct {
	Header       []string // the names as written, trimmed; nil if there are none
	HeaderText   string   // the line that Header was split from
	Units        []string // the row under the header, if it is not data
	Preamble     []string // the other lines above the data that are not blank
	Delimiter    byte     // a tab, ';', '|', ',' or [Spaces]
	DecimalComma bool     // the first rows show that numbers are written 1,5

	top    sample
	lines  *lines
	line   int
	text   string
	fields []string
}

// ColumnUse says what a reader made of one column.
type ColumnUse struct {
	Name string `json:"name"`
	Role string `json:"role"`           // such as "time", or [LeftOut]
	Note string `json:"note,omitempty"` // why, or how the values were converted
}

// LeftOut is the role of a column that is not used.
const LeftOut = "left out"

// NewTable is [NewRows] followed by [Table.SkipToData].
func NewTable(text io.Reader, isHeader func(names []string) bool) (*Table, error) {
	t, err := NewRows(text)
	if err != nil {
		return nil, err
	}
	return t, t.SkipToData(isHeader)
}

// NewRows finds the delimiter of text, which comes from [Text] or [Decode]. The table stands at the
// first line, for a caller that knows the layout and reads the header itself.
func NewRows(text io.Reader) (t *Table, err error) {
	t = &Table{lines: newLines(text)}
	if t.top, err = readSample(t.lines); err != nil {
		return nil, err
	}
	if len(t.top) == 0 {
		return nil, ErrEmpty
	}
	t.Delimiter = t.top.guessDelimiter()
	return t, nil
}

// Top returns the fields of up to n of the first lines that are not blank.
func (t *Table) Top(n int) (rows [][]string) {
	for i := range min(n, len(t.top)) {
		rows = append(rows, t.top.fields(i, t.Delimiter))
	}
	return rows
}

// SkipToData moves a new table past its titles, header and row of units. The header is the line
// that isHeader accepts. If it accepts none or is nil, the header is the line of names over the
// first row of values, if there is such a line.
func (t *Table) SkipToData(isHeader func(names []string) bool) error {
	s := t.top
	if strings.ContainsAny(s[0].text, "\x00\x01\x02\x03\x04") {
		return ErrNotText
	}
	l, found := layout{}, false
	if isHeader != nil {
		l, found = s.findHeader(isHeader)
	}
	if !found {
		l = s.guess(t.Delimiter)
	}
	t.Delimiter = l.delimiter
	for i, line := range s[:l.data] {
		if names := s.names(i, l.delimiter); i == l.header && Width(names) > 0 { // a bare comment mark names nothing
			t.Header, t.HeaderText = names, line.text
		} else {
			t.Preamble = append(t.Preamble, line.text)
		}
	}
	if t.Header != nil && l.header+1 < l.data {
		t.Units = s.fields(l.header+1, l.delimiter)
	}
	if l.data > 0 {
		last := s[l.data-1]
		t.lines.advance(last.end, last.number)
	}
	t.DecimalComma = s[l.data:].showsDecimalComma(l.delimiter)
	return nil
}

// FindDecimalMark sets DecimalComma if the row that was just read, or those after it, show one.
func (t *Table) FindDecimalMark() {
	next, _ := readSample(t.lines) // an error comes again with the next row
	t.DecimalComma = slices.ContainsFunc(t.fields, showsDecimalComma) || next.showsDecimalComma(t.Delimiter)
}

// UnfitHeader returns the line of names that stands over the first row, if it has too few of them
// to be the header.
func (t *Table) UnfitHeader() (line string, found bool) {
	if t.Header != nil || len(t.Preamble) == 0 {
		return "", false
	}
	last := len(t.Preamble) - 1
	width, values := shape(t.top.fields(last, t.Delimiter))
	return t.Preamble[last], width > 1 && values == 0 && !isComment(t.Preamble[last])
}

// Column returns the position of the first heading whose [Key], with or without
// its unit, is that of one of the names. It is -1 if there is none.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		want := Key(name)
		if i := slices.IndexFunc(t.Header, func(heading string) bool {
			key, _ := SplitUnit(heading)
			return want != "" && (key == want || Key(heading) == want)
		}); i >= 0 {
			return i
		}
	}
	return -1
}

// Unit returns a column's unit as written in its heading, or else in a row of units.
func (t *Table) Unit(column int) (unit string) {
	if column < len(t.Header) {
		_, unit = SplitUnit(t.Header[column])
	}
	if unit == "" && column < len(t.Units) {
		unit = strings.Trim(t.Units[column], "()[] ")
	}
	return unit
}

// Next returns the trimmed fields of the next row, or [io.EOF]. It passes over
// blank rows, "# " comments and repeats of the header. Rows may differ in
// length. The slice is reused, and its strings share the memory of their line.
func (t *Table) Next() ([]string, error) { return t.next(false) }

// Borrow is [Table.Next] without the copy of the line. The next read overwrites the fields and
// [Table.Text], so a caller must clone what it keeps.
func (t *Table) Borrow() ([]string, error) { return t.next(true) }

func (t *Table) next(borrow bool) ([]string, error) {
	for {
		line, next, err := t.lines.peek(0)
		if err != nil {
			return nil, err
		}
		t.line = t.lines.taken + 1
		record, count := unsafe.String(unsafe.SliceData(line), len(line)), 1
		if !borrow {
			record = string(line)
		}
		fields, wellQuoted := split(t.fields[:0], record, t.Delimiter)
		if !wellQuoted {
			record, next, count = t.lines.joinQuoted(string(line), next, t.Delimiter)
			fields, _ = split(fields[:0], record, t.Delimiter)
		}
		t.lines.advance(next, count)
		t.fields, t.text = fields, record
		loneCell := record == `""` && len(t.Header) == 1 // as a CSV writer tells an empty cell from a blank line
		if (loneCell || Width(fields) > 0) && !isComment(record) && !t.repeatsHeader(fields) {
			return fields, nil
		}
	}
}

func (t *Table) repeatsHeader(fields []string) bool {
	return len(fields) == len(t.Header) &&
		strings.TrimLeft(fields[0], "#% \ufeff") == t.Header[0] && slices.Equal(fields[1:], t.Header[1:])
}

// Line returns the number, from 1, of the line on which the last row began.
func (t *Table) Line() int { return t.line }

// Text returns the last row as it was written.
func (t *Table) Text() string { return t.text }

// Buffered returns unread lines, each ending in LF, for a caller with a faster
// loop of its own. That loop takes the lines it understands, reports them to
// [Table.Advance], and leaves any other to [Table.Next]. An empty result also
// means that Next must be called: it is the end, or a line is unusual.
func (t *Table) Buffered() []byte {
	_, next, err := t.lines.peek(0)
	text := t.lines.unread
	if err != nil || text[next-1] != '\n' {
		return nil
	}
	return text[:bytes.LastIndexByte(text, '\n')+1]
}

// Advance consumes size bytes of [Table.Buffered], which held count lines.
func (t *Table) Advance(size, count int) {
	t.lines.advance(size, count)
	t.line = t.lines.taken
}
