package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/wire"
)

const (
	// eventsInMessage keeps each answer quick, whatever size the server allows.
	eventsInMessage = 1500
	headerRoom      = 128
	// A frozen instance swallows a request, so the first wait for an answer is
	// short. It then doubles, so that a slow daemon is not sent ever more copies.
	firstEventTimeout, lastEventTimeout = 3 * time.Second, 24 * time.Second
	// maxAbsence is long enough for a restart of the daemon or of the broker.
	maxAbsence = 2 * time.Minute
)

var errEventsRefused = errors.New("the daemon refused the events")

// ErrNoDaemon is the cause when nothing answers on a feed's subject.
var ErrNoDaemon = errors.New("no daemon answers")

// EventSender sends events to a feed's subject, and waits until they are stored.
type EventSender struct {
	Conn    *nats.Conn
	Subject string
	// Source, if set, goes with each message as its [wire.HeaderSource].
	Source string
	// Answered, if set, is told of each message that the daemon took.
	Answered func(events int, ack wire.EventsAck)

	reached bool // a daemon has answered before
}

// Send delivers the batch in order. Sending an event twice is harmless, so it
// tries again whenever the daemon is busy or its answer is lost.
func (s *EventSender) Send(ctx context.Context, b catalog.Batch) error {
	for len(b.Events) > eventsInMessage {
		if err := s.sendMessage(ctx, catalog.Batch{Events: b.Events[:eventsInMessage]}); err != nil {
			return err
		}
		b.Events = b.Events[eventsInMessage:]
	}
	return s.sendMessage(ctx, b)
}

// sendMessage sends a batch as one message, or in halves if it is too large for the server.
func (s *EventSender) sendMessage(ctx context.Context, b catalog.Batch) error {
	data, half := format.Marshal(b), len(b.Events)/2
	if len(data) == 0 {
		return nil
	}
	if int64(len(data))+headerRoom > s.Conn.MaxPayload() && half > 0 {
		if err := s.sendMessage(ctx, catalog.Batch{Events: b.Events[:half]}); err != nil {
			return err
		}
		return s.sendMessage(ctx, catalog.Batch{Events: b.Events[half:], Heartbeat: b.Heartbeat})
	}
	ack, err := s.request(ctx, data)
	if err != nil {
		return err
	}
	if !ack.OK && (ack.Rejected == 0 || ack.Code != wire.CodeBadRequest) {
		return fmt.Errorf("%w on %s: %s", errEventsRefused, s.Subject, ack.Error)
	}
	if s.Answered != nil {
		s.Answered(len(b.Events), ack)
	}
	return nil
}

func (s *EventSender) request(ctx context.Context, data []byte) (wire.EventsAck, error) {
	heard, timeout := time.Now(), firstEventTimeout
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		ack, err := s.requestOnce(ctx, data, timeout)
		absent := errors.Is(err, nats.ErrNoResponders)
		if errors.Is(err, context.DeadlineExceeded) {
			absent, timeout = true, min(2*timeout, lastEventTimeout)
		}
		switch {
		case ctx.Err() != nil:
			return ack, ctx.Err()
		case err == nil && !ack.Retry():
			s.reached = true
			return ack, nil
		case err == nil:
			s.reached, heard = true, time.Now()
		case !absent:
			return ack, fmt.Errorf("send to %s: %w", s.Subject, err)
		case time.Since(heard) > maxAbsence, !s.reached && errors.Is(err, nats.ErrNoResponders):
			return ack, fmt.Errorf("%w on %s", ErrNoDaemon, s.Subject)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (s *EventSender) requestOnce(ctx context.Context, data []byte, timeout time.Duration) (ack wire.EventsAck, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	msg := &nats.Msg{Subject: s.Subject, Data: data}
	if s.Source != "" {
		msg.Header = nats.Header{wire.HeaderSource: {s.Source}}
	}
	reply, err := s.Conn.RequestMsgWithContext(ctx, msg)
	if err != nil {
		return ack, err
	}
	if err := json.Unmarshal(reply.Data, &ack); err != nil {
		return ack, fmt.Errorf("the answer is not streamd's: %w", err)
	}
	return ack, nil
}
