package channels

import (
	"cmp"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// maxWaitingMarks bounds each list of waitingMarks.
const maxWaitingMarks = 1024

// waitingMarks are the failure marks that a rig cannot act on yet. The rig's mutex guards them.
type waitingMarks struct {
	unpublished []wire.Failure // they wait for the lease
	early       []wire.Failure // they came while the rig had no channel
	given       time.Time      // when the first channel got those
}

func appendMark(marks []wire.Failure, mark wire.Failure) []wire.Failure {
	return append(marks[max(0, len(marks)+1-maxWaitingMarks):], mark)
}

// giveEarly passes the early marks to a channel that has no worker yet. One that
// begins long after the first is of another experiment.
func (w *waitingMarks) giveEarly(c *channel) {
	w.given = cmp.Or(w.given, c.used)
	if c.used.Sub(w.given) > c.settings.StaleAfter {
		return
	}
	for _, mark := range w.early {
		c.pipeline.MarkFailure(mark)
	}
}

// markFailure publishes a mark and passes it to the channels. If it may be ahead of the samples,
// as a drop in the stress is not, a rig with no channel keeps it for the first ones.
func (r *rig) markFailure(mark wire.Failure, mayBeAhead bool) {
	r.mu.Lock()
	w := &r.marks
	w.unpublished = appendMark(w.unpublished, wire.Failure{Time: cmp.Or(mark.Time, time.Now()), Index: mark.Index, HasIndex: mark.HasIndex})
	if mayBeAhead && len(r.channels) == 0 {
		if !w.given.IsZero() {
			w.early, w.given = nil, time.Time{}
		}
		w.early = appendMark(w.early, mark)
	}
	for _, c := range r.channels {
		c.submit(task{control: func(*lab.Worker) { c.pipeline.MarkFailure(mark) }})
	}
	r.mu.Unlock()
	r.publishMarks()
}

// publishMarks publishes the marks that wait, or leaves them to the rig's owner, once the lease says which.
func (r *rig) publishMarks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.marks.unpublished) == 0 { // so it is while Claim has yet to return the lease
		return
	}
	switch b := r.service.bus; r.lease.State() {
	case lease.Held:
		for _, mark := range r.marks.unpublished {
			message := wire.Mark{Envelope: wire.NewEnvelope(mark.Time, wire.OK), Rig: r.name}
			if mark.HasIndex {
				message.Index = &mark.Index
			}
			b.Publish(b.Subjects.Marks(r.name), message)
		}
		r.marks.unpublished = nil
	case lease.Standby:
		r.marks = waitingMarks{}
	case lease.Pending:
	}
}
