package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/learn"
	"github.com/labquake/streamd/wire"
)

// learnedName is the model's name in the messages of a channel that no bundle serves.
const learnedName = "learned"

const (
	// A bundle that fits none of setAsideAfter windows in a row is set aside, and then tried
	// only on one window in retryEvery. The learner's own features are then the only cost.
	setAsideAfter = 64
	retryEvery    = 16
	// A burst may clip a few windows. After more than maxClipped in a row, the gain is too high.
	maxClipped = 8
	// If no cycle has been learned after more than patientFailures, something is in the way.
	patientFailures = 3
)

const (
	untaughtHint   = "Send failure marks or shear stress, and the countdown begins after one whole cycle."
	learningHint   = "The countdown begins after one whole cycle, from one failure to the next."
	shortCycleHint = "Failures have passed, but no cycle could be learned. One needs three windows or rows, which come every %.3g s, and no long gap."
	restoringHint  = "The model is being fitted to the cycles that were learned before."
	stoppedHint    = "The failure marks have stopped, so the countdown is from the signal alone."
	strangeHint    = "This signal is unlike the one that the model learned from. Send failure marks or shear stress, with learning on."
	abandonedHint  = "The failure marks have stopped, and the signal alone gives no countdown."
)

// source says where a learner's inputs come from.
type source struct {
	Names []string `json:"inputs"`
	// Rows is true for the lab's own measurements. Otherwise the inputs are the features of
	// windows at Rate, computed with Scale and Deviation.
	Rows      bool    `json:"rows,omitempty"`
	Rate      float64 `json:"rate,omitempty"`
	Scale     float64 `json:"scale,omitempty"`
	Deviation string  `json:"deviation,omitempty"`
}

// learning is the step that improves on a channel's bundle, or stands in for it, with what the
// rig's own cycles teach.
type learning struct {
	learner   *learn.Learner // nil until there is something to learn from
	source    source
	targets   []string
	extractor *sensor.Extractor // nil for rows
	gain      sensor.GainWatch

	// fit is the newest background fit, and fitDue about when its model takes over.
	fit    func()
	fitDue float64

	cycles    int
	borrowed  bool // the learner is the bundle's, and has learned nothing since
	taught    bool // marks or stress have come
	inherited bool // the learner is from an earlier run, and none have come in this one
	unfit     int  // windows in a row that the bundle gave no number for
	clipped   int  // clipped windows in a row
}

// windowSource returns the features to learn from: those that the bundle computes anyway, or else the core ones.
func (c *Channel) windowSource() source {
	if p := c.model.Predictor(c.name); p != nil {
		return source{Names: p.Names(), Scale: p.Scale(), Deviation: cmp.Or(c.model.Settings.Deviation, "mean")}
	}
	return source{Names: sensor.CoreFeatures(), Scale: 1, Deviation: "mean"}
}

// teach gives the learner a lesson. It makes one if none suits the inputs: at once for rows, and
// for windows, whose features are costly, only when the first mark or stress has come.
func (c *Channel) teach(lesson *lesson, inputs source) {
	l := &c.learning
	if !c.settings.Learn {
		return
	}
	teaches := len(lesson.failures)+len(lesson.stress) > 0
	// A bundle with other features ends no countdown under way, but the next run learns from them.
	mustMatch := inputs.Rows || teaches && l.inherited && c.model.Predictor(c.name) != nil
	l.taught, l.inherited = l.taught || teaches, l.inherited && !teaches
	suits := l.learner != nil && l.source.Rows == inputs.Rows && (!mustMatch || slices.Equal(l.source.Names, inputs.Names))
	if !suits && (l.taught || inputs.Rows && l.cycles == 0) {
		if err := c.startLearner(inputs, nil); err != nil {
			c.lastRejection = err.Error()
		}
	}
	if l.learner == nil {
		return
	}
	for _, s := range lesson.stress {
		l.learner.Measure(0, s.seconds, s.value)
	}
	if lesson.interrupted {
		l.learner.Interrupt()
	}
	for _, at := range lesson.failures {
		l.learner.Mark(at)
	}
}

// startLearner begins to learn from a source, with a saved state if there is one.
func (c *Channel) startLearner(from source, state []byte) (err error) {
	old, l := c.learning, &c.learning
	defer func() {
		if err != nil {
			*l = old
		}
	}()
	*l = learning{source: from, taught: old.taught, unfit: old.unfit, targets: append([]string{learn.Stress}, c.settings.Targets...)}
	if !from.Rows {
		if l.extractor, err = sensor.NewExtractor(from.Names, dsp.Settings{Deviation: from.Deviation}, from.Scale); err != nil {
			return err
		}
	}
	config := learn.Config{Inputs: from.Names, Targets: l.targets, Background: c.fitInBackground, Pause: c.pauseFit}
	if state == nil {
		l.learner, err = learn.New(config)
		return err
	}
	_, saved, _ := learn.Columns(state) // Restore reports a damaged state
	l.targets = append(l.targets, slices.DeleteFunc(saved, func(name string) bool { return slices.Contains(config.Targets, name) })...)
	config.Targets = l.targets
	if l.learner, err = learn.Restore(config, state); err != nil {
		return err
	}
	l.cycles, l.fitDue, l.inherited = l.learner.Score().Cycles, math.Inf(-1), true
	l.gain.NewRun()
	return nil
}

