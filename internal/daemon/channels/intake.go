package channels

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest"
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

// message is one that a rig has sent.
type message struct {
	*nats.Msg
	branch   string
	path     []string // the rig, and the tokens after it
	received time.Time
}

// receive runs on a subscription's goroutine, so it does nothing slower than copying a message.
func (s *Service) receive(msg *nats.Msg) {
	m := message{Msg: msg, received: time.Now()}
	m.branch, m.path = s.bus.Subjects.Split(msg.Subject)
	r, err := s.rig(m.path[0], m.received)
	switch {
	case err != nil:
		s.bus.Refused(msg.Subject, err)
		s.newAnswer(&m, "unknown rigs").finish(err)
	case m.branch == wire.BranchFailures || m.branch == wire.BranchStress || !r.divert(&m, isBehind(msg.Sub)):
		r.receive(&m)
	}
}

func (r *rig) receive(m *message) {
	if r.lease.State() == lease.Standby {
		return // its owner answers
	}
	var err error
	answer := r.service.newAnswer(m, r.source)
	switch now := m.received; {
	case m.branch == wire.BranchSamples:
		err = r.receiveChunk(m.Msg, m.path[1:], answer, now)
	case m.branch == wire.BranchInputs:
		err = r.receiveInputs(m.Data, m.path[1], answer, now)
	case m.branch == wire.BranchFailures && !r.share.marks.AllowN(now, 1):
		r.rejections.add(1, errTooManyMarks)
		err = errTooManyMarks
	case m.branch == wire.BranchFailures:
		r.releaseJoined() // a mark without an index follows the samples that were sent before it
		err = r.refuse(r.receiveFailure(m.Data, now))
	default:
		err = r.refuse(r.receiveStress(m.Data, now))
	}
	if err != nil && !r.shows(err) {
		r.service.bus.Refused(m.Subject, err)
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
		answer := &answer{bus: r.service.bus, source: r.source, waiting: 1}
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

// shows reports whether a channel's status will tell of the refusal of a message to the rig.
func (r *rig) shows(err error) bool {
	coded, _ := errors.AsType[*ingest.Error](err)
	return r.share.channels.Load() > 0 && (coded == nil || coded.Code != wire.CodeLimit)
}
