package channels

import (
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/wire"
)

// refusal gives an error the code that its answer carries. It reuses the type of
// a malformed chunk's error, so that there is one kind to look for.
func refusal(code string, err error) error {
	if err == nil {
		return nil
	}
	return &ingest.Error{Code: code, Message: err.Error()}
}

// receive runs on the subscription's goroutine, so it does nothing slower than copying a message.
func (s *Service) receive(msg *nats.Msg) {
	branch, path := s.bus.Subjects.Split(msg.Subject)
	answer := &answer{bus: s.bus, rig: path[0], source: "rig " + path[0], inbox: bus.Inbox(msg), waiting: 1}
	now := time.Now()
	r, err := s.rig(path[0], now)
	switch {
	case err != nil:
		answer.source = "unknown rigs"
	case r.lease.State() == lease.Standby:
		return // its owner answers
	case branch == wire.BranchSamples:
		err = r.receiveChunk(msg, path[1:], answer, now)
	case branch == wire.BranchInputs:
		err = r.receiveInputs(msg.Data, path[1], answer, now)
	case branch == wire.BranchFailures && !r.share.marks.AllowN(now, 1):
		r.rejections.add(1, errTooManyMarks)
		err = errTooManyMarks
	case branch == wire.BranchFailures:
		r.releaseJoined() // a mark without an index follows the samples that were sent before it
		err = r.refuse(r.receiveFailure(msg.Data, now))
	default:
		err = r.refuse(r.receiveStress(msg.Data, now))
	}
	if err != nil && !r.shows(err) {
		s.bus.Refused(msg.Subject, err)
	}
	answer.finish(err)
}

func (r *rig) receiveChunk(msg *nats.Msg, path []string, answer *answer, now time.Time) error {
	settings, unanswered := r.service.settings.Load().rig(r.name), answer.inbox == ""
	mayJoin := len(path) == 0 && unanswered && !r.service.interrupted.Load()
	r.joiner.mu.Lock()
	defer r.joiner.mu.Unlock()
	if mayJoin && r.joiner.extend(msg, settings, now) {
		if r.joiner.chunk.Frames() >= joinedFrames {
			r.submitJoined()
		}
		return nil
	}
	r.submitJoined()
	if len(path) == 0 && !r.share.allowsInterleaved(msg, settings, now) {
		r.reject(nil, errTooManySmallChunks, unanswered)
		return errTooManySmallChunks
	}
	chunk, err := ingest.ParseMessage(path, msg.Header, msg.Data, settings.defaults, now)
	if err != nil {
		r.reject(chunk.Channels, err, unanswered)
		return err
	}
	if mayJoin && isSmall(&chunk) && len(chunk.Data) > 0 {
		r.joiner.begin(chunk, msg.Header, settings, r.releaseJoined)
		return nil
	}
	return r.submitChunk(chunk, answer, now)
}

func (r *rig) releaseJoined() {
	r.joiner.mu.Lock()
	defer r.joiner.mu.Unlock()
	r.submitJoined()
}

// submitJoined is called with the joiner's mutex held.
func (r *rig) submitJoined() {
	if chunk, ok := r.joiner.take(); ok {
		answer := &answer{bus: r.service.bus, source: "rig " + r.name, waiting: 1}
		answer.finish(r.submitChunk(chunk, answer, time.Now()))
	}
}

func (r *rig) submitChunk(chunk ingest.Chunk, answer *answer, now time.Time) error {
	channels, err := r.channelsNamed(chunk.Channels)
	if err != nil {
		return err
	}
	for i, c := range channels {
		c.heard.Store(&now)
		answer.expect()
		c.submit(task{chunk: chunk.Lane(i), answer: answer, alone: len(channels) == 1})
	}
	return nil
}

// refuse shows an error, if there is one, that is no single channel's.
func (r *rig) refuse(err error) error {
	if err != nil {
		r.reject(nil, err, false)
	}
	return refusal(wire.CodeBadRequest, err)
}

// reject shows a refused chunk in the status of the channels that it was for, or of them all.
// unnoticed says that the sender was not told, and so will not send those samples again.
func (r *rig) reject(names []string, cause error, unnoticed bool) {
	if len(names) == 0 {
		if r.rejections.add(1, cause); unnoticed {
			r.losses.Add(1)
		}
		return
	}
	channels, _ := r.channelsNamed(names) // a name that cannot be a channel has no status to show it in
	for _, c := range channels {
		c.rejections.add(1, cause)
		if unnoticed {
			c.queue.markLoss()
		}
	}
}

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
	ack := wire.Ack{OK: true}
	if a.err != nil {
		a.bus.Errors.Report(a.source, a.err)
		ack = wire.Refusal(wire.CodeBadRequest, a.err)
		if coded, ok := errors.AsType[*ingest.Error](a.err); ok {
			ack.Code = coded.Code
		}
	}
	a.bus.ReplyToRig(a.rig, a.inbox, ack)
}
