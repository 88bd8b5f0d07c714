package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
)

const (
	// BatchEvents is the most events in a stored message. It bounds their forecasts too.
	BatchEvents = 500
	// keptHeartbeats is how many of a feed's heartbeats a trim keeps. Only the newest
	// matters to a replay; the rest let a region that lags still see each one.
	keptHeartbeats = 1000
)

// ErrFull means that the events have reached their size limit.
var ErrFull = errors.New("the event store is full: raise storage.events_mib")

// storedBatch and storedEvent are format 1 of a feed's messages, in gob. They are kept apart
// from the catalog types so that no change there can alter what is on disk.
type storedBatch struct {
	Events    []storedEvent
	Heartbeat time.Time
}

// The last token of a batch's subject. A repeat says only that the feed is alive.
const (
	eventsKind    = "events"
	heartbeatKind = "heartbeats"
	repeatKind    = "repeats"
)

func (b storedBatch) kind() string {
	switch {
	case len(b.Events) > 0:
		return eventsKind
	case !b.Heartbeat.IsZero():
		return heartbeatKind
	}
	return repeatKind
}

type storedEvent struct {
	ID                  string
	IDs                 []string
	Time, Updated       time.Time
	Latitude, Longitude float64
	Depth               float64
	Mag                 float64
	Type                string
	Deleted             bool
}

// Entry is a stored batch.
type Entry struct {
	catalog.Batch
	Sequence uint64
	Stored   time.Time
}

// Append stores a batch, in as many messages as it takes, and returns once all are on disk.
func (s *Store) Append(ctx context.Context, feed string, batch catalog.Batch) error {
	stored := storedBatch{Events: make([]storedEvent, len(batch.Events)), Heartbeat: batch.Heartbeat.UTC()}
	for i, event := range batch.Events {
		event.Time, event.Updated = event.Time.UTC(), event.Updated.UTC()
		stored.Events[i] = storedEvent(event)
	}
	return s.appendStored(ctx, feed, stored)
}

func (s *Store) appendStored(ctx context.Context, feed string, batch storedBatch) error {
	split := func(n int) error {
		if err := s.appendStored(ctx, feed, storedBatch{Events: batch.Events[:n]}); err != nil {
			return err
		}
		return s.appendStored(ctx, feed, storedBatch{Events: batch.Events[n:], Heartbeat: batch.Heartbeat})
	}
	if len(batch.Events) > BatchEvents {
		return split(BatchEvents)
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(batch); err != nil {
		return err
	}
	if int64(data.Len()) > s.js.Conn().MaxPayload()/2 && len(batch.Events) > 1 {
		return split(len(batch.Events) / 2)
	}
	_, err := s.publish(ctx, s.events, s.subjects.Store("feeds", feed, batch.kind()), data.Bytes())
	// The server has one error code for every refusal to store, so look at the stream's size.
	if _, refused := errors.AsType[*jetstream.APIError](err); refused && !s.hasRoom(ctx, data.Len()) {
		return ErrFull
	}
	return err
}

// hasRoom reports whether the stream of events can take a payload. It is true if that is not known.
func (s *Store) hasRoom(ctx context.Context, payload int) bool {
	const overhead = 512 // more than a message's subject, headers and framing
	stream, err := s.js.Stream(ctx, s.events)
	if err != nil {
		return true
	}
	info := stream.CachedInfo()
	return info.Config.MaxBytes < 0 || int64(info.State.Bytes)+int64(payload)+overhead < info.Config.MaxBytes
}

// Trim drops a feed's old batches that hold no events, which would otherwise fill the store.
func (s *Store) Trim(ctx context.Context, feed string) error {
	stream, err := s.js.Stream(ctx, s.events)
	if err != nil {
		return explain(s.events, err)
	}
	purge := func(kind string, keep uint64) error {
		return stream.Purge(ctx, jetstream.WithPurgeSubject(s.subjects.Store("feeds", feed, kind)), jetstream.WithPurgeKeep(keep))
	}
	return errors.Join(purge(heartbeatKind, keptHeartbeats), purge(repeatKind, 1))
}

// End returns the sequence of a feed's newest batch, or 0.
func (s *Store) End(ctx context.Context, feed string) (uint64, error) {
	msg, err := s.last(ctx, s.events, s.subjects.Store("feeds", feed, "*"))
	if msg == nil {
		return 0, err
	}
	return msg.Sequence, nil
}

// Replay visits a feed's batches in order, up to sequence last.
func (s *Store) Replay(ctx context.Context, feed string, last uint64, visit func(Entry)) error {
	if last == 0 {
		return nil
	}
	return s.scan(ctx, s.events, s.subjects.Store("feeds", feed, "*"), 1, last, func(_ uint64, msg jetstream.Msg) error {
		entry, err := decodeEntry(msg)
		if err == nil {
			visit(entry)
		}
		return err
	})
}

// Follow visits a feed's batches after sequence after, as they come, until ctx ends or visit fails.
func (s *Store) Follow(ctx context.Context, feed string, after uint64, visit func(Entry) error) error {
	consumer, err := s.js.OrderedConsumer(ctx, s.events, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{s.subjects.Store("feeds", feed, "*")},
		DeliverPolicy:  jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
	})
	if err != nil {
		return explain(s.events, err)
	}
	// A short heartbeat finds out soon that the server which held the consumer has gone.
	messages, err := consumer.Messages(jetstream.PullMaxMessages(pullMessages), jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return explain(s.events, err)
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for {
		msg, err := messages.Next()
		if err != nil {
			return err
		}
		entry, err := decodeEntry(msg)
		if err != nil {
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
}

func decodeEntry(msg jetstream.Msg) (Entry, error) {
	position, err := msg.Metadata()
	if err != nil {
		return Entry{}, err
	}
	var stored storedBatch
	if err := gob.NewDecoder(bytes.NewReader(msg.Data())).Decode(&stored); err != nil {
		return Entry{}, fmt.Errorf("%w: batch %d of events: %w", ErrDamaged, position.Sequence.Stream, err)
	}
	entry := Entry{Sequence: position.Sequence.Stream, Stored: position.Timestamp}
	entry.Heartbeat, entry.Events = stored.Heartbeat, slices.Grow(entry.Events, len(stored.Events))
	for _, event := range stored.Events {
		entry.Events = append(entry.Events, catalog.Event(event))
	}
	return entry, nil
}
