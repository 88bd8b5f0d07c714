package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

// Stress is the name of the target that also informs the countdown.
const Stress = "stress"

// The most inputs and targets that a learner takes.
const (
	MaxInputs  = 64
	MaxTargets = 8
)

// ErrColumns means that a learner was given no inputs, or too many inputs or targets.
var ErrColumns = errors.New("unsupported number of columns")

// Config sets up a [Learner].
type Config struct {
	// Inputs names the values of a row.
	Inputs []string
	// Targets names what to estimate from the inputs besides the time to failure.
	Targets []string
	// Background, if set, is handed each fit to run on another goroutine, and
	// must not block. Without it, fits run inside [Learner.Step].
	Background func(fit func())
	// Pause, if set, is called between the steps of a fit, on the fit's goroutine. A step takes two
	// milliseconds at most on a server's core. Pause may block, to let more urgent work go first.
	Pause func()
}

// Row is what a channel measured at one time.
type Row struct {
	Time float64
	// Inputs are on any scale, and NaN where missing. The learner does not keep the slice.
	Inputs []float64
	// Amplitude is the standard deviation of the row's samples, or NaN.
	Amplitude float64
	// Outside is the countdown of a trained model that fits the signal, or [NoCountdown].
	Outside Countdown
	// Wait makes Step wait for a background fit that is due, as a replay should.
	// Otherwise the old model serves until the fit is done, and [Score.LateFits] counts that.
	Wait bool
}

// Countdown is a time to failure and its 80% interval, in seconds.
type Countdown struct{ TTF, Low, High float64 }

// NoCountdown has every value NaN.
func NoCountdown() Countdown { return Countdown{math.NaN(), math.NaN(), math.NaN()} }

// Basis says what a countdown rests on. It is empty when there is no countdown.
type Basis string

// The bases.
const (
	Bundle  Basis = "bundle"  // the row's outside countdown, unchanged
	Clock   Basis = "clock"   // only the lengths of the past cycles
	Learned Basis = "learned" // a blend that includes the signal
)

// Estimate is the answer to one row. Times are in seconds, and a value that
// cannot be given is NaN.
type Estimate struct {
	// Countdown is the best estimate from everything so far, marks and stress included.
	Countdown
	Basis Basis
	// SignalTTF makes no use of this cycle's mark or stress.
	SignalTTF float64
	// TSF is the time since the last failure.
	TSF float64
	// Imminent is the probability of failure within half a second. It is NaN
	// when the basis is [Bundle], since that model has its own.
	Imminent float64
	// ClockTTF is the baseline to beat, the rolling clock: the mean length of
	// the last five cycles less the time since the last mark, and at least 0.
	ClockTTF float64
	// Targets estimates each of [Config.Targets] from the inputs alone. It is
	// valid until the next row.
	Targets []float64
	// Cycles counts the whole cycles learned from, in all runs.
	Cycles int
	// Cycle is the typical length of a cycle, or 0 before the first.
	Cycle float64
	// ModelID is a digest of the cycles that the serving model was fitted to.
	ModelID string
	// MarksStopped is true when a mark is so overdue that only the signal is used.
	MarksStopped bool
	// Restoring is true until the first model of a restored learner has been fitted.
	Restoring bool
}

// Learner follows one channel. It is not safe for concurrent use.
type Learner struct {
	config Config
	layout layout
	memory memory
	clock  clock

	run      run
	model    *model    // nil before the first whole cycle
	follower *follower // runs model on this run's rows
	job      *job
	refit    bool // cycles have ended since job began
	lateFits int

	targets []float64
}

// run is all that is forgotten when the time starts anew.
type run struct {
	now     float64 // the newest row's time, or NaN
	spacing float64 // the usual time between rows
	open    openCycle
	// previous holds the rows of the last two cycles, from which a new model's averages start.
	previous [2][]sample
	readings []readings // of each target

	marks       []float64 // that no row has passed yet
	lastMark    float64   // or NaN
	interrupted float64   // a cycle that began before this time has an unknown length
	stopped     bool      // the open cycle's mark was given up on
	follows     bool      // the open cycle began where the newest kept one ended
	confirmed   bool      // a whole cycle of this run has been learned from
	doubted     *cycle
	stress      stressFall
}

