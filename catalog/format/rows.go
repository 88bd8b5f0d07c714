package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// rowShape fits the cells of a row to the columns of the header. That takes care where
// spaces part the columns, since they also stand inside headings and times, and for blanks.
type rowShape struct {
	header  []string
	read    []int  // the columns that are read, in order
	numeric []bool // for each column, whether most of its cells start with a digit
	anyTail bool   // further cells may end a row, whatever they hold

	spaced bool
	spans  []span   // of each heading in its line
	joins  []join   // the times that take several cells
	cells  []string // reused
}

// span is a range of characters in a line.
type span struct{ start, end int }

// join makes one cell of several.
type join struct {
	column, cells int
	mark          string
}

func newRowShape(t *delimited.Table, header []string, sample []row, names vocabulary) *rowShape {
	s := &rowShape{header: header, anyTail: t.Header == nil || t.Delimiter == '|', spaced: t.Delimiter == delimited.Spaces}
	if s.spaced && t.Header != nil && len(sample) > 0 {
		widest := slices.MaxFunc(sample, func(a, b row) int { return len(a.cells) - len(b.cells) })
		s.spans = spansOf(t.HeaderText, header)
		s.joinHeadings(widest.cells)
		s.joinTimes(sample[0].cells, names.meanings(s.header))
	}
	rows := s.wholeRows(sample)
	s.numeric = make([]bool, len(s.header))
	for i := range s.numeric {
		votes := 0
		for _, cells := range rows {
			if i < len(cells) && !isBlankCell(cells[i]) {
				votes += 2*count(isNumeric(cells[i])) - 1
			}
		}
		s.numeric[i] = votes > 0
	}
	return s
}

func isNumeric(cell string) bool {
	digits := strings.TrimLeft(cell, "+-−.,")
	return digits != "" && digits[0]-'0' <= 9
}

func isBlankCell(cell string) bool {
	return delimited.IsMissing(cell) || slices.Contains(unknownWords, cell)
}

// spansOf finds each of the words in the line that they were split from.
func spansOf(line string, words []string) []span {
	spans, at := make([]span, len(words)), 0
	for i, word := range words {
		at += max(0, strings.Index(line[at:], word))
		spans[i] = span{at, min(at+len(word), len(line))}
		at = spans[i].end
	}
	return spans
}

// endsHeading matches a word that is no heading by itself, as in "Event ID" or "Mag Type".
var endsHeading = regexp.MustCompile(`^(?i:id|type|name|err|error|unc|km|deg|utc|gmt|[(\[].*)$`)

// joinHeadings makes one heading of two words, for as long as there are more headings than cells.
func (s *rowShape) joinHeadings(cells []string) {
	s.header = slices.Clone(s.header)
	for i := 1; i < len(s.header); i++ {
		both := s.header[i-1] + " " + s.header[i]
		startsName := usualMeaning(s.header[i-1]).rank == 0 && usualNames[key(both)].rank > 0 && (i >= len(cells) || !isDate(cells[i])) // as in "Focal Depth"
		if startsName || len(s.header) > len(cells) && endsHeading.MatchString(s.header[i]) {
			s.header = slices.Replace(s.header, i-1, i+1, both)
			s.spans = slices.Replace(s.spans, i-1, i+1, span{s.spans[i-1].start, s.spans[i].end})
			i--
		}
	}
}

