// Package daemon is `streamd serve`: it joins NATS, or starts it, and runs the
// lab channels, the catalogue regions, the request API and the web pages.
package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/broker"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/channels"
	"github.com/labquake/streamd/internal/daemon/history"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

// drainTimeout bounds a shutdown, below the 10 s after which container runtimes kill.
const drainTimeout = 8 * time.Second

var errNotRunning = errors.New("the daemon is starting, stopping or waiting for the NATS server")

// Options are the parts of a daemon that are not settings.
type Options struct {
	Log       zerolog.Logger
	NewPoller regions.NewPoller
	// LoadConfig, if set, reads the settings again for a reload.
	LoadConfig func() (config.Config, error)
	// Dashboard, if set, returns the pages at "/". They are an ordinary client of the connection.
	Dashboard func(*nats.Conn, wire.Subjects) http.Handler
}

// Daemon is a running instance.
type Daemon struct {
	options  Options
	config   atomic.Pointer[config.Config]
	settings settings
	bus      *bus.Bus
	httpURL  string

	broker    *broker.Broker // nil with an outside server
	link      link
	store     *store.Store
	keeper    *lease.Keeper
	past      *past
	channels  *channels.Service
	regions   *regions.Service
	dashboard http.Handler

	// running is true once the fields above are set, and other goroutines may then use them.
	running atomic.Bool
	usage   atomic.Pointer[store.Usage] // nil until it is known

	changing sync.Mutex // held during Reload and Close
	closers  []func(context.Context) error
}

// Start returns once the daemon accepts input. If an outside server is not up yet, Start waits
// for it and /readyz fails meanwhile. Ending ctx stops that wait, but not a running daemon.
func Start(ctx context.Context, c config.Config, options Options) (*Daemon, error) {
	loaded, err := load(&c, options, settings{})
	if err != nil {
		return nil, err
	}
	d := &Daemon{options: options, settings: loaded, bus: &bus.Bus{
		Subjects: wire.Subjects(c.Prefix), Instance: cmp.Or(c.Instance, defaultInstance()),
		Log: options.Log, Errors: bus.NewErrorLog(options.Log),
	}}
	d.config.Store(&c)
	if err := d.start(ctx, &c); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) start(ctx context.Context, c *config.Config) (err error) {
	if err := d.serveHTTP(c); err != nil {
		return err
	}
	if c.Embedded() {
		if d.broker, err = broker.Start(c, d.bus.Log); err != nil {
			return err
		}
		d.onClose(func(context.Context) error { return d.broker.Close() })
	}
	if err := d.connect(ctx, c); err != nil {
		return err
	}
	if err := d.openStore(ctx, c); err != nil {
		return err
	}
	d.inBackground(d.keeper.Run)
	// Results must have left before the leases pass on.
	d.onClose(d.link.flush)

	if err := d.startHistory(); err != nil {
		return err
	}
	if d.channels, err = channels.Start(d.bus, d.link.samples, d.link.marks, d.keeper, d.store, d.past.lab, d.settings.channels); err != nil {
		return err
	}
	d.regions, err = regions.Start(d.bus, d.store, d.keeper, d.settings.regions)
	d.onClose(d.drain)
	if err != nil {
		return err
	}
	if err := d.serveAPI(); err != nil {
		return err
	}
	if err := d.startDashboard(ctx, c); err != nil {
		return err
	}
	d.inBackground(d.runTimers)
	d.inBackground(d.watchUsage)
	d.inBackground(func(ctx context.Context) { d.past.forecasts.Run(ctx, d.servedRegions) })
	d.inBackground(func(ctx context.Context) { d.channels.ClearOrphanedAlerts(ctx, d.store.RaisedLabAlerts) })
	d.running.Store(true)
	if err := d.serveReloads(); err != nil {
		return err
	}
	return d.link.flush(ctx)
}

func defaultInstance() string {
	host, _ := os.Hostname() // without it, the random suffix is enough
	host, _, _ = strings.Cut(host, ".")
	return fmt.Sprintf("%.50s-%s", host, strings.ToLower(rand.Text()[:4]))
}

// onClose adds a step to Close, which takes them in reverse.
func (d *Daemon) onClose(step func(context.Context) error) { d.closers = append(d.closers, step) }

func (d *Daemon) inBackground(run func(context.Context)) {
	stop := routine.Start(run)
	d.onClose(func(context.Context) error {
		stop()
		return nil
	})
}

func (d *Daemon) drain(ctx context.Context) error {
	var services sync.WaitGroup
	services.Go(func() { d.channels.Drain(ctx) })
	err := d.regions.Drain(ctx)
	services.Wait()
	d.publishStatus(time.Now())
	return err
}

// Close publishes the results of all the input received so far, and stops.
func (d *Daemon) Close() error {
	d.changing.Lock()
	defer d.changing.Unlock()
	d.running.Store(false)
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	var errs []error
	for _, step := range slices.Backward(d.closers) {
		errs = append(errs, step(ctx))
	}
	d.closers = nil
	return errors.Join(errs...)
}

// URL returns the address of the NATS server, without any login in it.
func (d *Daemon) URL() string {
	if d.broker != nil {
		return d.broker.URL()
	}
	return d.config.Load().NATS.URL.String()
}

// WebSocketURL returns the address of the embedded server's listener for browsers, or "".
func (d *Daemon) WebSocketURL() string {
	if d.broker == nil {
		return ""
	}
	return d.broker.WebSocketURL()
}

// HTTPURL returns the address of the web pages, or "" if they are off.
func (d *Daemon) HTTPURL() string { return d.httpURL }

// Ready says why the daemon cannot take input, or returns nil.
func (d *Daemon) Ready() error {
	switch {
	case !d.running.Load():
		return errNotRunning
	case !d.link.control.IsConnected() || !d.link.samples.IsConnected() || !d.link.marks.IsConnected():
		return errors.New("not connected to the NATS server")
	case d.storageError() != nil:
		return d.storageError()
	case !d.keeper.Stored():
		return errors.New("JetStream does not answer")
	case d.channels.IsReadingAlerts():
		return errors.New("reading the alerts that are raised")
	}
	if loading := d.regions.Loading(); len(loading) > 0 {
		return fmt.Errorf("loading the regions %q", loading)
	}
	return nil
}

// runTimers does the periodic work.
func (d *Daemon) runTimers(ctx context.Context) {
	housekeeping, status := time.Tick(100*time.Millisecond), time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-housekeeping:
			d.channels.Tick(time.Now())
		case <-status:
			d.publishStatus(time.Now())
			d.bus.Errors.Sweep(time.Now())
		}
	}
}

func (d *Daemon) publishStatus(now time.Time) {
	if !d.bus.Conn.IsConnected() {
		return
	}
	var statuses []history.Status
	for _, report := range d.channels.Reports(now) {
		statuses = append(statuses, history.Status{LabStatus: &report.Status, Failures: report.LastFailures})
	}
	d.past.lab.Statuses(statuses)
	for _, status := range statuses {
		d.bus.Publish(d.bus.Subjects.Status(wire.Lab, status.Rig, status.Channel), status.LabStatus)
	}
	for _, report := range d.regions.Reports(now) {
		d.bus.Publish(d.bus.Subjects.Status(wire.Catalog, report.Status.Region), report.Status)
	}
}
