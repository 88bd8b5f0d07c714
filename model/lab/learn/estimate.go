package learn

import "math"

// record is what was predicted at one row, kept until the cycle's end shows the truth.
type record struct {
	parts          parts
	marked, signal blended
	served         Countdown
	clockTTF       float64
	outsideTTF     float64 // also when it was not used
}

// estimate fills in e for a new row, and returns what there is to score.
func (l *Learner) estimate(e *Estimate, s *sample, outside Countdown) record {
	r := record{parts: noParts(), marked: blended{Countdown: NoCountdown()}, signal: blended{Countdown: NoCountdown()}}
	r.outsideTTF = outside.TTF
	f := l.follower
	recognised := false
	if f != nil {
		f.filter.add(s)
		l.run.stress.add(s.Time, s.Values[l.layout.seenStress()], f.drop)
		recognised = f.recognises()
	}
	// A bundle may know the signal but not these cycles, which the blend would take several of them to learn.
	sameRig := l.run.confirmed || recognised
	if sameRig && l.memory.outsideErrsOver(2) {
		outside = NoCountdown()
	}
	if !sameRig || !l.memory.outsideErrsOver(1) {
		r.parts[outsidePart] = outside.TTF
	}
	counting := l.isCounting(s.Time, recognised)
	// While marks come, a strange signal still gets estimates, since the next fit will correct them.
	if f != nil && (recognised || counting) {
		f.readSignal(&r.parts, e.Targets, s)
		r.signal = l.blendSignal(&r.parts, s.Time)
		if !recognised {
			r.parts[windowPart], r.parts[trackerPart] = math.NaN(), math.NaN()
		}
	}

	if !math.IsNaN(outside.TTF) && (math.IsNaN(r.signal.TTF) || !l.memory.Outside.isClearlyWorse()) {
		e.Countdown, e.Basis = outside, Bundle
	} else if !math.IsNaN(r.signal.TTF) {
		e.Countdown, e.Basis = r.signal.Countdown, Learned
	}
	e.SignalTTF, e.MarksStopped = e.TTF, l.run.stopped
	if counting {
		l.countFromMark(e, &r, s, outside, recognised)
	} else if recognised && f.heardFailure() <= s.Time {
		e.TSF = s.Time - f.heardFailure()
	}
	if e.Basis == Clock || e.Basis == Learned {
		e.Imminent = e.imminent()
	}
	if l.clock.known() && l.run.lastMark >= l.run.interrupted {
		e.ClockTTF = max(l.clock.rolling-(s.Time-l.run.lastMark), 0)
	}
	r.served, r.clockTTF = e.Countdown, e.ClockTTF
	return r
}

// isCounting reports whether the time since the last mark says where the cycle
// stands. It gives up on a mark that is long overdue, and sooner if the signal
// has shown a failure that no mark followed.
func (l *Learner) isCounting(now float64, recognised bool) bool {
	const longOverdue = 2.5 // typical cycles
	r, c := &l.run, &l.clock
	if !c.known() || !(r.lastMark >= r.interrupted) || !r.confirmed && !recognised {
		return false
	}
	elapsed := now - r.lastMark - c.delay
	if elapsed > c.typical*math.Exp(3*c.scatter) {
		unanswered := false
		if recognised {
			heard := l.follower.heardFailure()
			unanswered = heard > r.lastMark+c.typical/2 && now-heard > l.patience()
		}
		r.stopped = r.stopped || unanswered || elapsed > longOverdue*c.typical
	}
	return !r.stopped
}

// patience is how long after a failure its mark is still expected, in seconds.
func (l *Learner) patience() float64 { return 2*l.clock.delay + 0.05*l.clock.typical }

// blendSignal blends the learner's own models of the signal.
func (l *Learner) blendSignal(p *parts, now float64) blended {
	b, own := &l.memory.Signal, p.signalOnly()
	if ahead := l.follower.heardFailure() - now; ahead >= 0 {
		return b.Interval.around(ahead, l.clock.typical, true)
	}
	return b.Interval.around(b.mean(&own, 0), l.clock.typical, false)
}

// countFromMark answers with the blend of every part.
func (l *Learner) countFromMark(e *Estimate, r *record, s *sample, outside Countdown, recognised bool) {
	f, typical := l.follower, l.clock.typical
	e.TSF, e.Basis = s.Time-l.run.lastMark, Clock
	if failure := l.unmarkedFailure(s.Time, recognised); !math.IsNaN(failure) {
		e.TSF, e.Basis = s.Time-failure, Learned
		r.marked = l.memory.Marked.Interval.around(l.clock.remaining(e.TSF), typical, false)
		e.Countdown = r.marked.Countdown
		return
	}
	if f != nil && f.number == l.memory.regime() {
		f.readCycle(&r.parts, s, e.TSF, recognised)
	}
	if r.parts.any() {
		e.Basis = Learned
	}
	r.parts[clockPart] = l.clock.remaining(e.TSF)
	ttf := l.memory.Marked.mean(&r.parts, e.TSF/typical)
	// A burst says more than any blend. An outside countdown that is sure of a near failure has heard one.
	announced := math.NaN()
	switch {
	case e.TSF < typical/3:
	case recognised && r.signal.announced:
		announced = r.signal.TTF
	case outside.High < burstReach*typical/2 && !l.memory.Outside.isClearlyWorse():
		announced = outside.TTF
	}
	if !math.IsNaN(announced) {
		ttf = announced
	}
	r.marked = l.memory.Marked.Interval.around(ttf, typical, !math.IsNaN(announced))
	e.Countdown = r.marked.Countdown
}

// unmarkedFailure returns the time of a failure that the stress, or else the
// signal, has just shown on a rig whose marks come late. Otherwise it returns NaN.
func (l *Learner) unmarkedFailure(now float64, recognised bool) float64 {
	r, failure := &l.run, math.NaN()
	switch {
	case l.clock.delay < r.spacing/2 || l.follower == nil:
	case r.stress.seen && l.follower.drop > 0:
		failure = r.stress.fell - r.spacing/2
	case recognised:
		failure = l.follower.heardFailure()
	}
	if failure < now && now-failure < l.patience() && failure-r.lastMark > l.clock.typical/3 {
		return failure
	}
	return math.NaN()
}
