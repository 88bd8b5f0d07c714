package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// pullMessages bounds what a reader has in flight. With a limit in bytes,
	// the library would allocate room for a million messages.
	pullMessages = 32
	// stallTimeout ends a scan whose remaining messages do not come.
	stallTimeout = 10 * time.Second
)

// newConsumer reads a subject from sequence first on. The server removes it once it is no longer used.
func (s *Store) newConsumer(ctx context.Context, name, subject string, first uint64) (jetstream.Consumer, error) {
	return s.js.CreateConsumer(ctx, name, jetstream.ConsumerConfig{
		FilterSubject: subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: first,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	})
}

// scan visits the messages on subject from sequence first to last, both included, or until there are no more.
func (s *Store) scan(ctx context.Context, name, subject string, first, last uint64, visit func(seq uint64, msg jetstream.Msg) error) error {
	consumer, err := s.newConsumer(ctx, name, subject, first)
	if err != nil {
		return explain(name, err)
	}
	defer s.js.DeleteConsumer(ctx, name, consumer.CachedInfo().Name) //nolint:errcheck // it expires anyway
	if consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(pullMessages))
	if err != nil {
		return explain(name, err)
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for seen := uint64(1); ; seen++ {
		msg, err := messages.Next(jetstream.NextMaxWait(stallTimeout))
		if err != nil {
			return explain(name, cmp.Or(ctx.Err(), err))
		}
		position, err := delivery(msg, seen)
		if err != nil || position.Sequence.Stream > last {
			return err
		}
		if err := visit(position.Sequence.Stream, msg); err != nil || position.Sequence.Stream == last || position.NumPending == 0 {
			return err
		}
	}
}

// delivery returns the position of a message that should be a consumer's nth.
func delivery(msg jetstream.Msg, n uint64) (*jetstream.MsgMetadata, error) {
	position, err := msg.Metadata()
	if err == nil && position.Sequence.Consumer != n {
		return nil, fmt.Errorf("a message of the JetStream stream %s was lost in transit", position.Stream)
	}
	return position, err
}

// tail returns the newest limit items on a subject, oldest first, where split gives a message's
// items. JetStream reads only forwards, so it reads ever longer stretches back from the end.
// A message may hold hundreds of items, so only those that are needed are split.
func tail[T any](ctx context.Context, s *Store, name, subject string, limit int, split func([]byte) ([]T, error)) ([]T, error) {
	newest, err := s.last(ctx, name, subject)
	if newest == nil {
		return nil, err
	}
	var items []T // newest first
	for end, length := newest.Sequence, uint64(16); end > 0 && len(items) < limit; length *= 4 {
		start := end - min(end, length)
		var stretch []jetstream.RawStreamMsg
		err := s.scan(ctx, name, subject, start+1, end, func(seq uint64, msg jetstream.Msg) error {
			if stretch = append(stretch, jetstream.RawStreamMsg{Sequence: seq, Data: msg.Data()}); len(stretch) > limit-len(items) {
				start, stretch = stretch[0].Sequence, stretch[1:]
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i := len(stretch) - 1; i >= 0 && len(items) < limit; i-- {
			more, err := split(stretch[i].Data)
			if err != nil {
				return nil, err
			}
			slices.Reverse(more)
			items = append(items, more...)
		}
		end = start
	}
	items = items[:min(len(items), limit)]
	slices.Reverse(items)
	return items, nil
}
