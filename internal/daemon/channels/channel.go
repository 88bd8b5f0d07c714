package channels

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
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

	rejections    rejections
	rigRejections int64        // the rig's count when the channel began
	rigLosses     atomic.Int64 // the rig's count at the last task
	held          atomic.Int64 // bytes that the rig has counted, or -1 once the channel is freed
	hasAlerted    atomic.Bool

	scope   scope
	memory  memory
	cadence cadence // of rows; guarded by mu

	mu            sync.Mutex // held for a worker's turn
	pipeline      *lab.Channel
	settings      *rigSettings
	progress      int64 // the pipeline's, as of progressed
	progressed    time.Time
	chunk         ingest.Chunk // while it is being pushed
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
	c := &channel{rig: r, name: name, used: now, progressed: now, settings: r.service.settings.Load().rig(r.name)}
	c.heard.Store(&now)
	c.rigRejections = r.rejections.read().count
	c.rigLosses.Store(r.losses.Load())
	c.pipeline = r.pipeline.Channel(name)
	c.pipeline.OnResult = c.publish
	return c
}

func (c *channel) submit(t task) {
	r, s := c.rig, c.rig.service
	r.addBacklog(t.bytes())
	limit := int64(queueBytes)
	if s.backlog.Load() > s.backlogLimit() {
		limit = min(limit, r.channelShare())
	}
	losses := r.losses.Load()
	t.afterLoss = c.rigLosses.Swap(losses) != losses || s.interrupted.Load()
	dropped, ok := c.queue.push(t, limit)
	if !ok {
		c.queue.markLoss()
		dropped = append(dropped, t)
	}
	for _, old := range dropped {
		c.lose(old)
	}
	if t.alone {
		c.takeWithoutWorker()
	}
	c.schedule()
}

// takeWithoutWorker copies the oldest chunks into the ring on the caller's goroutine, as long as they
// end no window or only windows that must be skipped. That saves waking a worker for most chunks, and
// loses no samples when the workers are overloaded. Interleaved chunks are too slow to take apart here.
func (c *channel) takeWithoutWorker() {
	if c.rig.lease.State() != lease.Held || !c.mu.TryLock() {
		return
	}
	defer c.mu.Unlock()
	isQuick := func(t *task, frames, bytes int64) bool {
		if !t.alone {
			return false
		}
		inOrder, endsWindow := c.pipeline.Preview(t.chunk)
		return !endsWindow || inOrder && !t.isRequest() && c.rig.isBehind(frames, bytes)
	}
	for t, ok := c.queue.popIf(isQuick); ok; t, ok = c.queue.popIf(isQuick) {
		if t.afterLoss {
			c.pipeline.Break()
		}
		c.finish(&t, c.pipeline.Skip(t.chunk))
		c.rig.addBacklog(-t.bytes())
	}
	c.noteProgress()
}

func (c *channel) noteProgress() {
	if progress := c.pipeline.Progress(); progress != c.progress {
		c.progress, c.progressed = progress, time.Now()
	}
}

// lose accounts for a task that will not be run.
func (c *channel) lose(t task) {
	c.rig.addBacklog(-t.bytes())
	switch {
	case t.control != nil:
		return
	case t.row != nil:
		c.rejections.add(1, errBusy)
	case !t.chunk.HasIndex:
		c.dropped.Add(int64(t.chunk.Frames()))
	}
	t.answer.finish(errBusy)
}

func (c *channel) schedule() {
	if c.rig.lease.State() != lease.Pending && !c.memory.restoring.Load() && c.queue.claimTurn() {
		c.rig.service.scheduler.add(c)
	}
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
		skip := c.rig.isBehind(frames, bytes) && !t.isRequest()
		if state == lease.Held {
			c.run(worker, &t, skip)
		}
		c.rig.addBacklog(-t.bytes())
		if maySkipOnly && skip && !c.rig.isBehind(frames-int64(t.chunk.Frames()), bytes-t.bytes()) {
			c.skipOnlyTurns++
			break
		}
	}
	c.noteProgress()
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
	defer c.limitHeld(worker)
	switch {
	case t.control != nil:
		t.control(worker)
	case t.row != nil:
		c.finish(t, c.takeRow(worker, t.row))
	case skip:
		c.finish(t, c.pipeline.Skip(t.chunk))
	default:
		c.chunk = t.chunk
		c.finish(t, c.pipeline.Push(worker, t.chunk))
		c.chunk = ingest.Chunk{}
	}
}

func (c *channel) finish(t *task, err error) {
	if err != nil {
		c.rejections.add(0, err) // the pipeline counts it
	}
	t.answer.finish(err)
}

func (c *channel) flush(worker *lab.Worker) { c.pipeline.Flush(worker) }

func (c *channel) publish(result *lab.Result) {
	c.emitted = true
	b, p := c.rig.service.bus, &result.Prediction
	explainFloats(p, &c.chunk)
	c.rig.service.observer.Window(result)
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
		if !c.hasAlerted.Swap(true) {
			c.rig.service.clearOrphan(c.rig.name, c.name)
		}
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
