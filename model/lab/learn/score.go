package learn

import (
	"math"
	"slices"
)

// scoredCycles is how many of the last cycles a [Score] covers.
const scoredCycles = 12

// CycleScore says how well one whole cycle was predicted while it ran.
type CycleScore struct {
	// End is the time of its failure in its own run, and Length its duration in seconds.
	End, Length float64
	// Error and ClockError are the mean absolute errors of the countdown and of
	// the rolling clock, in seconds, on the rows that had both.
	Error, ClockError float64
	// Coverage is the share of those rows whose interval held the truth.
	Coverage float64
}

// Score says how well the learner has lately done.
type Score struct {
	// Cycles counts the whole cycles learned from, in all runs.
	Cycles int
	// Error, ClockError and Coverage are the means over Recent, weighted by
	// length. They are NaN until a cycle has been scored.
	Error, ClockError, Coverage float64
	// Recent holds up to twelve cycles, oldest first.
	Recent []CycleScore
	// LateFits counts the background fits that were not done when they were due.
	LateFits int
}

// Score returns the errors in the last cycles.
func (l *Learner) Score() Score {
	s := Score{Cycles: l.memory.Count, Recent: slices.Clone(l.memory.Scores), LateFits: l.lateFits}
	var length float64
	for _, c := range s.Recent {
		s.Error += c.Length * c.Error
		s.ClockError += c.Length * c.ClockError
		s.Coverage += c.Length * c.Coverage
		length += c.Length
	}
	s.Error, s.ClockError, s.Coverage = s.Error/length, s.ClockError/length, s.Coverage/length
	return s
}

// score compares what was predicted in a cycle with the truth.
func (m *memory) score(c *cycle, samples []sample, records []record, changed bool) {
	const outsideMemory, outsideErrorMemory = 0.85, 0.7
	typical := newClock(m.Cycles, c.Regime).typical
	m.Outside.fade(outsideMemory)
	m.OutsideError.fade(outsideErrorMemory)
	var marked, signal []outcome
	score, rows := CycleScore{End: c.End, Length: c.length()}, 0.0
	for i, r := range records {
		phase, truth := (samples[i].Time-c.Start)/typical, c.End-samples[i].Time
		if !math.IsNaN(r.outsideTTF) {
			m.OutsideError.add(math.Abs(r.outsideTTF-truth)/max(c.length(), typical), 1/float64(len(records)))
		}
		if !math.IsNaN(r.marked.TTF) {
			marked = append(marked, outcome{r.marked, r.parts, phase, truth})
		}
		if !math.IsNaN(r.signal.TTF) {
			signal = append(signal, outcome{r.signal, r.parts.signalOnly(), 0, truth})
			if !math.IsNaN(r.outsideTTF) {
				m.Outside.add(math.Abs(r.outsideTTF-truth), math.Abs(r.signal.TTF-truth))
			}
		}
		if !math.IsNaN(r.served.TTF + r.clockTTF) {
			rows++
			score.Error += math.Abs(r.served.TTF - truth)
			score.ClockError += math.Abs(r.clockTTF - truth)
			if r.served.holds(truth) {
				score.Coverage++
			}
		}
	}
	m.Marked.update(marked, typical, changed)
	m.Signal.update(signal, typical, changed)
	if rows > 0 {
		score.Error, score.ClockError, score.Coverage = score.Error/rows, score.ClockError/rows, score.Coverage/rows
		m.Scores = append(m.Scores[max(len(m.Scores)+1-scoredCycles, 0):], score)
	}
}
