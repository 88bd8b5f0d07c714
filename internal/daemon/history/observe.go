package history

import (
	"maps"
	"math"
	"time"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const (
	// A stream that is missing from forgetAfter rounds of statuses is dropped from memory.
	forgetAfter = 3
	// leadSeconds is how long a rig waits for the channel that it follows, before it takes another.
	leadSeconds = 1.0
	maxInputs   = 8
)

// lead is the channel that a rig follows, with its newest window and what the rig has yet to take from it.
type lead struct {
	channel             *journal
	wall, time, seconds float64
	cycle               float32
	newRun              bool
	failures            []float64
}

// Window takes a channel's result.
func (l *Lab) Window(r *lab.Result) {
	p := &r.Prediction
	e := windowOf(l.now(), p.Envelope, p.Countdown, p.Grounds)
	e.Seconds, e.NewRun, e.Cycle, e.Extras = r.Seconds, r.NewRun, float32(r.Cycle), extrasOf(r)
	e.Values[treesTTF], e.Values[networkTTF] = float32(wire.Value(p.TreesTTF)), float32(wire.Value(p.NetworkTTF))
	e.Values[clockTTF], e.Values[stress] = float32(r.ClockTTF), float32(r.Stress)
	e.Failures = append(e.Failures, r.Failures...)

	channel := l.journal(stream{p.Rig, p.Channel})
	channel.mu.Lock()
	channel.stale = false
	channel.add(&e)
	channel.mu.Unlock()

	rig := l.journal(stream{rig: p.Rig})
	rig.mu.Lock()
	defer rig.mu.Unlock()
	if lead := &rig.lead; lead.channel == channel || e.Wall-lead.wall > leadSeconds {
		// Another channel may count its seconds from another start.
		lead.newRun = lead.newRun || e.NewRun || lead.channel != channel && math.Abs(e.Seconds-lead.seconds-(e.Time-lead.time)) > sameFailure
		lead.channel, lead.wall, lead.time, lead.seconds, lead.cycle = channel, e.Wall, e.Time, e.Seconds, e.Cycle
		lead.failures = newest(append(lead.failures, e.Failures...), keptCycles)
	}
}

// Rig takes a rig's countdown, after the results of its channels.
func (l *Lab) Rig(p *wire.RigPrediction) {
	e := windowOf(l.now(), p.Envelope, p.Countdown, p.Grounds)
	rig := l.journal(stream{rig: p.Rig})
	rig.mu.Lock()
	defer rig.mu.Unlock()
	lead := &rig.lead
	e.Seconds, e.NewRun, e.Cycle, e.Failures = lead.seconds+e.Time-lead.time, lead.newRun, lead.cycle, lead.failures
	lead.newRun, lead.failures, rig.stale = false, nil, false
	rig.add(&e)
}

func windowOf(now time.Time, envelope wire.Envelope, countdown wire.Countdown, grounds wire.Grounds) entry {
	e := entry{Wall: epoch(now), Time: epoch(envelope.Time), Status: envelope.Status.String(), Hint: envelope.Hint, Basis: grounds.Basis}
	for i, number := range [valueCount]*float64{
		ttf: countdown.TTF, ttfLow: countdown.TTFLow, ttfHigh: countdown.TTFHigh, signalTTF: grounds.SignalTTF, stressEstimate: grounds.Stress,
	} {
		e.Values[i] = float32(wire.Value(number))
	}
	return e
}

func extrasOf(r *lab.Result) (extras []extra) {
	if isRow := r.Samples == nil; isRow {
		for i, value := range r.Features[:min(len(r.Features), maxInputs)] {
			extras = append(extras, extra{inputPrefix + r.FeatureNames[i], float32(value)})
		}
	}
	for _, estimate := range r.Prediction.Estimates[:min(len(r.Prediction.Estimates), maxExtras-maxInputs)] {
		extras = append(extras, extra{estimatePrefix + estimate.Name, float32(estimate.Value)})
	}
	return extras
}

// Status is a channel's status, with the failures that are known to lie just after its newest window.
type Status struct {
	*wire.LabStatus
	Failures []float64
}

// Statuses takes those of all the channels that this instance serves, once a second.
func (l *Lab) Statuses(statuses []Status) {
	now, listed, sending := epoch(l.now()), map[stream]bool{}, map[string]bool{}
	for _, s := range statuses {
		listed[stream{s.Rig, s.Channel}], listed[stream{rig: s.Rig}] = true, true
		sending[s.Rig] = sending[s.Rig] || s.Status != wire.Stale
	}
	for _, s := range statuses {
		channel, rig := l.journal(stream{s.Rig, s.Channel}), l.journal(stream{rig: s.Rig})
		channel.mu.Lock()
		channel.takeCounters(now, s.LabStatus)
		if s.Status == wire.Stale {
			channel.stop(now, s.Failures)
		}
		channel.mu.Unlock()
		rig.mu.Lock()
		if !sending[s.Rig] && rig.lead.channel == channel {
			rig.stop(now, s.Failures)
		}
		rig.mu.Unlock()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.journals, func(s stream, j *journal) bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.missed++; listed[s] {
			j.missed = 0
		}
		return j.missed >= forgetAfter
	})
}

func (j *journal) takeCounters(now float64, status *wire.LabStatus) {
	for i, counter := range counters {
		count := counter.read(status)
		if count < j.counts[i] { // the channel has been forgotten, and has begun again
			j.counts[i] = 0
		}
		if e := (entry{Kind: counterEntry, Wall: now, Status: counter.key, Count: count - j.counts[i]}); e.Count > 0 {
			if counter.key == rejectedKey {
				e.Hint = status.LastRejection
			}
			j.add(&e)
		}
		j.counts[i] = count
	}
}

// stop notes that a stream has gone stale. A recording may end just short of its last failure,
// which then no window will bring.
func (j *journal) stop(now float64, failures []float64) {
	if !j.stale {
		j.stale = true
		j.add(&entry{Kind: failuresEntry, Failures: failures})
		j.add(&entry{Kind: staleEntry, Wall: now})
	} else if j.track != nil {
		j.track.Notes.extend(wire.Stale.String(), now) // not worth a write each second
	}
}
