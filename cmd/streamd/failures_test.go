package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/ingest/recording"
)

// sawtoothLog rises by 1 for 9 s and falls in the next, most steeply from 9.5 to 9.6 s, five times.
func sawtoothLog(t *testing.T, stamp func(seconds float64) string) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("time,shear_stress\n")
	fall := []float64{1, 0.99, 0.97, 0.93, 0.85, 0.7, 0.3, 0.15, 0.07, 0.02}
	for i := range 540 {
		stress := float64(i%100) / 90
		if i%100 >= 90 {
			stress = fall[i%100-90]
		}
		fmt.Fprintf(&text, "%s,%.4f\n", stamp(float64(i)/10), 2+stress)
	}
	return saveLabFile(t, "stress.csv", text.String())
}

func TestFailuresPrintsALogThatFailuresReads(t *testing.T) {
	plain := sawtoothLog(t, func(s float64) string { return fmt.Sprintf("%.1f", 100+s) })
	start := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	dated := sawtoothLog(t, func(s float64) string { return start.Add(time.Duration(math.Round(s * 1e9))).Format(time.RFC3339Nano) })
	for _, c := range []struct {
		args  []string
		count int
		first time.Time
	}{
		{[]string{plain}, 5, recording.Epoch.Add(109550 * time.Millisecond)},
		{[]string{plain, "--from", "112", "--to", "135"}, 2, recording.Epoch.Add(119550 * time.Millisecond)},
		{[]string{dated}, 5, start.Add(9550 * time.Millisecond)},
		{[]string{dated, "--from", "12"}, 4, start.Add(19550 * time.Millisecond)},
		{[]string{dated, "--to", "2026-03-01T12:00:25Z", "--at", "end"}, 2, start.Add(10 * time.Second)},
		{[]string{plain, "--at", "peak"}, 5, recording.Epoch.Add(109 * time.Second)},
	} {
		out := mustRun(t, append([]string{"failures"}, c.args...)...)
		marks, err := recording.ReadMarks(saveLabFile(t, "marks.csv", out))
		if err != nil || len(marks) != c.count || marks[0].HasIndex || marks[0].Time.Sub(c.first).Abs() > 101*time.Millisecond {
			t.Errorf("%v: got %v and\n%s\nwant %d failures from %v", c.args[1:], err, out, c.count, c.first)
		}
	}
	const header = "time,peak_time,end_time,drop,duration_s,interval_s\n"
	if out := mustRun(t, "failures", plain); !strings.HasPrefix(out, header+"109.55,") || !strings.HasSuffix(out, ",10\n") {
		t.Errorf("got\n%s", out)
	}
	if out := mustRun(t, "failures", plain, "--min-drop", "1.5"); out != header {
		t.Errorf("with a --min-drop above every drop, got\n%s", out)
	}
}

func TestFailuresReadsARecordingsStress(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rig.srec")
	mustRun(t, "simulate", "lab", "--out", path, "--rate", "1e6", "--cycle-length", "1", "--cycles", "4")
	if out := mustRun(t, "failures", path); strings.Count(out, "\n") < 1+3 || strings.Count(out, "\n") > 1+5 {
		t.Errorf("got\n%s", out)
	}
}

func TestFailuresRefusesBadInput(t *testing.T) {
	log := sawtoothLog(t, func(s float64) string { return fmt.Sprint(s) })
	for want, args := range map[string][]string{
		"it must be seconds":     {log, "--from", "noon"},
		"later than --from":      {log, "--from", "20", "--to", "10"},
		"no stress lies between": {log, "--from", "1000"},
		"must be a positive":     {log, "--min-drop", "-1"},
		`column "shear_stress"`:  {saveLabFile(t, "other.csv", "a,b,c\n1,2,3\n4,5,6\n")},
	} {
		if _, _, err := streamd(t, append([]string{"failures"}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args[1:], err, want)
		}
	}
}
