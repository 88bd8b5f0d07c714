package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/client/fdsn"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/collector"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/web"
	"github.com/labquake/streamd/model/builtin"
)

// settingsFlags are the settings of serve that can be given outside the file.
type settingsFlags struct {
	File string `arg:"" optional:"" help:"The same as --config."`

	Config   string   `env:"STREAMD_CONFIG" placeholder:"FILE" help:"YAML settings. Flags override variables, which override the file."`
	Listen   string   `env:"STREAMD_LISTEN" placeholder:"HOST:PORT" help:"Address of the embedded NATS server (default 127.0.0.1:4222)."`
	HTTP     string   `env:"STREAMD_HTTP" placeholder:"HOST:PORT" help:"Address of the dashboard and metrics, or off (default 127.0.0.1:8080)."`
	Data     string   `env:"STREAMD_DATA" placeholder:"DIR" help:"Where the embedded server stores events, forecasts and what is learned (default streamd-data)."`
	Model    string   `env:"STREAMD_MODEL" placeholder:"M" help:"Model of every rig that the file gives no other (default lanl)."`
	Hop      int      `env:"STREAMD_HOP" placeholder:"N" help:"Samples between windows, for those rigs (default 150000)."`
	Rigs     []string `env:"STREAMD_RIGS" placeholder:"RIG" help:"Take only these rigs."`
	Regions  []string `env:"STREAMD_REGIONS" placeholder:"REGION" help:"Take only these regions, or none."`
	Instance string   `env:"STREAMD_INSTANCE" placeholder:"NAME" help:"This instance's name in statuses."`
	Prefix   string   `env:"STREAMD_PREFIX" placeholder:"PREFIX" help:"Subject prefix (default streamd)."`
	LogLevel string   `env:"STREAMD_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error."`
	Open     *bool    `env:"STREAMD_OPEN_TO_ANYONE" name:"open-to-anyone" help:"Allow listening beyond this machine with no login."`

	connectionFlags `group:"Outside server"`
}

func (f *settingsFlags) path() string { return cmp.Or(f.File, f.Config) }

// AfterApply is called by the parser. The settings --listen and --nats exclude each other,
// so one that is given as a flag cancels the other's variable.
func (f *settingsFlags) AfterApply(command *kong.Context) error {
	given := func(name string) bool {
		return slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
	}
	switch {
	case f.Listen == "" || f.URL == "":
	case given("listen") == given("nats"):
		return errors.New("give --listen to start a NATS server, or --nats to join one, but not both")
	case given("listen"):
		f.connectionFlags = connectionFlags{}
	default:
		f.Listen = ""
	}
	return nil
}

func (f *settingsFlags) load() (config.Config, error) {
	settings, err := config.Load(f.path(), config.Overrides{
		Connection: f.connection(), Prefix: f.Prefix, Instance: f.Instance, LogLevel: f.LogLevel,
		Listen: f.Listen, HTTP: f.HTTP, Data: f.Data, Model: f.Model, Hop: f.Hop, Open: f.Open,
		Rigs: f.Rigs, Regions: f.Regions,
	}, builtin.Names())
	return settings, withDaemonAdvice(err)
}

type serveCmd struct {
	settingsFlags
}

func (c *serveCmd) Run(a *app, parsed *kong.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	settings, err := c.load()
	if err != nil {
		return err
	}
	level, _ := zerolog.ParseLevel(settings.LogLevel) // load has checked it
	log := a.logger().Level(level)
	options := daemonOptions(log)
	options.LoadConfig = c.load
	d, err := daemon.Start(a.ctx, settings, options)
	if err != nil {
		if a.ctx.Err() != nil {
			return nil // stopped while waiting for the server
		}
		return withDaemonAdvice(err)
	}
	parsed.Model.Children = nil // the other commands' flags would be a sixth of every collection's work
	collector.Pace()
	announce(log, d, &settings)
	for {
		select {
		case <-a.ctx.Done():
			log.Info().Msg("draining")
			return d.Close()
		case <-hangups:
			_ = d.ReloadFiles() // it logs the outcome
		}
	}
}

func announce(log zerolog.Logger, d *daemon.Daemon, settings *config.Config) {
	event := log.Info().Str("nats", d.URL())
	if settings.Embedded() {
		event.Str("data", settings.Data)
	}
	if url := d.HTTPURL(); url != "" {
		event.Str("http", url)
	}
	if url := d.WebSocketURL(); url != "" {
		event.Str("websocket", url)
	}
	event.Msg("serving")
}

func daemonOptions(log zerolog.Logger) daemon.Options {
	return daemon.Options{Log: log, NewPoller: newFDSNPoller, Dashboard: web.New}
}

func newFDSNPoller(settings config.Region, area catalog.Region) (regions.Poller, error) {
	poller := fdsn.Poller{URL: string(settings.FDSN), Region: area, Interval: settings.Poll}
	if poller.Worldwide() {
		return regions.Poller{}, errors.New("the model has no area, so it would count the earthquakes of the whole world: train it with --box or --circle")
	}
	return regions.Poller{Source: poller.Query(), Run: func(ctx context.Context, b *bus.Bus) error {
		feed := client.FDSNFeed{Poller: poller, Conn: b.Conn, Subjects: b.Subjects, Feed: settings.Feed, Log: b.Log}
		return feed.Run(ctx)
	}}, poller.Validate()
}
