package channels

import (
	"fmt"
	"sync"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/wire"
)

// quietAfter is how long chunks that came early wait for those before them.
const quietAfter = 300 * time.Millisecond

// Report is a channel's status and its newest prediction.
type Report struct {
	Status wire.LabStatus
	Latest wire.LabPrediction
	// LastFailures are those just after the newest window of a stale channel, in the seconds of its run.
	LastFailures []float64
}

// Reports returns a report for each channel that this instance owns.
func (s *Service) Reports(now time.Time) []Report {
	var reports []Report
	for _, c := range s.allChannels() {
		if c.rig.lease.State() == lease.Held {
			reports = append(reports, c.report(now))
		}
	}
	return reports
}

// Latest returns a channel's newest prediction, if this instance has one. standby says
// that another instance owns the rig.
func (s *Service) Latest(rig, channel string) (latest *wire.LabPrediction, standby bool) {
	c, state := s.find(rig, channel)
	if c != nil {
		if report := c.report(time.Now()); report.Latest.Schema != 0 {
			latest = &report.Latest
		}
	}
	return latest, state == lease.Standby
}

func (c *channel) report(now time.Time) Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.pipeline.Status()
	status.Time = now.UTC()
	status.Instance, status.Alert = c.rig.service.bus.Instance, c.alert
	status.LostSamples += c.dropped.Load()
	own, shared := c.rejections.read(), c.rig.rejections.read()
	status.Rejected += own.count + shared.count - c.rigRejections
	if shared.count > c.rigRejections && shared.at.After(own.at) {
		own = shared
	}
	if own.last != nil {
		status.LastRejection = own.last.Error()
	}
	if silence := now.Sub(c.progressed); silence > c.staleAfter() {
		status.Envelope = wire.NewEnvelope(now, wire.Stale)
		status.Hint = fmt.Sprintf("no new samples for %v", silence.Round(time.Second))
		return Report{Status: status, Latest: c.latest, LastFailures: c.pipeline.NextFailures()}
	}
	return Report{Status: status, Latest: c.latest}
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

// rejections counts refused messages. Counting them here, not in the channels' queues, keeps a flood of them cheap.
type rejections struct {
	mu    sync.Mutex
	state rejectionCount
}

type rejectionCount struct {
	count int64
	last  error
	at    time.Time
}

func (r *rejections) add(count int64, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = rejectionCount{r.state.count + count, cause, time.Now()}
}

func (r *rejections) read() rejectionCount {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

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
