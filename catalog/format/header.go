package format

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// meanings gives each heading of a table its meaning. Some follow from their place:
// in "y m d h m s" and "YYYY MM DD HH MM SS", no column is a magnitude.
func (v vocabulary) meanings(header []string) []meaning {
	letters := map[field][]string{
		fieldMonth: {"m"}, fieldDay: {"d"}, fieldHour: {"h", "hora"}, fieldMinute: {"m", "mm"}, fieldSecond: {"s"},
	}
	clockLetters := []string{"h", "m", "s"}
	once := func(letter string) bool {
		return len(slices.DeleteFunc(slices.Clone(header), func(heading string) bool { return !strings.EqualFold(heading, letter) })) == 1
	}
	hasLetters := once("h") && once("m") && once("s") && (once("day") || once("date")) && !once("hour") && !once("time") // in any order
	all := make([]meaning, len(header))
	for i, heading := range header {
		all[i] = v.lookUp(heading, i+1)
		name, next := strings.ToLower(heading), strings.ToLower(strings.Join(header[i+1:min(i+2, len(header))], ""))
		switch {
		case all[i].rank == rankChosen:
		case name == "y" && (next == "m" || usualNames[next].field == fieldMonth):
			all[i] = usualNames["year"]
		case name == "h" && (next == "m" || next == "mm" || usualNames[next].field == fieldMinute):
			all[i] = usualNames["hour"]
		case hasLetters && slices.Contains(clockLetters, name):
			all[i] = meaning{field: fieldHour + field(slices.Index(clockLetters, name)), rank: rankUsual}
		case i == 0 || all[i-1].rank == 0:
		case heading == "ms" && all[i-1].field == fieldSecond: // milliseconds
			all[i] = meaning{}
		case slices.Contains(letters[all[i-1].field+1], name) && (all[i-1].field != fieldDay || next == "m" || usualNames[next].field == fieldMinute):
			all[i] = meaning{field: all[i-1].field + 1, rank: rankUsual}
		}
	}
	return all
}

// isHeader is false of the row of units "UTC, deg, deg, m", although it seems to name a time and a magnitude.
func (v vocabulary) isHeader(names []string) bool {
	return len(names) <= MaxColumns && missingField(fieldsOf(v.meanings(names))) == fieldCount && !slices.Contains(names, "deg")
}

func fieldsOf(meanings []meaning) (s fieldSet) {
	for _, m := range meanings {
		if m.rank > 0 {
			s |= setOf(m.field)
		}
	}
	return s
}

// missingField returns a field that a catalogue needs and lacks, or fieldCount if there is none.
func missingField(s fieldSet) field {
	switch {
	case s&setOf(fieldTime, fieldDate, fieldYear, fieldDay) == 0:
		return fieldTime
	case !s.has(fieldMag):
		return fieldMag
	case s.has(fieldLatitude) && !s.has(fieldLongitude):
		return fieldLongitude
	case s.has(fieldLongitude) && !s.has(fieldLatitude):
		return fieldLatitude
	}
	return fieldCount
}

// describeColumns gives the collector its columns, from the header and the first rows.
func (c *collector) describeColumns(header, units []string, rows [][]string) {
	c.columns = make([]column, len(header))
	uses := map[string]int{}
	for _, heading := range header {
		uses[key(heading)]++
	}
	for i, m := range c.names.meanings(header) {
		col := &c.columns[i]
		if *col = (column{meaning: m, name: header[i]}); uses[key(header[i])] > 1 || key(header[i]) == "" {
			col.number = i + 1
		}
		if i < len(units) && m.rank > 0 && m.unit == noUnit {
			col.unit = m.withUnit(words(units[i]), true).unit
		}
		for _, row := range rows {
			if i < len(row) && !delimited.IsMissing(row[i]) {
				col.values = append(col.values, row[i])
			}
		}
		checkColumn(col)
		if i > 0 {
			attach(col, &c.columns[i-1])
		}
	}
	c.preferChosenDate()
}

