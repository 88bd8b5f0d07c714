package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// maxStressAhead is how many stress samples may be sent before the daemon must have caught up with them.
const maxStressAhead = 4096

// replayDates gives a replay its times. Real dates are kept. Others, such as seconds from the
// start of a file, are moved together so that the first is the start of the replay.
type replayDates struct {
	start, end time.Time // with no start, every time is kept
	origin     time.Time // the first time that was moved
}

func (d *replayDates) of(t time.Time) time.Time {
	if d.start.IsZero() || t.Year() > recording.Epoch.Year() && t.Sub(d.start) < time.Hour {
		return t
	}
	if d.origin.IsZero() {
		d.origin = t
	}
	moved := d.start.Add(t.Sub(d.origin))
	if moved.After(d.end) {
		d.end = moved
	}
	return moved
}

// The daemon must see marks, stress and samples in the order in which they are played, though
// each has a subject of its own. So a mark waits for the samples before it and is a request,
// and a stress sample is sent as a request whenever samples are about to pass unconfirmed stress.

// Mark sends a failure.
func (r *labReplayer) Mark(mark wire.Failure) error {
	if mark.HasIndex {
		mark.Time = time.Time{}
	} else {
		mark.Time = r.dates.of(mark.Time)
	}
	if mark.Run != "" {
		mark.Run = r.runName(mark.Run)
	}
	r.marks++
	return cmp.Or(r.catchUp(), r.request(r.Prefix.Failures(r.Rig), mark))
}

// Stress sends the sample before this one, and holds this one.
func (r *labReplayer) Stress(s wire.StressSample) error {
	s.Time = r.dates.of(s.Time)
	if r.stressAhead++; r.stressAhead > maxStressAhead || r.unsettled && !s.Time.After(r.reached) {
		if err := r.catchUp(); err != nil {
			return err
		}
	}
	held := r.heldStress
	if r.heldStress = &s; held == nil {
		r.unconfirmed = s.Time
		return nil
	}
	return r.publisher.Stress(held.Time, held.Value)
}

// sendHeldStress returns once the daemon has all the stress so far.
func (r *labReplayer) sendHeldStress() error {
	held := r.heldStress
	if r.heldStress = nil; held == nil {
		return nil
	}
	return r.request(r.Prefix.Stress(r.Rig), held)
}

// catchUp returns once the daemon has dealt with all that has been played.
func (r *labReplayer) catchUp() error {
	r.stressAhead, r.unsettled = 0, false
	return cmp.Or(r.sendPending(), r.sendRows(), r.sendHeldStress(), r.publisher.Flush(r.ctx))
}

func (r *labReplayer) request(subject string, message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.ctx, r.Timeout)
	defer cancel()
	reply, err := r.conn.RequestWithContext(ctx, subject, data)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w on %s: start `streamd serve`, and check its subject prefix and the rigs that it takes", publish.ErrNoDaemon, subject)
	}
	if err != nil {
		return err
	}
	var ack wire.Ack
	if err := json.Unmarshal(reply.Data, &ack); err != nil || ack.OK {
		return err
	}
	return &publish.Refusal{Subject: subject, Code: ack.Code, Message: ack.Error}
}
