package recording

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/labquake/streamd/ingest/recording/internal/kernel"
)

// scanner reads rows of numbers into columns, much faster than splitting them into fields would.
// It stops at any other row, and so need not explain what is wrong with one.
type scanner struct {
	kernel.Table
	columns [][]float64 // parts of Values; nil for one that is passed over
}

func newScanner(delimiter byte, decimalComma bool, width, capacity int) scanner {
	s := scanner{Table: kernel.Table{Values: make([]float64, width*capacity), Width: width, Capacity: capacity, Delimiter: delimiter, Point: '.'}}
	if decimalComma {
		s.Point = ','
	}
	if s.Point == delimiter {
		s.Point = 0xff // never in text: such numbers are quoted
	}
	s.columns = slices.Collect(slices.Chunk(s.Values, capacity))
	return s
}

// scan takes rows from the start of text, which ends in a line feed, and returns their size.
func (s *scanner) scan(text []byte) (size int) {
	for at := 0; ; s.Advance() {
		if at = s.Scan(text, at); at == len(text) || s.Row == s.Capacity {
			return at
		}
		next := s.otherField(text, at)
		if next < 0 {
			s.Column = 0
			return bytes.LastIndexByte(text[:at], '\n') + 1
		}
		at = next
	}
}

// otherField reads a field that the kernel could not read, and returns where the next starts, or -1.
func (s *scanner) otherField(text []byte, at int) int {
	switch values := s.columns[s.Column]; {
	case s.Column == s.Width-1 && (text[at] == s.Delimiter || text[at] == '\r' || text[at] == '\n') && s.Delimiter != ' ':
		if s.isBlankBefore(text, at) {
			return -1
		}
		if values != nil {
			values[s.Row] = math.NaN()
		}
	case values == nil:
		at = s.skipField(text, at)
	default:
		if values[s.Row], at = s.number(text, at); at < 0 {
			return -1
		}
	}
	separator := s.Delimiter
	if s.Column == s.Width-1 {
		at, separator = s.skipLineEnd(text, at), '\n'
	}
	if text[at] != separator {
		return -1
	}
	return at + 1
}

// isBlankBefore reports whether a row has only empty fields up to at. Such a row is not a sample.
func (s *scanner) isBlankBefore(text []byte, at int) bool {
	for at > 0 && (text[at-1] == s.Delimiter || text[at-1] == ' ') {
		at--
	}
	return at == 0 || text[at-1] == '\n'
}

// number reads a number that may be long, padded or have an exponent, and returns where it ends, or -1.
func (s *scanner) number(text []byte, at int) (float64, int) {
	for text[at] == ' ' {
		at++
	}
	var buffer [40]byte
	n := 0
	for ; n < len(buffer); n++ {
		b := text[at+n]
		if b == s.Point {
			b = '.'
		} else if (b < '0' || b > '9') && b != '-' && b != '+' && b|0x20 != 'e' {
			break
		}
		buffer[n] = b
	}
	v, err := strconv.ParseFloat(unsafe.String(&buffer[0], n), 64)
	if err != nil {
		return 0, -1
	}
	return v, at + n
}

// skipField returns the end of an unquoted field, or the position of a quote.
func (s *scanner) skipField(text []byte, at int) int {
	for s.Delimiter == ' ' && text[at] == ' ' {
		at++
	}
	for b := text[at]; b != s.Delimiter && b != '\n' && b != '\r' && b != '"' && b != '#' && b != '\t'; b = text[at] {
		at++
	}
	return at
}

// skipLineEnd passes over empty fields and a carriage return.
func (s *scanner) skipLineEnd(text []byte, at int) int {
	for text[at] == s.Delimiter || text[at] == ' ' {
		at++
	}
	if text[at] == '\r' {
		at++
	}
	return at
}
