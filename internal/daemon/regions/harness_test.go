package regions_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

const day = 24 * time.Hour

// site is a real NATS server, with a client that collects what the regions publish.
type site struct {
	t         *testing.T
	url       string
	client    *nats.Conn
	storage   config.Storage
	options   []nats.Option // of the instances' connections
	forecasts *natstest.Inbox[wire.CatalogPrediction]
	alerts    *natstest.Inbox[wire.Alert]
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, url: natstest.Start(t).ClientURL(), storage: config.Default().Storage}
	s.client = natstest.Connect(t, s.url)
	s.forecasts = natstest.Collect[wire.CatalogPrediction](t, s.client, "streamd.predictions.>")
	s.alerts = natstest.Collect[wire.Alert](t, s.client, "streamd.alerts.>")
	return s
}

// instance is one daemon's regions.
type instance struct {
	*regions.Service
	t        *testing.T
	conn     *nats.Conn
	store    *store.Store
	stop     func()
	drainErr error
}

func chile() map[string]config.Region {
	return map[string]config.Region{"chile": config.DefaultRegion("chile")}
}

func (s *site) settings(wanted map[string]config.Region) regions.Settings {
	s.t.Helper()
	settings, err := regions.LoadSettings(&config.Config{Regions: wanted}, idlePoller)
	must(s.t, err)
	return settings
}

func (s *site) start(wanted map[string]config.Region) *instance {
	t := s.t
	t.Helper()
	i := &instance{t: t, conn: natstest.Connect(t, s.url, s.options...)}
	b := &bus.Bus{Conn: i.conn, Subjects: wire.DefaultPrefix, Instance: "test", Log: zerolog.Nop(), Errors: bus.NewErrorLog(zerolog.Nop())}
	var err error
	i.store, err = store.New(i.conn, b.Subjects, s.storage, func() error { return nil })
	must(t, err)
	keeper, err := lease.NewKeeper(t.Context(), b, i.store.Ensure)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() { keeper.Run(ctx) })
	i.Service, err = regions.Start(b, i.store, keeper, s.settings(wanted))
	must(t, err)
	i.stop = sync.OnceFunc(func() {
		i.drainErr = i.Drain(ctx)
		_ = i.conn.Flush() // a test may have closed it
		cancel()
		keeping.Wait()
	})
	t.Cleanup(i.stop)
	must(t, i.conn.Flush())
	return i
}

// await returns the region's report once it matches.
func (i *instance) await(region, what string, match func(regions.Report) bool) (found regions.Report) {
	i.t.Helper()
	natstest.Eventually(i.t, what, func() bool {
		for _, found = range i.Reports(time.Now()) {
			if found.Status.Region == region && match(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (i *instance) awaitEvent(id string) regions.Report {
	i.t.Helper()
	return i.await("chile", "a forecast from "+id, func(r regions.Report) bool { return r.Latest.EventID == id })
}

func (s *site) ask(feed string, b catalog.Batch) wire.EventsAck {
	s.t.Helper()
	return natstest.Ask[wire.EventsAck](s.t, s.client, "streamd.events."+feed, format.Marshal(b))
}

func (s *site) send(events ...catalog.Event) {
	s.t.Helper()
	if ack := s.ask("chile", catalog.Batch{Events: events}); !ack.OK || ack.Stored != len(events) {
		s.t.Fatalf("sent %d events, and the answer is %+v", len(events), ack)
	}
}

// history returns three simulated years of central Chile, which end two days ago.
func history(t *testing.T) []catalog.Event {
	t.Helper()
	end := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	events, err := sim.Catalog(sim.DefaultCatalogConfig(end.AddDate(-3, 0, 0), end))
	must(t, err)
	shift := time.Since(end).Truncate(time.Second) - 2*day
	for i := range events {
		events[i].Time = events[i].Time.Add(shift)
	}
	return events
}

func quake(id string, ago time.Duration, magnitude float64) catalog.Event {
	return catalog.Event{ID: id, Time: time.Now().Add(-ago).Truncate(time.Second), Latitude: -34, Longitude: -71.5, Depth: 20, Mag: magnitude}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// idlePoller leaves the sending to the test. Its source is the region's fdsn setting.
func idlePoller(settings config.Region, _ catalog.Region) (regions.Poller, error) {
	return regions.Poller{Source: string(settings.FDSN), Run: func(context.Context, *bus.Bus) error { return nil }}, nil
}
