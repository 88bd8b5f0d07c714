package channels

import (
	"errors"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/wire"
)

const (
	// A subscription is behind once so much waits in it.
	behindMessages, behindBytes = 1024, 16 << 20
	// sidingBytes is shared by the rigs whose sidings are open. It is what the client library would have held for them.
	sidingBytes = nats.DefaultSubPendingBytesLimit
)

var errTooFast = refusal(wire.CodeBusy, errors.New("the rig's messages come faster than they can be read, and some are being lost"))

// siding is where a rig's samples and inputs wait, for a goroutine of their own, while the subscription
// that all rigs share is behind. A rig that floods it then delays and loses only its own messages.
type siding struct {
	mu       sync.Mutex
	messages []divertedMessage
	bytes    int64
	open     bool  // a goroutine is taking the messages, so later ones must follow them
	loss     bool  // the next message may follow one that was lost
	refused  int64 // messages that are yet to be counted in the status
}

type divertedMessage struct {
	message
	afterLoss bool
}

func (m *message) bytes() int64 { return taskBytes + int64(m.Size()) }

func isBehind(subscription *nats.Subscription) bool {
	messages, bytes, _ := subscription.Pending() // -1 once it is closed
	return messages > behindMessages || bytes > behindBytes
}

// divert takes charge of a message, unless the caller may handle it at once.
// It must cost less than the message's way through the broker, or the subscription would never catch up.
func (r *rig) divert(m *message, behind bool) bool {
	d, s := &r.siding, r.service
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.open {
		if !d.loss && !behind {
			return false
		}
		d.open = true
		s.openSidings.Add(1)
		go r.emptySiding()
	}
	if d.bytes <= sidingBytes/s.openSidings.Load() || s.sidingBytes.Load() <= sidingBytes/2 {
		d.messages = append(d.messages, divertedMessage{*m, d.loss || s.interrupted.Load()})
		d.bytes, d.loss = d.bytes+m.bytes(), false
		s.sidingBytes.Add(m.bytes())
		return true
	}
	if d.refused++; bus.Inbox(m.Msg) == "" {
		d.loss = true
	} else if r.lease.State() != lease.Standby {
		s.newAnswer(m, r.source).finish(errTooFast)
	}
	return true
}

// markLoss says that the next message may follow a loss.
func (d *siding) markLoss() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loss = true
}

func (r *rig) emptySiding() {
	for m, refused, ok := r.nextDiverted(); ok; m, refused, ok = r.nextDiverted() {
		if refused > 0 {
			r.rejections.add(refused, errTooFast)
			r.service.bus.Errors.Report(r.source, errTooFast)
		}
		if m.afterLoss {
			r.releaseJoined()
			r.losses.Add(1)
		}
		r.receive(&m.message)
	}
}

// nextDiverted returns the oldest message and the number refused since the last call, or else closes the siding.
func (r *rig) nextDiverted() (m divertedMessage, refused int64, ok bool) {
	d, s := &r.siding, r.service
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.messages) == 0 {
		d.messages, d.open = nil, false
		s.openSidings.Add(-1)
		return m, 0, false
	}
	m, refused, d.refused = shift(&d.messages), d.refused, 0
	d.bytes -= m.bytes()
	s.sidingBytes.Add(-m.bytes())
	return m, refused, true
}
