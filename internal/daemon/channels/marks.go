package channels

import (
	"cmp"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/wire"
)

// maxWaitingMarks bounds the marks that wait for a rig's lease.
const maxWaitingMarks = 1024

func (r *rig) receiveFailure(data []byte, now time.Time) error {
	mark, err := wire.ParseFailure(data)
	if err := cmp.Or(err, checkDate("the mark", mark.Time, now)); err != nil {
		return err
	}
	if err = r.pipeline.Mark(mark); err == nil {
		r.announce(mark)
	}
	return err
}

func (r *rig) receiveStress(data []byte, now time.Time) error {
	sample, err := wire.ParseStress(data, now)
	if err := cmp.Or(err, checkDate("the stress", sample.Time, now)); err != nil {
		return err
	}
	return r.takeStress(sample)
}

func (r *rig) takeStress(sample wire.StressSample) error {
	mark, err := r.pipeline.Stress(sample)
	if mark != nil {
		r.announce(*mark)
	}
	return err
}

// announce tells dashboards of a failure.
func (r *rig) announce(mark wire.Failure) {
	mark.Time = cmp.Or(mark.Time, time.Now())
	r.mu.Lock()
	r.marks = append(r.marks[max(0, len(r.marks)+1-maxWaitingMarks):], mark)
	r.mu.Unlock()
	r.publishMarks()
}

// publishMarks publishes the marks that wait, or leaves them to the rig's owner, once the lease says which.
func (r *rig) publishMarks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.marks) == 0 { // r.lease may still be nil here
		return
	}
	switch b := r.service.bus; r.lease.State() {
	case lease.Held:
		for _, mark := range r.marks {
			message := wire.Mark{Envelope: wire.NewEnvelope(mark.Time, wire.OK), Rig: r.name}
			if mark.HasIndex {
				message.Index = &mark.Index
			}
			b.Publish(b.Subjects.Marks(r.name), message)
		}
		r.marks = nil
	case lease.Standby:
		r.marks = nil
	case lease.Pending:
	}
}
