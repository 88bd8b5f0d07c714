package recording

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/wire"
)

// The files were written by `streamd record` in the format of their name, and must keep their meaning. The expected
// values are those that scripts/fixtures/recording.py published.

func TestFormat1SamplesKeepTheirMeaning(t *testing.T) {
	got := mustRead(t, "testdata/samples-1.srec", Options{})
	got.wantSamples(t, 1, -2, 3, -4, 2.5, -3, -7, -7, -7, -7, -7, -7, -7, -7, -7)

	want := []string{"[left right] one@0 int16le ordered=false rate=2e+06 scale=1", "[left right] one@1002 int16le ordered=true rate=2e+06 scale=0.5"}
	for i, format := range []string{"int8", "int16le", "int16be", "int32le", "int32be", "float32le", "float32be", "float64le", "float64be"} {
		want = append(want, fmt.Sprintf("[top] two@%d %s ordered=true rate=0 scale=1", i, format))
	}
	var chunks []string
	for _, c := range got.chunks {
		chunks = append(chunks, fmt.Sprintf("%v %s@%d %v ordered=%v rate=%g scale=%g", c.Channels, c.Run, c.Index, c.Format, c.Ordered, c.Rate, c.Scale))
		if !c.HasIndex || c.Received.Year() < 2026 {
			t.Errorf("a chunk has no index or no time of receipt: %+v", c)
		}
	}
	if !slices.Equal(chunks, want) || got.notes != "" {
		t.Fatalf("got %q and the notes %q\nwant %q", chunks, got.notes, want)
	}
	if first, second := got.chunks[0].Time, got.chunks[1].Time; !first.Equal(pastNoon(250)) || !second.IsZero() {
		t.Errorf("the first chunks are dated %v and %v", first, second)
	}
	if want := []wire.Failure{{Run: "one", Index: 1001, HasIndex: true}, {Time: pastNoon(750)}}; !slices.Equal(got.marks, want) {
		t.Errorf("the marks are %v", got.marks)
	}
	if want := []wire.StressSample{{Time: pastNoon(500), Value: 2.5}, {Time: pastNoon(875), Value: 2.125}}; !slices.Equal(got.readings, want) {
		t.Errorf("the readings are %v", got.readings)
	}
}

func TestStoredFeaturesKeepTheirMeaning(t *testing.T) {
	for _, name := range []string{"features-1.srec", "features-2.srec"} {
		t.Run(name, func(t *testing.T) { checkStoredFeatures(t, mustRead(t, "testdata/"+name, Options{})) })
	}
}

func checkStoredFeatures(t *testing.T, got *contents) {
	if len(got.Features) != 35 || len(got.rows) != 2 || got.notes != "" {
		t.Fatalf("%d rows of %q, and the notes %q", len(got.rows), got.Features, got.notes)
	}
	for i, row := range got.rows {
		if row.Channel != "left" || row.Run != "one" || row.Index != int64(150_000*(i+1)) || row.Rate != 1.5e6 || row.Deviation != "mean" || !row.Time.Equal(pastNoon(100*(i+1))) {
			t.Errorf("row %d is %+v", i, row)
		}
		// The noise has a deviation of 300, and is scaled to one of 3.
		if std := row.Values[slices.Index(got.Features, "std")]; row.Scale != 0.01 || math.Abs(std-3) > 0.02 {
			t.Errorf("row %d has the scale %g and the deviation %g", i, row.Scale, std)
		}
	}
}

func TestFormat3InputsKeepTheirMeaning(t *testing.T) {
	const path = "testdata/inputs-3.srec"
	got := mustRead(t, path, Options{Inputs: []string{"b", "a"}})
	var rows []string
	for _, row := range got.rows {
		rows = append(rows, fmt.Sprint(row.Channel, " ", row.Run, "@", row.Index, row.Time.Sub(Epoch), row.Values))
	}
	want := []string{"lab inputs-3@1 1s [NaN 1.5]", "lab inputs-3@2 2s [4 -3]", "other inputs-3@1 3s [NaN 5]", "lab two@1 0s [6 NaN]"}
	if !slices.Equal(rows, want) || got.samples != nil || !slices.Equal(got.marks, []wire.Failure{{Time: second(2.5)}}) ||
		!slices.Equal(got.readings, []wire.StressSample{{Time: second(1), Value: 2.5}}) {
		t.Errorf("got %q, %v and %v", rows, got.marks, got.readings)
	}
	samples := mustRead(t, path, Options{})
	if samples.wantSamples(t, 1, -2); samples.rows != nil || !strings.Contains(samples.notes, "inputs are left out: a, b") {
		t.Errorf("as samples: %v, and the notes %q", samples.rows, samples.notes)
	}
	_, err := readAll(path, Options{Inputs: []string{"c"}})
	wantError(t, err, "the inputs are a, b")
}

func pastNoon(milliseconds int) time.Time {
	return time.Date(2026, 3, 1, 12, 0, 0, milliseconds*1e6, time.UTC)
}
