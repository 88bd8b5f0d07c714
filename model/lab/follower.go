package lab

import (
	"math"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/wire"
)

// impulsive is the least ratio of a burst's amplitude to its window's floor.
// A change of gain raises both alike.
const impulsive = 8

// Follower takes one channel's readings in order and gives its messages.
type Follower struct {
	identity wire.LabPrediction
	params   *tracker.Params
	tracker  *tracker.Tracker // nil if the model has none
	unseen   float64          // seconds that passed without the index showing it
	healthy  bool             // the last window got a number
}

// NewFollower returns a follower whose messages carry the given names. p is
// nil for a channel that the model does not know.
func NewFollower(rig, channel, modelName string, p *Predictor) *Follower {
	f := &Follower{identity: wire.LabPrediction{Rig: rig, Channel: channel, Model: modelName}}
	if p != nil && p.Spec.Tracker != nil {
		f.params, f.tracker = p.Spec.Tracker, tracker.New(p.Spec.Tracker)
	}
	return f
}

// Reset forgets the past.
func (f *Follower) Reset() {
	f.healthy, f.unseen = false, 0
	if f.tracker != nil {
		f.tracker.Reset()
	}
}

// Step returns the message for the next window. Windows may be left out.
func (f *Follower) Step(window ingest.Window, r *Reading) wire.LabPrediction {
	if window.NewRun {
		f.Reset()
	}
	now := float64(window.Index)/window.Rate + f.unseen
	p := f.identity
	p.Run, p.Index = window.Run, window.Index
	p.Envelope = wire.NewEnvelope(window.Time, wire.OK)
	switch {
	case r.Status == wire.OK:
		e := r.Estimates
		p.WindowTTF, p.TreesTTF, p.NetworkTTF = wire.Number(e.Stack), wire.Number(e.Trees), wire.Number(e.Network)
		p.TTF, p.TSF, p.Imminent = p.WindowTTF, wire.Number(e.TSF), wire.Number(e.Imminent)
		if f.tracker != nil {
			track(&p, f.tracker.Update(now, e.Stack, r.Amplitude))
		}
	case f.countsDown(now, r):
		track(&p, f.tracker.Update(now, math.NaN(), r.Amplitude))
	default:
		p.Envelope = wire.NewEnvelope(window.Time, r.Status)
		p.Hint = r.Hint
	}
	f.healthy = p.Status == wire.OK
	return p
}

// countsDown reports whether a window that is too distorted to estimate from
// is the main burst, or rings on after it. The countdown needs no more.
func (f *Follower) countsDown(now float64, r *Reading) bool {
	if f.tracker == nil || r.Status != wire.Clipped && r.Status != wire.OutOfRange {
		return false
	}
	believable := r.InRange || f.healthy && r.Amplitude > impulsive*r.Floor
	return believable && f.params.IsBurst(r.Amplitude) || f.tracker.CountsDown(now)
}

func track(p *wire.LabPrediction, e tracker.Estimate) {
	p.Countdown = wire.Countdown{TTF: wire.Number(e.TTF), TTFLow: wire.Number(e.Low), TTFHigh: wire.Number(e.High)}
	// The network's heads stand in until the tracker has seen a failure.
	if !math.IsNaN(e.TSF) {
		p.TSF = wire.Number(e.TSF)
	}
	if e.Countdown || !math.IsNaN(e.TSF) || p.Imminent == nil {
		p.Imminent = wire.Number(e.Imminent)
	}
}