// checkColumn corrects what a heading suggests by what the values show.
func checkColumn(col *column) {
	switch {
	case col.rank == 0 || col.rank == rankChosen && col.unit != southWest:
	case col.unit == southWest && col.all(func(v string) bool { return strings.HasPrefix(v, "-") }):
		col.unit, col.note = noUnit, "its values have their sign already"
	case col.field == fieldType && col.all(func(v string) bool { return isScale(strings.ToLower(v)) }):
		col.field, col.rank = fieldMagType, rankUsual/2
	case col.field == fieldMag && col.rank <= usualNames["m"].rank && col.all(func(v string) bool { return !strings.ContainsAny(v, "0123456789.") }):
		col.meaning, col.note = meaning{}, "its values are not numbers"
	case col.field == fieldID && col.rank < usualNames["eventpublicid"].rank && col.all(func(v string) bool { return !strings.ContainsAny(v, "0123456789") }):
		col.meaning, col.note = meaning{}, "its values are not ids"
	}
}

var partOfDegrees = regexp.MustCompile(`^(lat|lon|long|latitude|longitude)(m|min|minutes?|s|sec|seconds?)$`)

// attach joins a column of minutes of arc, of hemispheres, or of AM and PM to the column before it.
func attach(col, before *column) {
	if before.partOf != nil {
		before = before.partOf
	}
	halves := map[field][]string{fieldLatitude: {"N", "S"}, fieldLongitude: {"E", "W"}, fieldTime: {"AM", "PM"}}[before.field]
	if before.rank == 0 || halves == nil || col.rank == rankChosen {
		return
	}
	if part := partOfDegrees.FindStringSubmatch(key(col.name)); part != nil && usualNames[part[1]].field == before.field {
		col.meaning, col.partOf, col.note = meaning{}, before, "minutes or seconds of arc"
	} else if col.rank == 0 && col.all(func(v string) bool { return slices.Contains(halves, strings.ToUpper(v)) }) {
		col.partOf, col.note = before, strings.Join(halves, " or ")
	}
}

// preferChosenDate leaves out the columns that would override the user's choice, or mix two zones.
func (c *collector) preferChosenDate() {
	is := func(f field, test func(*column) bool) bool { return c.column(f) != nil && test(c.column(f)) }
	chosen := func(col *column) bool { return col.rank == rankChosen }
	for i := range c.columns {
		switch col := &c.columns[i]; {
		case col.rank == 0 || chosen(col):
		case col.field == fieldDate && (is(fieldYear, chosen) || is(fieldDay, chosen)):
			col.meaning, col.note = meaning{}, "other columns were chosen for the date"
		case col.field == fieldTime && col.unit == inLocalTime && is(fieldDate, func(date *column) bool { return date.unit == inUTC && date.all(hasClock) }):
			col.meaning, col.note = meaning{}, "another column is in UTC"
		}
	}
}

// checkHeader refuses a header that lacks a field, a name from the user that is not
// there, and a choice between magnitude scales that only the user can make.
func (c *collector) checkHeader(header string) error {
	var meanings []meaning
	for _, col := range c.columns {
		meanings = append(meanings, col.meaning)
	}
	for name, m := range c.names.chosen {
		if col := c.column(m.field); col == nil || col.rank != rankChosen {
			return columnError(m.field.String()+"=NAME", "the header %q has no column %q for %s", header, name, m.field)
		}
	}
	if choice, missing := c.chooseMissing(fieldsOf(meanings)); choice != "" {
		if !strings.HasPrefix(header, strings.ToValidUTF8(header, "\n")) {
			return columnError(choice, "the header has no %s column, and is not UTF-8 text; save the file as UTF-8", missing)
		}
		return columnError(choice, "the header %q has no %s column", header, missing)
	}
	mag := c.column(fieldMag)
	for _, other := range c.columns {
		if other.field == fieldMag && other.rank == mag.rank && key(other.name) != key(mag.name) {
			return errTwoMagnitudes(c.fullest(mag.rank), mag.name, other.name)
		}
	}
	return nil
}

func errTwoMagnitudes(advised *column, first, second string) error {
	return columnError("mag="+advised.choice(), "both %q and %q are magnitudes, and only one can be read", first, second)
}

