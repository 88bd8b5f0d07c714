package lab

import (
	"math"

	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/wire"
)

// minBurstRatio is the least ratio of a burst's amplitude to its window's noise floor.
// A change of gain raises both alike, and so does not pass for a burst.
const minBurstRatio = 8

// follower is the step after the single-window estimate of the time to failure:
// it takes one channel's windows in order, and runs the model's tracker on them.
type follower struct {
	params  *tracker.Params
	tracker *tracker.Tracker // nil if the model has none
	healthy bool             // the last window got a number
}

// use changes to the tracker of p, which may be nil. A countdown under way carries on.
func (f *follower) use(p *sensor.Predictor) {
	if p == nil || p.Spec.Tracker == nil {
		f.params, f.tracker = nil, nil
		return
	}
	if f.params = p.Spec.Tracker; f.tracker == nil {
		f.tracker = tracker.New(f.params)
	}
	f.tracker.SetParams(f.params)
}

func (f *follower) reset() {
	f.healthy = false
	if f.tracker != nil {
		f.tracker.Reset()
	}
}

// step fills in p from the window that ends at now, in seconds. Windows may be left out.
func (f *follower) step(p *wire.LabPrediction, now float64, r *WindowResult) {
	switch {
	case r.Status == wire.OK:
		e := r.Estimates
		p.WindowTTF, p.TreesTTF, p.NetworkTTF = wire.Number(e.Stack), wire.Number(e.Trees), wire.Number(e.Network)
		p.TTF, p.TSF, p.Imminent = p.WindowTTF, wire.Number(e.TSF), wire.Number(e.Imminent)
		for _, target := range e.Targets {
			p.SetEstimate(target.Name, target.Value)
		}
		if f.tracker != nil {
			track(p, f.tracker.Update(now, e.Stack, r.Amplitude))
		}
	case f.countsDown(now, r):
		track(p, f.tracker.Update(now, math.NaN(), r.Amplitude))
	default:
		refuse(p, r.Status, r.Hint)
	}
	f.healthy = p.Status == wire.OK
}

// countsDown reports whether a window that is too distorted to estimate from
// is the main burst, or follows it. The countdown needs no estimate then.
func (f *follower) countsDown(now float64, r *WindowResult) bool {
	if f.tracker == nil || r.Status != wire.Clipped && r.Status != wire.OutOfRange {
		return false
	}
	believable := r.InRange || f.healthy && r.Amplitude > minBurstRatio*r.Floor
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
