package channels

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRigWithManyChannelsGetsNoMoreTurnsThanAnother(t *testing.T) {
	s := newScheduler()
	many, few := &rig{}, &rig{}
	for range 256 {
		s.add(&channel{rig: many})
	}
	s.add(&channel{rig: few})
	turns := map[*rig]int{}
	for range 100 {
		c, _ := s.next()
		turns[c.rig]++
		s.add(c)
	}
	if turns[few] != 50 {
		t.Errorf("the rig with one channel had %d of 100 turns", turns[few])
	}
}

func TestFitWaitsForAnIdleWorkerButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock moves only while every goroutine waits
		s := newScheduler()
		go func() {
			for c, _ := s.next(); c != nil; c, _ = s.next() {
				time.Sleep(time.Second)
			}
		}()
		for _, c := range []struct {
			turns int
			want  time.Duration
		}{{0, 0}, {1, time.Second}, {3, 3 * time.Second}, {100, 9500 * time.Millisecond}} {
			for range c.turns {
				s.add(&channel{rig: &rig{}})
			}
			synctest.Wait()
			start := time.Now()
			if s.awaitIdle(1, 9500*time.Millisecond); time.Since(start) != c.want {
				t.Errorf("behind %d turns of a second, the fit waited %v", c.turns, time.Since(start))
			}
		}
		s.stop()
		time.Sleep(time.Second) // the last turn
	})
}
