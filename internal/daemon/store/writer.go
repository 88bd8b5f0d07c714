package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
)

const (
	// A feed may hold at most shareOfFree times the room that is still free. One feed
	// alone therefore stops at 80% of the store, and leaves the rest to the others.
	shareOfFree = 4
	// messageOverhead is about what a message's subject, headers and framing take.
	messageOverhead = 200
	// maxUnchecked is the most bytes that a feed writes between two looks at the room that is free.
	maxUnchecked = 64 << 10
	// lookBack is how many of the stream's messages a new writer looks through for the versions that are stored.
	lookBack = 2000
	// maxConflicts bounds the tries at one write while other instances keep writing first.
	maxConflicts = 200

	trimEvery = 500 // heartbeats
	// keptHeartbeats is how many of a feed's heartbeats a trim keeps. Only the newest
	// matters to a replay; the rest let a region that lags still see each one.
	keptHeartbeats = 1000
	// maxSources bounds the pollers of one feed that are told apart, since senders name them.
	maxSources = 2000
)

// ErrFull means that a feed has taken its share of the room for events.
var ErrFull = errors.New("the feed has filled its share of the event store: raise storage.events_mib")

// Writer stores what is new in one feed's batches. It is not safe for concurrent use.
//
// Every instance that reads a feed has a writer for it. Each write names the batch that it
// expects to follow, so when two instances store the same events, one of them is refused.
// It then reads what the other has stored, and finds that nothing is left to write.
type Writer struct {
	store *Store
	feed  string

	known      *versions // nil until the stream has been read
	reconnects uint64
	last       uint64 // the sequence of the feed's newest batch of events
	bytes      int64  // the room that the feed's events take up to there
	spare      int64  // how much more it may write before it asks for the stream's size again
	full       bool

	newestHeartbeat map[string]time.Time // by source
	heartbeats      int
}

// Writer returns a writer of a feed.
func (s *Store) Writer(feed string) *Writer { return &Writer{store: s, feed: feed} }

// Append returns once all that is new in the batch is on disk. The events must be in the order
// of [catalog.Sort]. source names the poller that sent them, if one did.
func (w *Writer) Append(ctx context.Context, source string, batch catalog.Batch) error {
	// After a reconnection, the server may have less than it had.
	if reconnects := w.store.js.Conn().Stats().Reconnects; reconnects != w.reconnects {
		*w = Writer{store: w.store, feed: w.feed, reconnects: reconnects}
	}
	if w.newestHeartbeat == nil || len(w.newestHeartbeat) > maxSources {
		w.newestHeartbeat = map[string]time.Time{}
	}
	heartbeat := batch.Heartbeat
	if !heartbeat.After(w.newestHeartbeat[source]) {
		heartbeat = time.Time{}
	}
	sent := false // whether the heartbeat went with the last events
	for events := batch.Events; len(events) > 0; {
		n := min(len(events), BatchEvents)
		piece := storedBatch{Source: source}
		if n == len(events) {
			piece.Heartbeat = heartbeat.UTC()
		}
		var err error
		if sent, err = w.appendEvents(ctx, piece, events[:n]); err != nil {
			return err
		}
		events = events[n:]
	}
	if heartbeat.IsZero() {
		return nil
	}
	if !sent {
		if err := w.appendHeartbeat(ctx, storedBatch{Source: source, Heartbeat: heartbeat.UTC()}); err != nil {
			return err
		}
	}
	w.newestHeartbeat[source] = heartbeat
	return nil
}

