package lab

import (
	"cmp"
	"math"
	"slices"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/wire"
)

// A silence is an outage, in which a failure may have passed unseen, if it lasts
// outageShare of a cycle, minOutage seconds and outageSteps windows.
const (
	outageShare = 0.25
	minOutage   = 1
	outageSteps = 3
)

// Step predicts from a window that was cut and measured elsewhere with the rig's model, as
// package scan does on all cores at once. It cannot learn. The result is valid until the next call.
func (c *Channel) Step(window ingest.Window, r *WindowResult) *Result {
	c.settings = c.rig.settings.Load()
	c.begin(window)
	c.arrive(c.windowPosition(window), c.windowSource())
	c.finish(r, nil, nil)
	return &c.result
}

func (c *Channel) predict(w *Worker, window ingest.Window) {
	c.begin(window)
	c.arrive(c.windowPosition(window), c.windowSource())
	var samples []float32
	if p := c.model.Predictor(c.name); p == nil || !c.learning.skipsBundle() {
		samples = w.CopyOf(window)
		c.model.Read(&w.window, w.Worker, c.name, window, samples)
	} else {
		w.window.Refuse(wire.OutOfRange, strangeHint)
	}
	own, samples := c.learningWindow(w, window, samples)
	c.finish(&w.window, own, samples)
}

// learningWindow returns the window as the learner takes it, or nil if there is no learner, and
// the samples at the scale last used. It shares the bundle's reading if that has the same features.
func (c *Channel) learningWindow(w *Worker, window ingest.Window, samples []float32) (*WindowResult, []float32) {
	l, own := &c.learning, &w.window
	if l.extractor == nil {
		return nil, samples
	}
	read := func() {
		own, samples = &w.own, w.CopyOf(window)
		l.extractor.Read(own, w.Worker, window.State, samples)
	}
	if p := c.model.Predictor(c.name); len(own.Features) == 0 || p.Scale() != l.source.Scale || !slices.Equal(p.Names(), l.source.Names) {
		read()
	}
	if better := l.gain.Adjust(l.extractor, own, own == &w.window && own.Status == wire.OK); better != nil {
		l.extractor, l.source.Scale = better, better.Scale()
		read()
	}
	return own, samples
}

func (c *Channel) hop() int { return cmp.Or(c.settings.Hop, dsp.WindowSize) }

// begin does what every window needs, even one that is skipped.
func (c *Channel) begin(window ingest.Window) {
	swap := c.model != c.settings.Model && (window.NewRun && c.reached > 0 || window.Index >= c.settings.modelFrom)
	if swap {
		c.model, c.live, c.learning.unfit = c.settings.Model, liveScore{}, 0
	}
	if swap || c.reached == 0 || c.learns != c.settings.Learn {
		if c.learns = c.settings.Learn; !c.learns && c.reached > 0 {
			c.learning = learning{}
		}
		c.follower.use(c.model.Predictor(c.name))
		c.borrowLearned()
	}
	if window.NewRun {
		c.newRun, c.unseen = true, 0
	} else if c.lossy && c.reached > 0 {
		// A long gap gives only a few windows. If the loss was on this side, the rest were skipped.
		c.skipped += max((window.Index-c.reached)/int64(c.hop())-1, 0)
	}
	c.reached, c.lossy = window.Index, c.lossy && window.State != ingest.Complete
}

// seconds returns the time of a window within its run. On a stream that has no index to show how
// long a break or a pause was, the chunks' times show it.
func (c *Channel) seconds(window ingest.Window) float64 {
	if last := c.timeline.newest; c.unindexed && !c.newRun && !last.time.IsZero() {
		extra := window.Time.Sub(last.time).Seconds() - float64(window.Index-last.index)/window.Rate
		if c.broken || extra > c.outage() {
			c.unseen += max(extra, 0)
		}
	}
	c.broken = false
	return float64(window.Index)/window.Rate + c.unseen
}

func (c *Channel) outage() float64 {
	return max(outageShare*c.result.Cycle, minOutage, outageSteps*c.timeline.newest.step)
}

// arrive moves the channel to a new window, and acts on the marks and stress that it has passed.
func (c *Channel) arrive(at position, inputs source) {
	t, l := &c.timeline, &c.lesson
	*l = lesson{failures: l.failures[:0], stress: l.stress[:0]}
	afterOutage := at.seconds-t.newest.seconds > c.outage()

	c.rig.mu.Lock()
	t.read(&c.rig.failures)
	if c.newRun {
		c.live.score(t.beginRun(at))
		c.live.abandon()
	}
	t.advance(at, l)
	t.readStress(&c.rig.failures, l)
	if inputs.Rows {
		c.rig.failures.row = at
	} else {
		c.rig.failures.window = at
	}
	c.rig.mu.Unlock()

	if c.newRun {
		c.follower.reset()
		c.learning.beginRun()
	}
	if c.live.score(l.failures); afterOutage || l.interrupted {
		c.live.abandon()
	}
	c.teach(l, inputs)
}

// finish takes a measured window through the steps that depend on the past, and delivers the
// result. r is the bundle's reading of it, and own is the learner's, or nil.
func (c *Channel) finish(r, own *WindowResult, samples []float32) {
	at := c.timeline.newest
	c.result = Result{
		Seconds: at.seconds, NewRun: c.newRun, Failures: c.lesson.failures, ClockTTF: math.NaN(), Stress: math.NaN(),
		Rate: at.rate, Settings: c.model.Settings,
		Prediction: wire.LabPrediction{
			Envelope: wire.NewEnvelope(at.time, wire.OK),
			Rig:      c.settings.Name, Channel: c.name, Run: at.run, Model: c.model.Name, Index: at.index,
		},
	}
	result, p := &c.result, &c.result.Prediction
	if n := len(c.lesson.stress); n > 0 {
		result.Stress = c.lesson.stress[n-1].value
	}
	if c.follower.step(p, at.seconds, r); p.Status == wire.OK {
		p.SignalTTF, p.Basis, p.ModelID = p.TTF, string(learn.Bundle), c.model.ID
	}
	if c.follower.params != nil {
		result.Cycle = c.follower.params.Cycle
	}
	if len(r.Features) > 0 {
		result.FeatureNames, result.Features, result.Samples = c.model.Predictor(c.name).Names(), r.Features, samples
	}
	c.learning.countFit(p.Status)
	if own != nil {
		if c.improve(result, own); len(own.Features) > 0 && r.Status != wire.OK {
			result.FeatureNames, result.Features, result.Samples = c.learning.source.Names, own.Features, samples
		}
	} else if c.settings.Learn && c.model == noModel {
		refuse(p, wire.Learning, untaughtHint)
	}
	c.windows++
	c.newRun = false
	c.live.observe(at.seconds, wire.Value(p.TTF))
	if c.OnResult != nil {
		c.OnResult(result)
	} else if c.settings.OnChannel != nil {
		c.settings.OnChannel(result)
	}
	c.rig.observe(p, c.settings.OnRig)
}
