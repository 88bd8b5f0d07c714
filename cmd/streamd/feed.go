package main

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/client/fdsn"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/wire"
)

type feedFDSNCmd struct {
	Service  string        `name:"url" required:"" placeholder:"URL" help:"An FDSN event service, or one of usgs, emsc, ingv and geonet."`
	Feed     string        `required:"" placeholder:"NAME" help:"The feed to send to. A region reads the feed of its own name, unless the config names another."`
	Interval time.Duration `default:"1m" help:"Time between polls."`
	Latency  time.Duration `default:"10m" help:"How long the service may take to publish an event. Heartbeats lag by this much."`

	regionFlags
	natsFlags
}

func (c *feedFDSNCmd) Run(a *app) error {
	region, err := c.region()
	if err != nil {
		return err
	}
	poller := fdsn.Poller{URL: c.Service, Region: region, Interval: c.Interval, Latency: c.Latency}
	if err := errors.Join(wire.CheckName("feed", c.Feed), poller.Validate()); err != nil {
		return err
	}
	conn, err := c.dial(a, "feed")
	if err != nil {
		return err
	}
	defer conn.Close()
	// A feed's login may not use JetStream, and on this connection that does not stop the command.
	resume, err := connect.Dial(c.connection(), "streamd feed resume point", nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		return err
	}
	defer resume.Close()
	feed := client.FDSNFeed{ResumeConn: resume, Poller: poller, Conn: conn, Subjects: c.Prefix, Feed: c.Feed, Log: a.logger(), StopIfRefused: true}
	return feed.Run(a.ctx)
}
