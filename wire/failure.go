package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// MaxRunLength is the most bytes in the name of a run.
const MaxRunLength = 128

// ValidRun reports whether a run's name is printable text of at most [MaxRunLength] bytes.
func ValidRun(name string) bool {
	return len(name) <= MaxRunLength && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// Failure is a failure mark. It is placed by its sample index if HasIndex, and otherwise by its time.
type Failure struct {
	Run      string // empty if the mark does not say
	Index    int64
	HasIndex bool
	Time     time.Time
}

// StressSample is one measurement of a rig's shear stress, in any unit.
type StressSample struct {
	Time  time.Time `json:"time"`
	Value float64   `json:"value"`
}

// rigMessage is a failure mark or a stress sample in JSON.
type rigMessage struct {
	Index json.RawMessage `json:"index,omitempty"`
	Time  time.Time       `json:"time,omitzero"`
	Value *float64        `json:"value,omitempty"`
	Run   string          `json:"run,omitempty"`
}

func (m *rigMessage) parse(data []byte) error {
	err := json.Unmarshal(data, m)
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf(`the "time" is %.60q: it must be an RFC 3339 time with a zone, such as 2026-03-01T12:00:00.25Z`, bad.Value)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return fmt.Errorf("the %q cannot be a %.60s", bad.Field, bad.Value)
	}
	m.Time = m.Time.UTC()
	return err
}

// MarshalJSON writes the message that [ParseFailure] reads.
func (f Failure) MarshalJSON() ([]byte, error) {
	m := rigMessage{Time: f.Time, Run: f.Run}
	if f.HasIndex {
		m.Index = strconv.AppendInt(nil, f.Index, 10)
	}
	return json.Marshal(m)
}

// ParseFailure reads the message {"index":…} or {"time":…}. Either may also have a "run".
func ParseFailure(data []byte) (Failure, error) {
	var m rigMessage
	if err := m.parse(data); err != nil {
		return Failure{}, fmt.Errorf("not a failure mark: %w", err)
	}
	f := Failure{Run: m.Run, Time: m.Time}
	givesIndex := m.Index != nil && string(m.Index) != "null"
	if givesIndex {
		f.Index, f.HasIndex = wholeNumber(string(m.Index))
	}
	switch {
	case !ValidRun(m.Run):
		return Failure{}, fmt.Errorf(`the mark's "run" must be printable text of at most %d bytes`, MaxRunLength)
	case !f.HasIndex && (givesIndex || m.Time.IsZero()):
		return Failure{}, errors.New(`a failure mark needs an "index", a whole number from 0 up, or a "time"`)
	}
	return f, nil
}

// wholeNumber takes 41250000.0 and 4.125e7 too, as programs whose numbers are all floats write them.
func wholeNumber(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, n >= 0
	}
	v, err := strconv.ParseFloat(text, 64)
	return int64(v), err == nil && v >= 0 && v <= 1<<62 && v == math.Trunc(v)
}

// ParseStress reads the message {"time":…,"value":…}. If it has no time, it is dated received.
func ParseStress(data []byte, received time.Time) (StressSample, error) {
	m := rigMessage{Time: received}
	if err := m.parse(data); err != nil {
		return StressSample{}, fmt.Errorf("not a stress reading: %w", err)
	}
	if m.Value == nil || m.Time.IsZero() {
		return StressSample{}, errors.New(`a stress reading needs a "time" and a "value"`)
	}
	return StressSample{Time: m.Time, Value: *m.Value}, nil
}
