package lab

import (
	"math"
	"slices"
)

// maxUnscored bounds the predictions that wait for a mark. Beyond it every
// second one is dropped, so a cycle of any length is still scored evenly.
const maxUnscored = 2048

// liveScore keeps the running error of a channel's predictions against the rig's failures.
type liveScore struct {
	unscored []timedValue // countdowns
	thinning int          // one prediction in 1<<thinning is kept
	seen     int

	errors, weight float64
}

func (s *liveScore) observe(seconds, ttf float64) {
	if s.seen++; math.IsNaN(ttf) || s.seen%(1<<s.thinning) != 0 {
		return
	}
	if len(s.unscored) == maxUnscored {
		for i := range maxUnscored / 2 {
			s.unscored[i] = s.unscored[2*i+1]
		}
		s.unscored = s.unscored[:maxUnscored/2]
		s.thinning++
	}
	s.unscored = append(s.unscored, timedValue{seconds, ttf})
}

// tally returns the sums with the predictions that some failures, in order, label, and the number of those.
func (s *liveScore) tally(failures []float64) (errors, weight float64, labelled int) {
	errors, weight = s.errors, s.weight
	share := float64(int(1) << s.thinning) // the predictions that a kept one stands for
	for _, p := range s.unscored {
		next, _ := slices.BinarySearch(failures, p.seconds)
		if next == len(failures) {
			break
		}
		errors += share * math.Abs(p.value-(failures[next]-p.seconds))
		weight += share
		labelled++
	}
	return errors, weight, labelled
}

// score adds the errors of the predictions that led up to some failures.
func (s *liveScore) score(failures []float64) {
	var labelled int
	s.errors, s.weight, labelled = s.tally(failures)
	if s.unscored = slices.Delete(s.unscored, 0, labelled); len(s.unscored) < maxUnscored/4 && labelled > 0 {
		s.thinning = 0
	}
}

// abandon forgets the unscored predictions, whose failure may have passed unseen.
func (s *liveScore) abandon() { s.unscored, s.thinning = s.unscored[:0], 0 }
