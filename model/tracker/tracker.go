// Package tracker turns a stream of single-window estimates of the time to
// failure into one countdown with an 80% interval.
//
// The filter is causal. It counts down from the main acoustic burst, blends
// each window into a running estimate between bursts, and scales the windows
// by the length of the cycle before. Every time constant is a share of the
// rig's typical cycle, so it suits any cycle length and any hop.
package tracker

import (
	"errors"
	"fmt"
	"math"
)

// ImminentSeconds is the time to failure under which failure is imminent.
const ImminentSeconds = 0.5

// Time constants, as shares of the typical cycle.
const (
	burstEcho    = 0.1   // bursts this soon after a failure belong to it
	longSilence  = 0.25  // a longer break may hide a failure
	recentSpan   = 0.015 // smoothing of the windows that reveal an unheard failure
	restartJump  = 0.5   // how far they must rise above the estimate
	maxCycleSkew = 2.0   // the previous cycle counts as at most this much longer or shorter
)

// Params are what [Fit] learns about a rig. Times are in seconds.
type Params struct {
	// Cycle is the typical time between failures.
	Cycle float64 `json:"cycle_s"`
	// BurstLevel is the amplitude that marks the main burst, or 0 for a rig
	// with no clear one.
	BurstLevel float64 `json:"burst_level"`
	// BurstLead is the time from that burst to the failure. It is negative
	// when the burst follows the failure.
	BurstLead float64 `json:"burst_lead_s"`
	// GainEnd and GainStart are the rates, per cycle, at which the estimate
	// follows the windows when it stands at zero and at a whole cycle.
	GainEnd   float64 `json:"gain_end"`
	GainStart float64 `json:"gain_start"`
	// Memory is the exponent k in window × (previous cycle / Cycle)^k. It is
	// negative on a rig where a long cycle tends to follow a short one.
	Memory float64 `json:"memory"`
	// Bands give the interval, in rising order of their estimates.
	Bands []Band `json:"bands"`
	// Countdown gives the interval between the burst and the failure.
	Countdown Band `json:"countdown"`
}

// Check reports whether the parameters are safe to run.
func (p *Params) Check() error {
	switch {
	case !(p.Cycle > 0):
		return fmt.Errorf("tracker: cycle_s is %v; it must be positive", p.Cycle)
	case !(p.GainEnd > 0 && p.GainStart > 0):
		return fmt.Errorf("tracker: the gains are %v and %v; they must be positive", p.GainEnd, p.GainStart)
	case !(math.Abs(p.Memory) <= 1):
		return fmt.Errorf("tracker: memory is %v; it must lie between -1 and 1", p.Memory)
	case len(p.Bands) == 0:
		return errors.New("tracker: there are no interval bands")
	}
	return nil
}

// IsBurst reports whether a window of this amplitude holds the main burst.
func (p *Params) IsBurst(amplitude float64) bool {
	return p.BurstLevel > 0 && amplitude >= p.BurstLevel
}

// Estimate is the tracker's answer after one window, in seconds.
type Estimate struct {
	TTF, Low, High float64
	// TSF is the time since the last failure, or NaN before one is seen.
	TSF float64
	// Imminent is the probability that TTF is under [ImminentSeconds].
	Imminent float64
	// Countdown is true between the main burst and the failure.
	Countdown bool
}

// Tracker follows one channel. It is not safe for concurrent use.
type Tracker struct {
	p       *Params
	now     float64 // NaN before the first window
	ttf     float64
	recent  float64 // lightly smoothed windows
	blended int     // windows in ttf; 0 means that there is no estimate
	factor  float64 // what the previous cycle says about this one
	failed  float64 // time of the last failure, or NaN
	due     float64 // time of the failure that a burst announced, or NaN
}

// New returns a tracker that has seen nothing. It keeps p.
func New(p *Params) *Tracker {
	t := &Tracker{p: p}
	t.Reset()
	return t
}

// SetParams changes the parameters, and keeps the countdown and the time of the last failure.
func (t *Tracker) SetParams(p *Params) { t.p = p }

// Reset forgets the stream, as at the start of a new run.
func (t *Tracker) Reset() {
	*t = Tracker{p: t.p, now: math.NaN(), factor: 1, failed: math.NaN(), due: math.NaN()}
}

// Update takes the window that ends at time now, in seconds from any origin:
// its own estimate of the time to failure, and its amplitude. A burst too
// distorted to estimate from has a NaN windowTTF. Windows may be left out.
func (t *Tracker) Update(now, windowTTF, amplitude float64) Estimate {
	t.step(now, windowTTF, amplitude)
	band := t.p.Countdown
	if !t.counting() {
		band = interpolate(t.p.Bands, t.ttf)
	}
	return Estimate{
		TTF:       t.ttf,
		Low:       max(t.ttf-band.Below, 0),
		High:      t.ttf + band.Above,
		TSF:       now - t.failed,
		Imminent:  band.Imminent,
		Countdown: t.counting(),
	}
}

// CountsDown reports whether time now lies between a burst and its failure.
func (t *Tracker) CountsDown(now float64) bool { return now < t.due }

func (t *Tracker) counting() bool { return !math.IsNaN(t.due) }

func (t *Tracker) step(now, windowTTF, amplitude float64) {
	p := t.p
	elapsed := now - t.now
	if !(elapsed >= 0) || elapsed > longSilence*p.Cycle {
		t.Reset()
		elapsed = 0
	}
	t.now = now

	burst := p.IsBurst(amplitude)
	if burst && !t.counting() && !(now-t.failed < burstEcho*p.Cycle) {
		t.due = now + p.BurstLead
	}
	switch {
	case now < t.due:
		t.ttf = t.due - now
	case t.counting():
		t.beginCycle(t.due)
	case burst || math.IsNaN(windowTTF):
		t.ttf = max(t.ttf-elapsed, 0)
	default:
		t.blend(elapsed, windowTTF)
	}
}

// beginCycle restarts the estimate after a failure at the given time.
func (t *Tracker) beginCycle(failed float64) {
	if previous := (failed - t.failed) / t.p.Cycle; previous > 0 {
		t.factor = math.Pow(min(max(previous, 1/maxCycleSkew), maxCycleSkew), t.p.Memory)
	}
	t.failed, t.due = failed, math.NaN()
	t.ttf = max(t.p.Cycle*t.factor-(t.now-failed), 0)
	t.recent = t.ttf
	t.blended = math.MaxInt32
}

func (t *Tracker) blend(elapsed, windowTTF float64) {
	p := t.p
	t.blended = min(t.blended, math.MaxInt32-1) + 1
	// Until the stream has a past, a plain mean learns faster than the gain.
	mean := 1 / float64(t.blended)
	share := elapsed / p.Cycle

	t.ttf = max(t.ttf-elapsed, 0)
	rate := p.GainEnd + (p.GainStart-p.GainEnd)*min(t.ttf/p.Cycle, 1)
	t.ttf += max(mean, -math.Expm1(-share*rate)) * (windowTTF*t.factor - t.ttf)
	t.ttf = max(t.ttf, p.BurstLead) // the burst is still to come

	// No single window may pass for a new cycle, however long the step.
	t.recent += max(mean, min(share/recentSpan, 0.5)) * (windowTTF - t.recent)
	if t.recent-t.ttf/min(t.factor, 1) > restartJump*p.Cycle {
		t.beginCycle(t.now - recentSpan*p.Cycle)
	}
}
