package learn

import (
	"math"

	"github.com/labquake/streamd/model/tracker"
)

// follower runs a model on the rows of a run.
type follower struct {
	*model
	filter  *filter
	tracker *tracker.Tracker // or nil
	row     []float64
}

// newFollower gives the model the run's recent rows, so that a new model does
// not reset the countdown. It returns nil if no model has been fitted.
func (l *Learner) newFollower() *follower {
	if l.model == nil || l.model.regime == nil {
		return nil
	}
	f := &follower{model: l.model, filter: l.model.newFilter(l.model.regime)}
	if l.model.tracker != nil {
		f.tracker = tracker.New(l.model.tracker)
	}
	replay := func(samples []sample) {
		for i := range samples {
			f.filter.add(&samples[i])
			f.track(&samples[i])
		}
	}
	replay(l.run.previous[0])
	f.filter.beginCycle(math.NaN())
	replay(l.run.previous[1])
	length := math.NaN()
	if l.run.follows {
		length = l.memory.Cycles[len(l.memory.Cycles)-1].length()
	}
	f.filter.beginCycle(length)
	replay(l.run.open.samples)
	return f
}

// track returns the tracker's time to failure, or NaN.
func (f *follower) track(s *sample) float64 {
	if f.tracker == nil || isMissing(s.Window) {
		return math.NaN()
	}
	return f.tracker.Update(s.Time, float64(s.Window), f.filter.amplitude()).TTF
}

// recognises reports whether each signal is near the range that the model was fitted to.
func (f *follower) recognises() bool {
	const margin = 0.75 // as a share of the range
	present := false
	for i := range f.filter.trends {
		t, slack := &f.filter.trends[i], margin*(f.high[i]-f.low[i])
		if t.means[2] < f.low[i]-slack || t.means[2] > f.high[i]+slack {
			return false
		}
		present = present || t.count > 0
	}
	return present
}

// heardFailure returns the time of the failure that the last burst stands for, or NaN.
func (f *follower) heardFailure() float64 {
	return f.filter.heard + f.burst.lead*f.regime.clock.typical
}

// readSignal sets the parts and the targets that come from the signal alone.
func (f *follower) readSignal(p *parts, targets []float64, s *sample) {
	f.row = f.filter.appendSignal(f.row[:0])
	p[windowPart] = max(f.predict(&f.window, f.row), 0) * f.regime.clock.typical
	s.Window = narrow(p[windowPart])
	p[trackerPart] = f.track(s)
	for i := range f.targets {
		scale := &f.regime.scales[f.columns.target(i)]
		targets[i] = scale.mean + scale.deviation*f.predict(&f.targets[i], f.row)
	}
}

// readCycle sets the parts that correct the clock, elapsed seconds after the last mark.
func (f *follower) readCycle(p *parts, s *sample, elapsed float64, useSignal bool) {
	clock := &f.regime.clock
	phase, remaining := elapsed/clock.typical, clock.remaining(elapsed)
	corrected := func(share float64) float64 { return max(remaining+share*clock.typical, 0) }
	if f.readsStress() {
		// A level far from the regime's means that the load has changed.
		const unusual = 4 // standard deviations
		if isMissing(s.Values[f.columns.seenStress()]) || math.Abs(f.filter.stress.means[2]) > unusual {
			return
		}
		f.row = f.filter.appendStress(f.row[:0])
		p[stressPart] = corrected(f.stressRidge.predict(f.row, phase))
	}
	if useSignal && f.cycleTrees != nil {
		f.row = f.appendMarked(f.row[:0], f.filter, phase)
		p[ridgePart] = corrected(f.cycleRidge.predict(f.row, phase))
		p[treesPart] = corrected(f.cycleTrees.Predict(f.withoutPast(f.row)))
	}
}