// fullest returns the magnitude column of the rank given that has the most values other than 0.
func (c *collector) fullest(rank int16) (best *column) {
	most := -1
	for i, col := range c.columns {
		filled := 0
		for _, text := range col.values {
			filled += count(math.Abs(c.bareNumber(text)) > 0)
		}
		if col.field == fieldMag && col.rank == rank && filled > most {
			best, most = &c.columns[i], filled
		}
	}
	return best
}

// chooseMissing returns the choice of columns that would supply every missing field, and
// the names of those fields. Where the values do not show the column, the choice has NAME.
func (c *collector) chooseMissing(present fieldSet) (choice, missing string) {
	var choices, names []string
	find := func(holds func(string) bool) *column {
		if i := slices.IndexFunc(c.columns, func(col column) bool { return col.rank == 0 && col.all(holds) }); i >= 0 {
			return &c.columns[i]
		}
		return nil
	}
	if clock := c.column(fieldTime); clock != nil && present&setOf(fieldDate, fieldYear, fieldDay) == 0 && clock.all(isWrittenClock) {
		choices, names = []string{"date=NAME"}, []string{"date"}
		if date := find(isDate); date != nil {
			choices[0] = "date=" + date.choice()
		}
	}
	if day := c.column(fieldDay); present&setOf(fieldTime, fieldDate, fieldYear, fieldMonth) == setOf(fieldYear) &&
		day != nil && day.unit == noUnit && day.rank < rankChosen {
		choices, names = []string{"month=NAME"}, []string{"month"}
		if slices.ContainsFunc(day.values, func(text string) bool { return c.bareNumber(text) > 31 }) {
			choices[0] = "day_of_year=" + day.choice()
		}
	}
	for f := missingField(present); f != fieldCount; f = missingField(present) {
		present |= setOf(f)
		choice := f.String() + "=NAME"
		if whole, date, clock := find(hasClock), find(isDate), find(isWrittenClock); f == fieldTime && whole != nil {
			choice = "time=" + whole.choice()
		} else if f == fieldTime && date != nil {
			if choice = "date=" + date.choice(); clock != nil {
				choice += ",time=" + clock.choice()
			}
		}
		choices, names = append(choices, choice), append(names, f.String())
	}
	return strings.Join(choices, ","), strings.Join(names, " or ")
}

var offsetInHeading = regexp.MustCompile(`(?i)(?:UTC|GMT|[(\[]) ?([-+]\d\d?(?::?\d\d)?)\b|[(\[]([A-Z][a-z]+/[\w/]+)[)\]]`)

// adoptZone honours a heading such as "Time (UTC+9)" or "Time (Asia/Tokyo)".
func (c *collector) adoptZone(units []string) {
	for i, col := range c.columns {
		if c.zoneKnown || !col.field.isTime() || c.column(col.field) != &c.columns[i] {
			continue
		}
		text := col.name
		if i < len(units) {
			text += " (" + units[i] + ")"
		}
		if found := offsetInHeading.FindStringSubmatch(text); found != nil {
			c.times.Zone, _ = delimited.ParseZone(found[1] + found[2]) // checkZone refuses one that is not known
			c.zoneKnown = c.times.Zone != nil
		}
	}
}

// numberedHeader names the columns of a table that has no header.
func numberedHeader(width int) []string {
	header := make([]string, width)
	for i := range header {
		header[i] = strconv.Itoa(i + 1)
	}
	return header
}

func errNoHeader(t *delimited.Table, firstRow []string) error {
	first := delimited.Excerpt(slices.Concat(t.Preamble, t.Header, []string{strings.Join(firstRow, string(t.Delimiter))})[0])
	if len(firstRow) > 1 && slices.ContainsFunc(firstRow, delimited.IsValue) {
		return columnError("time=NUMBER,latitude=NUMBER,longitude=NUMBER,depth=NUMBER,mag=NUMBER", "the table starts with %q, and has no header that fits its rows", first)
	}
	return fmt.Errorf("%w: it starts with %q, and is not JSON, QuakeML, ZMAP or a table whose header names the time and the magnitude",
		ErrNotCatalog, first)
}
