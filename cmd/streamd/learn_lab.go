package main

import (
	"cmp"
	"fmt"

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
	Model string `placeholder:"M" help:"A bundle's path or a built-in name. The default is lanl, or with --learn no model."`
	inputsFlag
}

// modelName returns the model to start from, or "" for none.
func (f *learnFlags) modelName() string {
	if f.Learn {
		return f.Model
	}
	return cmp.Or(f.Model, "lanl")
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
	asStored      bool // the rig may refuse some of the file, as the daemon did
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
		reading.Options.Deviation, reading.Options.DefaultRate = cmp.Or(p.config.Model.Settings.Deviation, "mean"), p.config.Model.Rate
	}
	p.config.Hop, p.config.JoinGap = reading.Hop, reading.JoinGap
	windows, onChannel := 0, p.config.OnChannel
	p.config.OnChannel = func(r *lab.Result) { windows++; onChannel(r) }
	if p.rig, err = lab.NewRig(p.config); err != nil {
		return nil, err
	}
	logs, err := p.readLogs(a, len(paths), &reading.Options)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		before := windows
		if err := p.playFile(a, path, reading.Options, logs[i]); err != nil {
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

func (p *labPlayer) playFile(a *app, path string, options recording.Options, logs scan.Logs) error {
	file, err := recording.Open(path, options)
	if err != nil {
		return err
	}
	defer file.Close()
	p.columns, p.asStored = file.Info().Features, file.Info().AsArrived
	err = playback.Play(a.ctx, file, playback.Logs{Marks: logs.Marks, Stress: logs.Stress}, rigSink{p})
	p.rig.Flush()
	a.note(file.Report().Line())
	for _, note := range file.Notes() {
		a.note(note)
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
	if err := s.rig.PushRow(r.Channel, row); err != nil && !s.asStored {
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
