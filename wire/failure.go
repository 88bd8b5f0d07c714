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
	Time  stamp           `json:"time,omitzero"`
	Value *float64        `json:"value,omitempty"`
	Run   string          `json:"run,omitempty"`
}

// stamp is a time that a rig writes in RFC 3339, or as seconds from the zero of its own clock.
// Seconds count from 1970, so Unix times are right too.
type stamp struct{ time.Time }

// maxSeconds is near the most that a time.Duration holds, in the year 2255.
const maxSeconds = 9e9

func (s *stamp) UnmarshalJSON(data []byte) error {
	if seconds, err := strconv.ParseFloat(string(data), 64); err == nil && math.Abs(seconds) < maxSeconds {
		whole, part := math.Modf(seconds)
		s.Time = time.Unix(int64(whole), int64(math.Round(part*1e9))).UTC()
		return nil
	}
	if s.Time.UnmarshalJSON(data) != nil {
		return fmt.Errorf(`the "time" is %.60s: it must be a number of seconds, or an RFC 3339 time with a zone, such as 2026-03-01T12:00:00.25Z`, data)
	}
	s.Time = s.UTC()
	return nil
}

func (m *rigMessage) parse(data []byte) error {
	err := json.Unmarshal(data, m)
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return fmt.Errorf("the %q cannot be a %.60s", bad.Field, bad.Value)
	}
	return err
}

// MarshalJSON writes the message that [ParseFailure] reads.
func (f Failure) MarshalJSON() ([]byte, error) {
	m := rigMessage{Time: stamp{f.Time}, Run: f.Run}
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
	f := Failure{Run: m.Run, Time: m.Time.Time}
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

// EndsPreviousRun reports whether a mark that does not name its run came just too late for the run
// before. It takes the seconds to the mark from the new run's newest sample and from the old run's
// last one, and the new run's age. Such a mark is near the old run's end, and ahead of the new run.
func EndsPreviousRun(fromNew, fromOld, age float64) bool {
	const (
		reach   = 0.1 // by which a mark may be ahead of its samples
		longest = 5.0 // delay of a mark
	)
	return fromNew > reach && fromOld <= reach && age-fromOld < longest && math.Abs(fromOld) < fromNew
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
	m := rigMessage{Time: stamp{received.UTC()}}
	if err := m.parse(data); err != nil {
		return StressSample{}, fmt.Errorf("not a stress reading: %w", err)
	}
	if m.Value == nil || m.Time.IsZero() {
		return StressSample{}, errors.New(`a stress reading needs a "time" and a "value"`)
	}
	return StressSample{Time: m.Time.Time, Value: *m.Value}, nil
}
