package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zone names must not depend on the host
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder uint8

// The orders.
const (
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// Errors about dates such as 01/02/2024.
var (
	ErrAmbiguousDate = errors.New("could be day first or month first")
	ErrMixedDates    = errors.New("has day and month in the opposite order to other dates")
)

// ErrUnknownZone is the cause when times name a zone by an abbreviation, which could stand for several.
var ErrUnknownZone = errors.New("the times are not in UTC")

// TimeParser reads the times of one file. The zero value takes times with no
// offset as UTC, and learns the order of day and month from the first date that
// shows it.
type TimeParser struct {
	Zone  *time.Location // of times with no offset
	Order DateOrder      // if it is known beforehand

	HadOffset bool // the last time that was read gave its own offset

	learned DateOrder
}

// Parse reads a date, with or without a time of day and an offset: ISO 8601,
// 2010/02/27, 27.02.2010, 27/02/2010, 2/27/2010 6:34 AM, 27 Feb 2010 and the
// like. Minute 60 and seconds past 59 carry over. A date that fails with
// [ErrAmbiguousDate] may succeed once later dates have been read.
func (p *TimeParser) Parse(text string) (time.Time, error) {
	if strings.HasSuffix(text, "Z") { // the usual form, which package time reads fastest
		if t, err := time.Parse(time.RFC3339, text); err == nil && !t.Before(time.Time{}) {
			p.HadOffset = true
			return t, nil
		}
	}
	s, ok := scanStamp(strings.TrimSpace(text))
	switch {
	case !ok:
		return time.Time{}, fmt.Errorf("%q is not a time such as 2010-02-27T06:34:11Z", Excerpt(text))
	case s.namesZone && p.Zone == nil:
		return time.Time{}, fmt.Errorf("%q says that %w", Excerpt(text), ErrUnknownZone)
	case s.shortYear:
		return time.Time{}, fmt.Errorf("%q has a two-digit year; save the dates with all four digits", Excerpt(text))
	case s.eitherOrder && s.month != s.day:
		order, err := p.order(s.month, s.day)
		if err != nil {
			return time.Time{}, fmt.Errorf("%q %w", Excerpt(text), err)
		}
		if order == DayFirst {
			s.month, s.day = s.day, s.month
		}
	}
	if !s.exists() {
		return time.Time{}, fmt.Errorf("%q is not a date and time that exists", Excerpt(text))
	}
	zone := cmp.Or(p.Zone, time.UTC)
	if p.HadOffset = s.hasOffset; s.hasOffset {
		zone = time.UTC
	}
	return time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second-s.offset, s.nanos, zone).UTC(), nil
}

func (p *TimeParser) order(first, second int) (DateOrder, error) {
	if p.Order != UnknownOrder {
		return p.Order, nil
	}
	var shown DateOrder
	switch {
	case first > 12 && second > 12:
		return DayFirst, nil // it exists in neither order, and so shows nothing
	case first > 12:
		shown = DayFirst
	case second > 12:
		shown = MonthFirst
	case p.learned == UnknownOrder:
		return 0, ErrAmbiguousDate
	default:
		return p.learned, nil
	}
	if p.learned = cmp.Or(p.learned, shown); p.learned != shown {
		return 0, ErrMixedDates
	}
	return shown, nil
}

func (s *stamp) exists() bool {
	if s.year < 1 || s.month < 1 || s.month > 12 || s.day < 1 || s.hour > 24 || s.minute > 60 {
		return false
	}
	return s.day <= 28 || s.day <= time.Date(s.year, time.Month(s.month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// ParseZone reads an IANA name such as Asia/Tokyo, or an offset such as +09:00.
// The empty name is UTC. The host's own zone is never used.
func ParseZone(name string) (*time.Location, error) {
	var s stamp
	if c := cursor(name); s.scanZone(&c) && c == "" && !s.namesZone {
		if s.offset == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, s.offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q: give a name such as Asia/Tokyo, or an offset such as +09:00", Excerpt(name))
	}
	return zone, nil
}
