package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model/lab/learn"
)

// run is an experiment to play to a learner.
type run struct {
	names    []string
	times    []float64
	inputs   [][]float64
	stress   []float64 // or nil
	failures []float64
	// marks are what the learner is told, if not the failures, and each comes delay seconds late.
	marks   []float64
	delay   float64
	outside func(now float64) learn.Countdown // or nil
	wait    bool
}

func readTable(t testing.TB, name string) (header []string, rows [][]float64) {
	t.Helper()
	header, lines := testenv.ReadCSV(t, testenv.Shared(t, name))
	for _, line := range lines {
		row := make([]float64, len(line))
		for j, cell := range line {
			var err error
			if row[j], err = strconv.ParseFloat(cell, 64); err != nil {
				t.Fatal(err)
			}
		}
		rows = append(rows, row)
	}
	return header, rows
}

func pennState(t testing.TB, name string) run {
	header, rows := readTable(t, "data/lab/runs/"+name+".csv")
	r := run{names: header[1:7]}
	for _, row := range rows {
		r.times, r.inputs, r.stress = append(r.times, row[0]), append(r.inputs, row[1:7]), append(r.stress, row[7])
	}
	_, rows = readTable(t, "data/lab/runs/"+name+".failures.csv")
	r.failures = slices.Concat(rows...)
	return r
}

func lanl(t testing.TB) run {
	header, rows := readTable(t, "data/lab/train_features.csv")
	r := run{names: header[2:]}
	for i, row := range rows {
		r.times, r.inputs = append(r.times, row[0]*0.039), append(r.inputs, row[2:])
		if i+1 < len(rows) && rows[i+1][1] > row[1] {
			r.failures = append(r.failures, r.times[i]+min(row[1], 0.037))
		}
	}
	return r
}

// simulated returns a simulated rig with ten rows a second and cycles of about
// 8 s. Its noise rises towards each failure, by more when the failure is near
// than the clock can tell, and a burst follows the failure. One input is useless.
func simulated(seed uint64, cycles int, scatter float64) run {
	random := rand.New(rand.NewPCG(seed, 0))
	r := run{names: []string{"variance", "skew", "useless"}}
	start, row := -4.03, 0
	for range cycles + 2 {
		end := start + 8*math.Exp(scatter*random.NormFloat64())
		for ; float64(row)/10 <= end; row++ {
			now := float64(row) / 10
			load := math.Exp((now - end) / 4)
			variance := 100 * math.Exp(2*load+0.2*random.NormFloat64())
			if now-start < 0.3 {
				variance *= 100
			}
			r.times = append(r.times, now)
			r.inputs = append(r.inputs, []float64{variance, load - 0.5 + 0.3*random.NormFloat64(), random.Float64()})
			r.stress = append(r.stress, 2+(now-start)/16+0.002*random.NormFloat64())
		}
		r.failures, start = append(r.failures, end), end
	}
	r.failures = r.failures[:cycles+1]
	return r
}

// between returns the rows from one time to another, and the failures among them.
func (r run) between(from, to float64) run {
	i, _ := slices.BinarySearch(r.times, from)
	j, _ := slices.BinarySearch(r.times, to)
	r.times, r.inputs = r.times[i:j], r.inputs[i:j]
	if r.stress != nil {
		r.stress = r.stress[i:j]
	}
	r.failures = slices.DeleteFunc(slices.Clone(r.failures), func(f float64) bool { return f < from || f > to })
	return r
}

func mapped[T any](values []T, f func(T) T) []T {
	var out []T
	for _, v := range values {
		out = append(out, f(v))
	}
	return out
}

// changed multiplies the times by stretch and the inputs by gain, and adds load to the stress.
func (r run) changed(stretch, gain, load float64) run {
	slower := func(t float64) float64 { return t * stretch }
	r.times, r.failures = mapped(r.times, slower), mapped(r.failures, slower)
	r.inputs = mapped(r.inputs, func(row []float64) []float64 { return mapped(row, func(x float64) float64 { return x * gain }) })
	r.stress = mapped(r.stress, func(s float64) float64 { return s + load })
	return r
}

