package scan_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/wire"
)

const size = dsp.WindowSize

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// config reads at one window a second.
func config(notes *[]string) scan.Config {
	return scan.Config{
		Options:  recording.Options{Rate: size, Features: []string{"std"}},
		Features: func([]string) ([]string, error) { return []string{"std"}, nil },
		Note:     func(note string) { *notes = append(*notes, note) },
	}
}

// sawtooth is a stress that drops at 0.5 s and every 10 s after.
func sawtooth(seconds float64) float64 { return math.Mod(seconds+9.5, 10) }

func lines(header string, n int, line func(i int) string) string {
	rows := []string{header}
	for i := range n {
		rows = append(rows, line(i))
	}
	return strings.Join(rows, "\n") + "\n"
}

func TestEveryKindOfLabelGivesTheSameTimes(t *testing.T) {
	plain := write(t, "plain.csv", lines("window,std", 35, func(i int) string { return fmt.Sprint(i, ",5") }))
	withStress := write(t, "stress.csv", lines("window,std,stress", 35, func(i int) string { return fmt.Sprint(i, ",5,", sawtooth(float64(i+1))) }))
	logger := lines("time,stress", 700, func(i int) string { return fmt.Sprint(100+float64(i)/20, ",", sawtooth(float64(i)/20)) })
	for name, c := range map[string]struct {
		path   string
		labels scan.Labels
		start  time.Time
	}{
		"marks by index": {path: plain, labels: scan.Labels{Failures: []string{write(t, "f.csv", "index\n1575000\n3075000\n4575000\n99000000\n")}}},
		"marks by time":  {path: plain, labels: scan.Labels{Failures: []string{write(t, "f.csv", "time\n10.5\n20.5\n30.5\n30.5\n")}}},
		"marks by date": {
			path: plain, start: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
			labels: scan.Labels{Failures: []string{write(t, "f.csv", "time\n2026-01-01T00:00:10.5Z\n2026-01-01T00:00:20.5Z\n2026-01-01T00:00:30.5Z\n")}},
		},
		"a logger with its own clock": {path: plain, labels: scan.Labels{Stress: []string{write(t, "s.csv", logger)}, Offset: -100 * time.Second}},
		"a stress column":             {path: withStress},
	} {
		var notes []string
		settings := config(&notes)
		settings.Options.Start = c.start
		series, err := scan.Load(t.Context(), []string{c.path}, settings, c.labels, func() {})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i, w := range series[0].Windows[1:] {
			want := 10 - sawtooth(float64(i+2))
			if last := i+2 > 30; math.IsNaN(w.TTF) != last || math.Abs(w.TTF-want) > 0.05 {
				t.Errorf("%s: %v s at %d s, want %v", name, w.TTF, i+2, want)
			}
		}
		if listed := strings.Contains(strings.Join(notes, ""), "stress drops\n  "); listed != (c.labels.Failures == nil) {
			t.Errorf("%s: notes %q", name, notes)
		}
	}
}

