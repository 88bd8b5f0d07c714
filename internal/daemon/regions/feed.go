package regions

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

const (
	listedRejections = 1000 // in one answer
	trimEvery        = 500  // writes
)

func feedLease(name string) string { return "the feed " + name }

// feed takes one subject's events. Every instance that reads the subject stores them, and regions
// ignore the repeats. A queue group would not do: it favours the member on the sender's server,
// even if that member is frozen.
type feed struct {
	service      *Service
	name         string
	zone         atomic.Pointer[time.Location]
	lease        *lease.Lease // only tells other instances that the feed is read
	subscription *nats.Subscription
	cancel       context.CancelFunc
	done         chan struct{}

	stored repeats
	writes int

	mu            sync.Mutex
	rejected      int64
	lastRejection string
}

// write holds the messages that go to disk together.
type write struct {
	batch   catalog.Batch
	answers []answer
}

type answer struct {
	inbox string
	wire.EventsAck
}

func (s *Service) startFeed(name string, zone *time.Location) (*feed, error) {
	subscription, err := s.bus.Conn.SubscribeSync(s.bus.Subjects.Events(name))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &feed{
		service: s, name: name, lease: s.keeper.Claim(feedLease(name), nil),
		subscription: subscription, cancel: cancel, done: make(chan struct{}),
	}
	f.zone.Store(zone)
	go f.run(ctx)
	return f, nil
}

func (f *feed) drain(ctx context.Context) {
	if !f.service.bus.Conn.IsConnected() || f.subscription.Drain() != nil {
		f.cancel()
	}
	defer context.AfterFunc(ctx, f.cancel)()
	<-f.done
	f.cancel()
	f.lease.Release()
}

// run stores the feed's messages. Those that arrive in time order during one write share the next.
func (f *feed) run(ctx context.Context) {
	defer close(f.done)
	var open *write
	for {
		if waiting, _, _ := f.subscription.Pending(); waiting <= 0 && open != nil {
			f.commit(ctx, open)
			open = nil
		}
		msg, err := f.subscription.NextMsgWithContext(ctx)
		switch {
		case ctx.Err() != nil || errors.Is(err, nats.ErrBadSubscription) || errors.Is(err, nats.ErrConnectionClosed):
			return
		case errors.Is(err, nats.ErrSlowConsumer):
			err = errors.New("events came faster than they could be stored, and some were lost: send them as requests")
			fallthrough
		case err != nil:
			f.reject(1, err)
			continue
		}
		batch, ack := f.check(msg.Data)
		if open != nil && !open.continuedBy(batch) {
			f.commit(ctx, open)
			open = nil
		}
		if !ack.OK {
			f.service.bus.Reply(bus.Inbox(msg), ack)
			continue
		}
		if open == nil {
			open = &write{}
		}
		open.batch.Events, open.batch.Heartbeat = append(open.batch.Events, batch.Events...), batch.Heartbeat
		open.answers = append(open.answers, answer{bus.Inbox(msg), ack})
	}
}

// continuedBy reports whether joining next to the write would leave a region's forecasts the same.
func (w *write) continuedBy(next catalog.Batch) bool {
	events := w.batch.Events
	return w.batch.Heartbeat.IsZero() && len(events) > 0 && len(next.Events) > 0 &&
		len(events)+len(next.Events) <= store.BatchEvents && next.Events[0].Time.After(events[len(events)-1].Time)
}

// check returns a message's good events in time order, and the answer for when they are stored.
func (f *feed) check(data []byte) (catalog.Batch, wire.EventsAck) {
	batch, err := format.Parse(data, format.Options{Zone: f.zone.Load()})
	if err != nil {
		err = fmt.Errorf("the message cannot be read: %w", err)
		f.reject(1, err)
		return batch, wire.EventsAck{Ack: wire.Refusal(wire.CodeBadRequest, err)}
	}
	batch = forecast.Screen(batch, time.Now())
	catalog.Sort(batch.Events)
	ack := wire.EventsAck{Ack: wire.Ack{OK: true}, Stored: len(batch.Events), Rejected: len(batch.Rejected)}
	if ack.Rejected == 0 {
		return batch, ack
	}
	for _, rejection := range batch.Rejected[:min(ack.Rejected, listedRejections)] {
		ack.Rejections = append(ack.Rejections, fmt.Sprintf("%.300s", rejection))
	}
	cause := errors.New(ack.Rejections[len(ack.Rejections)-1])
	f.reject(ack.Rejected, cause)
	if ack.Stored == 0 && batch.Heartbeat.IsZero() {
		ack.Ack = wire.Refusal(wire.CodeBadRequest, cause)
	}
	return batch, ack
}

func (f *feed) commit(ctx context.Context, w *write) {
	events := len(w.batch.Events)
	err := f.store(ctx, w.batch)
	if err != nil {
		f.reject(events, fmt.Errorf("events were not stored: %w", err))
	}
	for _, answer := range w.answers {
		ack := answer.EventsAck
		switch {
		case errors.Is(err, store.ErrFull):
			ack = wire.EventsAck{Ack: wire.Refusal(wire.CodeLimit, err)}
		case err != nil:
			ack = wire.EventsAck{Ack: wire.Refusal(wire.CodeUnavailable, err)}
		}
		f.service.bus.Reply(answer.inbox, ack)
	}
}

func (f *feed) store(ctx context.Context, batch catalog.Batch) error {
	st, b := f.service.store, f.service.bus
	var remember func()
	batch.Events, remember = f.stored.leaveOut(batch.Events, b.Conn.Stats().Reconnects)
	if err := st.Append(ctx, f.name, batch); err != nil {
		return err
	}
	remember()
	if f.writes++; f.writes%trimEvery == 1 {
		if err := st.Trim(ctx, f.name); err != nil {
			b.Errors.Report("JetStream", err)
		}
	}
	return nil
}

func (f *feed) reject(count int, cause error) {
	f.service.bus.Errors.Report("feed "+f.name, cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rejected += int64(count)
	f.lastRejection = cause.Error()
}

func (f *feed) rejections() (count int64, last string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.rejected, f.lastRejection
}
