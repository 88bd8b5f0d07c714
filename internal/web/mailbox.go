package web

import (
	"bytes"
	"sync"
)

// mailboxBytes is the most that waits for one browser.
const mailboxBytes = 4 << 20

// mailbox holds the newest event of each subject between two sends to a browser.
// The earlier ones are history, for which the page asks the daemon.
type mailbox struct {
	mu       sync.Mutex
	events   [][]byte
	places   map[string]int // of each subject in events
	bytes    int
	overflow bool
}

func newMailbox() *mailbox { return &mailbox{places: map[string]int{}} }

func (m *mailbox) post(subject string, event []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.overflow = m.overflow || m.bytes+len(event) > mailboxBytes; m.overflow {
		return
	}
	place, ok := m.places[subject]
	if !ok {
		place = len(m.events)
		m.places[subject], m.events = place, append(m.events, nil)
	}
	m.bytes += len(event) - len(m.events[place])
	m.events[place] = event
}

// take empties the mailbox into a JSON array. It is not ok if events were lost.
func (m *mailbox) take() (array []byte, ok bool) {
	m.mu.Lock()
	events, ok := m.events, !m.overflow
	m.events, m.bytes = nil, 0
	clear(m.places)
	m.mu.Unlock()
	return append(append([]byte("["), bytes.Join(events, []byte(","))...), ']'), ok
}
