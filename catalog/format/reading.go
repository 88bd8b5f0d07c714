package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/internal/delimited"
)

// ColumnUse says what was made of one column or JSON key.
type ColumnUse = delimited.ColumnUse

// Reading is an account of how a catalogue was read.
type Reading struct {
	Format  string      // such as "table", "FDSN text" or "GeoJSON"
	Zone    string      // the zone of the origin times, and how that is known; empty if each time gives its own
	Columns []ColumnUse // in the order of the input; none for QuakeML
	Notes   []string    // sentences on what else was assumed or changed
}

// column is a table's column or a JSON key.
type column struct {
	meaning
	name   string
	number int      // from 1; 0 for a JSON key, and for a heading that no other column has
	values []string // the first few that are not missing
	partOf *column  // the column whose values this one completes
	note   string
}

// all reports whether the column has values, and nine in ten of them pass the test.
func (col *column) all(test func(string) bool) bool {
	passed := 0
	for _, v := range col.values {
		passed += count(test(v))
	}
	return passed > 0 && 10*passed >= 9*len(col.values)
}

// choice returns a name for the column that [Options.Columns] takes, and that needs no quotes in a shell.
func (col *column) choice() string {
	if col.number > 0 {
		return strconv.Itoa(col.number)
	}
	if name := key(col.name); name != strings.ToLower(strings.ReplaceAll(col.name, "_", "")) {
		return name
	}
	return col.name
}

// column returns the best column for a field, or nil.
func (c *collector) column(f field) (best *column) {
	for i := range c.columns {
		if col := &c.columns[i]; col.rank > 0 && col.field == f && (best == nil || col.rank > best.rank) {
			best = col
		}
	}
	return best
}

// dateColumn returns the column that gave the date, or its last part.
func (c *collector) dateColumn() *column {
	for _, f := range []field{fieldDate, fieldDay, fieldYear, fieldTime} {
		if col := c.column(f); col != nil && c.used.has(f) {
			return col
		}
	}
	return nil
}

func (c *collector) isUsed(col *column) bool {
	return col.partOf != nil || col.rank > 0 && c.column(col.field) == col && (!col.field.isTime() || c.used.has(col.field) || len(c.batch.Events) == 0)
}

// noteOn records how a field's values were understood.
func (c *collector) noteOn(f field, note string) {
	col := c.column(f)
	if f == fieldTime && !c.used.has(f) {
		col = c.dateColumn()
	}
	if col != nil {
		col.note = strings.TrimPrefix(col.note+"; "+note, "; ")
	} else if f == fieldDepth {
		c.notes = append(c.notes, "The depths are taken as "+strings.TrimPrefix(note, "in ")+".")
	}
}

var unitNotes = map[unit]string{
	noUnit: "days since 1970", metres: "in metres", southWest: "counted south or west", hhmm: "hhmm", dayOfYear: "days of the year",
	excelDays: "a spreadsheet's days since 1900", modifiedJulianDays: "modified Julian days", matlabDays: "MATLAB's days since the year 0",
}

func (c *collector) reading() Reading {
	r := Reading{Format: c.format, Notes: c.notes}
	switch zone := c.times.Zone; {
	case !c.zoneless:
	case zone != nil:
		r.Zone = zone.String()
	case c.format != "table" && c.format != "JSON" && c.format != "ZMAP" ||
		slices.ContainsFunc(c.columns, func(col column) bool { return col.unit == inUTC }):
		r.Zone = "UTC"
	default:
		r.Zone = "UTC (assumed)"
	}
	if c.longRows > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Values after the last named column are left out, in %d of the rows.", c.longRows))
	}
	for i := range c.columns {
		r.Columns = append(r.Columns, c.useOf(&c.columns[i]))
	}
	return r
}

func (c *collector) useOf(col *column) ColumnUse {
	use := ColumnUse{Name: col.name, Role: delimited.LeftOut, Note: col.note}
	switch best := c.column(col.field); {
	case col.partOf != nil:
		use.Role = col.partOf.field.String()
	case c.isUsed(col):
		use.Role = col.field.String()
		if col.unit != noUnit && !strings.Contains(col.note, unitNotes[col.unit]) || col.field == fieldDay && c.used&setOf(fieldYear, fieldMonth) == 0 {
			use.Note = strings.TrimSuffix(unitNotes[col.unit]+"; "+col.note, "; ")
		}
		if col.field == fieldStatus {
			use.Note = `only the value "deleted" counts`
		}
	case col.rank == 0:
		use.Note = cmp.Or(col.note, "not a name that is read")
	case best != col && strings.HasSuffix(c.format, "JSON"): // each event has keys of its own
		use.Role, use.Note = col.field.String(), fmt.Sprintf("only where an event has no %q", best.name)
	case best != col:
		use.Note = fmt.Sprintf("the %s is taken from %q", col.field, best.name)
	default:
		use.Note = "other columns give the whole time"
	}
	return use
}
