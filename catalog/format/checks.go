package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// partRanges bound the parts of a time, from the month on.
var partRanges = map[field][2]float64{
	fieldMonth: {1, 12}, fieldDay: {1, 31}, fieldHour: {0, 24}, fieldMinute: {0, 60}, fieldSecond: {0, 62},
}

// checkTimeParts refuses to put every event at midnight, or on the hour, while
// a column that seems to hold the rest of the time is unused.
func (c *collector) checkTimeParts() error {
	date := c.dateColumn()
	if len(c.batch.Events) == 0 || date == nil || c.names.unwanted&setOf(fieldTime, fieldHour, fieldMinute) != 0 {
		return nil
	}
	missing, where := c.firstMissingPart()
	if missing == fieldSecond {
		return nil
	}
	var choice string
	var unused *column
	// Times may be written whole and still be round. Only a column of clock times then says that they are not meant.
	written := date.all(func(text string) bool { return strings.Contains(text, ":") || wholeDigits(text) > len("20100227") }) ||
		date.field != fieldTime && c.used.has(fieldTime) || c.column(fieldMinute) != nil && c.used.has(fieldMinute)
	if !written {
		choice, unused = c.partsAfter(missing)
	}
	if missing == fieldHour && (!written || len(c.batch.Events) > 1) {
		if clock := c.unusedColumn(isWrittenClock); clock != nil {
			choice, unused = "time="+clock.choice(), clock
		}
	}
	if missing <= fieldHour && unused == nil && !written {
		if whole := c.unusedColumn(hasClock); whole != nil {
			return columnError("time="+whole.choice(), "every event falls %s, but the column %q seems to hold whole times", where, whole.name)
		}
	}
	if unused == nil {
		return nil
	}
	if date.field == fieldTime {
		choice = "date=" + date.choice() + "," + choice
	}
	return columnError(choice, "every event falls %s, but the column %q seems to hold the rest of the time", where, unused.name)
}

// firstMissingPart returns the largest part of the time that no event has.
func (c *collector) firstMissingPart() (missing field, where string) {
	missing = fieldMonth
	for i := range c.batch.Events {
		if c.batch.Events[i].Time.IsZero() {
			continue
		}
		switch t := c.batch.Events[i].Time.In(cmp.Or(c.times.Zone, time.UTC)); {
		case t.Minute() != 0 || t.Second() != 0:
			return fieldSecond, ""
		case t.Hour() != 0:
			missing = fieldMinute
		case t.YearDay() != 1 || c.used != setOf(fieldYear):
			missing = max(missing, fieldHour)
		}
	}
	return missing, map[field]string{fieldMonth: "on 1 January", fieldHour: "at midnight", fieldMinute: "on the hour"}[missing]
}

// partsAfter looks to the right of the time's columns for its missing parts. It returns
// the choice of columns that would read them, and the first of those columns.
func (c *collector) partsAfter(missing field) (choice string, first *column) {
	next := 0
	for i := range c.columns {
		if col := &c.columns[i]; col.field.isTime() && c.isUsed(col) {
			next = i + 1
		}
	}
	var choices []string
	for f := missing; f <= fieldSecond && next < len(c.columns); f, next = f+1, next+1 {
		col := &c.columns[next]
		if c.isUsed(col) || !col.all(func(text string) bool {
			v := c.bareNumber(text)
			return v >= partRanges[f][0] && v <= partRanges[f][1] && (f == fieldSecond || v == math.Floor(v))
		}) {
			if f == fieldHour && !c.isUsed(col) && col.all(isPackedClock) && slices.ContainsFunc(col.values, func(v string) bool { return wholeDigits(v) > 3 }) {
				return "time=" + col.choice(), col
			}
			break
		}
		choices, first = append(choices, f.String()+"="+col.choice()), cmp.Or(first, col)
	}
	if len(choices) < 2 && missing == fieldHour { // a lone column of small numbers could be anything
		return "", nil
	}
	return strings.Join(choices, ","), first
}

