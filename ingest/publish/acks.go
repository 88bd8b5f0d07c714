package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

// How far an acknowledged publisher runs ahead of the answers.
const (
	maxUnansweredBytes    = 2 << 20
	maxUnansweredMessages = 256
)

// ErrNoDaemon is the cause when nothing answers an acknowledged chunk.
var ErrNoDaemon = errors.New("no daemon answers")

// Refusal is the daemon's answer to a chunk that it did not take.
type Refusal struct {
	Subject, Code, Message string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the daemon refused a chunk on %s: %s (%s)", r.Subject, r.Message, r.Code)
}

// acks tracks the requests that await an answer.
type acks struct {
	conn    *nats.Conn
	timeout time.Duration
	inbox   string
	replies *nats.Subscription

	sent       uint64
	unanswered map[string]request // by reply subject
	bytes      int
}

type request struct {
	number  uint64
	subject string
	size    int
}

func newAcks(conn *nats.Conn, timeout time.Duration) (*acks, error) {
	a := &acks{conn: conn, timeout: timeout, inbox: conn.NewInbox() + ".", unanswered: map[string]request{}}
	var err error
	a.replies, err = conn.SubscribeSync(a.inbox + "*")
	return a, err
}

func (a *acks) request(ctx context.Context, message *nats.Msg) error {
	if err := a.wait(ctx, maxUnansweredMessages-1, max(0, maxUnansweredBytes-len(message.Data))); err != nil {
		return err
	}
	a.sent++
	message.Reply = a.inbox + strconv.FormatUint(a.sent, 36)
	if err := a.conn.PublishMsg(message); err != nil {
		return err
	}
	a.unanswered[message.Reply] = request{a.sent, message.Subject, len(message.Data)}
	a.bytes += len(message.Data)
	return nil
}

// wait takes the answers that have come, and more until no more than so much is unanswered.
func (a *acks) wait(ctx context.Context, messages, bytes int) error {
	for len(a.unanswered) > 0 {
		if ready, _, _ := a.replies.Pending(); ready <= 0 && len(a.unanswered) <= messages && a.bytes <= bytes {
			break
		}
		if err := a.takeAnswer(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (a *acks) takeAnswer(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	reply, err := a.replies.NextMsgWithContext(limited)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("%w on %s: start `streamd serve`, and check its subject prefix and the rigs that it takes", ErrNoDaemon, a.giveUp())
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return errors.Join(fmt.Errorf("%w on %s within %s: chunks may have been lost", ErrNoDaemon, a.giveUp(), a.timeout), a.conn.LastError())
	case err != nil:
		return err
	}
	answered, ok := a.unanswered[reply.Subject]
	if !ok {
		return nil // a second answer, or one that came too late
	}
	delete(a.unanswered, reply.Subject)
	a.bytes -= answered.size
	var ack wire.Ack
	if json.Unmarshal(reply.Data, &ack) != nil || !ack.OK && ack.Code == "" {
		return fmt.Errorf("something other than streamd answered on %s: %.80q", answered.subject, reply.Data)
	}
	if !ack.OK {
		return &Refusal{Subject: answered.subject, Code: ack.Code, Message: ack.Error}
	}
	return nil
}

// giveUp forgets what is unanswered, so that the caller may carry on, and returns the oldest subject.
func (a *acks) giveUp() string {
	oldest := slices.MinFunc(slices.Collect(maps.Values(a.unanswered)), func(a, b request) int { return cmp.Compare(a.number, b.number) })
	clear(a.unanswered)
	a.bytes = 0
	return oldest.subject
}
