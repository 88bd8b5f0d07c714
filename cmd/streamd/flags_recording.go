package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// recordingFlags is embedded in every command that reads a recording.
type recordingFlags struct {
	Rate     float64  `group:"Recording" placeholder:"HZ" help:"Samples a second, if the file does not say or is wrong."`
	Format   string   `group:"Recording" placeholder:"FORMAT" help:"Sample format of a raw binary file: int8, int16le, int32le, float32le, float64le, or a be form."`
	Channels []string `group:"Recording" placeholder:"NAME" help:"The channels to read, or a name for each. For a raw file, the names or the number of the interleaved channels."`
	Group    string   `group:"Recording" placeholder:"NAME" help:"The group of a TDMS file, by name or by number from 1. The default is the one with the most samples."`

	StressColumn string `group:"Recording" placeholder:"NAME" help:"The column or channel of shear stress, such as CH3, if its name does not say so. With --stress it is that of the log."`
}

// options returns the flags as the reader takes them.
func (f *recordingFlags) options() (recording.Options, error) {
	for i, name := range f.Channels {
		if slices.Contains(f.Channels[:i], name) {
			return recording.Options{}, fmt.Errorf("--channels names %q twice", name)
		}
		if len(name) == 0 || len(name) > wire.MaxNameLength {
			return recording.Options{}, fmt.Errorf("--channels: %w", wire.CheckName("channel", name))
		}
	}
	features, err := dsp.FeatureSet("all")
	return recording.Options{Rate: f.Rate, Format: f.Format, Channels: f.Channels, Group: f.Group, StressColumn: f.StressColumn, Features: features}, err
}

// optionsWithin is options for a part of the file.
func (f *recordingFlags) optionsWithin(part spanFlags) (recording.Options, error) {
	options, err := f.options()
	if err == nil {
		options.Span, err = part.span()
	}
	return options, err
}

// recordingAdvice says which flag or command deals with each of the reader's errors.
var recordingAdvice = map[error]string{
	recording.ErrInvalidRate:   "--rate is the number of samples a second, such as 4e6",
	recording.ErrUnknownRate:   "give --rate",
	recording.ErrUnknownFormat: "if it holds raw samples, say which kind, as in --format int16le",
	recording.ErrChannelChoice: "--channels must pick some of those, or give a new name to each",
	recording.ErrGroupChoice:   "--group takes one of those, or its number from 1",
	recording.ErrStressChoice:  "--stress-column takes its name, or its number from 1",
	recording.ErrNoSamples:     "--channels NAME reads a column that was left out, and --inputs reads a table of slow measurements",
	recording.ErrDeviation:     "make the table again with that --deviation; to train on this one, give its own",
	recording.ErrOutsideSpan:   "check --from and --to",
	recording.ErrCatalog:       "use the `catalog` command, not the `lab` one",
}

func withRecordingAdvice(err error) error {
	for cause, advice := range recordingAdvice {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w; %s", err, advice)
		}
	}
	return err
}
