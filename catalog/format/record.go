package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"unique"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// record is one event as text, which is what every format is reduced to.
type record struct {
	text  [fieldCount]string
	ranks [fieldCount]uint8
	line  int

	depthInMetres bool
	geoJSON       bool
	err           error // what the format's own reader found wrong
}

// isUSGS is true of a feature in USGS's GeoJSON, whose times count milliseconds.
func (r *record) isUSGS() bool { return r.geoJSON && r.text[fieldIDs] != "" }

// set keeps the value unless the field has one under a better name.
func (r *record) set(m meaning, value string) {
	if m.rank <= r.ranks[m.field] || value == "" {
		return
	}
	r.text[m.field], r.ranks[m.field] = value, m.rank
	if m.field == fieldDepth {
		r.depthInMetres = m.metres
	}
}

// value returns a field's text, or "" if it is missing.
func (r *record) value(f field) string {
	if delimited.IsMissing(r.text[f]) {
		return ""
	}
	return r.text[f]
}

// event reads everything but the times. It copies what it keeps of the text.
func (r *record) event(number func(string) (float64, error)) (catalog.Event, error) {
	e := catalog.Event{ID: cleanID(r.text[fieldID]), Type: unique.Make(r.value(fieldType)).Value()}
	for id := range strings.SplitSeq(r.text[fieldIDs], ",") {
		if id = cleanID(id); id != "" && id != e.ID && len(e.IDs) <= catalog.MaxAliases {
			e.IDs = append(e.IDs, id)
		}
	}
	if e.ID == "" && len(e.IDs) > 0 {
		e.ID, e.IDs = e.IDs[0], e.IDs[1:]
	}
	var errs [5]error
	e.Latitude, errs[0] = r.degrees(fieldLatitude, "N", "S", number)
	e.Longitude, errs[1] = r.degrees(fieldLongitude, "E", "W", number)
	e.Depth, errs[2] = readNumber(fieldDepth, r.text[fieldDepth], number)
	e.Mag, errs[3] = readNumber(fieldMag, r.text[fieldMag], number)
	e.Deleted, errs[4] = r.deleted()
	if r.depthInMetres {
		e.Depth /= 1000
	}
	if isPlaceholder(e.Mag) {
		e.Mag = math.NaN()
	}
	err := cmp.Or(r.err, cmp.Or(errs[:]...))
	if err == nil && !e.Deleted && math.IsNaN(e.Latitude) != math.IsNaN(e.Longitude) {
		err = errors.New("the event has only one of latitude and longitude")
	}
	return e, err
}

// readNumber names the field in its error.
func readNumber(f field, text string, number func(string) (float64, error)) (float64, error) {
	v, err := number(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f, err)
	}
	return v, nil
}

// degrees also takes a degree sign and a hemisphere, as in 36.1°S.
func (r *record) degrees(f field, positive, negative string, number func(string) (float64, error)) (float64, error) {
	text := r.value(f)
	if text == "" || text[len(text)-1] <= '9' {
		return readNumber(f, text, number)
	}
	digits, flip := strings.CutSuffix(text, negative)
	v, err := number(strings.TrimRight(strings.TrimSuffix(digits, positive), "° "))
	if err != nil {
		return readNumber(f, text, number)
	}
	if flip {
		v = -math.Abs(v)
	}
	return v, nil
}

func (r *record) deleted() (bool, error) {
	switch strings.ToLower(r.value(fieldDeleted)) {
	case "true", "1", "1.0", "yes":
		return true, nil
	case "false", "0", "0.0", "no", "":
		status := r.text[fieldStatus]
		return strings.EqualFold(status, "deleted") || strings.EqualFold(status, "delete"), nil
	}
	return false, fmt.Errorf("deleted: %q is not true or false", delimited.Excerpt(r.text[fieldDeleted]))
}

// isPlaceholder is true of the numbers that catalogues write for no magnitude.
func isPlaceholder(mag float64) bool {
	switch mag {
	case -9.9, -9.99, -99, -99.9, -99.99, -999, -9999, 99, 99.9, 99.99, 999, 9999:
		return true
	}
	return false
}

// cleanID undoes what spreadsheets do to ids that are numbers. One rounded to
// 1.23E+11 is dropped: different events would share it.
func cleanID(id string) string {
	id = strings.TrimSpace(id)
	const digits = "0123456789"
	switch rest := strings.TrimLeft(id, digits); {
	case rest == ".0":
		id = strings.TrimSuffix(id, rest)
	case delimited.IsMissing(id), len(rest) < len(id) && strings.Trim(rest, digits+".,") == "E+":
		return ""
	}
	return strings.Clone(id)
}

// originTime puts together the columns that hold the origin time. If that is a
// lone count of days, inDays is true.
func (r *record) originTime(number func(string) (float64, error)) (text string, inDays bool, err error) {
	clock, date := r.value(fieldTime), r.value(fieldDate)
	hasParts := r.value(fieldYear) != "" && r.value(fieldMonth) != ""
	switch {
	case clock != "" && (date == "" && !hasParts || !isTimeOfDay(clock)) && (!hasParts || r.ranks[fieldTime] >= usualNames["epoch"].rank): // the parts win over a decimal year
		return clock, false, nil
	case date == "" && hasParts:
		if date, err = r.dateFromParts(number); err != nil {
			return "", false, err
		}
	case date == "" && r.value(fieldYear) != "":
		return r.text[fieldYear], false, nil // a decimal year
	case date == "":
		return r.value(fieldDay), r.value(fieldMonth) == "", nil
	}
	if !isTimeOfDay(clock) {
		if clock, err = r.clockFromParts(number); err != nil {
			return "", false, err
		}
	}
	return strings.TrimSpace(date + " " + padClock(clock)), false, nil
}

// isTimeOfDay is true of 6:34, 06:34:11.5 and 063411.
func isTimeOfDay(text string) bool {
	rest := strings.TrimLeft(text, "0123456789")
	digits := len(text) - len(rest)
	if strings.HasPrefix(rest, ":") {
		return digits <= 2
	}
	return digits > 0 && digits <= 6 && (rest == "" || strings.Count(rest, ".") == 1 && rest[0] == '.')
}

// padClock restores the zeros that 003411 loses when it is taken for a number.
func padClock(clock string) string {
	if clock == "" || strings.Contains(clock, ":") {
		return clock
	}
	whole, _, _ := strings.Cut(clock, ".")
	return strings.Repeat("0", max(0, len("hhmmss")-len(whole))) + clock
}

func (r *record) dateFromParts(number func(string) (float64, error)) (string, error) {
	v, err := r.parts(fieldYear, number)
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
	return fmt.Sprintf("%04.0f-%02v-%02v", year, month, day), nil
}

func (r *record) clockFromParts(number func(string) (float64, error)) (string, error) {
	if r.value(fieldHour) == "" {
		return "", nil
	}
	v, err := r.parts(fieldHour, number)
	return fmt.Sprintf("%02v:%02v:%09.6f", v[0], v[1], v[2]), err
}

// parts reads three successive fields. One that is missing is 0.
func (r *record) parts(first field, number func(string) (float64, error)) (v [3]float64, err error) {
	for f := first; f < first+3 && err == nil; f++ {
		if text := r.value(f); text != "" {
			v[f-first], err = readNumber(f, text, number)
		}
	}
	return v, err
}
