package delimited

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// Writer writes CSV a cell at a time. Text is quoted by [encoding/csv]. Numbers and times never
// need quotes, so they are appended directly, without making a string of each.
type Writer struct {
	out    *bufio.Writer
	row    []byte // each cell is followed by a comma
	quoter *csv.Writer
	quoted bytes.Buffer
}

// NewWriter returns a buffered writer, whose first row is the header if there is one.
func NewWriter(out io.Writer, header ...string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 256<<10)}
	w.quoter = csv.NewWriter(&w.quoted)
	if len(header) > 0 {
		w.Text(header...).EndRow()
	}
	return w
}

// Text adds a cell for each text. A text that a spreadsheet would run as a formula gets a leading
// apostrophe.
func (w *Writer) Text(texts ...string) *Writer {
	for _, text := range texts {
		if isName(text) {
			w.add(append(w.row, text...))
			continue
		}
		if strings.IndexAny(text, "=+-@\t\r") == 0 {
			text = "'" + text
		}
		w.quoted.Reset()
		_ = w.quoter.WriteAll([][]string{{text}}) // a bytes.Buffer cannot fail
		w.add(append(w.row, bytes.TrimSuffix(w.quoted.Bytes(), []byte("\n"))...))
	}
	return w
}

// isName reports whether text is like most ids, which need neither quotes nor an apostrophe.
func isName(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'0' > 9 && (c|' ')-'a' > 'z'-'a' && (i == 0 || c != '-' && c != '_' && c != '.') {
			return false
		}
	}
	return text != ""
}

// Int adds a whole number.
func (w *Writer) Int(n int64) *Writer { return w.add(strconv.AppendInt(w.row, n, 10)) }

// Float adds a cell for each value, with as many digits as it takes to read it back exactly.
// NaN is an empty cell.
func (w *Writer) Float(values ...float64) *Writer {
	for _, v := range values {
		if math.IsNaN(v) {
			w.add(w.row)
		} else {
			w.Formatted(v, 'g', -1, 64)
		}
	}
	return w
}

// Rounded adds a cell for each value, to 12 significant digits, which is several times faster than
// [Writer.Float]. NaN is an empty cell.
func (w *Writer) Rounded(values ...float64) *Writer {
	w.row = appendRounded(w.row, values)
	return w
}

// Formatted adds a value as [strconv.FormatFloat] writes it.
func (w *Writer) Formatted(v float64, format byte, precision, bitSize int) *Writer {
	return w.add(strconv.AppendFloat(w.row, v, format, precision, bitSize))
}

// Time adds a time in UTC, as RFC 3339.
func (w *Writer) Time(t time.Time) *Writer {
	return w.add(t.UTC().AppendFormat(w.row, time.RFC3339Nano))
}

func (w *Writer) add(row []byte) *Writer {
	w.row = append(row, ',') //nolint:gocritic // row is w.row with the cell added
	return w
}

// EndRow ends a row of at least one cell. Any error is kept for [Writer.Err] and [Writer.Flush].
func (w *Writer) EndRow() {
	w.row[len(w.row)-1] = '\n'
	_, _ = w.out.Write(w.row)
	w.row = w.row[:0]
}

// Err returns the first error in writing, so that a long loop can stop early.
func (w *Writer) Err() error {
	_, err := w.out.Write(nil)
	return err
}

// Flush writes the buffered rows, and returns the first error in writing.
func (w *Writer) Flush() error { return w.out.Flush() }
