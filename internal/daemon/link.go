package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
)

const (
	retryAfter   = 500 * time.Millisecond
	storeTimeout = 5 * time.Second
	// slowGreeting is just under the shortest time in which a client or server gives up on a handshake.
	slowGreeting = 4 * time.Second
)

// link is the daemon's connections. Samples have their own, so that a flood of them delays no lease,
// event or result. Marks and stress have another, so that a flood of those delays no samples.
type link struct {
	control, samples, marks *nats.Conn
}

// flush waits until the server has received everything, unless the connection is down.
func (l *link) flush(context.Context) error {
	for _, conn := range []*nats.Conn{l.control, l.samples, l.marks} {
		if conn.IsConnected() {
			_ = conn.FlushTimeout(time.Second) // the loss of a server is logged as it happens
		}
	}
	return nil
}

func (d *Daemon) connect(ctx context.Context, c *config.Config) (err error) {
	d.link.control, err = d.dial(ctx, c, "results", nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
		if d.running.Load() {
			d.keeper.Disconnected()
			d.bus.Log.Warn().Err(err).Msg("lost the NATS server; reconnecting")
		}
	}), nats.ReconnectHandler(func(conn *nats.Conn) {
		server := config.URL(conn.ConnectedUrl()).String()
		if d.broker != nil { // the connection's own URL is then a placeholder
			server = d.broker.URL()
		}
		d.bus.Log.Info().Str("nats", server).Msg("reconnected")
		if d.running.Load() {
			d.regions.Reconnected()
		}
	}))
	if err != nil {
		return err
	}
	d.bus.Conn = d.link.control
	if d.link.marks, err = d.dial(ctx, c, "marks"); err != nil {
		return err
	}
	d.link.samples, err = d.dial(ctx, c, "samples", nats.DisconnectErrHandler(func(*nats.Conn, error) { d.samplesLost() }))
	return err
}

func (d *Daemon) samplesLost() {
	if d.running.Load() {
		d.channels.Interrupted()
	}
}

func (d *Daemon) dial(ctx context.Context, c *config.Config, purpose string, options ...nats.Option) (conn *nats.Conn, err error) {
	options = append(options, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		d.bus.Errors.Report("NATS connection for "+purpose, err)
		if purpose == "samples" && errors.Is(err, nats.ErrSlowConsumer) {
			d.samplesLost()
		}
	}))
	if d.broker != nil {
		options = slices.Concat(options, d.broker.ClientOptions())
	}
	hadTimedOut := false
	err = d.retry(ctx, func() (bool, error) {
		began := time.Now()
		conn, err = connect.Dial(c.NATS, fmt.Sprintf("streamd %s %s", d.bus.Instance, purpose), options...)
		if errors.Is(err, connect.ErrUnreachable) {
			return true, fmt.Errorf("waiting for the NATS server at %s", c.NATS.URL)
		}
		// A pause of this process, as when its machine sleeps, makes a healthy server's greeting time out.
		again := err != nil && !hadTimedOut && time.Since(began) > slowGreeting
		hadTimedOut = true
		return again, err
	})
	if err == nil {
		d.onClose(func(context.Context) error {
			conn.Close()
			return nil
		})
	}
	return conn, err
}

// retry calls attempt until it says not to try again.
func (d *Daemon) retry(ctx context.Context, attempt func() (again bool, err error)) error {
	for {
		again, err := attempt()
		if !again {
			return err
		}
		d.bus.Errors.Report("start-up", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryAfter):
		}
	}
}
