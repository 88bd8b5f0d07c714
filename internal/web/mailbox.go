package web

import (
	"bytes"
	"sync"

	"github.com/labquake/streamd/wire"
)

// mailboxBytes is the most that waits for one browser.
const mailboxBytes = 4 << 20

// mailbox holds a browser's messages between two sends. Of the stream that the
// browser has open it keeps everything; of the others, the newest prediction and status.
type mailbox struct {
	focus string // a stream's path, or ""

	mu       sync.Mutex
	events   [][]byte
	newest   map[[2]string]int // where each replaceable event is
	bytes    int
	overflow bool
}

func newMailbox(focus string) *mailbox {
	return &mailbox{focus: focus, newest: map[[2]string]int{}}
}

func (m *mailbox) post(e event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.overflow = m.overflow || m.bytes+len(e.json) > mailboxBytes; m.overflow {
		return
	}
	m.bytes += len(e.json)
	if e.branch == wire.BranchStatus || e.branch == wire.BranchPredictions && e.stream != m.focus {
		key := [2]string{e.branch, e.stream}
		if at, ok := m.newest[key]; ok {
			m.bytes -= len(m.events[at])
			m.events[at] = e.json
			return
		}
		m.newest[key] = len(m.events)
	}
	m.events = append(m.events, e.json)
}

// take empties the mailbox into a JSON array. It is not ok if events were lost.
func (m *mailbox) take() (array []byte, ok bool) {
	m.mu.Lock()
	events, ok := m.events, !m.overflow
	m.events, m.bytes = nil, 0
	clear(m.newest)
	m.mu.Unlock()
	return append(append([]byte("["), bytes.Join(events, []byte(","))...), ']'), ok
}