// pauseFit runs on a fit's goroutine.
func (c *Channel) pauseFit() {
	if pause := c.rig.settings.Load().Pause; pause != nil && !c.awaitsFits.Load() {
		pause()
	}
}

// fitInBackground hands a fit over, but keeps the means to run it here. A replay that needs
// the model then spends one fit's time on it, and does not wait behind other channels' fits.
func (c *Channel) fitInBackground(fit func()) {
	l := &c.learning
	l.fit, l.fitDue = sync.OnceFunc(fit), math.NaN()
	if background := c.settings.Background; background != nil {
		background(l.fit)
	} else {
		l.fit()
	}
}

func (l *learning) beginRun() {
	l.fitDue, l.inherited = math.Inf(-1), true
	if l.learner != nil {
		l.learner.NewRun()
		l.gain.NewRun()
	}
}

func (l *learning) measureTargets(seconds float64, values []float64) {
	for i := 0; l.learner != nil && i < min(len(values), len(l.targets)-1); i++ {
		l.learner.Measure(i+1, seconds, values[i])
	}
}

// skipsBundle reports whether the next window need not be shown to the bundle.
func (l *learning) skipsBundle() bool {
	return l.learner != nil && l.unfit >= setAsideAfter && l.unfit%retryEvery != 0
}

// countFit notes whether the bundle suits a window. One that has failed the signal checks says nothing.
func (l *learning) countFit(status wire.Status) {
	switch status {
	case wire.OK:
		l.unfit = 0
	case wire.OutOfRange:
		l.unfit++
	case wire.Mismatch:
		l.unfit = max(l.unfit+1, setAsideAfter)
	default:
	}
}

// improve replaces the bundle's prediction in r by the learner's, given the learner's own reading of the window.
func (c *Channel) improve(r *Result, own *WindowResult) {
	l, p := &c.learning, &r.Prediction
	if l.unfit >= setAsideAfter && c.model.Predictor(c.name) != nil {
		p.Model = learnedName
	}
	p.Cycles = l.cycles
	if l.clipped++; own.Status != wire.Clipped {
		l.clipped = 0
	}
	if len(own.Features) == 0 || own.Status == wire.Flat || own.Status == wire.Clipped && (l.clipped > maxClipped || math.IsNaN(own.Amplitude)) {
		if p.Status != wire.OK {
			refuse(p, own.Status, own.Hint)
		}
		return
	}
	outside := learn.Countdown{TTF: wire.Value(p.TTF), Low: wire.Value(p.TTFLow), High: wire.Value(p.TTFHigh)}
	c.awaitsFits.Store(c.WaitForFits)
	if c.WaitForFits && l.fit != nil && r.Seconds >= l.fitDue {
		l.fit()
	}
	e := l.learner.Step(learn.Row{Time: r.Seconds, Inputs: own.Features, Amplitude: own.Amplitude, Outside: outside, Wait: c.WaitForFits})
	if math.IsNaN(l.fitDue) {
		l.fitDue = r.Seconds + learn.FitShare*e.Cycle
	}
	l.borrowed = l.borrowed && e.Cycles == l.cycles
	l.cycles, p.Cycles, r.ClockTTF, r.Cycle = e.Cycles, e.Cycles, e.ClockTTF, cmp.Or(e.Cycle, r.Cycle)
	switch {
	case e.Basis == "":
		c.explainWait(p, &e)
		return
	case e.Basis != learn.Bundle:
		p.Envelope = wire.NewEnvelope(p.Time, wire.OK)
		p.Countdown = wire.Countdown{TTF: wire.Number(e.TTF), TTFLow: wire.Number(e.Low), TTFHigh: wire.Number(e.High)}
		p.SignalTTF, p.TSF, p.Imminent = wire.Number(e.SignalTTF), wire.Number(e.TSF), wire.Number(e.Imminent)
		p.Basis, p.ModelID = string(e.Basis), cmp.Or(e.ModelID, string(learn.Clock))
	}
	if e.MarksStopped {
		p.Hint = stoppedHint
	}
	for i, value := range e.Targets {
		p.SetEstimate(l.targets[i], value)
	}
}

// explainWait gives the status of a healthy window that the learner has no countdown for.
func (c *Channel) explainWait(p *wire.LabPrediction, e *learn.Estimate) {
	switch l := &c.learning; {
	case p.Status == wire.Clipped:
	case e.Restoring:
		refuse(p, wire.Warming, restoringHint)
	case e.MarksStopped:
		refuse(p, wire.OutOfRange, abandonedHint)
	case l.taught && l.cycles == 0 && c.timeline.failures > patientFailures:
		refuse(p, wire.Learning, fmt.Sprintf(shortCycleHint, c.timeline.newest.step))
	case l.taught:
		refuse(p, wire.Learning, learningHint)
	case l.cycles == 0:
		refuse(p, wire.Learning, untaughtHint)
	case l.source.Rows || c.model.Predictor(c.name) == nil:
		refuse(p, wire.OutOfRange, strangeHint)
	}
}

func refuse(p *wire.LabPrediction, status wire.Status, hint string) {
	p.Envelope = wire.NewEnvelope(p.Time, status)
	p.Hint = hint
}
