// Package regions serves the catalogue half. A feed checks events and stores
// them; a region follows its feed's stored batches and issues forecasts.
package regions

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

// storeTimeout bounds one exchange with JetStream.
const storeTimeout = 5 * time.Second

// Service is safe for concurrent use, except for Configure and Drain, which must not overlap.
type Service struct {
	bus          *bus.Bus
	store        *store.Store
	keeper       *lease.Keeper
	fitting      chan struct{} // holds a value while a region fits its model
	strays       *nats.Subscription
	stopSweeping func()

	mu      sync.Mutex
	feeds   map[string]*feed
	regions map[string]*region
}

// Start subscribes to the regions' feeds, and serves each region whenever this instance owns it.
func Start(b *bus.Bus, st *store.Store, keeper *lease.Keeper, settings Settings) (*Service, error) {
	s := &Service{bus: b, store: st, keeper: keeper, fitting: make(chan struct{}, 1), feeds: map[string]*feed{}, regions: map[string]*region{}}
	err := s.Configure(settings)
	s.stopSweeping = routine.Start(s.sweep)
	if err != nil {
		return s, err
	}
	s.strays, err = b.Conn.Subscribe(b.Subjects.Events(">"), s.refuseStray)
	return s, err
}

// Configure starts, stops and restarts regions to match settings. Their events are stored, so none is lost.
func (s *Service) Configure(settings Settings) error {
	s.mu.Lock()
	feeds, regions := maps.Clone(s.feeds), maps.Clone(s.regions)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.feeds, s.regions = feeds, regions
		s.mu.Unlock()
	}()

	for name, r := range regions {
		if !r.settings.equal(settings[name]) {
			served := r.view.Load() != nil
			r.stop()
			if served && settings[name] == nil {
				s.retireRemoved(name)
			}
			delete(regions, name)
		}
	}
	read := map[string]bool{}
	for name, wanted := range settings {
		read[wanted.Feed] = true
		if feeds[wanted.Feed] == nil {
			f, err := s.startFeed(wanted.Feed, wanted.zone)
			if err != nil {
				return err
			}
			feeds[wanted.Feed] = f
		}
		feeds[wanted.Feed].zone.Store(wanted.zone)
		if regions[name] == nil {
			regions[name] = s.startRegion(name, wanted, feeds[wanted.Feed])
		}
	}
	for name, f := range feeds {
		if !read[name] {
			ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
			_ = f.drain(ctx) // the feed has logged what it lost
			cancel()
			delete(feeds, name)
		}
	}
	return nil
}

// refuseStray answers for a feed that no region of any instance reads.
func (s *Service) refuseStray(msg *nats.Msg) {
	_, path := s.bus.Subjects.Split(msg.Subject)
	name := path[0]
	s.mu.Lock()
	known := slices.Sorted(maps.Keys(s.feeds))
	s.mu.Unlock()
	if len(path) == 1 {
		if slices.Contains(known, name) {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		if taken, err := s.keeper.Taken(ctx, feedLease(name)); taken || err != nil {
			return
		}
	}
	err := fmt.Errorf("no region reads %.100q, so its events are set aside; this instance reads the feeds %q", msg.Subject, known)
	s.bus.Errors.Report("unknown feeds", err)
	s.bus.Refused(msg.Subject, err)
	s.bus.Reply(bus.Inbox(msg), wire.EventsAck{Ack: wire.Refusal(wire.CodeUnknownFeed, err)})
}

// Reconnected must be called after a reconnection. The server may have come back with
// less than it had, so each region is loaded again from what it has now.
func (s *Service) Reconnected() {
	for _, r := range s.allRegions() {
		if reload := r.reload.Load(); reload != nil {
			(*reload)()
		}
	}
}

// Drain stores the events already received, issues their forecasts, and stops.
// It returns an error if any of those events could not be kept.
func (s *Service) Drain(ctx context.Context) error {
	s.stopSweeping()
	_ = s.strays.Unsubscribe() // fails only if there is nothing left to stop
	losses := make(chan error)
	for _, f := range s.feeds { // side by side, so that a flooded feed leaves the others their time
		go func() { losses <- f.drain(ctx) }()
	}
	var err error
	for range s.feeds {
		err = errors.Join(err, <-losses)
	}
	for _, r := range s.regions {
		r.catchUp(ctx)
		r.stop()
	}
	return err
}

// Reports returns a report for each region that this instance serves.
func (s *Service) Reports(now time.Time) []Report {
	var reports []Report
	for _, r := range s.allRegions() {
		if report, ok := r.report(now); ok {
			reports = append(reports, report)
		}
	}
	return reports
}

// Loading returns the regions that are this instance's to serve, or may be, and are not served yet.
func (s *Service) Loading() []string {
	var names []string
	for _, r := range s.allRegions() {
		if r.lease.State() != lease.Standby && r.view.Load() == nil {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Service) region(name string) *region {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.regions[name]
}

func (s *Service) allRegions() []*region {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.regions))
}
