package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/labquake/streamd/internal/delimited"
)

// Table is a grid of text, for a page or a terminal. On a page, columns of numbers align right.
type Table struct {
	Title, Caption string // above and below
	Header         []string
	Rows           [][]string
	Highlight      string // on a page, the rows whose first cell is this stand out
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

const noNumber = "-"

// Number formats v with the given number of decimals, or as a dash if it is not finite.
func Number(v float64, decimals int) string {
	if !delimited.Finite(v) {
		return noNumber
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Interval formats an estimate as "0.87 (0.79 to 0.93)", or alone if a bound is not finite.
func Interval(v, low, high float64, decimals int) string {
	if !delimited.Finite(v + low + high) {
		return Number(v, decimals)
	}
	return fmt.Sprintf("%s (%s to %s)", Number(v, decimals), Number(low, decimals), Number(high, decimals))
}

// cell is a cell's text, with the brackets of an [Interval] apart so that a page can make them small.
type cell struct{ Text, Interval string }

func splitCell(text string) cell {
	if estimate, bounds, ok := strings.Cut(text, " ("); ok {
		return cell{estimate + " ", "(" + strings.Replace(bounds, " to ", "\u00a0to ", 1)}
	}
	return cell{Text: text}
}

func (t *Table) lines() [][]string {
	if len(t.Header) == 0 {
		return t.Rows
	}
	return append([][]string{t.Header}, t.Rows...)
}

// numeric reports, for each column, whether all its cells start like numbers.
func (t *Table) numeric() []bool {
	columns := 0
	for _, row := range t.lines() {
		columns = max(columns, len(row))
	}
	numeric := slices.Repeat([]bool{true}, columns)
	for _, row := range t.Rows {
		for c, cell := range row {
			numeric[c] = numeric[c] && (cell == "" || strings.ContainsAny(cell[:1], "+-0123456789"))
		}
	}
	return numeric
}

// WriteText writes the table in aligned columns.
func (t *Table) WriteText(w io.Writer) error {
	lines := []string{delimited.Printable(t.Title)}
	for _, row := range t.lines() {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = delimited.Printable(cell)
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.TrimSpace(strings.Join(append(lines, delimited.Printable(t.Caption)), "\n")))
	return columns.Flush()
}
