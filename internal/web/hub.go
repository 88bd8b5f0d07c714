package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const (
	maxBrowsers = 64
	// maxMessageBytes is far above any message of the daemon's.
	maxMessageBytes = 32 << 10
	// keptMarks failure marks are remembered for browsers that come later: the daemon stores none.
	keptMarks    = 256
	maxMarkBytes = 1 << 10
)

var errTooManyBrowsers = fmt.Errorf("the dashboard is open in %d browsers, which is its limit", maxBrowsers)

// hub hands what NATS delivers to the browsers' mailboxes, and never waits for one.
type hub struct {
	conn     *nats.Conn
	subjects wire.Subjects
	err      error // from following the marks

	mu            sync.Mutex
	mailboxes     map[*mailbox]bool
	subscriptions []*nats.Subscription // only while there are mailboxes
	marks         []event
}

func newHub(conn *nats.Conn, subjects wire.Subjects) *hub {
	h := &hub{conn: conn, subjects: subjects, mailboxes: map[*mailbox]bool{}}
	_, h.err = h.subscribe(subjects.Marks("*"), h.deliver)
	return h
}

// event is a message as the page takes it: [branch, path, body].
type event struct {
	branch, stream string
	json           []byte
}

// subscribe passes on only JSON, compacted to one line: anyone may be able to publish on a subject.
func (h *hub) subscribe(subject string, take func(event)) (*nats.Subscription, error) {
	return h.conn.Subscribe(subject, func(msg *nats.Msg) {
		if len(msg.Data) > maxMessageBytes {
			return
		}
		branch, path := h.subjects.Split(msg.Subject)
		text, err := json.Marshal([]any{branch, path, json.RawMessage(msg.Data)})
		if err == nil {
			take(event{branch, strings.Join(path, "."), text})
		}
	})
}

func (h *hub) deliver(e event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if e.branch == wire.BranchMarks && len(e.json) <= maxMarkBytes {
		h.marks = append(h.marks[max(0, len(h.marks)+1-keptMarks):], e)
	}
	for m := range h.mailboxes {
		m.post(e)
	}
}

func (h *hub) join(m *mailbox) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.err != nil:
		return h.err
	case len(h.mailboxes) == maxBrowsers:
		return errTooManyBrowsers
	case len(h.mailboxes) == 0:
		if err := h.listen(); err != nil {
			return err
		}
	}
	h.mailboxes[m] = true
	hello, _ := json.Marshal([]any{"hello", nil, map[string]any{"prefix": h.subjects}}) // strings always encode
	m.post(event{json: hello})
	for _, mark := range h.marks {
		m.post(mark)
	}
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
		subscription, err := h.subscribe(subject, h.deliver)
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
