package delimited

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	commaNumber  = regexp.MustCompile(`^[-+−]?\d*,\d+([eE][-+]?\d+)?$`)
	typesetSigns = strings.NewReplacer("−", "-", "∞", "Inf")
	// maybeThousands could as well be a whole number with a thousands separator.
	maybeThousands = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// IsMissing reports whether a field is one of the usual ways to write no value.
func IsMissing(field string) bool {
	if len(field) > len("null") {
		return false
	}
	switch strings.ToLower(field) {
	case "", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "-", "--":
		return true
	}
	return false
}

// ParseNumber reads a number written with a decimal point. A missing one is NaN.
func ParseNumber(field string) (float64, error) {
	if field == "" {
		return math.NaN(), nil
	}
	v, err := strconv.ParseFloat(field, 64)
	if err == nil {
		return v, nil
	}
	if IsMissing(field) {
		return math.NaN(), nil
	}
	if v, err = strconv.ParseFloat(typesetSigns.Replace(norm.NFKC.String(field)), 64); err != nil {
		return 0, notANumber(field)
	}
	return v, nil
}

func notANumber(field string) error { return fmt.Errorf("%q is not a number", Excerpt(field)) }

// Number reads one of the table's fields, with either decimal mark. A missing
// value is NaN. A mark that may be a thousands separator is an error.
func (t *Table) Number(field string) (float64, error) {
	if v, length := PlainNumber([]byte(field), '.'); length > 0 && length == len(field) && !t.DecimalComma {
		return v, nil
	}
	hasComma := strings.IndexByte(field, ',') >= 0
	if hasComma != t.DecimalComma && (!hasComma || t.Delimiter != ';') && maybeThousands.MatchString(field) {
		return 0, fmt.Errorf("%q is ambiguous: save the file with one decimal mark and no thousands separators", field)
	}
	if !hasComma {
		return ParseNumber(field)
	}
	v, err := ParseNumber(strings.Replace(field, ",", ".", 1))
	if err != nil {
		return 0, notANumber(field)
	}
	return v, nil
}

func showsDecimalComma(field string) bool {
	return strings.IndexByte(field, ',') >= 0 && commaNumber.MatchString(field) && !maybeThousands.MatchString(field)
}

// IsValue reports whether a field looks like a number, a date or a time of day,
// as opposed to a name.
func IsValue(field string) bool {
	digits := strings.TrimLeft(field, "+-−.,")
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		return false
	}
	if strings.Trim(digits, "0123456789+-.,:eE") == "" {
		return true
	}
	_, ok := scanStamp(field)
	return ok
}

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Round returns x as it reads when it is written with so many significant digits.
func Round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // infinite if it overflows
	return rounded
}
