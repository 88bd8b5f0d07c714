package lab

import (
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/wire"
)

// earlyMarkRounds is the number of the rig's countdowns, 10 s at 4 MHz, during which a new channel
// still gets the marks that came before it. A later one is of another experiment.
const earlyMarkRounds = 256

// failureLog holds a rig's newest failures, which each channel reads at its own pace.
// So a mark costs the same however many channels there are, and none can miss it.
type failureLog struct {
	marks []wire.Failure
	total int64 // the number ever added

	beforeChannels int64 // the total when the rig last had no channel
	rounds         int   // the rig's countdowns since then

	sendsMarks  bool // the drops in the stress are then failures that are already counted
	drops       DropDetector
	firstStress time.Time
}

func (l *failureLog) add(f wire.Failure) {
	l.marks = append(l.marks[max(0, len(l.marks)+1-maxMarks):], f)
	l.total++
}

// Mark takes a failure that the rig has seen. It may come before or after the samples around it.
// Marks score the predictions, as [Channel.Status] shows, and never change them.
func (r *Rig) Mark(f wire.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures.sendsMarks = true
	r.failures.add(f)
}

// Stress takes a sample of the shear stress. Once the stress has turned upwards after a drop, it
// marks that failure and returns it, unless the rig sends marks of its own.
func (r *Rig) Stress(s wire.StressSample) (wire.Failure, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := &r.failures
	if l.firstStress.IsZero() {
		l.firstStress = s.Time
	}
	drop, found := l.drops.Add(s.Time.Sub(l.firstStress).Seconds(), s.Value)
	if !found || l.sendsMarks {
		return wire.Failure{}, false
	}
	f := wire.Failure{Time: l.firstStress.Add(time.Duration(math.Round(drop.Time * 1e9)))}
	l.add(f)
	return f, true
}

// readMarks gives the channel the rig's marks that it has not yet seen.
func (c *Channel) readMarks() {
	c.rig.mu.Lock()
	l := &c.rig.failures
	unread := slices.Clone(l.marks[len(l.marks)-int(min(l.total-c.marksRead, int64(len(l.marks)))):])
	c.marksRead = l.total
	c.rig.mu.Unlock()
	for _, f := range unread {
		c.live.mark(f, c.run())
	}
}
