package delimited

import (
	"strings"
	"time"
)

// stamp is a date and time as written, before any of it is checked.
type stamp struct {
	year, month, day            int
	hour, minute, second, nanos int
	eitherOrder                 bool // month and day are the first and second of two numbers
	shortYear                   bool
	hasOffset                   bool
	namesZone                   bool // by an abbreviation such as JST
	offset                      int  // seconds east of UTC
}

// cursor is the text that is left to scan.
type cursor string

// number takes up to most digits, and says how many there were.
func (c *cursor) number(most int) (value, digits int) {
	s := *c
	for digits < most && digits < len(s) && s[digits]-'0' <= 9 {
		value = 10*value + int(s[digits]-'0')
		digits++
	}
	*c = s[digits:]
	return value, digits
}

// take consumes the next byte if it is in set, and returns it or 0.
func (c *cursor) take(set string) byte {
	if *c == "" || strings.IndexByte(set, (*c)[0]) < 0 {
		return 0
	}
	next := (*c)[0]
	*c = (*c)[1:]
	return next
}

// skip consumes all the next characters that are in set.
func (c *cursor) skip(set string) { *c = cursor(strings.TrimLeft(string(*c), set)) }

// word consumes w, in any letter case, if it comes next.
func (c *cursor) word(w string) bool {
	if len(*c) < len(w) || !strings.EqualFold(string((*c)[:len(w)]), w) {
		return false
	}
	*c = (*c)[len(w):]
	return true
}

// monthName consumes an English month, and returns its number or 0.
func (c *cursor) monthName() int {
	if *c == "" || (*c)[0] <= '9' {
		return 0
	}
	for m := time.January; m <= time.December; m++ {
		if c.word(m.String()) || m == time.September && c.word("Sept") || c.word(m.String()[:3]) {
			return int(m)
		}
	}
	return 0
}

// skipWeekday consumes the "Mon, " of "Mon, 01 Mar 2021".
func (c *cursor) skipWeekday() {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if c.word(day.String()) || c.word(day.String()[:3]) {
			c.skip(", ")
			return
		}
	}
}

// paddedNumber takes up to two digits, of which the first may be written as a space.
func (c *cursor) paddedNumber() (value, digits int) {
	if len(*c) > 1 && (*c)[0] == ' ' && (*c)[1]-'0' <= 9 {
		*c = (*c)[1:]
	}
	return c.number(2)
}

// scanStamp is written by hand because with the layouts of [time.Parse], `features catalog` takes
// 11% longer on SCEDC's file. Those also refuse minute and second 60, which agencies write.
func scanStamp(text string) (s stamp, ok bool) {
	c := cursor(text)
	if c != "" && c[0] > '9' {
		c.skipWeekday()
	}
	if !s.scanDate(&c) {
		return s, false
	}
	c.skip("Tt_, -")
	if c == "" {
		return s, true
	}
	return s, s.scanClock(&c) && s.scanZone(&c) && c == ""
}

func (s *stamp) scanDate(c *cursor) bool {
	var first, digits, n int
	if s.month = c.monthName(); s.month > 0 { // Feb 27, 2010
		c.skip(" .-")
		s.day, n = c.number(2)
		c.skip(" ,-")
		return n > 0 && s.scanYear(c)
	}
	first, digits = c.number(8)
	if digits == 8 { // 20100227
		s.year, s.month, s.day = first/10000, first/100%100, first%100
		return true
	}
	mark := c.take("-/. ")
	if mark == 0 || digits == 0 || digits > 4 {
		return false
	}
	named := c.monthName()
	if s.month = named; named == 0 {
		s.month, _ = c.paddedNumber()
	}
	if c.take("-/. ") != mark {
		return false
	}
	switch {
	case digits > 2: // 2010-02-27
		s.year = first
		s.day, n = c.paddedNumber()
		return n > 0
	case named > 0 || mark == '.': // 27 Feb 2010; nobody writes the month first with dots
		s.day = first
	default:
		s.month, s.day, s.eitherOrder = first, s.month, true
	}
	return s.scanYear(c)
}

func (s *stamp) scanYear(c *cursor) bool {
	var n int
	s.year, n = c.number(4)
	s.shortYear = n == 2
	return n == 2 || n == 4
}

func (s *stamp) scanClock(c *cursor) bool {
	var n int
	s.hour, _ = c.number(2)
	mark := c.take(":.")
	if s.minute, n = c.clockPart(mark); n == 0 || mark == '.' && c.take(".") == 0 { // 6.5 may be decimal hours
		return false
	}
	if s.second, n = c.clockPart(c.take(":")); n > 0 && c.take(".,") != 0 {
		for s.nanos, n = c.number(9); n < 9; n++ {
			s.nanos *= 10
		}
		c.skip("0123456789")
	}
	c.skip(" \u202f") // the bytes of a narrow space too
	if pm := c.word("PM"); pm || c.word("AM") {
		if s.hour > 12 {
			return false
		}
		if s.hour %= 12; pm {
			s.hour += 12
		}
		c.skip(" ")
	}
	return true
}

// clockPart takes the minutes or seconds that follow a mark, or no mark if that is 0.
func (c *cursor) clockPart(mark byte) (value, digits int) {
	if mark == ':' {
		return c.paddedNumber()
	}
	return c.number(2)
}

// scanZone takes Z, UTC, +09:00, +0900, +09, UTC+9, an abbreviation, or nothing.
func (s *stamp) scanZone(c *cursor) bool {
	s.hasOffset = c.take("Zz") != 0 || c.word("UTC") || c.word("GMT") || c.word("(UTC)")
	sign := c.take("+-")
	if sign == 0 {
		if s.namesZone = !s.hasOffset && len(*c) >= 3 && len(*c) <= 4 && strings.Trim(string(*c), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""; s.namesZone {
			*c = ""
		}
		return true
	}
	hours, n := c.number(2)
	c.take(":")
	minutes, _ := c.number(2)
	if s.hasOffset, s.offset = true, 3600*hours+60*minutes; sign == '-' {
		s.offset = -s.offset
	}
	return n > 0 && hours < 24 && minutes < 60
}
