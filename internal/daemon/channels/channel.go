package channels

import (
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
	// turnTasks ends the turn of a channel whose chunks complete no window.
	turnTasks = 256
	// maxHurriedTurns is how many turns may pass with skipping alone before a channel gets a window.
	maxHurriedTurns = 8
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

	scope scope

	mu           sync.Mutex // held for a worker's turn
	pipeline     *lab.Channel
	settings     *rigSettings
	emit         func(*lab.Result)
	emitted      bool
	hurriedTurns int
	latest       wire.LabPrediction
	alert        bool
	alertValue   float64 // the last countdown
}

func newChannel(r *rig, name string) (*channel, error) {
	now := time.Now()
	c := &channel{rig: r, name: name, used: now, settings: r.service.settings.Load().rig(r.name)}
	c.heard.Store(&now)
	c.emit = c.publish
	var err error
	c.pipeline, err = lab.NewChannel(c.settings.channelConfig(r.name, name))
	return c, err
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
	if c.rig.lease.State() != lease.Pending && c.queue.claimTurn() {
		c.rig.service.ready <- c
	}
}

// isBehind reports whether so much waits after a chunk that its windows should be skipped.
func (s *Service) isBehind(frames, bytes int64) bool {
	each, _ := s.share()
	return frames > backlogFrames || bytes > each/4 && s.isPressed()
}

func (s *Service) isPressed() bool {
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
	hurried := s.isPressed() && c.hurriedTurns < maxHurriedTurns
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
		if hurried && skip && !s.isBehind(frames-int64(t.chunk.Frames()), bytes-t.bytes()) {
			c.hurriedTurns++
			break
		}
	}
	if c.emitted {
		c.hurriedTurns = 0
	}
	c.mu.Unlock()
	c.queue.endTurn()
	c.schedule()
}

func (c *channel) run(worker *lab.Worker, t *task, skip bool) {
	c.reconfigure()
	if t.afterLoss {
		c.pipeline.Break()
	}
	switch {
	case t.control != nil:
		t.control(worker)
	case skip:
		t.answer.finish(c.pipeline.Skip(t.chunk))
	default:
		t.answer.finish(c.pipeline.Push(worker, t.chunk, c.emit))
	}
}

func (c *channel) reconfigure() {
	s := c.rig.service
	settings := s.settings.Load().rig(c.rig.name)
	if settings == c.settings {
		return
	}
	c.settings = settings
	if err := c.pipeline.Reconfigure(settings.channelConfig(c.rig.name, c.name)); err != nil {
		s.bus.Faults.Report("rig "+c.rig.name, err)
	}
}

func (c *channel) flush(worker *lab.Worker) { c.pipeline.Flush(worker, c.emit) }

func (c *channel) publish(result *lab.Result) {
	c.emitted = true
	b, p := c.rig.service.bus, &result.Prediction
	if p.Run != c.latest.Run {
		c.withdrawAlert(p.Time)
	}
	c.latest = *p
	b.Publish(b.Subjects.Predictions(wire.Lab, p.Rig, p.Channel), p)
	if c.settings.Features {
		head := wire.LabPrediction{Envelope: p.Envelope, Rig: p.Rig, Channel: p.Channel, Run: p.Run, Model: p.Model, Index: p.Index}
		b.PublishFeatures(head, result.FeatureNames, result.Features, wire.Lab, p.Rig, p.Channel)
	}
	c.rig.observe(p)
	defer c.publishScope(result)
	if p.TTF != nil {
		c.setAlert(c.settings.alert(c.name).Next(c.alert, *p.TTF), p.Envelope, *p.TTF)
	}
}

func (c *channel) setAlert(active bool, envelope wire.Envelope, ttf float64) {
	changed := active != c.alert
	c.alert, c.alertValue = active, ttf
	if changed {
		c.rig.service.bus.PublishAlert(wire.Alert{
			Envelope: envelope, Rig: c.rig.name, Channel: c.name,
			Active: active, Key: "ttf_s", Value: ttf, Threshold: c.settings.alert(c.name).Threshold(active),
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
