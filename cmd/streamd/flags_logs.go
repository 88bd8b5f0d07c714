package main

import (
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab/scan"
)

// logFlags name the logs that say when a recording's failures came.
type logFlags struct {
	Failures    []string `group:"Labels" sep:"none" placeholder:"FILE" help:"A log of failures, by sample index or time. Give one for all files, or repeat it for each."`
	Stress      []string `group:"Labels" sep:"none" placeholder:"FILE" help:"A log of shear stress, whose drops are the failures. One for all files, or one for each."`
	ClockOffset float64  `group:"Labels" placeholder:"SECONDS" help:"Added to the log's times to give the recording's."`
}

// labels takes the stress column from the recordings' options if it is that of a log.
func (f *logFlags) labels(options *recording.Options) (scan.Labels, error) {
	if !(math.Abs(f.ClockOffset) < 9e9) {
		return scan.Labels{}, fmt.Errorf("--clock-offset is %g; it must be a number of seconds under 9e9", f.ClockOffset)
	}
	labels := scan.Labels{Failures: f.Failures, Stress: f.Stress, Offset: time.Duration(f.ClockOffset * 1e9)}
	if len(f.Stress) > 0 {
		labels.StressColumn, options.StressColumn = options.StressColumn, ""
	}
	return labels, nil
}

// readLogs returns the logs of each of so many files.
func (f *logFlags) readLogs(a *app, files int, options *recording.Options) ([]scan.Logs, error) {
	labels, err := f.labels(options)
	if err != nil {
		return nil, err
	}
	return labels.Read(files, a.note)
}
