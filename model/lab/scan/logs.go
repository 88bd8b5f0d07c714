package scan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// Labels names logs that say when a recording's failures came: one for each
// file, or one for all. Without any, a file is labelled by its own
// time-to-failure column, else its marks, else its stress. With both kinds of
// log, the marks say when the failures came and the stress is only a target.
type Labels struct {
	Failures, Stress []string
	// StressColumn is as in [recording.Options], for the logs of stress.
	StressColumn string
	// Offset is added to the logs' times to give the recording's.
	Offset time.Duration
}

// Logs is what the logs hold for one recording, in order and on the recording's clock.
type Logs struct {
	Marks  []wire.Failure
	Stress []wire.StressSample
}

// Read returns the logs of each of so many files, and gives note a line on how each log was read.
// Files that have the same log share its memory.
func (l Labels) Read(files int, note func(string)) ([]Logs, error) {
	for _, paths := range [][]string{l.Failures, l.Stress} {
		if len(paths) > 1 && len(paths) != files {
			return nil, fmt.Errorf("there are %d logs for %d recordings; give one for each, or one for all", len(paths), files)
		}
	}
	if len(l.Failures)+len(l.Stress) == 0 && l.Offset != 0 {
		return nil, errors.New("a clock offset needs a log of failures or of stress")
	}
	all := make([]Logs, files)
	var logs Logs
	for i := range all {
		var err error
		if i < len(l.Failures) {
			err = logs.readMarks(l.Failures[i], l.Offset, note)
		}
		if i < len(l.Stress) && err == nil {
			err = logs.readStress(l.Stress[i], l.StressColumn, l.Offset, note)
		}
		if err != nil {
			return nil, err
		}
		all[i] = logs
	}
	return all, nil
}

func (l *Logs) readMarks(path string, offset time.Duration, note func(string)) error {
	marks, report, err := recording.ReadMarksWithReport(path)
	if err != nil {
		return err
	}
	note(report.Line())
	if offset != 0 && slices.ContainsFunc(marks, hasIndex) {
		return fmt.Errorf("%s: the log gives sample indices, which a clock offset does not move", path)
	}
	for i := range marks {
		marks[i].Time = marks[i].Time.Add(offset)
	}
	l.Marks = marks
	return nil
}

func (l *Logs) readStress(path, column string, offset time.Duration, note func(string)) error {
	stress, report, err := recording.ReadStressWithReport(path, column)
	if err != nil {
		return err
	}
	note(report.Line())
	for i := range stress {
		stress[i].Time = stress[i].Time.Add(offset)
	}
	l.Stress = stress
	return nil
}

func hasIndex(m wire.Failure) bool { return m.HasIndex }
