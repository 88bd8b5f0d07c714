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
	// maxWriteEvents bounds how many events wait for one another's write.
	maxWriteEvents = 10 * store.BatchEvents
	// With more than floodMessages waiting, a write keeps only the newest of its heartbeats.
	floodMessages = 200
)

func feedLease(name string) string { return "the feed " + name }

// feed takes one subject's events. Every instance that reads the subject stores whatever the others
// have not. A queue group would not do: it favours the member on the sender's server, even if
// that member is frozen.
type feed struct {
	service      *Service
	name         string
	zone         atomic.Pointer[time.Location]
	lease        *lease.Lease // only tells other instances that the feed is read
	subscription *nats.Subscription
	cancel       context.CancelFunc
	done         chan struct{}

	writer  *store.Writer
	dropped int // messages that the subscription has dropped, as far as they are counted
	// lost counts the messages that came since stopping was set, or were waiting then, and
	// that were neither stored nor answered.
	lost     int
	stopping atomic.Bool

	mu            sync.Mutex
	rejected      int64
	lastRejection string
}

// write holds the messages that go to disk together.
type write struct {
	source  string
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
		subscription: subscription, cancel: cancel, done: make(chan struct{}), writer: s.store.Writer(name),
	}
	f.zone.Store(zone)
	go f.run(ctx)
	return f, nil
}

// drain stores the messages that have arrived, as far as ctx allows, and reports those that it could not keep.
func (f *feed) drain(ctx context.Context) error {
	f.stopping.Store(true)
	if !f.service.bus.Conn.IsConnected() || f.subscription.Drain() != nil {
		f.cancel()
	}
	defer context.AfterFunc(ctx, f.cancel)()
	<-f.done
	f.cancel()
	f.lease.Release()
	if f.lost > 0 {
		return fmt.Errorf("up to %d messages of the feed %s were not stored before it stopped: send them again", f.lost, f.name)
	}
	return nil
}

// run stores the feed's messages. Those that arrive during one write share the next.
func (f *feed) run(ctx context.Context) {
	defer close(f.done)
	var open write
	for {
		waiting := f.countWaiting()
		if ctx.Err() != nil {
			f.lose(waiting+len(open.answers), errors.New("the feed was stopped"))
			return
		}
		endsWithHeartbeat := !open.batch.Heartbeat.IsZero() && waiting <= floodMessages
		if waiting == 0 || endsWithHeartbeat || max(len(open.batch.Events), len(open.answers)) >= maxWriteEvents {
			f.commit(ctx, &open)
		}
		msg, err := f.subscription.NextMsgWithContext(ctx)
		switch {
		case errors.Is(err, nats.ErrBadSubscription) || errors.Is(err, nats.ErrConnectionClosed):
			f.commit(ctx, &open)
			return
		case err == nil:
			f.take(ctx, &open, msg)
		case ctx.Err() == nil && !errors.Is(err, nats.ErrSlowConsumer): // countWaiting counts what that loses
			f.reject(1, err)
		}
	}
}

// countWaiting returns the number of messages in the subscription, and counts those that it has dropped.
func (f *feed) countWaiting() int {
	if dropped, _ := f.subscription.Dropped(); dropped > f.dropped {
		f.lose(dropped-f.dropped, errors.New("they came faster than they could be stored: send them as requests"))
		f.dropped = dropped
	}
	waiting, _, _ := f.subscription.Pending()
	return max(waiting, 0)
}

func (f *feed) lose(messages int, cause error) {
	if messages > 0 {
		f.reject(messages, fmt.Errorf("%d messages were lost: %w", messages, cause))
	}
	if f.stopping.Load() {
		f.lost += messages
	}
}

// take adds a message to the open write, in whatever order its events come.
func (f *feed) take(ctx context.Context, open *write, msg *nats.Msg) {
	batch, ack := f.check(msg.Data)
	source := fmt.Sprintf("%.64s", msg.Header.Get(wire.HeaderSource))
	if !ack.OK {
		if len(open.answers) == 0 {
			f.service.bus.Reply(bus.Inbox(msg), ack)
			return
		}
		batch, source = catalog.Batch{}, open.source // its answer waits its turn
	}
	if source != open.source {
		f.commit(ctx, open)
	}
	open.source, open.batch.Events = source, append(open.batch.Events, batch.Events...)
	if batch.Heartbeat.After(open.batch.Heartbeat) {
		open.batch.Heartbeat = batch.Heartbeat
	}
	open.answers = append(open.answers, answer{bus.Inbox(msg), ack})
}

// check returns a message's good events, and the answer for when they are stored.
func (f *feed) check(data []byte) (catalog.Batch, wire.EventsAck) {
	batch, err := format.Parse(data, format.Options{Zone: f.zone.Load()})
	if err != nil {
		err = fmt.Errorf("the message cannot be read: %w", err)
		f.reject(1, err)
		return batch, wire.EventsAck{Ack: wire.Refusal(wire.CodeBadRequest, err)}
	}
	batch = forecast.Screen(batch, time.Now())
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

// commit stores the write, answers its messages and empties it.
func (f *feed) commit(ctx context.Context, w *write) {
	if len(w.answers) == 0 {
		return
	}
	catalog.Sort(w.batch.Events)
	err := f.writer.Append(ctx, w.source, w.batch)
	code := wire.CodeUnavailable
	if errors.Is(err, store.ErrFull) {
		code = wire.CodeLimit
	}
	if err != nil {
		f.reject(len(w.batch.Events), fmt.Errorf("events were not stored: %w", err))
	}
	for _, answer := range w.answers {
		if err != nil && answer.OK {
			answer.EventsAck = wire.EventsAck{Ack: wire.Refusal(code, err)}
			if answer.inbox == "" && f.stopping.Load() {
				f.lost++
			}
		}
		f.service.bus.Reply(answer.inbox, answer.EventsAck)
	}
	*w = write{}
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
