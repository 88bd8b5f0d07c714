package channels

import (
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
)

// quietAfter is how long chunks that came early wait for those before them.
const quietAfter = 300 * time.Millisecond

// Tick must be called several times a second, from one goroutine. It releases the
// chunks that quiet channels hold back, clears the alerts of stale ones, and frees idle channels and rigs.
func (s *Service) Tick(now time.Time) {
	settings := s.settings.Load()
	s.endInterruption()
	for _, r := range s.allRigs() {
		for _, c := range r.allChannels() {
			c.expireAlert(now)
			if heard := c.heard.Load(); heard != c.flushed && now.Sub(*heard) > quietAfter {
				c.flushed = heard
				c.submit(task{control: c.flush})
			}
		}
		idle := settings.config.Limits.IdleAfter
		if r.crowded.Swap(false) {
			idle = min(idle, settings.rig(r.name).StaleAfter)
		}
		if !settings.config.Takes(r.name) {
			idle = 0
		}
		s.freeIdle(r, now, now.Add(-idle))
	}
}

func (s *Service) freeIdle(r *rig, now, since time.Time) {
	if r.lease.State() == lease.Standby {
		r.freeChannels(now) // what they know will be out of date if the rig comes back
	}
	// The lease outlasts the channels by a tick, in which they clear their alerts.
	if len(r.allChannels()) > 0 {
		r.freeChannels(since)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rigs[r.name] == r && r.heard.Load().Before(since) {
		r.forgotten.Store(true)
		delete(s.rigs, r.name)
		r.lease.Release()
	}
}

// expireAlert clears the alert of a stale channel. A channel that is with a worker is left for the next tick.
func (c *channel) expireAlert(now time.Time) {
	if !c.hasAlerted.Load() || c.rig.lease.State() != lease.Held || !c.mu.TryLock() {
		return
	}
	defer c.mu.Unlock()
	if now.Sub(c.progressed) > c.staleAfter() {
		c.withdrawAlert(now)
	}
}