// New returns a learner that knows nothing.
func New(config Config) (*Learner, error) {
	if n := len(config.Inputs); n == 0 || n > MaxInputs {
		return nil, fmt.Errorf("%w: there are %d inputs, and learning takes 1 to %d", ErrColumns, n, MaxInputs)
	}
	if n := len(config.Targets); n > MaxTargets {
		return nil, fmt.Errorf("%w: there are %d targets, and learning takes at most %d", ErrColumns, n, MaxTargets)
	}
	if config.Pause == nil {
		config.Pause = func() {}
	}
	config.Inputs, config.Targets = slices.Clone(config.Inputs), slices.Clone(config.Targets)
	l := &Learner{
		config:  config,
		layout:  layout{signals: len(config.Inputs) + 1, targets: len(config.Targets), stressTarget: slices.Index(config.Targets, Stress)},
		targets: make([]float64, len(config.Targets)),
	}
	l.NewRun()
	return l, nil
}

// NewRun says that the time starts anew. What was learned is kept, and serves
// the new run if its signal is like the old one's.
func (l *Learner) NewRun() {
	l.run = run{now: math.NaN(), lastMark: math.NaN(), interrupted: math.Inf(-1), readings: make([]readings, l.layout.targets)}
	if l.job != nil {
		l.job.due = math.Inf(-1)
	}
	l.follower = l.newFollower()
}

// Interrupt says that the present cycle has an unknown length, because marks
// may have been missed or the loading has paused. It is neither learned from
// nor scored. The learner notices long gaps between rows by itself.
func (l *Learner) Interrupt() {
	if !math.IsNaN(l.run.now) {
		l.run.interrupted = l.run.now
	}
}

// Step takes the next row and returns the estimate at its time. It panics
// unless the row has a value for each input. A row that is not later than the
// last one begins a new run.
func (l *Learner) Step(row Row) Estimate {
	if len(row.Inputs) != len(l.config.Inputs) {
		panic(fmt.Sprintf("learn: a row of %d values for %d inputs", len(row.Inputs), len(l.config.Inputs)))
	}
	e := l.noEstimate()
	if !num.Finite(row.Time) {
		return e
	}
	l.advance(row.Time)
	l.tendJob(row.Wait)
	e.Cycles, e.Cycle = l.memory.Count, l.clock.typical
	if l.model != nil {
		e.ModelID = l.model.id
	}
	e.Restoring = l.job != nil && l.job.restores
	s := l.newSample(row)
	record := l.estimate(&e, &s, row.Outside)
	l.run.open.add(s, record)
	return e
}

func (l *Learner) noEstimate() Estimate {
	nan := math.NaN()
	for i := range l.targets {
		l.targets[i] = nan
	}
	return Estimate{Countdown: NoCountdown(), SignalTTF: nan, TSF: nan, Imminent: nan, ClockTTF: nan, Targets: l.targets}
}

// LongGap is the share of a cycle without rows in which a failure may be missed.
const LongGap = 0.2

// advance moves the run to a new row's time, past any marks before it.
func (l *Learner) advance(now float64) {
	if now <= l.run.now {
		l.NewRun()
	}
	r := &l.run
	step := now - r.now
	if l.clock.known() && r.spacing > 0 && step > max(LongGap*l.clock.typical, 3*r.spacing) {
		r.interrupted = now
	}
	switch {
	case r.spacing > 0:
		r.spacing += 0.1 * (min(step, 3*r.spacing) - r.spacing)
	case step > 0:
		r.spacing = step
	}
	l.passMarks(now)
	r.now = now
}

func (l *Learner) newSample(row Row) sample {
	s := sample{Time: row.Time, Values: make([]float32, l.layout.width()), Window: missing}
	for i, x := range row.Inputs {
		s.Values[i] = narrow(x)
	}
	s.Values[len(row.Inputs)] = narrow(row.Amplitude)
	s.Values[l.layout.seenStress()] = missing
	for i := range l.run.readings {
		s.Values[l.layout.target(i)] = l.run.readings[i].at(row.Time)
	}
	if i := l.layout.stressTarget; i >= 0 {
		s.Values[l.layout.seenStress()] = s.Values[l.layout.target(i)]
	}
	return s
}
