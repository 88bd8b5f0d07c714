package lab

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

const (
	// maxMarks and maxStressSamples bound what waits for the channels to read it.
	maxMarks         = 1024
	maxStressSamples = 1 << 14
	// earlyMarkRounds is the number of the rig's countdowns, 10 s at 4 MHz, during which a new
	// channel still gets the marks that came before it. A later one is of another experiment.
	earlyMarkRounds = 256

	// A mark may be ahead of the signal by maxMarkLead seconds, or by maxMarkLeadSteps windows or rows.
	maxMarkLead      = 3600
	maxMarkLeadSteps = 1000
	// Times that differ by more than otherClock are not on the same clock.
	otherClock = 24 * time.Hour
	// Stress on another clock is taken for this many countdowns, as it may be a new run's.
	otherClockRounds = 8
	// A jump of more than stressBreak in the stress's time begins a new record of it.
	stressBreak = time.Minute
	// So do two samples in a row that are more than lateStress before the newest. One alone is ignored.
	lateStress = 2 * time.Second
)

// ErrFarFromSignal means that a mark or a stress sample lies nowhere near the
// rig's samples or inputs, as when it is in another unit or on another clock.
var ErrFarFromSignal = errors.New("too far from the rig's signal")

// event is a mark, or something that was found in the stress.
type event struct {
	wire.Failure
	kind eventKind
	// known is the time of the stress sample that revealed it.
	known time.Time
	// peak and trough are the times of a found failure's fall.
	peak, trough time.Time
}

type eventKind int

const (
	marked      eventKind = iota
	found                 // a failure in the stress
	interrupted           // a hold or an unloading in the stress
)

// tail keeps the newest items of a series, which each channel reads at its own pace.
// So an item costs the same however many channels there are.
type tail[T any] struct {
	items []T
	total int64 // the number ever added
}

func (t *tail[T]) add(item T, limit int) {
	t.items = append(t.items[max(0, len(t.items)+1-limit):], item)
	t.total++
}

// after returns the kept items that follow the first n ever added.
func (t *tail[T]) after(n int64) []T {
	return t.items[len(t.items)-int(min(t.total-n, int64(len(t.items)))):]
}

// failureLog holds what a rig has lately said about its failures. The rig's mutex guards it.
type failureLog struct {
	events tail[event]
	stress tail[wire.StressSample]

	// The newest window and the newest row of inputs, of any channel. A rig may send both.
	window, row    position
	beforeChannels int64 // the number of events when the rig last had no channel
	rounds         int   // the rig's countdowns since then
	sameClock      int   // the value of rounds when the stress was last on the signal's clock

	sendsMarks              bool
	drops                   DropDetector
	firstStress, lastStress time.Time
	wasFarBack              bool // the last sample was more than lateStress before the newest
}

// Mark takes a failure that the rig has seen. It may come before or after the samples around
// it, and takes effect at the first window after the failure. The error is [ErrFarFromSignal].
func (r *Rig) Mark(f wire.Failure) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := &r.failures
	if at := cmp.Or(l.window, l.row); at.isFarFrom(f) && (l.row.rate == 0 || l.row.isFarFrom(f)) {
		return fmt.Errorf("the mark is %w: %s s from its index %d and time %s. Give a sample index, or a time on the same clock",
			ErrFarFromSignal, num.Text(at.until(f), 3), at.index, at.time.UTC().Format(time.RFC3339))
	}
	l.sendsMarks = true
	l.events.add(event{Failure: f}, maxMarks)
	return nil
}

func (p position) isFarFrom(f wire.Failure) bool {
	if p.rate == 0 || !p.mayHold(f) || !f.HasIndex && p.time.IsZero() {
		return false
	}
	lead := p.until(f)
	return lead > max(maxMarkLead, maxMarkLeadSteps*p.step) || !f.HasIndex && lead < -otherClock.Seconds()
}

// Stress takes a sample of the shear stress. When that reveals a failure, it marks it and returns
// it, unless the rig sends marks of its own. The error is [ErrFarFromSignal].
func (r *Rig) Stress(s wire.StressSample) (*wire.Failure, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := &r.failures
	signal := cmp.Or(l.window.time, l.row.time)
	if signal.IsZero() || s.Time.Sub(signal).Abs() < otherClock || s.Time.Sub(l.row.time).Abs() < otherClock {
		l.sameClock = l.rounds
	} else if l.rounds > l.sameClock+otherClockRounds {
		return nil, fmt.Errorf("the stress is %w: it is dated %s and the signal %s. Use one clock for both",
			ErrFarFromSignal, s.Time.UTC().Format(time.RFC3339), signal.UTC().Format(time.RFC3339))
	}
	if !l.keepStress(s) {
		return nil, nil
	}
	drop, failed := l.drops.Add(s.Time.Sub(l.firstStress).Seconds(), s.Value)
	if l.drops.Interrupted() {
		l.events.add(event{Failure: wire.Failure{Time: s.Time}, kind: interrupted, known: s.Time}, maxMarks)
	}
	if !failed {
		return nil, nil
	}
	date := func(seconds float64) time.Time { return l.firstStress.Add(time.Duration(math.Round(seconds * 1e9))) }
	f := wire.Failure{Time: date(drop.Time)}
	// It is logged in any case, so that what a channel learns does not depend on how early a mark came.
	l.events.add(event{f, found, s.Time, date(drop.Peak), date(drop.End)}, maxMarks)
	if l.sendsMarks {
		return nil, nil
	}
	return &f, nil
}

// keepStress logs a sample, unless it is a repeat or a little late.
func (l *failureLog) keepStress(s wire.StressSample) bool {
	step := s.Time.Sub(l.lastStress)
	farBack := step < -lateStress-l.usualStressStep()
	startsAgain := step < 0 && !s.Time.After(l.firstStress) || farBack && l.wasFarBack
	switch l.wasFarBack = farBack && !startsAgain; {
	case startsAgain || step.Abs() > stressBreak+l.usualStressStep():
		l.drops, l.firstStress = DropDetector{}, s.Time
		if step < 0 {
			l.stress.items = nil
		}
	case step <= 0:
		return false
	}
	l.lastStress = s.Time
	l.stress.add(s, maxStressSamples)
	return true
}

// usualStressStep allows for a logger so slow that its every step would look like a break.
func (l *failureLog) usualStressStep() time.Duration {
	if n := len(l.stress.items); n >= 2 {
		return 3 * min(l.stress.items[n-1].Time.Sub(l.stress.items[n-2].Time), time.Hour)
	}
	return 0
}
