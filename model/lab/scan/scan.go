// Package scan cuts recordings and feature tables into windows, measures them on
// all cores and in constant memory, and labels them with the time to failure.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
)

// Config says how to read files and what to make of their windows.
type Config struct {
	Options recording.Options
	// Hop and JoinGap are as in [ingest.StreamConfig].
	Hop, JoinGap int

	// Model, if set, reads and estimates each window as the daemon would.
	Model *lab.Model

	// Without a model, Features names what to compute. It is given the first
	// file's columns, or nil if that is a recording.
	Features func(columns []string) ([]string, error)
	Settings dsp.Settings
	// Scale multiplies the samples; 0 fits one for each channel. A table
	// that does not say is taken to have been made at it, or at 1.
	Scale float64

	// Note is told what the user should know about a file.
	Note func(string)
}

// Window is one window of one channel of a file.
type Window struct {
	ingest.Window
	File    int // position among the paths
	Channel string
	// Dated is false if Time only counts from the configured start.
	Dated bool
	// Names are those of Reading.Features, which were computed at Scale.
	Names  []string
	Scale  float64
	Result lab.WindowResult
	// TTF is the true time to failure in seconds, or NaN.
	TTF float64
	// Stress is the shear stress, or NaN, and Extra holds a table's [recording.Options.Extra] columns.
	Stress float64
	Extra  []float64
	// Samples are nil for a table's row and for an incomplete window.
	Samples []float32
}

// Files calls visit for each window of the files, in order. The window is
// valid only during the call. Each file begins a new run.
func Files(ctx context.Context, paths []string, c Config, visit func(*Window) error) error {
	s := newScanner(c, visit)
	for i, path := range paths {
		if _, err := s.scan(ctx, i, path); err != nil {
			return err
		}
	}
	return nil
}

// The errors that a program may want to add its own advice to.
var (
	// ErrTooManyChannels means that a file has more than [ingest.MaxChannels].
	ErrTooManyChannels = fmt.Errorf("the file has over %d channels", ingest.MaxChannels)
	// ErrTooShort means that a recording gave no window.
	ErrTooShort = fmt.Errorf("the recording is shorter than one window of %d samples", dsp.WindowSize)
	// ErrNoAmplitude means that a feature table lacks the column that the model's tracker reads.
	ErrNoAmplitude = errors.New("the table has no column " + sensor.AmplitudeFeature + ", in which the model looks for the main burst")
	// ErrClocksDiffer means that no time in a log of failures falls within its recording.
	ErrClocksDiffer = errors.New("no failure falls within the recording")
)

type scanner struct {
	Config
	pool   *pool
	fixed  *sensor.Extractor // at Config.Scale, or at 1
	scaler *sensor.Scaler
}

func newScanner(c Config, visit func(*Window) error) *scanner {
	if c.Model != nil {
		c.Settings, c.Options.DefaultRate = c.Model.Settings, c.Model.Rate
	}
	c.Options.Deviation = cmp.Or(c.Settings.Deviation, "mean")
	return &scanner{Config: c, pool: newPool(visit)}
}

// file is the state of one file's scan.
type file struct {
	*scanner
	number  int
	reader  *recording.Reader
	info    recording.Info
	streams map[string]*ingest.Stream
	rows    map[string]ingest.Window // each channel's last, in a table
	log     *failureLog
	dated   bool
	refused bool
	windows int
}

func (s *scanner) scan(ctx context.Context, number int, path string) (*failureLog, error) {
	r, err := recording.Open(path, s.Options)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	f := &file{
		scanner: s, number: number, reader: r, info: r.Info(), log: &failureLog{name: r.Info().Name},
		streams: map[string]*ingest.Stream{}, rows: map[string]ingest.Window{},
	}
	if err := s.plan(f.info.Features); err != nil {
		return nil, fmt.Errorf("%s: %w", f.info.Name, err)
	}
	err = f.readAll(ctx)
	if err := cmp.Or(err, s.pool.drain()); err != nil {
		return nil, err
	}
	s.Note(r.Report().Line())
	for _, note := range r.Notes() {
		s.Note(note)
	}
	if f.windows == 0 {
		return nil, fmt.Errorf("%s: %w", f.info.Name, ErrTooShort)
	}
	return f.log, nil
}

