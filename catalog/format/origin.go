package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/internal/delimited"
)

// origin is a record's origin time, put together from its columns.
type origin struct {
	text  string    // a date, with its time of day if that is plain; or a bare number
	clock string    // a time of day with no colon, such as 1720, which only the whole file explains
	exact time.Time // in place of text, if nothing is left to parse
	used  fieldSet  // the columns that went into it
}

// epochs are the days since 1970 on which each count of days is 0.
var epochs = map[unit]float64{excelDays: -25569, modifiedJulianDays: -40587, matlabDays: -719529}

// originOf takes the date and the time of day each from the best column that has it.
func (c *collector) originOf(r *record) (origin, error) {
	clock, clockFields := r.value(fieldTime), setOf(fieldTime)
	hasDate := r.text[fieldDate] != "" || r.text[fieldYear] != "" || r.text[fieldDay] != ""
	if clock != "" && !isTimeOfDay(clock) && r.text[fieldHour] != "" && isDateAlone(clock) {
		r.text[fieldDate], hasDate, clock = clock, true, ""
		c.used |= clockFields
	}
	if clock != "" && (!hasDate || !isTimeOfDay(clock) && r.from[fieldTime].rank >= r.chosenDateRank() && !isDamagedClock(clock)) {
		return origin{text: clock, used: clockFields}, nil
	}
	o, whole, err := c.dateOf(r)
	if whole || err != nil {
		return o, err
	}
	if r.value(fieldHour) != "" && !strings.Contains(clock, ":") && r.from[fieldTime].rank < rankChosen {
		if clock, err = c.clockFromParts(r); err != nil {
			return o, err
		}
		clockFields = setOf(fieldHour, fieldMinute, fieldSecond)
	}
	if second := r.value(fieldSecond); second != "" && clockFields.has(fieldTime) && clock != "" && len(clock) <= len("hh:mm") && !strings.Contains(clock, ".") {
		if !strings.Contains(clock, ":") {
			clock = padded(clock, 4)
		}
		clock, clockFields = clock+":"+second, clockFields|setOf(fieldSecond)
	}
	switch {
	case clock == "":
		return o, nil
	case isPacked(clock):
		o.clock = clock
	default:
		o.text += " " + clock
	}
	o.used |= clockFields
	return o, nil
}

// chosenDateRank is rankChosen if the user has said where the date is, and otherwise 0.
func (r *record) chosenDateRank() int16 {
	if max(r.from[fieldDate].rank, r.from[fieldYear].rank, r.from[fieldDay].rank) == rankChosen {
		return rankChosen
	}
	return 0
}

// dateOf returns a record's date. If whole is true, that includes the time of day.
func (c *collector) dateOf(r *record) (o origin, whole bool, err error) {
	date, year, day := r.value(fieldDate), r.value(fieldYear), r.value(fieldDay)
	hasMonth, counts := r.value(fieldMonth) != "", r.from[fieldDay].unit
	switch {
	case date != "":
		alone, clock := cutClock(date)
		if strings.Trim(clock, "0:. TZ") != "" || r.text[fieldTime]+r.text[fieldHour] == "" || isPacked(date) || strings.HasPrefix(trimDigits(date), ".") && strings.Count(date, ".") == 1 {
			return origin{text: date, used: setOf(fieldDate)}, true, nil
		}
		return origin{text: alone, used: setOf(fieldDate)}, false, nil // spreadsheets write a date with 00:00 after it
	case year != "" && hasMonth && counts == noUnit:
		date, err = c.dateFromParts(r)
		return origin{text: date, used: setOf(fieldYear, fieldMonth, fieldDay)}, false, err
	case year != "" && counts == dayOfYear:
		v, err := c.parts(r, fieldYear, fieldDay)
		if err == nil && (v[0] < 100 || v[1] < 1 || v[1] >= 367) {
			err = fmt.Errorf("day %v of the year %v does not exist", v[1], v[0])
		}
		days := float64(time.Date(int(v[0]), 1, 0, 0, 0, 0, 0, time.UTC).Unix()/86400) + v[1]
		return originFromDays(days, day, setOf(fieldYear, fieldDay)), days != math.Floor(days), err
	case year != "" && counts == noUnit && r.from[fieldDay].rank < rankChosen:
		return origin{text: year, used: setOf(fieldYear)}, true, nil // a decimal year
	case day == "" || hasMonth && counts == noUnit:
		return o, true, nil
	}
	days, err := c.number(day)
	if counts == noUnit && (days != math.Floor(days) || r.text[fieldTime]+r.text[fieldHour] == "") { // in UTC, like seconds since 1970
		return origin{exact: fromEpoch(days, 24*time.Hour), used: setOf(fieldDay)}, true, wrapField(fieldDay, err)
	}
	return originFromDays(days+epochs[counts], day, setOf(fieldDay)), days != math.Floor(days), wrapField(fieldDay, err)
}

