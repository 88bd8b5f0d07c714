package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unique"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/delimited"
)

// record is one event as text, which is what every format is reduced to.
type record struct {
	text [fieldCount]string
	from [fieldCount]meaning // of the column that gave each text
	line int

	geoJSON bool
	err     error // what the format's own reader found wrong
}

// numberParser reads a number with the file's decimal mark. A missing one is NaN.
type numberParser func(string) (float64, error)

// isUSGS is true of a feature in USGS's GeoJSON, whose times count milliseconds.
func (r *record) isUSGS() bool {
	updated := wholeDigits(r.text[fieldUpdated]) // a script may have turned the times into seconds
	return r.geoJSON && r.text[fieldIDs] != "" && (updated == 0 || updated > len("1600000000"))
}

// set keeps the value unless the field has one under a better name.
func (r *record) set(m meaning, value string) {
	if m.rank > r.from[m.field].rank && value != "" {
		r.text[m.field], r.from[m.field] = value, m
	}
}

// value returns a field's text, or "" if it is missing.
func (r *record) value(f field) string {
	if text := r.text[f]; text == "" || text[0]-'0' <= 9 || !delimited.IsMissing(text) {
		return text
	}
	return ""
}

// event reads everything but the times. It copies what it keeps of the text.
func (r *record) event(number numberParser, previous *catalog.Event) (catalog.Event, error) {
	e := catalog.Event{ID: cleanID(r.text[fieldID]), Type: shared(r.value(fieldType), previous.Type), MagType: shared(r.value(fieldMagType), previous.MagType)}
	if r.text[fieldIDs] != "" {
		e.ID, e.IDs = listedIDs(e.ID, r.text[fieldIDs])
	}
	var errs [5]error
	e.Latitude, errs[0] = r.degrees(fieldLatitude, number)
	e.Longitude, errs[1] = r.degrees(fieldLongitude, number)
	e.Depth, errs[2] = r.depth(number)
	e.Mag, errs[3] = r.magnitude(number)
	e.Deleted, errs[4] = r.deleted()
	err := cmp.Or(r.err, cmp.Or(errs[:]...))
	if err == nil && !e.Deleted && math.IsNaN(e.Latitude) != math.IsNaN(e.Longitude) {
		err = errors.New("the event has only one of latitude and longitude")
	}
	return e, err
}

// shared returns a copy of a name that many events have, without making one for each.
func shared(name, previous string) string {
	if name == previous {
		return previous
	}
	return unique.Make(name).Value()
}

// listedIDs returns an event's id and its other ids. A list with no other id
// keeps the event's own, which says that there are none.
func listedIDs(id, list string) (string, []string) {
	var others []string
	for other := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(other) == id || len(others) > catalog.MaxAliases {
			continue
		}
		if other = cleanID(other); id == "" {
			id = other
		} else if other != "" && other != id {
			others = append(others, other)
		}
	}
	if others == nil && id != "" {
		others = []string{id}
	}
	return id, others
}

// cleanID undoes what spreadsheets do to ids that are numbers. One rounded to
// 1.23E+11 is dropped: different events would share it.
func cleanID(id string) string {
	id = strings.TrimSpace(id)
	rest := trimDigits(id)
	switch {
	case rest == ".0":
		id = strings.TrimSuffix(id, rest)
	case delimited.IsMissing(id), rest != "" && len(rest) < len(id) && strings.Trim(rest, "0123456789.,") == "E+":
		return ""
	}
	return strings.Clone(id)
}

// trimDigits returns text without the digits at its start.
func trimDigits(text string) string {
	for text != "" && text[0]-'0' <= 9 {
		text = text[1:]
	}
	return text
}

// unknownWords are more ways in which agencies write that they have no value.
var unknownWords = []string{"-.-", "?", "unknown", "不明", "no calculable", "en revision"}

// labelled reads a number that may have a label before or after it, such as
// "7.7 km" or "ML 3.7". The label is returned in lower case, for the caller to judge.
func (r *record) labelled(f field, number numberParser, isLabel func(string) bool) (v float64, label string, err error) {
	text := r.text[f]
	if v, err = number(text); err == nil {
		return v, "", nil
	}
	if slices.Contains(unknownWords, strings.ToLower(text)) {
		return math.NaN(), "", nil
	}
	digits := strings.TrimFunc(text, func(c rune) bool { return !unicode.IsDigit(c) && !strings.ContainsRune("-−.", c) })
	label = strings.ToLower(strings.Trim(strings.Replace(text, digits, "", 1), " ()"))
	if v, again := number(digits); again == nil && digits != "" && isLabel(label) {
		return v, label, nil
	}
	return 0, "", fmt.Errorf("%s: %w", f, err)
}

func (r *record) depth(number numberParser) (float64, error) {
	v, label, err := r.labelled(fieldDepth, number, func(label string) bool {
		return slices.Contains([]string{"km", "m", "f", "g", "*"}, label) // the last three mark a depth that was fixed
	})
	if label == "m" || label != "km" && r.from[fieldDepth].unit == metres {
		v /= 1000
	}
	return v, err
}

func (r *record) magnitude(number numberParser) (float64, error) {
	v, _, err := r.labelled(fieldMag, number, isScale)
	switch v { // the numbers that catalogues write for no magnitude
	case -9, -9.9, -9.99, -99, -99.9, -99.99, -999, -9999, 99, 99.9, 99.99, 999, 9999:
		return math.NaN(), err
	}
	return v, err
}

// isScale is true of the lower-case name of a magnitude scale, such as "ml" or "mww".
func isScale(name string) bool {
	return name == "m" || len(name) >= 2 && len(name) <= len("mlr_vmm") && name[0] == 'm' && strings.IndexByte("bcdhjlnsw", name[1]) >= 0
}

// degrees also takes minutes, seconds and a hemisphere, as in 36.1°S, 36°06′S and S36 06 00.
func (r *record) degrees(f field, number numberParser) (float64, error) {
	text, sign := r.text[f], 1.0
	if r.from[f].unit == southWest {
		sign = -1
	}
	if text == "" || !strings.ContainsAny(text[len(text)-1:], "NSEW") {
		if v, err := number(text); err == nil || strings.Trim(text, "0123456789-+.,") == "" && text != "-.-" {
			return sign * v, wrapField(f, err)
		}
	}
	if slices.Contains(unknownWords, text) {
		return math.NaN(), nil
	}
	positive, negative := "N", "S"
	if f == fieldLongitude {
		positive, negative = "E", "WO"
	}
	if strings.ContainsAny(text, negative) || strings.HasPrefix(text, "-") {
		sign = -1
	} else if strings.Contains(text, positive) {
		sign = 1
	}
	sum, divisor := 0.0, 1.0
	isMark := func(c rune) bool {
		return c > '9' && strings.ContainsRune("°º′’″”:", c) || strings.ContainsRune(` '"`+positive+negative, c)
	}
	for part := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "-"), isMark) {
		v, err := number(part)
		if err != nil || !(v >= 0) || divisor > 1 && (v > 60 || sum*divisor/60 != math.Round(sum*divisor/60) && divisor == 60) || divisor > 3600 {
			divisor = 1
			break
		}
		sum, divisor = sum+v/divisor, divisor*60
	}
	if divisor == 1 {
		return 0, fmt.Errorf("%s: %q is not a number of degrees", f, delimited.Excerpt(text))
	}
	return sign * sum, nil
}

func wrapField(f field, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", f, err)
	}
	return nil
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