func (s *scanner) plan(columns []string) error {
	if s.Model != nil || s.fixed != nil {
		return nil
	}
	names, err := s.Features(columns)
	if err != nil {
		return err
	}
	if s.fixed, err = sensor.NewExtractor(names, s.Settings, cmp.Or(s.Scale, 1)); err != nil {
		return err
	}
	s.scaler, err = sensor.NewScaler(names, s.Settings)
	return err
}

func (f *file) readAll(ctx context.Context) error {
	for f.pool.err == nil && ctx.Err() == nil {
		block, err := f.reader.Next()
		if errors.Is(err, io.EOF) {
			for _, channel := range slices.Sorted(maps.Keys(f.streams)) {
				f.streams[channel].Flush(func(w ingest.Window) { f.addWindow(channel, w, &recording.Block{}) })
			}
			return nil
		}
		if err != nil {
			return err
		}
		f.log.keep(block)
		for i := 0; err == nil && i < len(block.Rows); i++ {
			err = f.addRow(&block.Rows[i])
		}
		if err := cmp.Or(err, f.addSamples(block)); err != nil {
			return fmt.Errorf("%s: %w", f.info.Name, err)
		}
	}
	return ctx.Err()
}

func (f *file) addSamples(block *recording.Block) error {
	chunk := block.Chunk
	f.dated = f.dated || !chunk.Time.IsZero()
	chunk.Ordered = chunk.Ordered || !f.info.AsArrived
	for i, channel := range chunk.Channels {
		stream, ok := f.streams[channel]
		if !ok {
			if len(f.streams) == ingest.MaxChannels {
				return ErrTooManyChannels
			}
			var err error
			if stream, err = ingest.NewStream(ingest.StreamConfig{Hop: f.Hop, JoinGap: f.JoinGap, Rate: f.reader.Rate()}); err != nil {
				return err
			}
			f.streams[channel] = stream
		}
		err := stream.Push(chunk.Lane(i), func(w ingest.Window) { f.addWindow(channel, w, block) })
		switch {
		case err != nil && !f.info.AsArrived:
			return err
		case err != nil && !f.refused:
			f.refused = true
			f.Note(fmt.Sprintf("%s: chunks that the daemon would refuse are left out, the first because %v", f.info.Name, err))
		}
	}
	return nil
}

// begin takes a slot for the next window.
func (f *file) begin(channel string, w ingest.Window, ttf float64) *slot {
	dated := f.dated
	if w.Time.IsZero() {
		w.Time, dated = f.reader.Start().Add(ingest.Duration(w.Index, w.Rate)), false
	}
	f.windows++
	s := f.pool.next()
	s.Window = Window{Window: w.Detached(), File: f.number, Channel: channel, Dated: dated, Result: s.Result, TTF: ttf, Stress: math.NaN()}
	return s
}

func (f *file) addWindow(channel string, w ingest.Window, block *recording.Block) {
	last := w.Index - 1 - block.Chunk.Index
	valueIn := func(column []float64) float64 {
		if last < 0 || last >= int64(len(column)) {
			return math.NaN()
		}
		return column[last]
	}
	s := f.begin(channel, w, valueIn(block.Labels))
	for _, column := range block.Extra {
		s.Extra = append(s.Extra, valueIn(column))
	}
	if w.State == ingest.Complete {
		s.samples = slices.Grow(s.samples[:0], dsp.WindowSize)[:dsp.WindowSize]
		s.Samples = s.samples
		w.CopyTo(s.Samples)
	}
	if f.Model != nil {
		f.pool.start(s, func(worker *sensor.Worker) { f.Model.Read(&s.Result, worker, channel, w, s.Samples) })
		return
	}
	e := f.fixed
	if f.Scale == 0 && s.Samples != nil {
		e = f.scaler.Extractor(channel, s.Samples)
	}
	s.Names, s.Scale = e.Names(), e.Scale()
	f.pool.start(s, func(worker *sensor.Worker) { e.Read(&s.Result, worker, w.State, s.Samples) })
}
