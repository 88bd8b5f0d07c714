package recording

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/wire"
)

func TestReadMarks(t *testing.T) {
	byIndex := []wire.Failure{{Index: 5_000_000, HasIndex: true}, {Index: 9_000_000, HasIndex: true}}
	bySeconds := []wire.Failure{{Time: Epoch.Add(1500 * time.Millisecond)}, {Time: Epoch.Add(12 * time.Second)}}
	byDate := []wire.Failure{{Time: noon.Truncate(time.Second)}, {Time: noon.Truncate(time.Second).Add(time.Minute)}}
	for text, want := range map[string][]wire.Failure{
		"index\n9000000\n5000000\n":                             byIndex,
		"5000000\n9000000":                                      byIndex,
		`{"index":5000000}` + "\n" + `{"index":9000000}`:        byIndex,
		"\ufeff[\n{\"index\":5000000},{\"index\":9000000}]":     byIndex,
		utf16LE(`[{"index":5000000},{"index":9000000}]`):        byIndex,
		`{"index":5000000.0} {"index":9E+6}`:                    byIndex,
		"1.5\n12\n":                                             bySeconds,
		"Time (ms);remark\r\n1500;big\r\n12000;small\r\n":       bySeconds,
		"index,time\n0,1.5\n1,12\n":                             bySeconds,
		"2026-03-01T12:00:00Z\n2026-03-01T13:01:00+01:00":       byDate,
		"date,time\n2026-03-01,12:00:00\n2026-03-01,12:01:00\n": byDate,
		"time\n1772366400000\n1772366460000\n":                  byDate,
	} {
		if got, err := ReadMarks(save(t, "marks", text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"1772366400\n1772366460\n":      "needs a header",
		`{"index":7.5}`:                 "whole number",
		`{"time":"2026-03-01 12:00"}`:   "with a zone",
		"index\n5\n7.5\n":               "line 3",
		"time\n01/02/2026 12:00\n":      "year first",
		`{"index":1} {"index":-1}`:      "entry 2",
		`{"when":"2026-03-01T12:00:0"}`: `"index"`,
		"index\n5000000\n9000000x":      "last mark",
		`[{"index":1},{"index":2}`:      "last mark",
		`[{"index":1}] [{"index":2}]`:   "more follows",
		string(pack(pack([]byte("1")))): "gzipped twice",
		"":                              "empty",
	} {
		_, err := ReadMarks(save(t, "marks", text))
		wantError(t, err, "marks", cause)
	}
}

func utf16LE(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestReadStress(t *testing.T) {
	want := []wire.StressSample{{Time: Epoch.Add(time.Second), Value: 2.5}, {Time: Epoch.Add(1250 * time.Millisecond), Value: 2.25}}
	for _, text := range []string{
		"time,value\n1,2.5\n1.25,2.25\n",
		"1 2.5\n1.25 2.25\n",
		"time,stress\nms,MPa\n1000,2.5\n1250,2.25\n",
		"load (kN),t\n2.25,1.25\n,1.1\n2.5,1\n",
		"Biax log\nTime (s);Normal stress (MPa);Shear stress (MPa)\n1;5;2,5\n1,25;5;2,25\n1,5;5",
		"time,stress\n00:00:01,2.5\n00:00:01.25,2.25\n",
		`{"time":"1970-01-01T00:00:01Z","value":2.5}{"time":"1970-01-01T00:00:01.25Z","value":2.25}{"time":"19`,
	} {
		if got, err := ReadStress(save(t, "log.gz", pack([]byte(text)))); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"1,2,3\n4,5,6\n": "shear_stress", "time,value\n1,2\n2,high\n3,4\n": "line 3", "time,value\n1,2\n1e99,3\n": "not a time", `{"value":1}`: `"time"`,
		"time,normal_stress\n1,5\n2,5\n": "shear_stress", `{"value":"high"}`: `"value" cannot be a string`,
	} {
		_, err := ReadStress(save(t, "log", text))
		wantError(t, err, cause)
	}
}