// then joins the next run's first failure to this one's last.
func (r run) then(next run) run {
	joint := r.failures[len(r.failures)-1]
	r, next = r.between(math.Inf(-1), joint), next.between(next.failures[0], math.Inf(1))
	shift := func(t float64) float64 { return t - next.failures[0] + joint }
	r.times, r.failures = slices.Concat(r.times, mapped(next.times, shift)), slices.Concat(r.failures, mapped(next.failures[1:], shift))
	r.inputs, r.stress = slices.Concat(r.inputs, next.inputs), slices.Concat(r.stress, next.stress)
	return r
}

func (r run) config() learn.Config {
	return learn.Config{Inputs: r.names, Targets: []string{learn.Stress}}
}

func newLearner(t testing.TB, config learn.Config) *learn.Learner {
	t.Helper()
	l, err := learn.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// play gives a learner the run, and returns its estimate at each row.
func (r run) play(l *learn.Learner) []learn.Estimate {
	marks := r.marks
	if marks == nil {
		marks = r.failures
	}
	estimates := make([]learn.Estimate, len(r.times))
	for i, now := range r.times {
		for ; len(marks) > 0 && marks[0]+r.delay <= now; marks = marks[1:] {
			l.Mark(marks[0])
		}
		if r.stress != nil {
			l.Measure(0, now, r.stress[i])
		}
		row := learn.Row{Time: now, Inputs: r.inputs[i], Amplitude: math.NaN(), Outside: learn.NoCountdown(), Wait: r.wait}
		if r.outside != nil {
			row.Outside = r.outside(now)
		}
		estimates[i] = l.Step(row)
		estimates[i].Targets = slices.Clone(estimates[i].Targets)
	}
	return estimates
}

type score struct {
	err, clockErr, ratio, signalErr, coverage, stressR2 float64
	unanswered                                          int
}

// score covers the rows between two failures, counted from 0. Its rolling clock is independent of the learner's.
func (r run) score(estimates []learn.Estimate, from, to int) score {
	var s score
	var rows, signalRows float64
	var stress, stressEstimates []float64
	for i, now := range r.times {
		e := estimates[i]
		next, _ := slices.BinarySearch(r.failures, now)
		if next <= from || next > to {
			continue
		}
		if e.Basis == "" {
			s.unanswered++
			continue
		}
		truth, known := r.failures[next]-now, next-1
		if r.failures[known]+r.delay > now {
			known--
		}
		first := max(known-5, 0)
		clock := (r.failures[known]-r.failures[first])/float64(known-first) - (now - r.failures[known])
		rows++
		s.err += math.Abs(e.TTF - truth)
		s.clockErr += math.Abs(max(clock, 0) - truth)
		if e.Low <= truth && truth <= e.High {
			s.coverage++
		}
		if !math.IsNaN(e.SignalTTF) {
			s.signalErr, signalRows = s.signalErr+math.Abs(e.SignalTTF-truth), signalRows+1
		}
		if r.stress != nil && !math.IsNaN(e.Targets[0]) {
			stress, stressEstimates = append(stress, r.stress[i]), append(stressEstimates, e.Targets[0])
		}
	}
	s.ratio = s.err / s.clockErr
	s.err, s.clockErr, s.signalErr, s.coverage = s.err/rows, s.clockErr/rows, s.signalErr/signalRows, s.coverage/rows
	s.stressR2 = stat.RSquaredFrom(stressEstimates, stress, nil)
	return s
}

// learned plays the run from no model, and scores the rows after the sixth failure and before the last.
func (r run) learned(t testing.TB) score {
	return r.score(r.play(newLearner(t, r.config())), 5, len(r.failures)-1)
}
