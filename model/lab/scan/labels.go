package scan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// failureLog is what a file or a log says about failures.
type failureLog struct {
	name   string
	shared bool // by several recordings
	// severalRuns is true while the log labels a file with more than one.
	severalRuns bool
	marks       []wire.Failure
	readings    []wire.StressSample
	columns     []stressColumn
}

// label sets the time to failure in one file's runs. The file's own log gives
// way to a label column; a log that the user gave does not.
func (l *failureLog) label(runs [][]Window, given bool, note func(string)) error {
	if !given && slices.ContainsFunc(runs, hasLabel) {
		return nil
	}
	if len(l.marks) == 0 {
		l.markStress(runs[0][0].Rate, note)
	}
	if l.shared && (!runs[0][0].Dated || slices.ContainsFunc(l.marks, hasIndex)) {
		return fmt.Errorf("%s: several recordings can share a log only if the recordings and the log all give times; give a log for each", l.name)
	}
	l.severalRuns = slices.ContainsFunc(runs, func(run []Window) bool { return run[0].Run != runs[0][0].Run })
	if given {
		if err := l.checkAmbiguity(runs); err != nil {
			return err
		}
	}
	for _, run := range runs {
		if l.labelRun(run); !given {
			unlabelBeforeOutages(run)
		}
	}
	if given && !l.shared && !slices.ContainsFunc(runs, hasLabel) {
		return l.explainMiss(runs[0])
	}
	return nil
}

func hasLabel(run []Window) bool {
	return slices.ContainsFunc(run, func(w Window) bool { return !math.IsNaN(w.TTF) })
}

func (l *failureLog) labelRun(run []Window) {
	failures := l.failuresIn(run)
	for i := range run {
		w := &run[i]
		w.TTF = math.NaN()
		if next, _ := slices.BinarySearch(failures, float64(w.Index)); next < len(failures) {
			w.TTF = (failures[next] - float64(w.Index)) / w.Rate
		}
	}
}

// unlabelBeforeOutages takes the labels from windows that a long gap parts from their failure. A
// recording loses its own marks with its samples, so another failure may have passed in the gap.
func unlabelBeforeOutages(run []Window) {
	const share, least, steps = 0.25, 1, 3 // of the time to failure; seconds; usual steps between windows
	for i := 2; i < len(run); i++ {
		seconds := func(j int) float64 { return float64(run[j].Index-run[j-1].Index) / run[j].Rate }
		ttf, gap := run[i-1].TTF, seconds(i)
		if !(ttf > gap && gap > max(share*ttf, least, steps*seconds(i-1))) {
			continue
		}
		for j := i - 1; j >= 0 && run[j].TTF >= ttf; j-- {
			ttf, run[j].TTF = run[j].TTF, math.NaN()
		}
	}
}

// failuresIn returns the indices of the marks that fall within a run, in order.
// A later mark is left out, as a failure may have passed unrecorded before it.
func (l *failureLog) failuresIn(run []Window) []float64 {
	const reach = 2 * dsp.WindowSize
	var failures []float64
	for _, m := range l.marks {
		if index, within := l.place(m, run, reach); within {
			failures = append(failures, index)
		}
	}
	slices.Sort(failures)
	return slices.CompactFunc(failures, sensor.SameFailure)
}

// place returns a mark's index in a run, and whether the mark is among the
// run's windows or at most reach samples after them.
func (l *failureLog) place(m wire.Failure, run []Window, reach int64) (index float64, within bool) {
	// Indices, and seconds from the start, recur in each run. Dates do not.
	recurs := m.HasIndex || l.severalRuns && recording.IsPlain(m.Time)
	if recurs && m.Run != "" && m.Run != run[0].Run {
		return 0, false
	}
	if index = float64(m.Index); !m.HasIndex {
		index = indexAt(run, m.Time)
	}
	return index, index >= float64(run[0].Index) && index <= float64(run[len(run)-1].Index+reach)
}

// checkAmbiguity refuses a mark that falls within two runs of a channel, which come together.
func (l *failureLog) checkAmbiguity(runs [][]Window) error {
	for _, m := range l.marks {
		var owner *Window
		for _, run := range runs {
			if _, within := l.place(m, run, 0); !within {
				continue
			}
			if owner != nil && owner.Channel == run[0].Channel {
				return fmt.Errorf("%s: a failure falls within both runs %s and %s; give the failures with a run column, or a file and a log for each run", l.name, owner.Run, run[0].Run)
			}
			owner = &run[0]
		}
	}
	return nil
}

// indexAt places a time by the nearest window, so that clocks may drift.
func indexAt(run []Window, t time.Time) float64 {
	i, _ := slices.BinarySearchFunc(run, t, func(w Window, t time.Time) int { return w.Time.Compare(t) })
	w := &run[min(i, len(run)-1)]
	return float64(w.Index) + t.Sub(w.Time).Seconds()*w.Rate
}

func (l *failureLog) explainMiss(run []Window) error {
	if len(l.marks) == 0 {
		return fmt.Errorf("%s: the log shows no failure", l.name)
	}
	first, last, mark := run[0], run[len(run)-1], l.marks[0]
	if mark.HasIndex {
		return fmt.Errorf("%s: no failure falls within the recording's samples %d to %d; the first is at %d", l.name, first.Index, last.Index, mark.Index)
	}
	var advice string
	if recording.IsPlain(mark.Time) && !recording.IsPlain(first.Time) {
		began := float64(first.Time.UnixMicro())/1e6 - float64(min(first.Index, dsp.WindowSize))/first.Rate
		advice = fmt.Sprintf(". The log has no dates, so its clock offset is the Unix time of its zero: about %.3f if it began with the recording", began)
	}
	return fmt.Errorf("%s: %w, %s to %s; the first is at %s%s",
		l.name, ErrClocksDiffer, recording.ShowTime(first.Time), recording.ShowTime(last.Time), recording.ShowTime(mark.Time), advice)
}