// joinTimes finds the dates and times that a row writes with spaces, such as "2021 JAN 1" and "00 38 24.3".
func (s *rowShape) joinTimes(cells []string, meanings []meaning) {
	spare, hasDate := len(cells)-len(s.header), false
	for i, m := range meanings {
		if m.rank == 0 || m.field != fieldDate && m.field != fieldTime || spare <= 0 {
			continue
		}
		j := join{column: i, mark: " "}
		const mostCells = 6
		for n := 2; n <= min(spare+1, mostCells); n++ {
			text := strings.Join(cells[i:i+n], " ")
			if hasDate && n == 3 && len(cells[i]) <= 2 && isDate("2000-01-01 "+strings.Join(cells[i:i+n], ":")) {
				j.cells, j.mark = n, ":"
			} else if hasDate && n == 2 && isHalfOfDay(cells[i+1]) || isDate(text) && (hasClock(text) && !hasDate && !fieldsOf(meanings[i+1:]).has(fieldTime) || n == 3 && !strings.Contains(text, ":")) {
				j.cells = n
			}
		}
		if hasDate = true; j.cells > 0 {
			s.joins, cells, spare = append(s.joins, j), j.apply(slices.Clone(cells)), spare-j.cells+1
		}
	}
}

func isHalfOfDay(cell string) bool {
	return strings.EqualFold(cell, "AM") || strings.EqualFold(cell, "PM")
}

func (j join) apply(cells []string) []string {
	if end := j.column + j.cells; end <= len(cells) {
		return slices.Replace(cells, j.column, end, strings.Join(cells[j.column:end], j.mark))
	}
	return cells
}

// joined returns a row's cells with each time as one. The result is valid until the next call.
func (s *rowShape) joined(cells []string) []string {
	if len(s.joins) == 0 {
		return cells
	}
	s.cells = append(s.cells[:0], cells...)
	for _, j := range s.joins {
		s.cells = j.apply(s.cells)
	}
	return s.cells
}

// wholeRows returns the cells of the rows in which no blank can have shifted them.
func (s *rowShape) wholeRows(sample []row) (rows [][]string) {
	for _, r := range sample {
		if cells := s.joined(r.cells); !s.spaced || len(cells) >= len(s.header) {
			rows = append(rows, slices.Clone(cells))
		} else if cells, ok := s.underHeadings(r); ok {
			rows = append(rows, slices.Clone(cells))
		}
	}
	return rows
}

// fit returns a row's cells by column, and whether those that are read are surely in their places.
func (s *rowShape) fit(r row) ([]string, bool) {
	cells, last := s.joined(r.cells), s.read[len(s.read)-1]
	switch width := len(s.header); {
	case len(cells) == width:
		return cells, true
	case len(cells) > width:
		// Further magnitudes and free text may end a row. A stray comma in a number would push a number there.
		return cells, s.anyTail || delimited.Width(cells) <= width ||
			s.hasUsualKinds(cells[:width-1]) && (!isNumeric(cells[width]) && cells[width] != "" || !isNumeric(cells[width-1]) && !s.numeric[width-1] && last < width-1)
	case !s.spaced:
		return cells, len(cells) > last
	case len(cells) > last+1 && s.numeric[last] && !isNumeric(cells[last+1]) && s.hasUsualKinds(cells[:last+2]):
		return cells, true // the text after the last number that is read shows that nothing has moved
	}
	return s.underHeadings(r)
}

// hasUsualKinds reports whether the cells have numbers and words where the first rows do.
func (s *rowShape) hasUsualKinds(cells []string) bool {
	for i, cell := range cells {
		if !isBlankCell(cell) && isNumeric(cell) != s.numeric[i] {
			return false
		}
	}
	return true
}

// underHeadings places the cells of a short row by the heading that each stands under.
func (s *rowShape) underHeadings(r row) ([]string, bool) {
	if s.spans == nil || len(s.joins) > 0 || strings.Contains(r.text, "\t") {
		return nil, false
	}
	s.cells = append(s.cells[:0], make([]string, len(s.header))...)
	column := 0
	for i, at := range spansOf(r.text, r.cells) {
		for column < len(s.spans) && s.spans[column].end <= at.start {
			column++
		}
		if column == len(s.spans) || s.spans[column].start >= at.end || column+1 < len(s.spans) && s.spans[column+1].start < at.end {
			return nil, false
		}
		s.cells[column] = r.cells[i]
		column++
	}
	return s.cells, true
}
