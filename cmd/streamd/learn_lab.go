package main

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/client/playback"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/scan"
	"github.com/labquake/streamd/wire"
)

// inputsFlag is embedded in the commands that take a table of the lab's own measurements.
type inputsFlag struct {
	Inputs []string `group:"Recording" placeholder:"COLUMN" help:"The file is a table of your own measurements, with a time column: read these columns as one channel's inputs."`
}

// learnFlags is embedded in the commands that can learn as the daemon does.
type learnFlags struct {
	Learn bool   `help:"Learn from the failures or the stress as the daemon would, knowing each only from its own time on."`
	Model string `help:"A bundle's path or a built-in name. The default is lanl, or with --learn no model."`
	inputsFlag
}

// modelName returns the model to start from, or "" for none.
func (f *learnFlags) modelName() string {
	if f.Learn {
		return f.Model
	}
	return cmp.Or(f.Model, "lanl")
}

// logFlags name the logs that say when a recording's failures came.
type logFlags struct {
	Failures    []string `group:"Labels" sep:"none" placeholder:"FILE" help:"A log of failures, by sample index or time. Give one for all files, or repeat it for each."`
	Stress      []string `group:"Labels" sep:"none" placeholder:"FILE" help:"A log of shear stress, whose drops are the failures. One for all files, or one for each."`
	ClockOffset float64  `group:"Labels" placeholder:"SECONDS" help:"Added to the log's times to give the recording's."`
}

func (f *logFlags) offset() (time.Duration, error) {
	if !(math.Abs(f.ClockOffset) < 9e9) {
		return 0, fmt.Errorf("--clock-offset is %g; it must be a number of seconds under 9e9", f.ClockOffset)
	}
	return time.Duration(f.ClockOffset * 1e9), nil
}

// playbackOptions reads the logs of one of several files.
func (f *logFlags) playbackOptions(a *app, number, files int) (o playback.Options, err error) {
	offset, err := f.offset()
	if err != nil {
		return o, err
	}
	for _, logs := range [][]string{f.Failures, f.Stress} {
		if len(logs) > 1 && len(logs) != files {
			return o, fmt.Errorf("there are %d logs for %d recordings; give one for each, or one for all", len(logs), files)
		}
	}
	var report recording.Report
	if n := len(f.Failures); n > 0 {
		if o.Marks, report, err = recording.ReadMarksWithReport(f.Failures[min(number, n-1)]); err != nil {
			return o, err
		}
		fmt.Fprintln(a.stderr, report.Line(0))
	}
	if n := len(f.Stress); n > 0 {
		if o.Stress, report, err = recording.ReadStressWithReport(f.Stress[min(number, n-1)]); err != nil {
			return o, err
		}
		fmt.Fprintln(a.stderr, report.Line(0))
	}
	for i := range o.Marks {
		if !o.Marks[i].HasIndex {
			o.Marks[i].Time = o.Marks[i].Time.Add(offset)
		}
	}
	for i := range o.Stress {
		o.Stress[i].Time = o.Stress[i].Time.Add(offset)
	}
	return o, err
}

// labPlayer plays files to a rig exactly as `replay` plays them to the daemon.
type labPlayer struct {
	*labelFlags
	inputs []string
	// config is the rig's. Hop and JoinGap are taken from the flags.
	config lab.Config
	// onRow, if set, is shown each row of a table just before the rig is.
	onRow func(*recording.Row)

	rig           *lab.Rig
	columns       []string
	asStored      bool // the file keeps chunks as they arrived, so the rig may refuse some
	marks, stress int  // how many were played
}

// play returns the rig as it is after the last file.
func (p *labPlayer) play(a *app, files []string) (*lab.Rig, error) {
	paths, reading, err := p.scanConfig(a, files)
	if err != nil {
		return nil, err
	}
	reading.Options.Inputs, reading.Options.Extra = p.inputs, p.config.Targets
	if p.config.Model != nil {
		reading.Options.Deviation = cmp.Or(p.config.Model.Settings.Deviation, "mean")
	}
	p.config.Hop, p.config.JoinGap = reading.Hop, reading.JoinGap
	windows, onChannel := 0, p.config.OnChannel
	p.config.OnChannel = func(r *lab.Result) { windows++; onChannel(r) }
	if p.rig, err = lab.NewRig(p.config); err != nil {
		return nil, err
	}
	for i, path := range paths {
		options, err := p.playbackOptions(a, i, len(paths))
		if err != nil {
			return nil, err
		}
		before := windows
		if err := p.playFile(a, path, reading, options); err != nil {
			return nil, err
		}
		if windows == before {
			return nil, fmt.Errorf("%s: %w", path, scan.ErrTooShort)
		}
	}
	if len(p.Failures) > 0 && p.marks == 0 {
		return nil, fmt.Errorf("%s: %w", p.Failures[0], scan.ErrClocksDiffer)
	}
	if p.config.Learn && p.marks+p.stress == 0 {
		fmt.Fprintln(a.stderr, "No failure and no stress fell within the files, so there was nothing to learn from. Give --failures or --stress, on the files' clock (--clock-offset).")
	}
	return p.rig, nil
}

func (p *labPlayer) playFile(a *app, path string, reading scan.Config, options playback.Options) error {
	file, err := recording.Open(path, reading.Options)
	if err != nil {
		return err
	}
	defer file.Close()
	p.columns, p.asStored = file.Info().Features, file.Info().Channels == nil
	options.Inputs, options.Start = p.inputs != nil, p.Start
	if p.config.Model != nil {
		options.Rate = p.config.Model.Rate
	}
	sink := &spanSink{next: rigSink{p}, span: reading.Span}
	if err = playback.Play(a.ctx, file, options, sink); err == nil && !sink.first.IsZero() && !sink.reached {
		err = fmt.Errorf("%s: %w; the file begins at %s", path, scan.ErrOutsideSpan, timeCell(sink.first))
	}
	p.rig.Flush()
	fmt.Fprintln(a.stderr, file.Report().Line(cmp.Or(options.Rate, ingest.DefaultRate)))
	for _, note := range file.Notes() {
		fmt.Fprintln(a.stderr, note)
	}
	return err
}

type rigSink struct{ *labPlayer }

func (s rigSink) Chunk(c ingest.Chunk) error {
	if err := s.rig.Push(c); err != nil && !s.asStored {
		return err
	}
	return nil
}

func (s rigSink) Row(r *recording.Row) error {
	if s.onRow != nil {
		s.onRow(r)
	}
	row := lab.Row{Run: r.Run, Time: r.Time, Names: s.columns, Values: r.Values, Targets: r.Extra}
	if s.inputs == nil {
		row.Index, row.Rate, row.Scale = r.Index, r.Rate, cmp.Or(r.Scale, 1)
		row.Clipped, row.UnclippedStd = r.Clipped, r.UnclippedStd
	}
	if err := s.rig.PushRow(r.Channel, row); err != nil {
		return fmt.Errorf("%s, row %d: %w", r.Run, r.Index, err)
	}
	return nil
}

func (s rigSink) Mark(f wire.Failure) error {
	s.marks++
	return s.rig.Mark(f)
}

func (s rigSink) Stress(sample wire.StressSample) error {
	s.stress++
	_, err := s.rig.Stress(sample)
	return err
}
