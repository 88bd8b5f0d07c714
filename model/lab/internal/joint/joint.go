// Package joint combines the countdowns of a rig's channels into one.
package joint

import (
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/wire"
)

const (
	// silentRounds is how many of the rig's messages a channel may miss before
	// the rig goes on without it.
	silentRounds = 4
	// A window up to maxLag samples behind the rig's last message is late. One
	// further behind belongs to a channel that numbers its samples differently.
	maxLag = 16 * dsp.WindowSize
)

// Countdown is the median of the channels' countdowns. It is not safe for concurrent use.
type Countdown struct {
	name     string
	channels map[string]*member
	index    int64 // of the last message
	restarts int
}

type member struct {
	run            string
	index          int64
	time           time.Time
	status         wire.Status
	ttf, low, high float64
	signal, stress float64
	basis          string
	cycles         int

	waiting  bool // its newest window is in no message yet
	missed   int
	restarts int // the rig's count when this channel last began a run
}

// New returns the countdown of the named rig.
func New(name string) *Countdown { return &Countdown{name: name, channels: map[string]*member{}} }

// Observe takes a channel's prediction. It returns the rig's once every live
// channel has a new window, or as soon as one has two.
func (r *Countdown) Observe(p *wire.LabPrediction) (wire.RigPrediction, bool) {
	m, known := r.channels[p.Channel]
	if !known {
		m = &member{restarts: r.restarts}
		r.channels[p.Channel] = m
	} else if m.run != p.Run || p.Index <= m.index {
		if m.restarts == r.restarts {
			r.restarts, r.index = r.restarts+1, 0 // this is the first channel to begin the new run
		}
		m.restarts, m.waiting = r.restarts, false
	}
	late := p.Index <= r.index && r.index-p.Index < maxLag
	twice := m.waiting
	*m = member{
		run: p.Run, index: p.Index, time: p.Time, status: p.Status, waiting: !late, restarts: m.restarts,
		ttf: wire.Value(p.TTF), low: wire.Value(p.TTFLow), high: wire.Value(p.TTFHigh),
		signal: wire.Value(p.SignalTTF), stress: wire.Value(p.Stress), basis: p.Basis, cycles: p.Cycles,
	}
	if late || !twice && !r.allWaiting() {
		return wire.RigPrediction{}, false
	}
	return r.join(p), true
}

func (r *Countdown) allWaiting() bool {
	for _, m := range r.channels {
		if !m.waiting {
			return false
		}
	}
	return true
}

// join takes the median of the healthy channels, each counted down to p's time.
func (r *Countdown) join(p *wire.LabPrediction) wire.RigPrediction {
	var ttfs, lows, highs, signals, stresses []float64
	var basis string
	var cycles int
	for name, m := range r.channels {
		if m.status == wire.OK {
			var age float64
			if m.index != p.Index {
				age = max(p.Time.Sub(m.time).Seconds(), 0)
			}
			ttfs = append(ttfs, max(m.ttf-age, 0))
			lows = append(lows, max(m.low-age, 0))
			highs = append(highs, max(m.high-age, 0))
			signals, stresses = append(signals, max(m.signal-age, 0)), append(stresses, m.stress)
			basis, cycles = max(basis, m.basis), max(cycles, m.cycles) // bundle, clock and learned are in rising order
		}
		if !m.waiting {
			m.missed++
		}
		m.waiting = false
		if m.missed >= silentRounds {
			delete(r.channels, name)
		}
	}
	r.index = p.Index
	joint := wire.RigPrediction{Envelope: p.Envelope, Rig: r.name, Run: p.Run, Index: p.Index, Channels: len(ttfs)}
	if len(ttfs) > 0 {
		joint.Envelope = wire.NewEnvelope(p.Time, wire.OK)
		joint.Countdown = wire.Countdown{TTF: wire.Number(num.Median(ttfs)), TTFLow: wire.Number(num.Median(lows)), TTFHigh: wire.Number(num.Median(highs))}
		joint.Grounds = wire.Grounds{SignalTTF: wire.Number(num.Median(signals)), Stress: wire.Number(num.Median(stresses)), Basis: basis, Cycles: cycles}
		if p.Status == wire.OK {
			joint.Hint = p.Hint
		}
	}
	return joint
}
