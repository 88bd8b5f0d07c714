package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const (
	// Each write waits for the disk, so all the streams share savesPerSecond of them.
	saveEvery      = time.Second
	savesPerSecond = 20
	// A stream that is missing from forgetAfter rounds of statuses is dropped from memory.
	forgetAfter = 3
	// leadSeconds is how long a rig waits for the channel that it follows, before it takes another.
	leadSeconds = 1.0
	maxInputs   = 8
)

// ErrLoading means that a stream's stored history has not been read yet.
var ErrLoading = errors.New("the stored history is still being read")

// Lab keeps the history of the channels and rigs that this instance serves. It is safe for concurrent use.
type Lab struct {
	store   Store
	report  func(error)
	now     func() time.Time
	session float64
	arrived chan struct{}

	mu       sync.RWMutex
	journals map[stream]*journal
}

// stream is a channel, or a rig if the channel is empty.
type stream struct{ rig, channel string }

func (s stream) path() []string {
	if s.channel == "" {
		return []string{wire.Rig, s.rig}
	}
	return []string{wire.Lab, s.rig, s.channel}
}

// NewLab returns a history that saves nothing until [Lab.Run]. It tells report of each error.
func NewLab(store Store, report func(error), now func() time.Time) *Lab {
	return &Lab{store: store, report: report, now: now, session: epoch(now()), arrived: make(chan struct{}, 1), journals: map[stream]*journal{}}
}

func (l *Lab) find(s stream) *journal {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.journals[s]
}

func (l *Lab) journal(s stream) *journal {
	if j := l.find(s); j != nil {
		return j
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.journals[s] == nil {
		l.journals[s] = &journal{path: s.path()}
		signal(l.arrived)
	}
	return l.journals[s]
}

func signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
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
	}
}

// Run loads the past of each new stream and saves the changes, until ctx ends. It then saves what is left.
func (l *Lab) Run(ctx context.Context) {
	var loader sync.WaitGroup
	loader.Go(func() {
		for tick := time.Tick(saveEvery); ctx.Err() == nil; {
			l.load(ctx)
			select {
			case <-ctx.Done():
			case <-l.arrived:
			case <-tick:
			}
		}
	})
	pace := rate.NewLimiter(savesPerSecond, savesPerSecond)
	for tick := time.Tick(saveEvery); ctx.Err() == nil; {
		l.save(ctx, func() bool { return pace.Wait(ctx) == nil })
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
	loader.Wait()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	l.load(last)
	l.save(last, func() bool { return last.Err() == nil })
}

func (l *Lab) all() []*journal {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Values(l.journals))
}

func (l *Lab) load(ctx context.Context) {
	for _, j := range l.all() {
		if j.isLoaded() {
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, storeTimeout)
		damage, err := j.load(attempt, l.store, l.session)
		cancel()
		if ctx.Err() != nil {
			return
		}
		l.reportFor(j, errors.Join(damage, err))
	}
}

func (l *Lab) save(ctx context.Context, mayWrite func() bool) {
	for _, j := range l.all() {
		if !j.isDue() {
			continue
		}
		if !mayWrite() {
			return
		}
		attempt, cancel := context.WithTimeout(ctx, storeTimeout)
		if err := j.save(attempt, l.store, l.session); ctx.Err() == nil {
			l.reportFor(j, err)
		}
		cancel()
	}
}

func (l *Lab) reportFor(j *journal, err error) {
	if err != nil {
		l.report(fmt.Errorf("the history of %s: %w", strings.Join(j.path, "."), err))
	}
}

// Serves reports whether this instance has the history of a rig's channel or, for "", of the rig.
func (l *Lab) Serves(rig, channel string) bool { return l.find(stream{rig, channel}) != nil }

// Chart returns the history of a rig's channel or, for "", of the rig, and nil if it has none.
// That of a stream that this instance does not serve is read from the store.
func (l *Lab) Chart(ctx context.Context, rig, channel string, request wire.ChartRequest) (*wire.LabChart, error) {
	var t *track
	if j := l.find(stream{rig, channel}); j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		if t = j.track; t == nil {
			return nil, ErrLoading
		}
	} else {
		var err error
		if t, _, _, err = loadTrack(ctx, l.store, stream{rig, channel}.path()); err != nil {
			return nil, err
		}
	}
	if len(t.Curve.Times)+len(t.Notes) == 0 {
		return nil, nil
	}
	chart := t.chart(request)
	return &chart, nil
}
