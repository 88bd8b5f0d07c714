package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// message is a failure mark or a stress reading in JSON.
type message struct {
	Index *json.RawMessage `json:"index"`
	Time  time.Time        `json:"time"`
	Value *float64         `json:"value"`
	Run   string           `json:"run"`
}

func (m *message) parse(data []byte) error {
	err := json.Unmarshal(data, m)
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf(`its "time" is %q: it must be an RFC 3339 time with a zone, such as 2026-03-01T12:00:00.25Z`, delimited.Excerpt(bad.Value))
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return fmt.Errorf("its %q cannot be a %s", bad.Field, delimited.Excerpt(bad.Value))
	}
	m.Time = m.Time.UTC()
	return err
}

// ParseMark reads the message {"index":…} or {"time":…}.
func ParseMark(data []byte) (Mark, error) {
	var m message
	if err := m.parse(data); err != nil {
		return Mark{}, fmt.Errorf("not a failure mark: %w", err)
	}
	mark := Mark{Run: m.Run, Time: m.Time}
	if m.Index != nil {
		mark.Index, mark.HasIndex = wholeNumber(string(*m.Index))
	}
	switch {
	case !ingest.ValidRun(m.Run):
		return Mark{}, errors.New("the mark's run is not a run's name")
	case !mark.HasIndex && (m.Index != nil || m.Time.IsZero()):
		return Mark{}, errors.New(`a failure mark needs an "index", a whole number from 0 up, or a "time"`)
	}
	return mark, nil
}

// wholeNumber takes 41250000.0 and 4.125e7 too, as programs whose numbers are all floats write them.
func wholeNumber(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, n >= 0
	}
	v, err := strconv.ParseFloat(text, 64)
	return int64(v), err == nil && isIndex(v)
}

// ParseReading reads the message {"time":…,"value":…}. Its time is received if it has none.
func ParseReading(data []byte, received time.Time) (Reading, error) {
	m := message{Time: received}
	if err := m.parse(data); err != nil {
		return Reading{}, fmt.Errorf("not a stress reading: %w", err)
	}
	if m.Value == nil || m.Time.IsZero() {
		return Reading{}, errors.New(`a stress reading needs a "time" and a "value"`)
	}
	return Reading{Time: m.Time, Value: *m.Value}, nil
}
