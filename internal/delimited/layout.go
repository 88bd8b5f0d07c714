package delimited

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sampleLines is the number of lines from which a table's layout is found.
const sampleLines = 200

// delimiters are in order of preference: a comma may be a decimal mark, and a
// space may be in any text.
var delimiters = []byte{'\t', ';', '|', ',', Spaces}

// sampleLine is a line near the top that is not blank, joined with any further lines that a quoted field spans.
type sampleLine struct {
	text   string
	end    int // the offset of the next
	number int // of its last line, from 1
}

type sample []sampleLine

// readSample looks ahead, consuming nothing.
func readSample(l *lines) (sample, error) {
	var s sample
	for offset, number := 0, 0; len(s) < sampleLines && offset < MaxLine; {
		line, next, err := l.peek(offset)
		if err != nil {
			if len(s) == 0 && !errors.Is(err, io.EOF) {
				return nil, err
			}
			break // the error comes again when reading gets there
		}
		text, end, count := l.joinAnyQuoted(string(line), next)
		if offset, number = end, number+count; strings.Trim(text, " \t;|,\"") != "" {
			s = append(s, sampleLine{text, end, number})
		}
	}
	return s, nil
}

// joinAnyQuoted is joinQuoted before the delimiter is known.
func (l *lines) joinAnyQuoted(line string, next int) (whole string, end, count int) {
	if strings.Count(line, `"`)%2 == 0 || isComment(line) {
		return line, next, 1
	}
	for _, delimiter := range delimiters {
		if _, wellQuoted := split(nil, line, delimiter); !wellQuoted {
			if whole, end, count = l.joinQuoted(line, next, delimiter); count > 1 {
				return whole, end, count
			}
		}
	}
	return line, next, 1
}

func (s sample) fields(i int, delimiter byte) []string {
	fields, _ := split(nil, s[i].text, delimiter)
	return fields
}

func (s sample) names(i int, delimiter byte) []string {
	names, _ := split(nil, strings.TrimLeft(s[i].text, "#% "), delimiter)
	if delimiter != Spaces || len(names) == 0 || isBracketed(names[0]) {
		return names
	}
	// "Depth (km)" is one heading.
	joined := names[:1]
	for _, name := range names[1:] {
		if last := &joined[len(joined)-1]; isBracketed(name) || strings.Count(*last, "(") > strings.Count(*last, ")") {
			*last += " " + name
		} else {
			joined = append(joined, name)
		}
	}
	return joined
}

func isBracketed(field string) bool { return strings.IndexAny(field, "([") == 0 }

func (s sample) showsDecimalComma(delimiter byte) bool {
	for i, line := range s {
		if strings.Contains(line.text, ",") && slices.ContainsFunc(s.fields(i, delimiter), showsDecimalComma) {
			return true
		}
	}
	return false
}

// layout says where in a sample a table is.
type layout struct {
	delimiter byte
	header    int // -1 if there is none
	data      int // the first line of values, or the sample's length
}

// findHeader returns the layout under the last line above the data that
// isHeader accepts. An earlier one is a title that happens to name the columns.
func (s sample) findHeader(isHeader func([]string) bool) (l layout, found bool) {
	var header []string
	for i := range s {
		if found {
			if width, values := shape(s.fields(i, l.delimiter)); values > 1 && 2*width >= len(header) {
				break
			}
		}
		for _, delimiter := range delimiters {
			names := s.names(i, delimiter)
			if !isHeader(names) {
				continue
			}
			if !slices.Equal(names, header) {
				l, header, found = layout{delimiter, i, i + 1}, names, true
			}
			break
		}
	}
	if found && l.data < len(s) && isUnitsRow(s.fields(l.data, l.delimiter)) {
		l.data++
	}
	return l, found
}

// isUnitsRow is true of a row without a single digit.
func isUnitsRow(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return strings.ContainsAny(f, "0123456789") })
}

// guess finds the layout from the values: the data starts at the first line
// shaped like most of the lines at the sample's end, below its header if any.
func (s sample) guess(delimiter byte) layout {
	l := layout{delimiter: delimiter, header: -1, data: len(s)}
	width, values := s.usualShape(l.delimiter)
	for i := range s {
		if w, v := shape(s.fields(i, l.delimiter)); v > 0 && w >= width && 2*v > values && !isComment(s[i].text) {
			l.data = i
			break
		}
	}
	for l.data > 0 && l.data < len(s) && s.isDamagedRow(l.data-1, l.delimiter, width) {
		l.data--
	}
	if l.data+1 < len(s) && isNumberedHeader(s.fields(l.data, l.delimiter)) {
		l.data++
	}
	l.header = s.headerAbove(l.data, l.delimiter, width)
	if l.header < 0 && l.delimiter == ',' && s.isOneCommaColumn(l.data) {
		l.delimiter, l.header = ';', l.data-1
	}
	return l
}

