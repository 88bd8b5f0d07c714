package learn

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// maxEarlyReadings bounds the readings that wait for the rows to reach them.
	maxEarlyReadings = 1 << 14
	// A reading stands for the rows after it until this many more were due.
	staleReadings = 5
)

type reading struct {
	time  float64
	value float32
}

// readings lines up one target's readings with the rows.
type readings struct {
	early   []reading
	current reading
	// count is the number of readings that the rows have reached, and spacing
	// the usual time between them.
	count   int
	spacing float64
	// lag is how far the readings have lately trailed the rows.
	lag float64
}

// Measure takes a reading of the target with the given position in
// [Config.Targets]. Readings come in time order, at any rate, before or after
// the rows of their time. A row never sees a reading from after its own time.
func (l *Learner) Measure(target int, time, value float64) {
	r, next := &l.run.readings[target], reading{time, narrow(value)}
	if !num.Finite(time) || isMissing(next.value) || r.isPast(time) {
		return
	}
	if !(time <= l.run.now) {
		r.hold(next)
		return
	}
	r.reach(next)
	r.lag = max(l.run.now-time, r.lag-0.01*r.spacing)
	// Rows that went before the reading still get it as their label.
	for _, s := range slices.Backward(l.run.open.samples) {
		if s.Time < time {
			break
		}
		s.Values[l.layout.target(target)] = next.value
	}
}

// isPast reports whether there is already a reading from after a time.
func (r *readings) isPast(time float64) bool {
	if n := len(r.early); n > 0 {
		return time < r.early[n-1].time
	}
	return r.count > 0 && time < r.current.time
}

func (r *readings) reach(next reading) {
	if r.count > 0 {
		r.spacing += (next.time - r.current.time - r.spacing) / float64(min(r.count, 10))
	}
	r.current, r.count = next, r.count+1
}

func (r *readings) hold(next reading) {
	if len(r.early) == maxEarlyReadings {
		for i := range maxEarlyReadings / 2 {
			r.early[i] = r.early[2*i+1]
		}
		r.early = r.early[:maxEarlyReadings/2]
	}
	r.early = append(r.early, next)
}

// at returns the target's value at a row's time, if a recent reading gives it.
func (r *readings) at(now float64) float32 {
	for len(r.early) > 0 && r.early[0].time <= now {
		r.reach(r.early[0])
		r.early = r.early[1:]
	}
	if r.count == 0 || now-r.current.time > staleReadings*r.spacing+2*r.lag {
		return missing
	}
	return r.current.value
}

// stressFall watches the stress for a failure whose mark has yet to come.
type stressFall struct {
	peak float64
	seen bool
	// fell is when the stress had lost most of a usual drop, or NaN if it has not.
	fell float64
}

func (f *stressFall) add(now float64, stress float32, usualDrop float64) {
	switch x := float64(stress); {
	case math.IsNaN(x):
	case !f.seen || x > f.peak:
		*f = stressFall{peak: x, seen: true, fell: math.NaN()}
	case f.peak-x <= 0.6*usualDrop:
		f.fell = math.NaN()
	case math.IsNaN(f.fell):
		f.fell = now
	}
}
