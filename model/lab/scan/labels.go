package scan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

// stressFrames is how many frames of a stress column are averaged into one sample.
const stressFrames = 1000

// Labels names logs that say when a recording's failures came: one for each
// file, or one for all. Without any, a file is labelled by its own
// time-to-failure column, else its marks, else its stress.
type Labels struct {
	Failures, Stress []string
	// Offset is added to the logs' times to give the recording's.
	Offset time.Duration
}

func (l Labels) read(files int, note func(string)) ([]*failureLog, error) {
	paths := slices.Concat(l.Failures, l.Stress)
	switch {
	case len(l.Failures) > 0 && len(l.Stress) > 0:
		return nil, errors.New("give logs of failures or of stress, not both")
	case len(paths) > 1 && len(paths) != files:
		return nil, fmt.Errorf("there are %d logs for %d recordings; give one for each, or one for all", len(paths), files)
	case len(paths) == 0 && l.Offset != 0:
		return nil, errors.New("a clock offset needs a log of failures or of stress")
	}
	var logs []*failureLog
	for _, path := range paths {
		log := &failureLog{name: path, shared: len(paths) < files}
		var err error
		if len(l.Failures) > 0 {
			log.marks, err = recording.ReadMarks(path)
		} else if log.readings, err = recording.ReadStress(path); err == nil {
			log.markStress(note)
		}
		if err != nil {
			return nil, err
		}
		if l.Offset != 0 && slices.ContainsFunc(log.marks, hasIndex) {
			return nil, fmt.Errorf("%s: the log gives sample indices, which a clock offset does not move", path)
		}
		for i := range log.marks {
			log.marks[i].Time = log.marks[i].Time.Add(l.Offset)
		}
		logs = append(logs, log)
	}
	return logs, nil
}

func hasIndex(m wire.Failure) bool { return m.HasIndex }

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

// stressColumn is one run's stress, by sample index.
type stressColumn struct {
	run             string
	indices, values []float64
}

func (l *failureLog) keep(block *recording.Block) {
	l.marks = append(l.marks, block.Marks...)
	l.readings = append(l.readings, block.Readings...)
	for from := 0; from < len(block.Stress); from += stressFrames {
		part := block.Stress[from:min(from+stressFrames, len(block.Stress))]
		value := stat.Mean(part, nil)
		if math.IsNaN(value) || part[0] == part[len(part)-1] {
			value = firstNumber(part) // a slower logger leaves cells empty, or repeats itself
		}
		l.keepStress(block.Chunk.Run, block.Chunk.Index+int64(from+len(part)/2), value)
	}
	for i := range block.Rows {
		l.keepStress(block.Rows[i].Run, block.Rows[i].Index, block.Rows[i].Stress)
	}
}

func firstNumber(values []float64) float64 {
	return values[max(slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) }), 0)]
}

func (l *failureLog) keepStress(run string, index int64, value float64) {
	if math.IsNaN(value) {
		return
	}
	if len(l.columns) == 0 || l.columns[len(l.columns)-1].run != run {
		l.columns = append(l.columns, stressColumn{run: run})
	}
	c := &l.columns[len(l.columns)-1]
	// Other channels' rows repeat the index.
	if n := len(c.values); n == 0 || float64(index) > c.indices[n-1] {
		c.indices, c.values = append(c.indices, float64(index)), append(c.values, value)
	}
}

// markStress turns the drops in the stress into marks, and lists them.
func (l *failureLog) markStress(note func(string)) {
	var list []string
	for _, c := range l.columns {
		for _, drop := range lab.FindDrops(c.indices, c.values) {
			l.marks = append(l.marks, wire.Failure{Run: c.run, Index: int64(drop.Time), HasIndex: true})
			list = append(list, fmt.Sprintf("\n  %.4g at sample %.0f", drop.Size, drop.Time))
		}
	}
	seconds, values := make([]float64, len(l.readings)), make([]float64, len(l.readings))
	for i, r := range l.readings {
		seconds[i], values[i] = r.Time.Sub(l.readings[0].Time).Seconds(), r.Value
	}
	for _, drop := range lab.FindDrops(seconds, values) {
		at := l.readings[0].Time.Add(time.Duration(drop.Time * 1e9))
		l.marks = append(l.marks, wire.Failure{Time: at})
		list = append(list, fmt.Sprintf("\n  %.4g at %s", drop.Size, showTime(at)))
	}
	if len(l.columns)+len(l.readings) > 0 {
		note(fmt.Sprintf("%s: %d stress drops%s", l.name, len(list), strings.Join(list, "")))
	}
}

// isPlain reports whether a file wrote a time as seconds, or as a time of day, with no date.
func isPlain(t time.Time) bool { return t.Year() <= recording.Epoch.Year() }

// showTime gives back a time that a file wrote as plain seconds in that form.
func showTime(t time.Time) string {
	if isPlain(t) {
		return fmt.Sprintf("%.3f s", t.Sub(recording.Epoch).Seconds())
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// label sets the time to failure in one file's runs. The file's own log gives
// way to a label column; a log that the user gave does not.
func (l *failureLog) label(runs [][]Window, given bool, note func(string)) error {
	if !given && slices.ContainsFunc(runs, hasLabel) {
		return nil
	}
	if !given && len(l.marks) == 0 {
		l.markStress(note)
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
		l.labelRun(run)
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
	recurs := m.HasIndex || l.severalRuns && isPlain(m.Time)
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
	if isPlain(mark.Time) && !isPlain(first.Time) {
		began := float64(first.Time.UnixMicro())/1e6 - float64(min(first.Index, dsp.WindowSize))/first.Rate
		advice = fmt.Sprintf(". The log has no dates, so its clock offset is the Unix time of its zero: about %.3f if it began with the recording", began)
	}
	return fmt.Errorf("%s: %w, %s to %s; the first is at %s%s",
		l.name, ErrClocksDiffer, showTime(first.Time), showTime(last.Time), showTime(mark.Time), advice)
}