// appendEvents stores the events that are new, and reports whether it stored the batch's heartbeat with them.
func (w *Writer) appendEvents(ctx context.Context, batch storedBatch, events []catalog.Event) (bool, error) {
	var err error
	for conflicts := range maxConflicts {
		if w.known == nil || conflicts > 0 {
			if err := w.catchUp(ctx); err != nil {
				return false, err
			}
		}
		news, remember := w.known.news(events)
		if len(news) > 0 {
			err = w.publishEvents(ctx, batch, news)
		}
		if len(news) == 0 || err == nil {
			remember()
			return len(news) > 0, nil
		}
		if !isConflict(err) {
			break
		}
	}
	return false, err
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// publishEvents writes the events in as many messages as it takes.
func (w *Writer) publishEvents(ctx context.Context, batch storedBatch, events []catalog.Event) error {
	s := w.store
	batch.Events, batch.BytesBefore = make([]storedEvent, len(events)), w.bytes
	for i, e := range events {
		batch.Events[i] = storedEvent{e.ID, e.IDs, e.Time.UTC(), e.Updated.UTC(), e.Latitude, e.Longitude, e.Depth, e.Mag, e.Type, e.Deleted}
	}
	data, err := batch.encode()
	if err != nil {
		return err
	}
	if half := len(events) / 2; half > 0 && int64(len(data)) > s.js.Conn().MaxPayload()/2 {
		if err := w.publishEvents(ctx, storedBatch{Source: batch.Source}, events[:half]); err != nil {
			return err
		}
		w.known.remember(events[:half])
		return w.publishEvents(ctx, batch, events[half:])
	}
	size := int64(len(data)) + messageOverhead
	if w.full = !w.hasRoom(ctx, size); w.full {
		return ErrFull
	}
	ack, err := s.publish(ctx, s.events, w.subject(eventsKind), data, jetstream.WithExpectLastSequencePerSubject(w.last))
	if err == nil {
		w.last, w.bytes = ack.Sequence, w.bytes+size
	}
	return err
}

// hasRoom reports whether the feed may grow by size. It is true if that is not known.
func (w *Writer) hasRoom(ctx context.Context, size int64) bool {
	if w.spare -= size; w.spare >= 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	usage, err := w.store.Usage(ctx)
	if err != nil || usage.Limit < 0 {
		return true
	}
	left := shareOfFree*(usage.Limit-usage.Bytes-size) - min(w.bytes, usage.Bytes) - size
	w.spare = min(left/64, maxUnchecked) // little, since other feeds take room meanwhile
	return left >= 0
}

// catchUp reads the batches that other writers have stored.
func (w *Writer) catchUp(ctx context.Context) (err error) {
	for range writeAttempts { // as for a write, these outlast a leader election
		attempt, cancel := context.WithTimeout(ctx, writeTimeout)
		err = w.readNewBatches(attempt)
		cancel()
		if !Transient(err) || ctx.Err() != nil || !w.store.js.Conn().IsConnected() {
			break
		}
	}
	if err != nil {
		return explain(w.store.events, err)
	}
	return nil
}

func (w *Writer) readNewBatches(ctx context.Context) error {
	subject := w.subject(eventsKind)
	stream, err := w.store.js.Stream(ctx, w.store.events)
	if err != nil {
		return err
	}
	newest, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		w.known, w.last, w.bytes = newVersions(), 0, 0
		return nil
	} else if err != nil {
		return err
	}
	if w.known == nil || newest.Sequence < w.last {
		w.known, w.last = newVersions(), newest.Sequence-min(newest.Sequence, lookBack)
	}
	for w.last < newest.Sequence {
		msg, err := stream.GetMsg(ctx, w.last+1, jetstream.WithGetMsgSubject(subject))
		if err != nil {
			return err
		}
		batch, err := decodeBatch(msg.Data, msg.Sequence)
		if err != nil {
			return err
		}
		if batch.Received.IsZero() && msg.Sequence == newest.Sequence {
			if batch.BytesBefore, err = estimateBytes(ctx, stream, subject); err != nil {
				return err
			}
		}
		w.known.remember(batch.events())
		w.last, w.bytes = msg.Sequence, batch.BytesBefore+int64(len(msg.Data))+messageOverhead
	}
	return nil
}

// estimateBytes shares a stream's size out by its counts of messages, for batches that do not record it.
func estimateBytes(ctx context.Context, stream jetstream.Stream, subject string) (int64, error) {
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return 0, err
	}
	return int64(info.State.Bytes / max(info.State.Msgs, 1) * info.State.Subjects[subject]), nil
}

func (w *Writer) appendHeartbeat(ctx context.Context, batch storedBatch) error {
	if w.full { // a heartbeat would vouch for events that were refused
		return ErrFull
	}
	s, subject := w.store, w.subject(heartbeatKind)
	if w.heartbeats%trimEvery == 0 {
		// If this fails, the next trim makes up for it.
		if stream, err := s.js.Stream(ctx, s.events); err == nil {
			_ = stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeKeep(keptHeartbeats))
		}
	}
	w.heartbeats++
	data, err := batch.encode()
	if err == nil {
		_, err = s.publish(ctx, s.events, subject, data)
	}
	return err
}

func (w *Writer) subject(kind string) string { return w.store.subjects.Store("feeds", w.feed, kind) }
