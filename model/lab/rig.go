package lab

import (
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/wire"
)

const (
	// silentRounds is how many of the rig's messages a channel may miss before
	// the rig goes on without it.
	silentRounds = 4
	// maxLag is how many samples a channel's window may trail the rig's last
	// message by and still count as late, rather than as numbered differently.
	maxLag = 16 * dsp.WindowSize
)

// Rig joins the countdowns of a rig's channels, and finds the failures in its
// stress. It is not safe for concurrent use.
type Rig struct {
	name     string
	channels map[string]*member
	index    int64 // of the last message
	restarts int

	drops       DropDetector
	firstStress time.Time
}

type member struct {
	run            string
	index          int64
	time           time.Time
	status         wire.Status
	ttf, low, high float64

	waiting  bool // its newest window is in no message yet
	missed   int
	restarts int // the rig's count when this channel last began a run
}

// NewRig returns a rig that has heard from no channel.
func NewRig(name string) *Rig { return &Rig{name: name, channels: map[string]*member{}} }

// Observe takes a channel's prediction. It returns the rig's once every live
// channel has a new window, or as soon as one has two.
func (r *Rig) Observe(p *wire.LabPrediction) (wire.RigPrediction, bool) {
	m, known := r.channels[p.Channel]
	if !known {
		m = &member{restarts: r.restarts}
		r.channels[p.Channel] = m
	} else if m.run != p.Run || p.Index <= m.index {
		if m.restarts == r.restarts {
			// The first channel to begin a new run, whose drops may be of another size.
			r.restarts, r.index, r.drops = r.restarts+1, 0, DropDetector{}
		}
		m.restarts, m.waiting = r.restarts, false
	}
	late := p.Index <= r.index && r.index-p.Index < maxLag
	twice := m.waiting
	*m = member{
		run: p.Run, index: p.Index, time: p.Time, status: p.Status, waiting: !late, restarts: m.restarts,
		ttf: wire.Value(p.TTF), low: wire.Value(p.TTFLow), high: wire.Value(p.TTFHigh),
	}
	if late || !twice && !r.allWaiting() {
		return wire.RigPrediction{}, false
	}
	return r.join(p), true
}

func (r *Rig) allWaiting() bool {
	for _, m := range r.channels {
		if !m.waiting {
			return false
		}
	}
	return true
}

// join takes the median of the healthy channels, each counted down to p's time.
func (r *Rig) join(p *wire.LabPrediction) wire.RigPrediction {
	var ttfs, lows, highs []float64
	for name, m := range r.channels {
		if m.status == wire.OK {
			var age float64
			if m.index != p.Index {
				age = max(p.Time.Sub(m.time).Seconds(), 0)
			}
			ttfs = append(ttfs, max(m.ttf-age, 0))
			lows = append(lows, max(m.low-age, 0))
			highs = append(highs, max(m.high-age, 0))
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
		joint.Countdown = wire.Countdown{TTF: wire.Number(middle(ttfs)), TTFLow: wire.Number(middle(lows)), TTFHigh: wire.Number(middle(highs))}
	}
	return joint
}

// middle sorts values and returns their median.
func middle(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Stress takes a reading of the shear stress, and returns a failure once the
// stress has turned upwards again after it.
func (r *Rig) Stress(s wire.StressSample) (wire.Failure, bool) {
	if r.firstStress.IsZero() {
		r.firstStress = s.Time
	}
	drop, found := r.drops.Add(s.Time.Sub(r.firstStress).Seconds(), s.Value)
	if !found {
		return wire.Failure{}, false
	}
	return wire.Failure{Time: r.firstStress.Add(time.Duration(math.Round(drop.Time * 1e9)))}, true
}