// tail returns the last lines of the sample, which are the most likely to be data.
func (s sample) tail() sample {
	if rest := slices.DeleteFunc(slices.Clone(s), func(l sampleLine) bool { return isComment(l.text) }); len(rest) > 0 {
		s = rest
	}
	return s[max(len(s)/2, len(s)-21):]
}

func (s sample) guessDelimiter() byte {
	tail := s.tail()
	for _, delimiter := range delimiters {
		votes := 0
		for i := range tail {
			fields := tail.fields(i, delimiter)
			_, values := shape(fields)
			if len(fields) > 1 && (delimiter != Spaces || values > 1) {
				votes++
			}
		}
		if 2*votes > len(tail) {
			return delimiter
		}
	}
	return ','
}

// usualShape returns the median shape of the tail.
func (s sample) usualShape(delimiter byte) (width, values int) {
	tail := s.tail()
	widths, counts := make([]int, len(tail)), make([]int, len(tail))
	for i := range tail {
		widths[i], counts[i] = shape(tail.fields(i, delimiter))
	}
	slices.Sort(widths)
	slices.Sort(counts)
	return widths[len(tail)/2], counts[len(tail)/2]
}

// shape counts the fields up to the last that is not empty, and the values.
func shape(fields []string) (width, values int) {
	for _, f := range fields {
		if IsValue(f) || strings.EqualFold(f, "nan") {
			values++
		}
	}
	return Width(fields), values
}

// isDamagedRow reports whether a line above the data is a row with a missing or
// bad value, which must not pass for the header.
func (s sample) isDamagedRow(i int, delimiter byte, width int) bool {
	fields := s.fields(i, delimiter)
	if isAllValues(fields) {
		return !slices.Contains(fields, "-") || !isUnitsRow(fields)
	}
	if i == 0 || Width(fields) != width || isComment(s[i].text) {
		return false
	}
	w, values := shape(s.names(i-1, delimiter))
	return w == width && values == 0 && slices.ContainsFunc(fields, func(f string) bool { return IsValue(f) || badValue.MatchString(f) })
}

// badValue matches an infinity, a spreadsheet's error, or a decimal number in other digits or among words.
var badValue = regexp.MustCompile(`^(?i:[-+]?(inf(inity)?|∞)|#[A-Z/0]+[!?]|[-−－]?\p{Nd}+)$|(^|\s)[-−－]?\p{Nd}+[.,．]\p{Nd}+$`)

// isNumberedHeader is true of ",0,1", which pandas writes over unnamed columns.
func isNumberedHeader(fields []string) bool {
	for i, f := range fields[1:] {
		if f != strconv.Itoa(i) {
			return false
		}
	}
	return len(fields) > 1 && fields[0] == ""
}

func isAllValues(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return !IsValue(f) && !IsMissing(f) })
}

func isComment(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "##") || line == "#"
}

// headerAbove returns the line of names over the data, looking past its units.
func (s sample) headerAbove(data int, delimiter byte, width int) int {
	fits := func(i int) bool { return i >= 0 && Width(s.names(i, delimiter)) >= width }
	switch {
	case fits(data-2) && areUnits(s.fields(data-1, delimiter), s.names(data-2, delimiter)):
		return data - 2
	case fits(data - 1):
		return data - 1
	}
	return -1
}

// areUnits reports whether a row gives the units of the row of names above it. No list has every
// unit, so under a row without numbers it is enough that half of them are known.
func areUnits(row, above []string) bool {
	known, unknown := 0, 0
	for _, field := range row {
		switch {
		case field == "":
		case isBracketed(field) || slices.Contains(knownUnits, strings.ToLower(field)):
			known++
		default:
			unknown++
		}
	}
	_, values := shape(above)
	namesTime := slices.ContainsFunc(row, func(field string) bool { return Key(field) == "time" || field == "t" })
	return unknown == 0 || known >= unknown && values == 0 && !namesTime
}

var knownUnits = strings.Fields(`- s sec secs second seconds min h ms msec us µs μs usec ns v mv volt volts count counts bit bits
	pa kpa mpa gpa bar psi n kn lbf mm m km cm um µm μm mic micron microns mm/s um/s µm/s m/s kg hz db deg degc °c % utc unit units a.u.`)

// isOneCommaColumn reports whether a lone name stands over numbers like 1,5.
func (s sample) isOneCommaColumn(data int) bool {
	if data == 0 || strings.ContainsAny(s[data-1].text, ",#") || len(strings.Fields(s[data-1].text)) > 2 {
		return false
	}
	return !slices.ContainsFunc(s[data:], func(l sampleLine) bool {
		return strings.Contains(l.text, ",") && !commaNumber.MatchString(strings.TrimSpace(l.text))
	})
}