func TestLogsThatCannotLabelAreRefused(t *testing.T) {
	table := write(t, "plain.csv", lines("window,std", 35, func(i int) string { return fmt.Sprint(i, ",5") }))
	marks := write(t, "f.csv", "time\n500.5\n")
	for cause, c := range map[string]struct {
		files  int
		labels scan.Labels
	}{
		"no failure falls within": {1, scan.Labels{Failures: []string{marks}}},
		"gives sample indices":    {1, scan.Labels{Failures: []string{write(t, "f.csv", "index\n1575000\n")}, Offset: time.Second}},
		"2 logs for 3":            {3, scan.Labels{Failures: []string{marks, marks}}},
		"give a log for each":     {2, scan.Labels{Failures: []string{marks}}},
	} {
		_, err := scan.Load(t.Context(), slices.Repeat([]string{table}, c.files), config(new([]string)), c.labels, func() {})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestOneLogDoesNotLabelTwoRunsWithOneFailure(t *testing.T) {
	table := write(t, "runs.csv", lines("run,window,std", 60, func(i int) string { return fmt.Sprint("r", i/30, ",", i%30, ",5") }))
	load := func(log string) ([]*scan.Series, error) {
		return scan.Load(t.Context(), []string{table}, config(new([]string)), scan.Labels{Failures: []string{write(t, "f.csv", log)}}, func() {})
	}
	for _, log := range []string{"index\n1575000\n", "time\n10.5\n"} {
		if _, err := load(log); err == nil || !strings.Contains(err.Error(), "runs r0 and r1") {
			t.Errorf("%q: got %v", log, err)
		}
	}
	for _, log := range []string{"run,index\nr0,1575000\nr1,3075000\n", "run,time\nr0,10.5\nr1,20.5\n"} {
		series, err := load(log)
		if err != nil {
			t.Fatal(err)
		}
		if w := series[0].Windows; w[0].TTF != 9.5 || !math.IsNaN(w[10].TTF) || w[30].TTF != 19.5 {
			t.Errorf("%q: the labels are %v, %v and %v", log, w[0].TTF, w[10].TTF, w[30].TTF)
		}
	}
}

func TestPlainSecondsOnADatedRecordingAreToldTheirOffset(t *testing.T) {
	table := write(t, "dated.csv", lines("window,time,std", 35, func(i int) string { return fmt.Sprintf("%d,2026-01-01T00:00:%02dZ,5", i, i+1) }))
	labels := scan.Labels{Failures: []string{write(t, "f.csv", "time\n10.5\n")}}
	_, err := scan.Load(t.Context(), []string{table}, config(new([]string)), labels, func() {})
	if err == nil || !strings.Contains(err.Error(), "about 1767225600.000") { // date -d 2026-01-01Z +%s
		t.Errorf("got %v", err)
	}
	labels.Offset = 1767225600 * time.Second
	if series, err := scan.Load(t.Context(), []string{table}, config(new([]string)), labels, func() {}); err != nil || series[0].Windows[0].TTF != 9.5 {
		t.Errorf("with that offset: %v", err)
	}
}

// noiseFile has two interleaved channels of white noise, whose std in window i
// is 3+i and a hundred times that.
func noiseFile(t *testing.T, windows int) (string, scan.Config) {
	random := rand.New(rand.NewPCG(1, 1))
	samples := make([]float32, 2*windows*size)
	for i := range samples {
		samples[i] = float32(random.NormFloat64()) * float32(3+i/(2*size)) * float32(1+99*(i%2))
	}
	data, format := ingest.Encode(samples)
	c := config(new([]string))
	c.Options.Format, c.Options.Channels = format.String(), []string{"a", "b"}
	return write(t, "noise.bin", string(data)), c
}

func TestWindowsComeInOrderAtEachChannelsOwnScale(t *testing.T) {
	path, c := noiseFile(t, 8)
	series, err := scan.Load(t.Context(), []string{path, path}, c, scan.Labels{}, func() {})
	if err != nil || len(series) != 2 {
		t.Fatalf("%d series, %v", len(series), err)
	}
	for i, scale := range []float64{1, 0.01} {
		if got := len(series[i].Windows); got != 16 {
			t.Fatalf("%d windows", got)
		}
		for j, w := range series[i].Windows {
			std := w.Result.Features[0]
			if math.Abs(w.Scale/scale-1) > 0.05 || math.Abs(std/float64(3+j%8)-1) > 0.05 || w.NewRun != (j%8 == 0) {
				t.Errorf("channel %d, window %d: std %v at scale %v, new run %v", i, j, std, w.Scale, w.NewRun)
			}
		}
	}
}

func TestScanStopsAtTheVisitorsError(t *testing.T) {
	path, c := noiseFile(t, 4)
	full, visits := errors.New("disk full"), 0
	err := scan.Files(t.Context(), []string{path}, c, func(*scan.Window) error { visits++; return full })
	if !errors.Is(err, full) || visits != 1 {
		t.Errorf("%v after %d visits", err, visits)
	}
}

func TestOwnMarksDoNotLabelAcrossAnOutage(t *testing.T) {
	var file bytes.Buffer
	w := recording.NewWriter(&file, []string{"std"})
	block := recording.Block{Marks: []wire.Failure{{Index: 2.5 * size, HasIndex: true}, {Index: 32.5 * size, HasIndex: true}}}
	for _, second := range []int64{1, 2, 3, 4, 5, 31, 32} {
		block.Rows = append(block.Rows, recording.Row{Channel: "c", Index: second * size, Rate: size, Values: []float64{5}})
	}
	if err := errors.Join(w.Write(&block), w.Close()); err != nil {
		t.Fatal(err)
	}
	series, err := scan.Load(t.Context(), []string{write(t, "outage.srec", file.String())}, config(new([]string)), scan.Labels{}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	var labels []float64
	for _, w := range series[0].Windows {
		labels = append(labels, w.TTF)
	}
	if got, want := fmt.Sprint(labels), "[1.5 0.5 NaN NaN NaN 1.5 0.5]"; got != want {
		t.Errorf("labels %s, want %s", got, want)
	}
}

func TestARunWithoutStressDoesNotBorrowAnothers(t *testing.T) {
	path := write(t, "runs.csv", lines("run,index,std,stress", 20, func(i int) string {
		if i < 10 {
			return fmt.Sprint("a,", (i+1)*size, ",5,", i)
		}
		return fmt.Sprint("b,", (i-9)*size, ",5,")
	}))
	series, err := scan.Load(t.Context(), []string{path}, config(new([]string)), scan.Labels{}, func() {})
	if err != nil || len(series[0].Windows) != 20 {
		t.Fatal(series, err)
	}
	for _, w := range series[0].Windows {
		if math.IsNaN(w.Stress) != (w.Run == "b") {
			t.Fatalf("run %s has a stress of %v at sample %d", w.Run, w.Stress, w.Index)
		}
	}
}
