// Package wire names what travels over NATS: subjects, messages and status
// codes. Every published message is one flat JSON object, because dashboards'
// NATS plugins fail on arrays, nesting and NaN.
package wire

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Schema is the version of the messages.
const Schema = 1

// Status says whether a message carries a prediction, or why it does not.
type Status int

// The statuses, in the order of their codes.
const (
	OK Status = iota
	Warming
	Gap
	Stale
	Flat
	Clipped
	OutOfRange
	Mismatch
	Learning
)

var statusNames = []string{"ok", "warming", "gap", "stale", "flat", "clipped", "out_of_range", "mismatch", "learning"}

func (s Status) String() string { return statusNames[s] }

// MarshalText writes the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error {
	code := slices.Index(statusNames, string(text))
	if code < 0 {
		return fmt.Errorf("unknown status %q", text)
	}
	*s = Status(code)
	return nil
}

// Envelope holds the keys that every published message carries.
type Envelope struct {
	Schema     int       `json:"schema"`
	Time       time.Time `json:"time"`
	Status     Status    `json:"status"`
	StatusCode int       `json:"status_code"`
	// Hint says what to do about a status other than OK.
	Hint string `json:"hint,omitempty"`
}

// NewEnvelope returns the envelope of a message dated at.
func NewEnvelope(at time.Time, status Status) Envelope {
	return Envelope{Schema: Schema, Time: at.UTC(), Status: status, StatusCode: int(status)}
}

// Number returns x for an optional key, or nil, which leaves the key out, if x is not finite.
func Number(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// Value undoes Number: a key that was left out is NaN.
func Value(number *float64) float64 {
	if number == nil {
		return math.NaN()
	}
	return *number
}