// originFromDays writes days since 1970 as a date, and a time of day if they have a fraction.
func originFromDays(days float64, written string, used fieldSet) origin {
	t := fromEpoch(days, 24*time.Hour)
	if days == math.Floor(days) {
		return origin{text: t.Format(time.DateOnly), used: used}
	}
	return origin{text: t.Round(precision(written, 24*time.Hour)).Format("2006-01-02T15:04:05.999"), used: used}
}

// precision returns the step, from a millisecond to a second, to which a time should
// be rounded when it is written as a decimal number of the unit given.
func precision(number string, unit time.Duration) time.Duration {
	decimals := len(number) - 1 - strings.LastIndexAny(number, ".,")
	step := time.Millisecond
	for step < time.Second && float64(step) < float64(unit)*math.Pow10(-decimals) {
		step *= 10
	}
	return step
}

// cutClock parts "2010-02-27 06:34" at its time of day.
func cutClock(text string) (date, clock string) {
	before, _, found := strings.Cut(text, ":")
	if !found {
		return text, ""
	}
	date = strings.TrimRight(before, "0123456789")
	return strings.TrimRight(date, "T "), text[len(date):]
}

// isDateAlone is true of a written date with no time of day.
func isDateAlone(text string) bool {
	return !strings.Contains(text, ":") && len(text) >= len("1/2/2010") && strings.ContainsAny(text[1:], "-/ ")
}

// isTimeOfDay is true of 6:34, 06:34:11.5, 06.34.11 and 063411.
func isTimeOfDay(text string) bool {
	rest := trimDigits(text)
	digits := len(text) - len(rest)
	if digits > 0 && digits <= 2 && rest != "" && (rest[0] == ':' || len(rest) >= len(".34.11") && rest[0] == '.' && rest[3] == '.' && len(trimDigits(rest[4:])) == len(rest)-6) {
		return true
	}
	return isPacked(text)
}

// isDamagedClock is true of text that is neither a date nor a number. Beside a
// date it must be the time of day, and is reported as such.
func isDamagedClock(text string) bool { return len(text) < len("20100227") }

// isPacked is true of a number with at most six whole digits, such as 63411.5.
func isPacked(text string) bool {
	rest := trimDigits(text)
	digits := len(text) - len(rest)
	return digits > 0 && digits <= len("hhmmss") && (rest == "" || (rest[0] == '.' || rest[0] == ',') && trimDigits(rest[1:]) == "")
}

// wholeDigits counts the digits at the start of a number.
func wholeDigits(number string) int { return len(number) - len(trimDigits(number)) }

// padded restores the zeros that 003411 loses when it is taken for a number.
func padded(clock string, digits int) string {
	return strings.Repeat("0", max(0, digits-wholeDigits(clock))) + clock
}

func (c *collector) dateFromParts(r *record) (string, error) {
	if name := r.text[fieldMonth]; name[0] > '9' {
		return r.text[fieldYear] + " " + name + " " + r.text[fieldDay], nil
	}
	v, err := c.parts(r, fieldYear, fieldMonth, fieldDay)
	if err != nil {
		return "", err
	}
	year, month, day := v[0], v[1], v[2]
	if year != math.Floor(year) { // a decimal year may be rounded across the new year
		year = math.Round(year - (month-0.5)/12)
	}
	if year < 100 {
		return "", fmt.Errorf("year: %v needs all four digits", year)
	}
	return joinNumbers("-", year, month, day), nil
}

func (c *collector) clockFromParts(r *record) (string, error) {
	v, err := c.parts(r, fieldHour, fieldMinute, fieldSecond)
	if err == nil && (v[0] != math.Floor(v[0]) || v[1] != math.Floor(v[1]) || v[0] > 24 || v[1] > 99 || v[2] >= 100) {
		err = fmt.Errorf("%q is not an hour, a minute and a second", delimited.Excerpt(joinNumbers(":", v[0], v[1], v[2])))
	}
	return joinNumbers(":", v[0], v[1], math.Round(v[2]*1e6)/1e6), err
}

func joinNumbers(mark string, first, second, third float64) string {
	text := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	return text(first) + mark + text(second) + mark + text(third)
}

// parts reads up to three fields as numbers. One that is missing is 0.
func (c *collector) parts(r *record, fields ...field) (v [3]float64, err error) {
	for i, f := range fields {
		if text := r.value(f); text != "" {
			if v[i], err = c.number(text); err != nil {
				return v, wrapField(f, err)
			}
		}
	}
	return v, nil
}
