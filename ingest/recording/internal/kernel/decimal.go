// Package kernel reads delimited rows of plain decimal numbers, such as -12, 3.25 and 1.5e-07.
//
// A number has at most 15 characters before any exponent, and its power of ten is at most 22, so
// both are exact in a float64. The result is then correctly rounded, and equals what strconv gives.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"math"

	"github.com/labquake/streamd/internal/delimited"
)

// Table is a batch of rows, stored column by column.
type Table struct {
	Values           []float64 // Width × Capacity
	Width, Capacity  int
	Delimiter, Point byte
	Row, Column      int // of the next field
}

// Scan takes fields from text[at] on, and returns where the first that it leaves starts. It stops
// when the table is full, and at any field that is not a plain number followed by the delimiter
// or, in the last column, by LF or CRLF. An empty field before the last is NaN, unless spaces delimit.
func (t *Table) Scan(text []byte, at int) int {
	return t.scanPlain(text, t.scanVector(text, at))
}

// Advance moves on to the next field.
func (t *Table) Advance() {
	if t.Column++; t.Column == t.Width {
		t.Row, t.Column = t.Row+1, 0
	}
}

func (t *Table) scanPlain(text []byte, at int) int {
	for ; t.Row < t.Capacity; t.Advance() {
		value, length := delimited.PlainNumber(text[at:], t.Point)
		end, separator := at+length, t.Delimiter
		if t.Column == t.Width-1 {
			if separator = '\n'; end < len(text) && text[end] == '\r' {
				end++
			}
		}
		if end == len(text) || text[end] != separator || length == 0 && (separator == '\n' || separator == ' ') {
			break
		}
		if length == 0 {
			value = math.NaN()
		}
		t.Values[t.Column*t.Capacity+t.Row], at = value, end+1
	}
	return at
}
