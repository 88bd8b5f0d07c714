// Package catalog holds an earthquake catalogue and computes its features.
//
// A [Store] turns a feed's revisions, aliases and deletions into the
// time-ordered series of one [Region]. An [Extractor] computes the 60 seismic
// statistical features of any event in such a series. Package format, below
// this one, reads catalogue files.
package catalog

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on one event.
const (
	MaxIDLength  = 256 // bytes in an id or a type
	MaxAliases   = 64
	MinMagnitude = -10.0 // as a region's Mc, it admits every event
	MaxMagnitude = 10.0
)

// Event is one version of one earthquake. Numbers that are unknown are NaN.
type Event struct {
	ID      string    // may be empty: see [Event.Key]
	IDs     []string  // other ids of the same event; a list of ID alone says that there are none
	Time    time.Time // origin time; a deletion may lack it
	Updated time.Time // when this version was made; zero if unknown

	Latitude, Longitude float64 // degrees north and east
	Depth               float64 // km, positive downwards
	Mag                 float64

	MagType string // the scale as written, such as "mb"; only files give it, and the plain JSON form leaves it out
	Type    string // such as "earthquake" or "quarry blast"
	Deleted bool
}

// Batch is what one file or message holds.
type Batch struct {
	Events    []Event
	Heartbeat time.Time // the feed is complete up to here; zero if not stated
	Rejected  []Rejection
}

// Rejection says why one record of a batch was set aside.
type Rejection struct {
	Line   int    `json:"line,omitempty"` // from 1; 0 if unknown
	ID     string `json:"id,omitempty"`
	Reason string `json:"reason"`
	Cause  error  `json:"-"` // the error behind Reason, if there is one
}

func (r Rejection) Unwrap() error { return r.Cause }

func (r Rejection) Error() string { return r.String() }

func (r Rejection) String() string {
	text := r.Reason
	if r.ID != "" {
		text = fmt.Sprintf("event %q: %s", r.ID, text)
	}
	if r.Line > 0 {
		text = fmt.Sprintf("line %d: %s", r.Line, text)
	}
	return text
}

// Validate reports the first value that no real event could have.
func (e *Event) Validate() error {
	switch {
	case e.Deleted && e.ID == "" && e.Time.IsZero():
		return errors.New("a deletion needs the event's id")
	case !e.Deleted && e.Time.IsZero():
		return errors.New("the event has no origin time")
	case !isWritable(e.Time) || !isWritable(e.Updated):
		return errors.New("a time is outside the years 1 to 9999")
	case math.Abs(e.Latitude) > 90:
		return fmt.Errorf("latitude %v is outside -90 to 90; are latitude and longitude swapped?", e.Latitude)
	case math.Abs(e.Longitude) > 360:
		return fmt.Errorf("longitude %v is outside -360 to 360", e.Longitude)
	case math.IsInf(e.Depth, 0):
		return errors.New("the depth is infinite")
	case e.Mag < MinMagnitude || e.Mag > MaxMagnitude:
		return fmt.Errorf("magnitude %v is outside %v to %v", e.Mag, MinMagnitude, MaxMagnitude)
	case len(e.IDs) > MaxAliases:
		return fmt.Errorf("the event has %d other ids, and the limit is %d", len(e.IDs), MaxAliases)
	case isBadName(e.ID) || isBadName(e.Type) || slices.ContainsFunc(e.IDs, isBadName):
		return fmt.Errorf("an id or type must be UTF-8 text of at most %d bytes", MaxIDLength)
	}
	return nil
}

func isWritable(t time.Time) bool {
	const year1, year10000 = -62135596800, 253402300800
	return t.Unix() >= year1 && t.Unix() < year10000
}

func isBadName(s string) bool { return len(s) > MaxIDLength || !utf8.ValidString(s) }

// Key returns the event's id. An event without one is named after its time,
// place and magnitude, so that the same row sent twice is one event.
func (e *Event) Key() string {
	if e.ID != "" {
		return e.ID
	}
	sum := hashNumbers(hashSeed, e.Latitude, e.Longitude, e.Mag)
	key := e.Time.UTC().AppendFormat(make([]byte, 0, 32), "20060102T150405.000000-")
	return string(hex.AppendEncode(key, binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(sum>>32))))
}

// Compare orders events as a [Store] does: by origin time, then by key.
func Compare(a, b Event) int {
	if c := a.Time.Truncate(time.Microsecond).Compare(b.Time.Truncate(time.Microsecond)); c != 0 {
		return c
	}
	return compareKeys(a.Key(), b.Key())
}

// compareKeys puts shorter keys first, so that serial numbers sort as numbers.
func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

const hashSeed = 0x9e3779b97f4a7c15

// hashNumbers mixes values into sum. Keys are stored, so it must never change.
func hashNumbers(sum uint64, values ...float64) uint64 {
	for _, v := range values {
		bits := math.Float64bits(v)
		switch {
		case math.IsNaN(v):
			bits = 1
		case v == 0: // either sign
			bits = 0
		}
		sum = (sum ^ bits) * 0xff51afd7ed558ccd
		sum = (sum ^ sum>>32) * 0xc4ceb9fe1a85ec53
	}
	return sum
}

const microsPerDay = 86400e6

// Days returns t in days since 1970-01-01T00:00Z, to the microsecond.
func Days(t time.Time) float64 { return float64(t.UnixMicro()) / microsPerDay }

// FromDays is the inverse of [Days], in UTC.
func FromDays(days float64) time.Time {
	return time.UnixMicro(int64(math.Round(days * microsPerDay))).UTC()
}
