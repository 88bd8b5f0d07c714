package web

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const (
	maxBrowsers = 64
	// maxMessageBytes is far above any message of the daemon's.
	maxMessageBytes = 32 << 10
)

var errTooManyBrowsers = fmt.Errorf("the dashboard is open in %d browsers, which is its limit", maxBrowsers)

// hub hands what NATS delivers to the browsers' mailboxes, and never waits for one.
type hub struct {
	conn     *nats.Conn
	subjects wire.Subjects

	mu            sync.Mutex
	mailboxes     map[*mailbox]bool
	subscriptions []*nats.Subscription // only while there are mailboxes
}

func newHub(conn *nats.Conn, subjects wire.Subjects) *hub {
	return &hub{conn: conn, subjects: subjects, mailboxes: map[*mailbox]bool{}}
}

// deliver passes a message on as [branch, path, body], on one line. It drops what is not
// JSON: anyone may be able to publish on a subject.
func (h *hub) deliver(msg *nats.Msg) {
	if len(msg.Data) > maxMessageBytes {
		return
	}
	branch, path := h.subjects.Split(msg.Subject)
	event, err := json.Marshal([]any{branch, path, json.RawMessage(msg.Data)})
	if err != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for m := range h.mailboxes {
		m.post(msg.Subject, event)
	}
}

func (h *hub) join(m *mailbox) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch len(h.mailboxes) {
	case maxBrowsers:
		return errTooManyBrowsers
	case 0:
		if err := h.listen(); err != nil {
			return err
		}
	}
	h.mailboxes[m] = true
	hello, _ := json.Marshal([]any{"hello", nil, map[string]any{"prefix": h.subjects}}) // strings always encode
	m.post("", hello)
	return nil
}

func (h *hub) leave(m *mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.mailboxes, m); len(h.mailboxes) == 0 {
		h.stopListening()
	}
}

func (h *hub) listen() error {
	s := h.subjects
	for _, subject := range []string{s.Predictions(">"), s.Status(">"), s.Alerts(">"), s.Truth(">")} {
		subscription, err := h.conn.Subscribe(subject, h.deliver)
		if err != nil {
			h.stopListening()
			return err
		}
		h.subscriptions = append(h.subscriptions, subscription)
	}
	return nil
}

func (h *hub) stopListening() {
	for _, subscription := range h.subscriptions {
		_ = subscription.Unsubscribe() // fails only if the connection has closed
	}
	h.subscriptions = nil
}
