package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab/scan"
)

// recordProgressEvery is how often a healthy recording is logged.
const recordProgressEvery = 10 * time.Second

type recordCmd struct {
	Rig      string        `required:"" placeholder:"NAME" help:"Rig to record."`
	Out      string        `required:"" placeholder:"DIR" help:"Directory for the recording, which is a new file each time."`
	Features bool          `help:"Store each window's features in place of its samples: under a thousandth of the size."`
	Model    string        `placeholder:"BUNDLE" help:"With --features, compute them as this model reads them. The default is the rig's model in --config."`
	Duration time.Duration `placeholder:"TIME" help:"Stop after this long. By default it runs until interrupted."`

	Config   string   `group:"For a rig that sends no headers" env:"STREAMD_CONFIG" placeholder:"FILE" help:"The daemon's config, for the rig's format, rate, scale, channels and model."`
	Format   string   `group:"For a rig that sends no headers" placeholder:"FORMAT" help:"Sample format; int16le by default."`
	Rate     float64  `group:"For a rig that sends no headers" placeholder:"HZ" help:"Samples a second; 4e6 by default."`
	Channels []string `group:"For a rig that sends no headers" placeholder:"NAME" help:"Names of its interleaved channels."`

	natsFlags
}

func (c *recordCmd) Run(a *app) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	log := recordLog{Logger: a.logger(), format: settings.Defaults.Format, formatChosen: c.Format != "" || c.Config != ""}
	settings.Report, settings.Refused = log.report, log.refused
	conn, err := c.dial(a, "record")
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx := a.ctx
	if c.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Duration)
		defer cancel()
	}
	status, err := client.Record(ctx, conn, settings)
	if err != nil {
		return err
	}
	log.finish(status)
	_, err = fmt.Fprintln(a.stdout, status.Path)
	return err
}

func (c *recordCmd) settings() (client.RecordSettings, error) {
	settings := client.RecordSettings{Prefix: c.Prefix, Rig: c.Rig, Dir: c.Out}
	if c.Model != "" && !c.Features {
		return settings, errors.New("--model says how to compute --features; samples are stored as they come")
	}
	daemon, err := config.Load(c.Config, config.Overrides{}, builtin.Names())
	if err != nil {
		return settings, err
	}
	rig := daemon.Rig(c.Rig)
	if settings.Defaults, err = c.defaults(rig); err != nil || !c.Features {
		return settings, err
	}
	_, model, err := openLabModel(cmp.Or(c.Model, rig.Model))
	if err != nil {
		return settings, err
	}
	featureSettings := model.Settings
	settings.Defaults.Rate = cmp.Or(settings.Defaults.Rate, model.Rate)
	if c.Model == "" && slices.Contains(builtin.Names(), rig.Model) {
		model = nil // it stands in until the rig has its own, so its scale need not suit the rig
	}
	if settings.FeatureNames, err = dsp.FeatureSet("all"); err != nil {
		return settings, err
	}
	recorder, err := scan.NewFeatureRecorder(settings.FeatureNames, featureSettings, model)
	settings.Extract = recorder.Extract
	return settings, err
}

// defaults returns what the daemon would assume of the rig, under the flags.
func (c *recordCmd) defaults(rig config.Rig) (d ingest.Defaults, err error) {
	d = ingest.Defaults{Rate: cmp.Or(c.Rate, rig.Rate), Scale: rig.Scale, Channels: rig.Channels}
	if len(c.Channels) > 0 {
		if d.Channels, err = ingest.ParseChannels(strings.Join(c.Channels, ",")); err != nil {
			return d, fmt.Errorf("--channels: %w", err)
		}
	}
	if (ingest.Chunk{Rate: d.Rate}).Check() != nil {
		return d, fmt.Errorf("--rate is %g: give the samples a second, such as 4e6", d.Rate)
	}
	d.Format, err = ingest.ParseFormat(cmp.Or(c.Format, rig.Format))
	return d, err
}

// recordLog tells of loss as it happens, and of progress now and then.
type recordLog struct {
	zerolog.Logger
	format       ingest.Format
	formatChosen bool
	last         client.RecordStatus
	logged       time.Time
}

func (l *recordLog) report(s client.RecordStatus) {
	if s.AssumedFormat && !l.last.AssumedFormat && !l.formatChosen {
		l.Warn().Msgf("the rig states no sample format, so %s is assumed; --format or --config changes that", l.format)
	}
	switch {
	case losses(s) > losses(l.last):
		describeRecording(l.Warn(), s).Msg("recording, with loss")
	case time.Since(l.logged) >= recordProgressEvery:
		describeRecording(l.Info(), s).Msg("recording")
		l.logged = time.Now()
	}
	l.last = s
}

func (l *recordLog) refused(subject string, cause error) {
	l.Warn().Str("subject", subject).Err(cause).Msg("refused a message; more of its kind are counted in rejected")
}

func (l *recordLog) finish(s client.RecordStatus) {
	if losses(s) > 0 {
		describeRecording(l.Warn(), s).Msg("recorded, with loss")
	} else {
		describeRecording(l.Info(), s).Msg("recorded")
	}
	if s.Marks+s.Readings == 0 {
		l.Warn().Msg("the rig sent no failure marks and no stress, so training will need --failures or --stress")
	}
}

func losses(s client.RecordStatus) int64 {
	return s.LostSamples + s.UnusableWindows + s.DroppedMessages + s.Reconnects + s.Rejected
}

func describeRecording(e *zerolog.Event, s client.RecordStatus) *zerolog.Event {
	e.Str("file", s.Path).Int("channels", s.Channels).Int64("samples", s.Samples).Int64("marks", s.Marks).Int64("stress_readings", s.Readings)
	if s.Inputs > 0 {
		e.Int64("input_rows", s.Inputs)
	}
	if s.Rows+s.UnusableWindows > 0 {
		e.Int64("windows", s.Rows).Int64("unusable_windows", s.UnusableWindows)
	}
	if losses(s) > 0 {
		e.Int64("lost_samples", s.LostSamples).Int64("dropped_messages", s.DroppedMessages).Int64("reconnects", s.Reconnects).Int64("rejected", s.Rejected)
	}
	if s.Rejected > 0 {
		e.Str("last_rejection", s.LastRejection)
	}
	return e
}
