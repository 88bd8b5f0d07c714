package lab

import (
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/wire"
)

const (
	// maxUnscored bounds the predictions that wait for a mark. Beyond it every
	// second one is dropped, so a cycle of any length is still scored evenly.
	maxUnscored = 2048
	maxMarks    = 1024
	recentMarks = 8
)

// liveScore keeps the running error of a channel's predictions against the
// rig's failure marks. A mark may come before or after the windows it labels.
type liveScore struct {
	unscored []issued
	thinning int // one prediction in 1<<thinning is kept
	seen     int
	marks    []mark // those that no window has passed yet
	recent   []mark
	newest   issued

	failures       int64
	errors, weight float64
}

type issued struct {
	run       string
	index     int64
	time      time.Time
	rate, ttf float64
}

// mark is a failure, with the run that the channel was in when it arrived.
type mark struct {
	wire.Failure
	run string
}

// after returns the seconds from a prediction to the mark.
func (m mark) after(p issued) float64 {
	if m.HasIndex {
		return float64(m.Index-p.index) / p.rate
	}
	return m.Time.Sub(p.time).Seconds()
}

func (s *liveScore) mark(f wire.Failure, run string) {
	m := mark{f, run}
	if slices.ContainsFunc(s.recent, func(other mark) bool { return s.isSame(m, other) }) {
		return
	}
	s.recent = append(s.recent[max(len(s.recent)+1-recentMarks, 0):], m)
	s.failures++
	if len(s.marks) == maxMarks {
		s.marks = slices.Delete(s.marks, 0, 1)
	}
	s.marks = append(s.marks, m)
	s.settle()
}

func (s *liveScore) isSame(a, b mark) bool {
	return s.seen > 0 && a.run == b.run && sensor.SameFailure(a.after(s.newest)*s.newest.rate, b.after(s.newest)*s.newest.rate)
}

func (s *liveScore) observe(p *wire.LabPrediction, rate float64) {
	s.newest = issued{p.Run, p.Index, p.Time, rate, wire.Value(p.TTF)}
	if s.seen++; p.TTF != nil && s.seen%(1<<s.thinning) == 0 {
		if len(s.unscored) == maxUnscored {
			for i := range maxUnscored / 2 {
				s.unscored[i] = s.unscored[2*i+1]
			}
			s.unscored = s.unscored[:maxUnscored/2]
			s.thinning++
		}
		s.unscored = append(s.unscored, s.newest)
	}
	s.settle()
}

// settle scores the labelled predictions, once the stream has passed a mark.
func (s *liveScore) settle() {
	passed := func(m mark) bool { return (m.run == s.newest.run || m.run == "") && m.after(s.newest) <= 0 }
	if s.seen > 0 && slices.ContainsFunc(s.marks, passed) {
		s.score()
		s.marks = slices.DeleteFunc(s.marks, passed)
	}
}

func (s *liveScore) score() {
	s.unscored = slices.DeleteFunc(s.unscored, func(p issued) bool {
		miss, labelled := s.miss(p)
		if labelled {
			s.errors += s.share() * miss
			s.weight += s.share()
		}
		return labelled
	})
	if len(s.unscored) < maxUnscored/4 {
		s.thinning = 0
	}
}

// share is the number of predictions that a kept one stands for.
func (s *liveScore) share() float64 { return float64(int(1) << s.thinning) }

func (s *liveScore) miss(p issued) (seconds float64, labelled bool) {
	truth := math.Inf(1)
	for _, m := range s.marks {
		if ahead := m.after(p); ahead >= 0 {
			truth = min(truth, ahead)
		}
	}
	return math.Abs(p.ttf - truth), !math.IsInf(truth, 1)
}

// mean returns the error so far, or NaN. It includes the predictions that are
// labelled by a mark which the stream has yet to reach.
func (s *liveScore) mean() float64 {
	errors, weight := s.errors, s.weight
	if len(s.marks) > 0 {
		for _, p := range s.unscored {
			if miss, labelled := s.miss(p); labelled {
				errors += s.share() * miss
				weight += s.share()
			}
		}
	}
	return errors / weight
}

// beginRun closes the run before. Marks that came for the new one must not
// label its predictions, nor its marks the new one's.
func (s *liveScore) beginRun(run string) {
	if s.seen == 0 {
		return
	}
	first := slices.IndexFunc(s.marks, func(m mark) bool { return m.run == run && run != s.newest.run })
	var ahead []mark
	if first >= 0 {
		s.marks, ahead = s.marks[:first], s.marks[first:]
	}
	s.score()
	s.unscored, s.thinning, s.marks = s.unscored[:0], 0, ahead
}

func (s *liveScore) forgetErrors() {
	s.unscored, s.thinning, s.errors, s.weight = s.unscored[:0], 0, 0, 0
}
