package lab_test

import (
	"math"
	"slices"
	"testing"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model/lab"
)

// stressRecord is a log of stress with its true failures.
type stressRecord struct{ times, values, failures []float64 }

func realStress(t *testing.T, log, marks string) stressRecord {
	t.Helper()
	samples, err := recording.ReadStress(testenv.Shared(t, "data/lab/runs/"+log))
	if err != nil {
		t.Fatal(err)
	}
	var r stressRecord
	for _, s := range samples {
		r.times, r.values = append(r.times, s.Time.Sub(recording.Epoch).Seconds()), append(r.values, s.Value)
	}
	if marks == "" {
		return r
	}
	failures, err := recording.ReadMarks(testenv.Shared(t, "data/lab/runs/"+marks))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range failures {
		r.failures = append(r.failures, f.Time.Sub(recording.Epoch).Seconds())
	}
	return r
}

func (r stressRecord) between(from, to float64) stressRecord {
	i, _ := slices.BinarySearch(r.times, from)
	j, _ := slices.BinarySearch(r.times, to)
	outside := func(f float64) bool { return f < from || f > to }
	return stressRecord{r.times[i:j], r.values[i:j], slices.DeleteFunc(slices.Clone(r.failures), outside)}
}

// then appends a record 0.1 s after this one, with its stress raised by load.
func (r stressRecord) then(next stressRecord, load float64) stressRecord {
	shift := r.times[len(r.times)-1] + 0.1 - next.times[0]
	r = stressRecord{slices.Clone(r.times), slices.Clone(r.values), slices.Clone(r.failures)}
	for i, time := range next.times {
		r.times, r.values = append(r.times, time+shift), append(r.values, next.values[i]+load)
	}
	for _, f := range next.failures {
		r.failures = append(r.failures, f+shift)
	}
	return r
}

// find returns the times of the failures found with hindsight and live, and how late each live one came.
func (r stressRecord) find() (offline, live, delays []float64) {
	for _, drop := range lab.FindDrops(r.times, r.values) {
		offline = append(offline, drop.Time)
	}
	var detector lab.DropDetector
	for i, value := range r.values {
		if drop, found := detector.Add(r.times[i], value); found {
			live, delays = append(live, drop.Time), append(delays, r.times[i]-drop.Time)
		}
	}
	return offline, live, delays
}

func TestRealFailuresOfTwoSizes(t *testing.T) {
	fast, slow := realStress(t, "p4581.csv", "p4581.failures.csv"), realStress(t, "p5198.csv", "p5198.failures.csv")
	end := math.Inf(1)
	for name, r := range map[string]stressRecord{
		"fast":                       fast,
		"slow":                       slow,
		"slow, then fast":            slow.then(fast, 0),
		"fast, then slow":            fast.then(slow, 0),
		"slow, then fast, level":     slow.then(fast, slow.values[len(slow.values)-1]-fast.values[0]),
		"fast, then slow, level":     fast.then(slow, fast.values[len(fast.values)-1]-slow.values[0]),
		"joined at a failure":        slow.between(0, slow.failures[47]+0.01).then(fast.between(fast.failures[0]+0.01, end), 0),
		"joined just after failures": slow.between(0, slow.failures[47]+1).then(fast.between(fast.failures[0]+1, end), 0),
		"slow, under a higher load":  slow.between(0, slow.failures[20]+2).then(slow.between(slow.failures[20]+2, end), 0.4),
		"slow, under a lower load":   slow.between(0, slow.failures[20]+2).then(slow.between(slow.failures[20]+2, end), -0.4),
	} {
		offline, live, delays := r.find()
		// The slow run ends before the stress has turned after its last failure.
		turned := r.between(0, r.times[len(r.times)-1]-1).failures
		if !near(offline, r.failures, 0.11) || !near(live, turned, 0.11) {
			t.Errorf("%s: found %d, and %d live, of %d\nfound %.1f\nwant  %.1f", name, len(offline), len(live), len(r.failures), offline, r.failures)
			continue
		}
		slices.Sort(delays)
		t.Logf("%s: %d failures, median delay %.2f s, longest %.2f s", name, len(live), delays[len(delays)/2], delays[len(delays)-1])
		if delays[len(delays)*9/10] > 1.5 {
			t.Errorf("%s: the live marks are late by %.2f s", name, delays)
		}
	}
}

func TestRealFailuresWhereverTheRecordBegins(t *testing.T) {
	for _, name := range []string{"p4581", "p5198"} {
		whole := realStress(t, name+".csv", name+".failures.csv")
		for from := whole.times[0]; from < whole.times[0]+240; from += 1.7 {
			r := whole.between(from, from+45)
			// A failure at either edge may be cut in two.
			atEdge := func(f float64) bool { return f < from+2 || f > from+44 }
			offline, _, _ := r.find()
			if got, want := slices.DeleteFunc(offline, atEdge), slices.DeleteFunc(r.failures, atEdge); !near(got, want, 0.01) {
				t.Errorf("%s from %.1f: found %.2f, want %.2f", name, from, got, want)
			}
		}
	}
}

// The run has a spike, holds, velocity steps and a final unloading.
func TestRealStableSlidingHasNoFailures(t *testing.T) {
	whole := realStress(t, "p655.stress.csv.gz", "")
	for from := 0.0; from < 4400; from += 770 {
		if offline, live, _ := whole.between(from, math.Inf(1)).find(); len(offline)+len(live) > 0 {
			t.Errorf("from %.0f s: found %.2f, and live %.2f", from, offline, live)
		}
	}
}
