package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client/playback"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

type failuresCmd struct {
	File    string  `arg:"" help:"A log of time and shear stress, or a recording that holds the stress; - is a log on standard input."`
	MinDrop float64 `placeholder:"STRESS" help:"The least drop that is a failure, in the file's unit. By default it is 40% of the recent failures' drops."`
	At      string  `default:"steepest" enum:"peak,steepest,end" help:"Which instant of a drop is its time: peak, steepest or end."`

	spanFlags
	recordingFlags
}

func (c *failuresCmd) Run(a *app) error {
	if !(c.MinDrop >= 0) || math.IsInf(c.MinDrop, 1) {
		return fmt.Errorf("--min-drop is %g; it must be a positive stress", c.MinDrop)
	}
	span, err := c.span()
	if err != nil {
		return err
	}
	samples, err := c.readStress(a)
	if err != nil {
		return err
	}
	first := samples[0].Time
	samples = slices.DeleteFunc(samples, func(s wire.StressSample) bool { return !span.Contains(s.Time, first) })
	if len(samples) == 0 {
		return fmt.Errorf("%s: no stress lies between --from and --to; the first is at %s", c.File, timeCell(first))
	}
	seconds, values := make([]float64, len(samples)), make([]float64, len(samples))
	for i, s := range samples {
		seconds[i], values[i] = s.Time.Sub(first).Seconds(), s.Value
	}
	drops := (&lab.DropDetector{MinDrop: c.MinDrop}).Find(seconds, values)

	table := delimited.NewWriter(a.stdout, "time", "peak_time", "end_time", "drop", "duration_s", "interval_s")
	last := math.NaN()
	for _, d := range drops {
		at := map[string]float64{"peak": d.Peak, "steepest": d.Time, "end": d.End}[c.At]
		for _, instant := range []float64{at, d.Peak, d.End} {
			table.Text(timeCell(first.Add(time.Duration(instant * 1e9).Round(time.Microsecond))))
		}
		table.Rounded(delimited.Round(d.Size, 6), math.Round(1e6*(d.End-d.Peak))/1e6, math.Round(1e6*(at-last))/1e6).EndRow()
		last = at
	}
	if len(drops) == 0 {
		fmt.Fprintf(a.stderr, "%s: no failure was found. A failure is a quick fall of the stress between two gradual rises, so a sensor that jumps up needs its sign reversed.\n", c.File)
	}
	return table.Flush()
}

// timeCell writes a time as its file did: in plain seconds, or as a date.
func timeCell(t time.Time) string {
	if recording.IsPlain(t) {
		return strconv.FormatFloat(float64(t.Sub(recording.Epoch))/1e9, 'f', -1, 64)
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// readStress returns at least one sample. A file that is not a log of stress is read as a recording.
func (c *failuresCmd) readStress(a *app) ([]wire.StressSample, error) {
	samples, report, logErr := recording.ReadStressWithReport(c.File, c.StressColumn)
	if logErr == nil {
		fmt.Fprintln(a.stderr, report.Line())
	}
	if logErr == nil || c.File == "-" {
		return samples, logErr
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	file, err := recording.Open(c.File, options)
	if err != nil {
		return nil, logErr
	}
	defer file.Close()
	var sink stressSink
	err = playback.Play(a.ctx, file, playback.Logs{}, &sink)
	switch {
	case len(sink) > 0:
		fmt.Fprintln(a.stderr, file.Report().Line())
		return sink, withRecordingAdvice(err)
	case err == nil:
		return nil, errors.New(c.File + `: the file holds no shear stress; a table needs a column "shear_stress", or --stress-column to name another`)
	}
	return nil, cmp.Or(a.ctx.Err(), logErr)
}

// stressSink keeps only the stress of a recording.
type stressSink []wire.StressSample

var _ playback.Sink = (*stressSink)(nil)

func (*stressSink) Chunk(ingest.Chunk) error { return nil }
func (*stressSink) Row(*recording.Row) error { return nil }
func (*stressSink) Mark(wire.Failure) error  { return nil }

func (s *stressSink) Stress(sample wire.StressSample) error {
	*s = append(*s, sample)
	return nil
}
