// Package channels serves the lab half: it takes samples from NATS, spreads
// the channels over the cores, and publishes predictions, alerts and status.
package channels

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// Observer is told of each result before it is published. The workers call it, so it must be quick.
type Observer interface {
	Window(*lab.Result)
	Rig(*wire.RigPrediction)
}

// Service is safe for concurrent use.
type Service struct {
	bus        *bus.Bus
	samples    *nats.Conn
	marks      *nats.Conn
	keeper     *lease.Keeper
	observer   Observer
	background *background
	settings   atomic.Pointer[Settings]

	mu            sync.RWMutex
	rigs          map[string]*rig
	subscriptions map[string]*nats.Subscription

	channels                 atomic.Int64 // how many there are
	backlog                  atomic.Int64 // bytes in all their queues
	busyRigs                 atomic.Int64 // those that have some of the backlog
	held                     atomic.Int64 // bytes of the chunks that wait because they came out of order
	openSidings, sidingBytes atomic.Int64
	interrupted              atomic.Bool

	admission *admission
	raised    raisedAlerts
	scheduler *scheduler
	stop      chan struct{}
	workers   sync.WaitGroup
}

// Start subscribes on two connections that carry nothing else, and starts a worker a core.
func Start(b *bus.Bus, samples, marks *nats.Conn, keeper *lease.Keeper, store LearnedStore, observer Observer, settings *Settings) (*Service, error) {
	s := &Service{
		bus: b, samples: samples, marks: marks, keeper: keeper, observer: observer, background: newBackground(store),
		rigs: map[string]*rig{}, subscriptions: map[string]*nats.Subscription{},
		admission: newAdmission(), scheduler: newScheduler(), stop: make(chan struct{}),
	}
	s.raised.alerts = map[[2]string]*raisedAlert{}
	if err := s.Configure(settings); err != nil {
		return nil, err
	}
	for range runtime.GOMAXPROCS(0) {
		s.workers.Go(s.scheduler.work)
	}
	return s, nil
}

// Configure applies settings. Channels keep their samples, and change at their next chunk.
func (s *Service) Configure(settings *Settings) error {
	s.settings.Store(settings)
	s.mu.Lock()
	defer s.mu.Unlock()

	var errs []error
	for _, r := range s.rigs {
		errs = append(errs, r.pipeline.Reconfigure(r.pipelineConfig(), 0))
	}
	subjects := s.bus.Subjects
	wanted := []string{subjects.Samples(">"), subjects.Failures("*"), subjects.Stress("*"), subjects.Inputs("*", "*")}
	if taken := settings.config.TakeRigs; len(taken) > 0 {
		wanted = nil
		for _, rig := range taken {
			wanted = append(wanted, subjects.Samples(rig), subjects.Samples(rig, ">"), subjects.Failures(rig), subjects.Stress(rig), subjects.Inputs(rig, "*"))
		}
	}
	for subject, subscription := range s.subscriptions {
		if !slices.Contains(wanted, subject) {
			errs = append(errs, subscription.Drain())
			delete(s.subscriptions, subject)
			if all := subjects.Samples(">"); subject == all || wanted[0] == all {
				s.Interrupted() // a rig that is still taken changes subscription
			}
		}
	}
	for _, subject := range wanted {
		if s.subscriptions[subject] != nil {
			continue
		}
		conn := s.samples
		if branch, _ := subjects.Split(subject); branch == wire.BranchFailures || branch == wire.BranchStress {
			conn = s.marks
		}
		subscription, err := conn.Subscribe(subject, s.receive)
		if err != nil {
			return err
		}
		s.subscriptions[subject] = subscription
	}
	return errors.Join(errs...)
}

// Interrupted must be called when chunks may have been lost unseen: on a reconnection,
// or when the client library has dropped some. The loss lies behind the chunks that the
// library still holds, so every chunk counts as following it until those are gone.
func (s *Service) Interrupted() { s.interrupted.Store(true) }

func (s *Service) endInterruption() {
	if !s.interrupted.Load() || s.undelivered() > 0 {
		return
	}
	defer s.interrupted.Store(false)
	for _, r := range s.allRigs() {
		r.siding.markLoss()
	}
}

func (s *Service) undelivered() (messages int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for subject, subscription := range s.subscriptions {
		if branch, _ := s.bus.Subjects.Split(subject); branch == wire.BranchSamples {
			waiting, _, _ := subscription.Pending() // -1 once it is closed
			messages += waiting
		}
	}
	return messages
}

// Drain stops taking samples, works off those already received, and stops the workers.
func (s *Service) Drain(ctx context.Context) {
	for _, conn := range []*nats.Conn{s.samples, s.marks} {
		if conn.IsConnected() && conn.Drain() == nil {
			waitFor(ctx, conn.IsClosed)
		}
	}
	waitFor(ctx, func() bool { return s.openSidings.Load() == 0 })
	for _, r := range s.allRigs() {
		r.releaseJoined()
	}
	for _, c := range s.allChannels() {
		c.submit(task{control: c.retire})
	}
	waitFor(ctx, func() bool { return s.backlog.Load()+s.background.saving.Load() == 0 || !s.keeper.Confirmed() })
	close(s.stop)
	s.scheduler.stop()
	s.workers.Wait()
}

func waitFor(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
}

// Backlog returns the bytes that wait to be read, for a worker, or for the chunks before them.
func (s *Service) Backlog() int64 { return s.backlog.Load() + s.held.Load() + s.sidingBytes.Load() }

// OwnedElsewhere reports whether another instance serves a rig.
func (s *Service) OwnedElsewhere(ctx context.Context, rig string) (bool, error) {
	if _, state := s.find(rig, ""); state == lease.Held {
		return false, nil
	}
	return s.keeper.Taken(ctx, rigLease(rig))
}

// find returns a channel, or nil, and the state of its rig's lease: Pending if the rig is unknown.
func (s *Service) find(rig, name string) (*channel, lease.State) {
	s.mu.RLock()
	r := s.rigs[rig]
	s.mu.RUnlock()
	if r == nil {
		return nil, lease.Pending
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.channels[name], r.lease.State()
}

func (s *Service) allRigs() []*rig {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.rigs))
}

func (s *Service) allChannels() []*channel {
	var channels []*channel
	for _, r := range s.allRigs() {
		channels = append(channels, r.allChannels()...)
	}
	return channels
}
