package wire

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestParseInputs(t *testing.T) {
	for text, want := range map[string]string{
		`{"time":3799.7,"var1":3047.4,"a":2}`:                       "1970-01-01 01:03:19.7 +0000 UTC  NaN [a var1] [2 3047.4]",
		`[{"time":"2026-03-01T13:00:00+01:00","a":null,"run":"r"}]`: "2026-03-01 12:00:00 +0000 UTC r NaN [a] [NaN]",
		`{"time":0,"a":1e3,"shear_stress":2.5}`:                     "1970-01-01 00:00:00 +0000 UTC  2.5 [a] [1000]",
	} {
		rows, err := ParseInputs([]byte(text))
		if got := fmt.Sprint(rows); err != nil || got != "[{"+want+"}]" {
			t.Errorf("%s: %s, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		``: "JSON object", `[]`: "JSON object", `7`: "JSON object", `{"time":1,"a":NaN}`: "null for NaN",
		`{"a":1}`: `"time" is needed`, `{"time":"noon","a":1}`: "RFC 3339", `{"time":1767225600000,"a":1}`: "number of seconds",
		`{"time":1}`: "0 measurements", `[{"time":1,"a":1},{"time":2,"a":"7"}]`: `row 2 of the inputs: "a" is "7"`,
		`{"time":1,"a":[1]}`: "must be a number", `{"time":1,"a":1e999}`: "must be a number", `{"time":1,"a":1,"time_to_failure":3}`: "leave it out",
	} {
		if _, err := ParseInputs([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error with %q", text, err, cause)
		}
	}
}

func FuzzInputsSurviveBeingSentAgain(f *testing.F) {
	f.Add([]byte(`[{"time":1.5,"a":null,"b":2,"run":"r","shear_stress":3}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _ := ParseInputs(data)
		text, err := json.Marshal(first)
		if first == nil || err != nil { // a zone can move a time out of the years that JSON writes
			return
		}
		if second, err := ParseInputs(text); err != nil || fmt.Sprint(second) != fmt.Sprint(first) {
			t.Errorf("%v became %v, %v", first, second, err)
		}
	})
}
