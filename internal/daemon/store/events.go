package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
)

// BatchEvents is the most events in a stored message. It bounds their forecasts too.
const BatchEvents = 500

// The last token of a batch's subject.
const (
	eventsKind    = "events"
	heartbeatKind = "heartbeats"
)

// storedBatch and storedEvent are format 1 of a feed's messages, in gob. They are kept apart
// from the catalog types so that no change there can alter what is on disk.
type storedBatch struct {
	Events    []storedEvent
	Heartbeat time.Time

	// These are optional, since gob skips the fields that only one side knows.
	Source      string
	Received    time.Time
	BytesBefore int64 // the room that the feed's earlier batches of events take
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

func (b storedBatch) encode() ([]byte, error) {
	b.Received = time.Now().UTC()
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(b)
	return data.Bytes(), err
}

func decodeBatch(data []byte, sequence uint64) (batch storedBatch, err error) {
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&batch); err != nil {
		return batch, fmt.Errorf("%w: batch %d of events: %w", ErrDamaged, sequence, err)
	}
	return batch, nil
}

func (b storedBatch) events() []catalog.Event {
	events := slices.Grow([]catalog.Event(nil), len(b.Events))
	for _, e := range b.Events {
		events = append(events, catalog.Event{
			ID: e.ID, IDs: e.IDs, Time: e.Time, Updated: e.Updated, Latitude: e.Latitude, Longitude: e.Longitude,
			Depth: e.Depth, Mag: e.Mag, Type: e.Type, Deleted: e.Deleted,
		})
	}
	return events
}

// Entry is a stored batch.
type Entry struct {
	catalog.Batch
	Sequence uint64
	// Waiting counts the feed's later batches that were stored when this one was read.
	Waiting uint64
	// Source names the poller that sent the batch, if one did.
	Source string
	// Received is by the clock of the daemon that stored the batch, or else by the server's.
	Received time.Time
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
func (s *Store) Replay(ctx context.Context, feed string, last uint64, visit func(Entry) error) error {
	if last == 0 {
		return nil
	}
	return s.scan(ctx, s.events, s.subjects.Store("feeds", feed, "*"), 1, last, func(_ uint64, msg jetstream.Msg) error {
		entry, err := decodeEntry(msg)
		if err != nil {
			return err
		}
		return visit(entry)
	})
}

func decodeEntry(msg jetstream.Msg) (Entry, error) {
	position, err := msg.Metadata()
	if err != nil {
		return Entry{}, err
	}
	stored, err := decodeBatch(msg.Data(), position.Sequence.Stream)
	return Entry{
		Batch:    catalog.Batch{Events: stored.events(), Heartbeat: stored.Heartbeat},
		Sequence: position.Sequence.Stream, Waiting: position.NumPending, Source: stored.Source, Received: cmp.Or(stored.Received, position.Timestamp),
	}, err
}
