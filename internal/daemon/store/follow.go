package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A follower that has heard nothing for quietCheck asks whether the feed has moved on without it.
	quietCheck = 5 * time.Second
	// replaceAfter is the pause before a follower's consumer is replaced.
	replaceAfter = 250 * time.Millisecond
)

// Follow visits a feed's batches after sequence after, as they come, until ctx ends or visit fails.
//
// It replaces a consumer that fails or falls silent. The library's ordered consumer would do the first,
// but after the loss of a cluster's node it could deliver nothing for over a minute, and report no error.
func (s *Store) Follow(ctx context.Context, feed string, after uint64, visit func(Entry) error) error {
	for first := true; ; first = false {
		attempt, cancel := context.WithTimeout(ctx, writeTimeout)
		consumer, err := s.newConsumer(attempt, s.events, s.subjects.Store("feeds", feed, "*"), after+1)
		cancel()
		if err == nil {
			if after, err = s.consume(ctx, consumer, feed, after, visit); err != nil {
				return err
			}
		} else if first && !Transient(err) {
			return explain(s.events, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(replaceAfter):
		}
	}
}

// consume returns the sequence of the last batch visited, with no error if only the consumer has failed.
func (s *Store) consume(ctx context.Context, consumer jetstream.Consumer, feed string, after uint64, visit func(Entry) error) (uint64, error) {
	// A short heartbeat finds out soon that the server which held the consumer has gone.
	messages, err := consumer.Messages(jetstream.PullMaxMessages(pullMessages), jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return after, explain(s.events, err)
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for seen := uint64(0); ; {
		msg, err := messages.Next(jetstream.NextMaxWait(quietCheck))
		if errors.Is(err, nats.ErrTimeout) && !s.hasMovedOn(ctx, feed, after) {
			continue
		}
		if seen++; err == nil {
			_, err = delivery(msg, seen)
		}
		if err != nil {
			return after, nil //nolint:nilerr // the caller replaces the consumer
		}
		entry, err := decodeEntry(msg)
		if err == nil {
			err = visit(entry)
		}
		if err != nil {
			return after, err
		}
		after = entry.Sequence
	}
}

func (s *Store) hasMovedOn(ctx context.Context, feed string, after uint64) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	end, err := s.End(ctx, feed)
	return err == nil && end > after
}
