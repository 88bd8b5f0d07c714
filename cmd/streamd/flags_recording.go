package main

import (
	"fmt"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// recordingFlags is embedded in every command that reads a recording.
type recordingFlags struct {
	Rate     float64  `group:"Recording" placeholder:"HZ" help:"Samples a second, if the file does not say or is wrong."`
	Format   string   `group:"Recording" help:"Sample format of a raw binary file: int8, int16le, int32le, float32le, float64le, or a be form."`
	Channels []string `group:"Recording" placeholder:"NAME" help:"The channels to read, or a name for each. For a raw file, the names or the number of the interleaved channels."`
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
	return recording.Options{Rate: f.Rate, Format: f.Format, Channels: f.Channels, Features: features}, err
}
