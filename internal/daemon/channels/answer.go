package channels

import (
	"errors"
	"sync"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/wire"
)

// answer replies to a message, if it was a request, once every channel in it is done.
type answer struct {
	bus    *bus.Bus
	rig    string
	source string
	inbox  string

	mu      sync.Mutex
	waiting int
	err     error
}

// newAnswer returns the answer to m. source is who the log says has sent it.
func (s *Service) newAnswer(m *message, source string) *answer {
	return &answer{bus: s.bus, rig: m.path[0], source: source, inbox: bus.Inbox(m.Msg), waiting: 1}
}

func (a *answer) expect() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting++
}

func (a *answer) finish(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err == nil {
		a.err = err
	}
	if a.waiting--; a.waiting > 0 {
		return
	}
	if a.err != nil {
		a.bus.Errors.Report(a.source, a.err)
	}
	if a.inbox == "" {
		return
	}
	ack := wire.Ack{OK: true}
	if a.err != nil {
		ack = wire.Refusal(wire.CodeBadRequest, a.err)
		if coded, ok := errors.AsType[*ingest.Error](a.err); ok {
			ack.Code = coded.Code
		}
	}
	a.bus.ReplyToRig(a.rig, a.inbox, ack)
}
