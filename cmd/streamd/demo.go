package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/demo"
	"github.com/labquake/streamd/wire"
)

type demoCmd struct {
	Listen   string        `placeholder:"HOST:PORT" help:"Address of the NATS server (default 127.0.0.1:4222, or a free port)."`
	HTTP     string        `placeholder:"HOST:PORT" help:"Address of the dashboard, or off (default 127.0.0.1:8080, or a free port)."`
	Open     bool          `name:"open-to-anyone" help:"Allow listening beyond this machine with no login."`
	Channels int           `default:"4" placeholder:"N" help:"Simulated 4 MHz channels, shared between two rigs (default 4). A third rig, which is learned, adds one."`
	Duration time.Duration `placeholder:"TIME" help:"Stop after so long, such as 30s (default: at Ctrl-C)."`
}

func (c *demoCmd) Run(a *app) (err error) {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	// Neither a closed terminal nor a closed pipe may leave the data behind.
	ctx, stop := signal.NotifyContext(a.ctx, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)

	if settings.Data, err = os.MkdirTemp("", "streamd-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(settings.Data)) }()
	d, err := daemon.Start(ctx, settings, daemonOptions(a.logger().Level(zerolog.WarnLevel)))
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return withDaemonAdvice(err)
	}
	return errors.Join(c.play(ctx, a, d), d.Close())
}

func (c *demoCmd) settings() (config.Config, error) {
	settings := config.Default()
	if c.Channels < 1 || c.Channels > demo.MaxChannels {
		return settings, fmt.Errorf("--channels is %d: it must be from 1 to %d", c.Channels, demo.MaxChannels)
	}
	if c.Duration < 0 {
		return settings, fmt.Errorf("--duration is %v: it must not be negative", c.Duration)
	}
	settings.Listen, settings.HTTP = chooseAddress(c.Listen, settings.Listen), chooseAddress(c.HTTP, settings.HTTP)
	settings.Open = c.Open
	region := config.DefaultRegion(demo.Region)
	region.Model = demo.RegionModel
	settings.Regions = map[string]config.Region{demo.Region: region}
	return settings, withDaemonAdvice(settings.Check())
}

// chooseAddress returns the address given, else the usual one if it is free, else any free port.
func chooseAddress(given, usual string) string {
	if given != "" {
		return given
	}
	listener, err := net.Listen("tcp", usual)
	if err != nil {
		return "127.0.0.1:0"
	}
	defer listener.Close()
	return usual
}

func (c *demoCmd) play(ctx context.Context, a *app, d *daemon.Daemon) error {
	conn, err := connect.Dial(config.Connection{URL: config.URL(d.URL())}, "streamd demo")
	if err != nil {
		return err
	}
	defer conn.Close()
	if c.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Duration)
		defer cancel()
	}

	fmt.Fprint(a.stdout, "streamd demo: the rigs and the catalogue are simulated. Ctrl-C stops it.\n\n")
	if url := d.HTTPURL(); url != "" {
		fmt.Fprintf(a.stdout, "Dashboard        %s\n", url)
	}
	fmt.Fprintf(a.stdout, "NATS             %s\n\n", d.URL())
	show := demo.Demo{Conn: conn, Subjects: wire.DefaultPrefix, Channels: c.Channels, Out: a.stdout, Redraw: isTerminal(a.stdout)}
	if err := show.Run(ctx); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
