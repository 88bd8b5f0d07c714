// Package kernel reads delimited rows of plain decimal numbers, such as -12, 3.25 and 1.5e-07.
//
// A number has at most 15 characters before any exponent, and its power of ten is at most 22, so
// both are exact in a float64. The result is then correctly rounded, and equals what strconv gives.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import "math"

const maxLength = 15

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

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
		value, length := Number(text[at:], t.Point)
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

// Number returns the number that text starts with, and its length, which is 0 if there is none.
func Number(all []byte, point byte) (value float64, length int) {
	text := all[:min(len(all), maxLength)]
	sign, marks, decimals, digits := 1.0, 0, 0, int64(0)
	if len(text) > 0 && text[0] == '-' {
		sign, marks, length = -1, 1, 1
	}
	for ; length < len(text) && text[length]-'0' <= 9; length++ {
		digits = 10*digits + int64(text[length]-'0')
	}
	if length < len(text) && text[length] == point {
		marks, length = marks+1, length+1
		for ; length < len(text) && text[length]-'0' <= 9; length, decimals = length+1, decimals+1 {
			digits = 10*digits + int64(text[length]-'0')
		}
	}
	if length == marks {
		return 0, 0
	}
	power, more := exponent(all[length:])
	switch power -= decimals; {
	case power <= 0 && -power < len(powersOfTen):
		return sign * float64(digits) / powersOfTen[-power], length + more
	case power > 0 && power < len(powersOfTen):
		return sign * float64(digits) * powersOfTen[power], length + more
	}
	return 0, 0
}

// exponent reads one as C prints it, such as e-07, and returns its length, which is 0 if there is none.
func exponent(text []byte) (power, length int) {
	if len(text) < 4 || text[0]|0x20 != 'e' || text[1] != '+' && text[1] != '-' || text[2]-'0' > 9 || text[3]-'0' > 9 {
		return 0, 0
	}
	if power = 10*int(text[2]-'0') + int(text[3]-'0'); text[1] == '-' {
		power = -power
	}
	return power, 4
}