func (c *collector) unusedColumn(holds func(string) bool) *column {
	for i := range c.columns {
		if col := &c.columns[i]; !c.isUsed(col) && col.all(holds) && slices.ContainsFunc(col.values, isNotMidnight) {
			return col
		}
	}
	return nil
}

func isNotMidnight(text string) bool {
	_, clock := cutClock(text)
	return strings.Trim(cmp.Or(clock, text), "0:. TZ") != ""
}

func isWrittenClock(text string) bool { return isTimeOfDay(text) && !isPacked(text) }

// isPackedClock is true of a number that could be hhmm or hhmmss.
func isPackedClock(text string) bool {
	digits := padded(text, len("hhmmss"))
	return isPacked(text) && digits[:2] < "24" && digits[2:4] <= "60" && digits[4:6] <= "60"
}

func isDate(text string) bool {
	_, err := (&delimited.TimeParser{Order: DayFirst, Zone: time.UTC}).Parse(text)
	_, otherErr := (&delimited.TimeParser{Order: MonthFirst, Zone: time.UTC}).Parse(text)
	return err == nil || otherErr == nil
}

func hasClock(text string) bool { return strings.Contains(text, ":") && isDate(text) }

// checkZone refuses to take local times for UTC. A name such as CST does not say which zone it is.
func (c *collector) checkZone() error {
	if !c.zoneless || c.zoneKnown {
		return nil
	}
	for i := range c.columns {
		col := &c.columns[i]
		local := col.unit == inLocalTime && c.isUsed(col)
		if k := key(col.name); k == "timezone" || k == "tz" {
			local = len(col.values) > 0 && !col.all(func(name string) bool {
				zone, err := delimited.ParseZone(name)
				return err == nil && zone == time.UTC
			})
		}
		if local {
			return fmt.Errorf("the column %q says that %w", col.name, ErrUnknownZone)
		}
	}
	return nil
}

// checkDepths converts depths that cannot be kilometres below the surface: no
// earthquake is 1,000 km deep, and no land is 9 km high.
func (c *collector) checkDepths() {
	isPlaceholder := func(depth float64) bool {
		size := math.Abs(depth)
		return size == 999 || size == 999.9 || size == 9999 || size == 99999
	}
	events := c.batch.Events
	var known, thousands, negative, airborne, placeholders int
	for i := range events {
		switch depth := events[i].Depth; {
		case math.IsNaN(depth):
		case isPlaceholder(depth):
			placeholders++
		default:
			known++
			thousands += count(math.Abs(depth) >= 1000)
			negative += count(depth <= 0)
			airborne += count(depth < -9)
		}
	}
	divisor := 1.0
	if 10*thousands > known {
		divisor = 1000
		c.noteOn(fieldDepth, "in metres, since its values run to thousands")
	}
	if 10*negative > 9*known && 10*airborne > known {
		divisor = -divisor
		c.noteOn(fieldDepth, "heights, since its values are negative")
	}
	for i := 0; i < len(events) && (divisor != 1 || placeholders > 0); i++ {
		if e := &events[i]; isPlaceholder(e.Depth) && (math.Abs(divisor) == 1 || e.Depth*divisor < 0) {
			e.Depth = math.NaN()
		} else {
			e.Depth = e.Depth/divisor + 0 // adding 0 turns -0 into 0
		}
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// numberTies names the rows that nothing else tells apart. In a list of days
// and magnitudes, equal rows are different events, and their order is all that
// is known of their times.
func numberTies(events []catalog.Event) {
	inOrder := slices.All(events)
	if len(events) > 0 && events[0].Time.After(events[len(events)-1].Time) {
		inOrder = slices.Backward(events)
	}
	earlier := map[int64]int{} // rows so far, by time
	for i := range inOrder {
		e := &events[i]
		if e.ID != "" || !math.IsNaN(e.Latitude) || e.Time.Second() != 0 || e.Time.Nanosecond() != 0 {
			continue
		}
		if rank := earlier[e.Time.Unix()]; rank > 0 {
			when, what, _ := strings.Cut(e.Key(), "-")
			e.ID = fmt.Sprintf("%s-%d-%s", when, rank, what)
		}
		earlier[e.Time.Unix()]++
	}
}
