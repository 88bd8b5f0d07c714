package delimited

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
)

// Spaces is the delimiter of a table whose columns are set apart by white space.
const Spaces = ' '

// split appends the trimmed fields of a record to dst. wellQuoted is false if
// a field's opening quote had no proper end, and so was taken literally.
//
// With encoding/csv in its place, `features catalog` took a fifth longer on a USGS catalogue.
func split(dst []string, record string, delimiter byte) (fields []string, wellQuoted bool) {
	wellQuoted = true
	if delimiter == Spaces {
		record = strings.TrimSpace(strings.ReplaceAll(record, "\t", " "))
	}
	for more := true; more; {
		if delimiter != Spaces {
			dst, record = plainFields(dst, record, delimiter)
		}
		record = strings.TrimLeft(record, " ")
		field, rest, quoted := "", "", false
		if wellQuoted && strings.HasPrefix(record, `"`) {
			field, rest, quoted = unquote(record, delimiter)
			wellQuoted = quoted
		}
		if !quoted {
			end := strings.IndexByte(record, delimiter)
			if end < 0 {
				end = len(record)
			}
			field, rest = record[:end], record[end:]
		}
		dst = append(dst, strings.TrimSpace(field))
		if more = rest != ""; more {
			record = rest[1:]
		}
	}
	return dst, wellQuoted
}

// plainFields appends the fields up to the first that is the last, or that may need unquoting or
// trimming. It tests eight bytes at a time, since a branch on each byte is mispredicted at every field.
func plainFields(dst []string, record string, delimiter byte) (fields []string, rest string) {
	const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	start := 0
	for at := 0; at+8 <= len(record); at += 8 {
		word := binary.LittleEndian.Uint64([]byte(record[at : at+8]))
		other := word ^ uint64(delimiter)*ones
		delimiters := ^((other&lows + lows) | other) & highs
		unusual := (^(word&lows + (0x7f-'"')*ones) | word) & highs &^ delimiters // up to '"', or not ASCII
		for delimiters &= unusual ^ (unusual - 1); delimiters != 0; delimiters &= delimiters - 1 {
			end := at + bits.TrailingZeros64(delimiters)/8
			dst, start = append(dst, record[start:end]), end+1
		}
		if unusual != 0 {
			break
		}
	}
	return dst, record[start:]
}

// unquote reads the quoted field that starts s. rest is empty or starts with
// the delimiter.
func unquote(s string, delimiter byte) (field, rest string, ok bool) {
	for end := 1; ; end += 2 {
		i := strings.IndexByte(s[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		if rest = s[end+1:]; strings.HasPrefix(rest, `"`) {
			continue
		}
		if delimiter != Spaces {
			rest = strings.TrimLeft(rest, " ")
		}
		return strings.ReplaceAll(s[1:end], `""`, `"`), rest, rest == "" || rest[0] == delimiter
	}
}

// joinQuoted extends a record, which ends at next, over the line breaks in a quoted field, and
// returns its number of lines. If the quote is not closed soon, it was a stray character, and the
// record is returned unchanged.
func (l *lines) joinQuoted(record string, next int, delimiter byte) (whole string, end, count int) {
	const maxLines, maxBytes = 16, 16 << 10
	for whole, end, count = record, next, 2; count <= maxLines; count++ {
		line, after, err := l.peek(end)
		if err != nil || after-next > maxBytes {
			break
		}
		whole, end = whole+"\n"+string(line), after
		if _, ok := split(nil, whole, delimiter); ok {
			return whole, end, count
		}
	}
	return record, next, 1
}

// Width counts the fields up to the last that is not empty.
func Width(fields []string) int {
	n := len(fields)
	for n > 0 && fields[n-1] == "" {
		n--
	}
	return n
}

// Key reduces a column's name to its lower-case letters and digits, so that
// "Time To Failure" and "time_to_failure" are the same.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// SplitUnit splits a heading such as "Depth (km)", "Depth [km]" or "Depth/km"
// into the [Key] of its name and its unit as written.
func SplitUnit(heading string) (key, unit string) {
	i := strings.IndexAny(heading, "([/")
	if i <= 0 {
		return Key(heading), ""
	}
	return Key(heading[:i]), strings.Trim(heading[i:], "()[]/ ")
}

// Excerpt shortens a value that is to be quoted in a message.
func Excerpt(value string) string {
	const longest = 60
	if len(value) <= longest {
		return value
	}
	return strings.ToValidUTF8(value[:longest], "") + "…"
}

// Printable blanks the characters that would steer a terminal or break XML.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
