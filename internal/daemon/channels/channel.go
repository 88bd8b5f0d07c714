package channels

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const (
	// backlogFrames is how far a channel may fall behind before it skips its oldest windows:
	// 0.6 s at 4 MHz. Skipping costs only the decoding, so it soon catches up.
	backlogFrames = 16 * dsp.WindowSize
	// queueBytes is where a channel's queue drops chunks, if even skipping cannot keep up.
	queueBytes = 32 << 20
	// defaultCycle is the seconds between failures that are assumed when the model does not say.
	defaultCycle = 10
	// maxUnanswered is how many windows in a row may have no countdown before a raised alert is cleared.
	maxUnanswered = 1
	// turnTasks ends the turn of a channel whose chunks complete no window.
	turnTasks = 256
	// maxSkipOnlyTurns is how many turns in a row a channel may spend only skipping, before it gets a window.
	maxSkipOnlyTurns = 8
)

var errBusy = refusal(wire.CodeBusy, errors.New("the channel's queue is full, and chunks are being lost"))

type channel struct {
	rig   *rig
	name  string
	queue queue
	used  time.Time // guarded by the rig's mutex

	heard   atomic.Pointer[time.Time] // the last chunk that was taken
	flushed *time.Time                // the value of heard at the last flush; only Tick uses it
	dropped atomic.Int64              // frames that the queue lost, and that no index will show

	scope   scope
	memory  memory
	cadence cadence // of rows; guarded by mu

	mu            sync.Mutex // held for a worker's turn
	pipeline      *lab.Channel
	settings      *rigSettings
	emitted       bool
	skipOnlyTurns int
	latest        wire.LabPrediction
	alert         bool
	unanswered    int     // windows in a row without a countdown
	alertValue    float64 // the last countdown
	cycle         float64 // the usual seconds between failures, which the default alert is a share of
}

func newChannel(r *rig, name string) *channel {
	now := time.Now()
	c := &channel{rig: r, name: name, used: now, settings: r.service.settings.Load().rig(r.name)}
	c.heard.Store(&now)
	c.pipeline = r.pipeline.Channel(name)
	c.pipeline.OnResult = c.publish
	return c
}

// share returns the bytes of backlog that each channel can have if all want theirs.
func (s *Service) share() (each, total int64) {
	total = int64(s.settings.Load().config.Limits.BacklogMiB) << 20
	return total / max(1, s.channels.Load()), total
}

func (c *channel) submit(t task) {
	s := c.rig.service
	limit := int64(queueBytes)
	if each, total := s.share(); s.backlog.Load() > total {
		limit = min(limit, each)
	}
	t.afterLoss = s.interrupted.Load()
	dropped, ok := c.queue.push(t, limit)
	for _, old := range dropped {
		s.backlog.Add(-old.bytes())
		c.lose(old)
	}
	switch {
	case ok:
		s.backlog.Add(t.bytes())
		c.schedule()
	case t.answer != nil:
		c.queue.markLoss()
		c.lose(t)
	}
}

func (c *channel) lose(t task) {
	if !t.chunk.HasIndex {
		c.dropped.Add(int64(t.chunk.Frames()))
	}
	t.answer.finish(errBusy)
}

func (c *channel) schedule() {
	if c.rig.lease.State() != lease.Pending && !c.memory.restoring.Load() && c.queue.claimTurn() {
		c.rig.service.ready <- c
	}
}

// isBehind reports whether so much waits after a chunk that its windows should be skipped.
func (s *Service) isBehind(frames, bytes int64) bool {
	each, _ := s.share()
	return frames > backlogFrames || bytes > each/4 && s.underPressure()
}

func (s *Service) underPressure() bool {
	_, total := s.share()
	return s.backlog.Load() > total/2
}

