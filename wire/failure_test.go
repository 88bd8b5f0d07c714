package wire

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestParseFailure(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]Failure{
		`{"index":0}`:                                  {HasIndex: true},
		`{"index":4.125e7,"run":"a"}`:                  {Run: "a", Index: 41_250_000, HasIndex: true},
		`{"time":"2026-03-01T13:00:00+01:00"}`:         {Time: noon},
		`{"index":null,"time":"2026-03-01T12:00:00Z"}`: {Time: noon},
	} {
		if got, err := ParseFailure([]byte(text)); err != nil || got != want {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		`{}`: "needs", `{"index":-1}`: "whole number", `{"index":1.5}`: "whole number", `{"time":"noon"}`: "RFC 3339",
		`{"index":1,"run":"a\n"}`: "printable", `[1]`: "not a failure mark",
	} {
		if _, err := ParseFailure([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error with %q", text, err, cause)
		}
	}
}

func FuzzFailureSurvivesBeingSentAgain(f *testing.F) {
	f.Add([]byte(`{"index":7,"run":"a","time":"2026-03-01T12:00:00.25Z"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ParseFailure(data)
		if year := first.Time.Year(); err != nil || year < 0 || year > 9999 {
			return
		}
		text, _ := json.Marshal(first)
		if second, err := ParseFailure(text); err != nil || second != first {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
