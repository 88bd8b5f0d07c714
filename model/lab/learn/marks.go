package learn

import (
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// maxEarlyMarks bounds the marks that wait for the rows to reach them.
	maxEarlyMarks = 1024
	// minCycleRows is the fewest rows that a cycle can be followed by. Marks
	// that are closer together are taken for one failure.
	minCycleRows = 3
)

// Mark takes the time of a failure, before or after the rows of that time. A
// mark that repeats or precedes one that the rows have passed is ignored.
func (l *Learner) Mark(time float64) {
	r := &l.run
	if i, repeated := slices.BinarySearch(r.marks, time); num.Finite(time) && !repeated {
		r.marks = slices.Insert(r.marks, i, time)
		r.marks = r.marks[:min(len(r.marks), maxEarlyMarks)]
	}
	l.passMarks(r.now)
}

// passMarks ends a cycle at each mark before now.
func (l *Learner) passMarks(now float64) {
	r := &l.run
	for len(r.marks) > 0 && r.marks[0] < now {
		mark := r.marks[0]
		r.marks = r.marks[1:]
		if !(mark-r.lastMark < minCycleRows*r.spacing) {
			l.endCycle(mark)
		}
	}
}

func (l *Learner) endCycle(end float64) {
	r := &l.run
	samples, records := r.open.cut(end)
	r.previous = [2][]sample{r.previous[1], condense(samples, l.layout)}
	learned := false
	if r.lastMark >= r.interrupted && covers(samples, r.lastMark, end, r.spacing) {
		c := newCycle(r.previous[1], r.lastMark, end, l.layout)
		c.Follows, c.Delay = r.follows, max(r.now-end, 0)
		learned = l.learnFrom(c, samples, records)
	} else {
		r.doubted = nil
	}
	r.lastMark, r.stopped, r.follows, r.stress = end, false, learned, stressFall{}
	if l.follower != nil {
		l.follower.filter.takeCycle(l.newFollower().filter)
	}
}

// covers reports whether the rows leave no long gap between two times.
func covers(samples []sample, start, end, spacing float64) bool {
	longest, last := max(LongGap*(end-start), 3*spacing), start
	for _, s := range samples {
		if s.Time-last > longest {
			return false
		}
		last = s.Time
	}
	return len(samples) >= minCycleRows && end-last <= longest
}

// learnFrom scores a whole cycle and keeps it, unless its length is in doubt.
// One cycle of a very different length is more often a pause, or a missed or
// false mark, than a change in the rig. Two alike in a row are a change.
func (l *Learner) learnFrom(c *cycle, samples []sample, records []record) bool {
	const alike = 1.6 // the greatest ratio of two such lengths
	r, m := &l.run, &l.memory
	doubted := r.doubted
	r.doubted = nil
	if r.confirmed && (r.stopped || l.clock.isFarFrom(c.length())) {
		if doubted == nil || math.Abs(math.Log(c.length()/doubted.length())) > math.Log(alike) {
			r.doubted = c
			return false
		}
		m.keep(doubted, l.layout)
		c.Follows = true
	}
	before := m.regime()
	m.keep(c, l.layout)
	m.score(c, samples, records, m.regime() != before)
	l.clock, r.confirmed, l.refit = newClock(m.Cycles, m.regime()), true, true
	return true
}
