package lab

import (
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/wire"
)

// position is where a window or a row stands on each of the axes that a mark may use.
type position struct {
	run     string
	index   int64
	time    time.Time
	seconds float64 // within the run
	rate    float64 // indices a second
	step    float64 // seconds from one window or row to the next
	// span is the least time between two failures. Closer marks are of the same one.
	span float64
}

// until returns the seconds from p to a failure.
func (p position) until(f wire.Failure) float64 {
	if f.HasIndex {
		return float64(f.Index-p.index) / p.rate
	}
	return f.Time.Sub(p.time).Seconds()
}

// mayHold reports whether a mark's run allows it to be of p's.
func (p position) mayHold(f wire.Failure) bool {
	unnamed := p.run == "" || strings.HasPrefix(p.run, "restart-")
	return f.Run == "" || unnamed || f.Run == p.run || strings.HasPrefix(p.run, f.Run+".restart-")
}

// recentFailureCount is how many failures a repeated mark is compared with.
const recentFailureCount = 8

// timeline places the rig's marks and stress among one channel's windows. Each takes effect at
// the first window after it, so the results do not depend on how early it arrived.
type timeline struct {
	first, newest position // of this run; the rate is 0 before any window
	previous      position // the end of the run before

	eventsRead, stressRead int64
	pending                []pendingEvent
	marked                 bool // the rig's own marks have begun, so those found in the stress are ignored
	recent                 []float64
	failures               int64
}

type pendingEvent struct {
	event
	waited bool // a window has gone by since it came
}

// lesson is what became known between two windows. Times are in the run's seconds.
type lesson struct {
	failures    []float64
	stress      []timedValue
	interrupted bool
}

type timedValue struct{ seconds, value float64 }

// read takes the events that are new. The rig's mutex must be held.
func (t *timeline) read(log *failureLog) {
	for _, e := range log.events.after(t.eventsRead) {
		t.pending = append(t.pending, pendingEvent{event: e})
	}
	t.pending = t.pending[max(len(t.pending)-maxMarks, 0):]
	t.eventsRead = log.events.total
}

// readStress takes the stress up to the newest window. The rig's mutex must be held.
func (t *timeline) readStress(log *failureLog, l *lesson) {
	samples := log.stress.after(t.stressRead)
	for ; len(samples) > 0 && !samples[0].Time.After(t.newest.time); samples = samples[1:] {
		if at := t.newest.seconds + samples[0].Time.Sub(t.newest.time).Seconds(); at > t.first.seconds-t.first.span {
			l.stress = append(l.stress, timedValue{at, samples[0].Value})
		}
	}
	t.stressRead = log.stress.total - int64(len(samples))
}

// beginRun takes out the events of the run that has ended, and returns the times in it of its last failures.
func (t *timeline) beginRun(first position) (closing []float64) {
	ended := *t
	t.first, t.newest, t.previous, t.recent = first, first, ended.newest, nil
	if t.previous.rate == 0 {
		return nil
	}
	ended.pending = nil
	t.pending = slices.DeleteFunc(t.pending, func(e pendingEvent) bool {
		namesNewRun := e.Run != "" && first.mayHold(e.Failure) && !t.previous.mayHold(e.Failure)
		clockRunsOn := !e.HasIndex && first.time.After(t.previous.time) && !e.Time.Before(first.time)
		isOld := e.waited && !namesNewRun && !clockRunsOn || t.isOfPreviousRun(e.Failure)
		if isOld {
			ended.pending = append(ended.pending, pendingEvent{e.event, true})
		}
		return isOld
	})
	t.failures += int64(len(ended.upcoming()))
	return ended.near()
}

// isOfPreviousRun reports whether a mark came too late for the run that it belongs to.
func (t *timeline) isOfPreviousRun(f wire.Failure) bool {
	if t.previous.rate == 0 || !t.previous.mayHold(f) {
		return false
	}
	return !t.newest.mayHold(f) ||
		wire.EndsPreviousRun(t.newest.until(f), t.previous.until(f), t.newest.seconds-t.first.seconds)
}

// advance moves to a new window, and adds the events that it has passed to l.
func (t *timeline) advance(to position, l *lesson) {
	t.newest = to
	kept := t.pending[:0]
	for _, e := range t.pending {
		switch {
		case !e.waited && t.isOfPreviousRun(e.Failure):
		case to.mayHold(e.Failure) && to.until(e.Failure) < 0 && !e.known.After(to.time):
			t.pass(e.event, l)
		default:
			kept = append(kept, pendingEvent{e.event, true})
		}
	}
	t.pending = kept
	slices.Sort(l.failures)
}

func (t *timeline) pass(e event, l *lesson) {
	at := t.newest.seconds + t.newest.until(e.Failure)
	switch {
	case e.kind == interrupted:
		l.interrupted = true
	case e.kind == found && (t.marked || t.isSeam(e)), !e.HasIndex && at < t.first.seconds-t.first.span:
	case t.isRepeat(at):
		t.marked = t.marked || e.kind == marked
	default:
		// The rig's first own mark may define a failure otherwise than the stress did.
		l.interrupted = l.interrupted || e.kind == marked && !t.marked && len(t.recent) > 0
		t.marked = t.marked || e.kind == marked
		t.recent = append(t.recent[max(len(t.recent)+1-recentFailureCount, 0):], at)
		t.failures++
		l.failures = append(l.failures, at)
	}
}

// isSeam reports whether a fall of the stress is only the step from the previous run's level to this one's.
func (t *timeline) isSeam(e event) bool {
	spans := func(p position) bool {
		return e.peak.Sub(p.time).Seconds() < p.span && p.time.Sub(e.trough).Seconds() < p.span
	}
	return t.previous.rate > 0 && (spans(t.previous) || spans(t.first))
}

func (t *timeline) isRepeat(at float64) bool {
	return slices.ContainsFunc(t.recent, func(other float64) bool { return max(at-other, other-at) < t.newest.span })
}

// upcoming returns, in order, the times of the failures in this run that have come since the
// newest window or lie ahead of it.
func (t *timeline) upcoming() (times []float64) {
	for _, e := range t.pending {
		counts := e.kind == marked || e.kind == found && !t.marked && !t.isSeam(e.event)
		if !counts || t.newest.rate == 0 || !t.newest.mayHold(e.Failure) || !e.waited && t.isOfPreviousRun(e.Failure) {
			continue
		}
		if at := t.newest.seconds + t.newest.until(e.Failure); !t.isRepeat(at) {
			times = append(times, at)
		}
	}
	slices.Sort(times)
	return slices.CompactFunc(times, func(a, b float64) bool { return max(a-b, b-a) < t.newest.span })
}

// near returns the upcoming failures that are so close that no other can come before them.
// A recording may end just short of its last one.
func (t *timeline) near() []float64 {
	const reach = 2 // seconds
	return slices.DeleteFunc(t.upcoming(), func(at float64) bool { return at > t.newest.seconds+max(reach, t.newest.span) })
}