// takeTurn works until a chunk has given a window, and then lets the next channel have the worker.
// When the backlog is high, a turn may end once the channel has caught up: a round of
// whole turns would take so long that the queues overflowed meanwhile.
func (c *channel) takeTurn(worker *lab.Worker) {
	s := c.rig.service
	c.mu.Lock()
	c.emitted = false
	maySkipOnly := s.underPressure() && c.skipOnlyTurns < maxSkipOnlyTurns
	for n := 0; n < turnTasks && !c.emitted; n++ {
		state := c.rig.lease.State()
		if state == lease.Pending {
			break
		}
		t, frames, bytes, ok := c.queue.pop()
		if !ok {
			break
		}
		skip := s.isBehind(frames, bytes) && !t.isRequest()
		if state == lease.Held {
			c.run(worker, &t, skip)
		}
		s.backlog.Add(-t.bytes())
		if maySkipOnly && skip && !s.isBehind(frames-int64(t.chunk.Frames()), bytes-t.bytes()) {
			c.skipOnlyTurns++
			break
		}
	}
	if c.emitted {
		c.skipOnlyTurns = 0
	}
	c.mu.Unlock()
	c.queue.endTurn()
	c.schedule()
}

func (c *channel) run(worker *lab.Worker, t *task, skip bool) {
	c.settings = c.rig.service.settings.Load().rig(c.rig.name)
	c.beginRestoring()
	// A sender that waits for its answers is a replay, whose results must not depend on how fast a fit is.
	c.pipeline.WaitForFits = t.isRequest() || t.row != nil && c.memory.outrunsTheClock()
	if t.afterLoss {
		c.pipeline.Break()
	}
	switch {
	case t.control != nil:
		t.control(worker)
	case t.row != nil:
		t.answer.finish(c.takeRow(worker, t.row))
	case skip:
		t.answer.finish(c.pipeline.Skip(t.chunk))
	default:
		t.answer.finish(c.pipeline.Push(worker, t.chunk))
	}
}

func (c *channel) flush(worker *lab.Worker) { c.pipeline.Flush(worker) }

func (c *channel) publish(result *lab.Result) {
	c.emitted = true
	b, p := c.rig.service.bus, &result.Prediction
	if p.Run != c.latest.Run {
		c.withdrawAlert(p.Time)
	}
	c.latest, c.cycle = *p, cmp.Or(result.Cycle, defaultCycle)
	b.Publish(b.Subjects.Predictions(wire.Lab, p.Rig, p.Channel), p.Message())
	if c.settings.Features {
		head := wire.LabFeatures{Envelope: p.Envelope, Rig: p.Rig, Channel: p.Channel, Run: p.Run, Model: p.Model, Index: p.Index}
		b.PublishFeatures(head, result.FeatureNames, result.Features, wire.Lab, p.Rig, p.Channel)
	}
	defer c.publishScope(result)
	if c.unanswered++; p.TTF != nil {
		c.unanswered = 0
		c.setAlert(c.settings.Alert.ForCycle(c.cycle).Next(c.alert, *p.TTF), p.Envelope, *p.TTF)
	} else if c.unanswered > maxUnanswered {
		c.setAlert(false, p.Envelope, c.alertValue)
	}
	c.remember(result)
}

func (c *channel) setAlert(active bool, envelope wire.Envelope, ttf float64) {
	changed := active != c.alert
	c.alert, c.alertValue = active, ttf
	if changed {
		c.rig.service.bus.PublishAlert(wire.Alert{
			Envelope: envelope, Rig: c.rig.name, Channel: c.name,
			Active: active, Key: "ttf_s", Value: ttf, Threshold: c.settings.Alert.ForCycle(c.cycle).Threshold(active),
		}, wire.Lab, c.rig.name, c.name)
	}
}

// retire publishes what the channel holds back, and clears its alert, which nothing else would.
func (c *channel) retire(worker *lab.Worker) {
	c.flush(worker)
	c.withdrawAlert(time.Now())
}

// withdrawAlert clears the alert of a run that has ended.
func (c *channel) withdrawAlert(at time.Time) {
	c.setAlert(false, wire.NewEnvelope(at, wire.Stale), c.alertValue)
}
