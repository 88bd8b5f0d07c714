package channels

import (
	"runtime"
	"sync"
	"time"

	"github.com/labquake/streamd/internal/daemon/collector"
	"github.com/labquake/streamd/model/lab"
)

// scheduler gives turns to the rigs in rotation, and within a rig to its channels in rotation.
// A rig with many channels therefore cannot slow down a rig with few.
type scheduler struct {
	mu      sync.Mutex
	changed sync.Cond
	rigs    []*rig // those with channels in their field ready
	stopped bool

	idle  int           // workers that wait for a channel
	idled chan struct{} // has room for one notice that a worker has begun to
}

func newScheduler() *scheduler {
	s := &scheduler{idled: make(chan struct{}, 1)}
	s.changed.L = &s.mu
	return s
}

// add takes a channel that has work and is not waiting for a turn yet.
func (s *scheduler) add(c *channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(c.rig.ready) == 0 {
		s.rigs = append(s.rigs, c.rig)
	}
	c.rig.ready = append(c.rig.ready, c)
	s.changed.Signal()
}

// next waits for a channel with work, and says whether others wait too. After stop it returns nil.
func (s *scheduler) next() (c *channel, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.rigs) == 0 && !s.stopped {
		s.idle++
		select {
		case s.idled <- struct{}{}:
		default:
		}
		s.changed.Wait()
		s.idle--
	}
	if s.stopped {
		return nil, false
	}
	r := shift(&s.rigs)
	if c = shift(&r.ready); len(r.ready) > 0 {
		s.rigs = append(s.rigs, r)
	}
	return c, len(s.rigs) > 0
}

// awaitIdle returns once no channel waits and so many workers are idle, or after the longest wait.
func (s *scheduler) awaitIdle(workers int, longest time.Duration) {
	runtime.Gosched() // the broker and the subscriptions may have work for them
	var timeout <-chan time.Time
	for !s.hasIdle(workers) {
		if timeout == nil {
			timeout = time.After(longest)
		}
		select {
		case <-s.idled:
		case <-timeout:
			return
		}
	}
}

func (s *scheduler) hasIdle(workers int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopped || len(s.rigs) == 0 && s.idle >= workers
}

func (s *scheduler) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.changed.Broadcast()
}

func (s *scheduler) work() {
	worker := lab.NewWorker()
	for c, more := s.next(); c != nil; c, more = s.next() {
		c.takeTurn(worker)
		if more {
			runtime.Gosched() // under load, the broker and the catalogue get their turn too
		} else {
			collector.Idle()
		}
	}
}

// shift removes and returns the first item of a list.
func shift[T any](list *[]T) (first T) {
	first, (*list)[0] = (*list)[0], first
	if len(*list) == 1 {
		*list = (*list)[:0] // the usual case keeps its memory
	} else {
		*list = (*list)[1:]
	}
	return first
}
