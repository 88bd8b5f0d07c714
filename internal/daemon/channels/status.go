package channels

import (
	"fmt"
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
	if silence := now.Sub(*c.heard.Load()); silence > c.staleAfter() {
		status.Envelope = wire.NewEnvelope(now, wire.Stale)
		status.Hint = fmt.Sprintf("no samples for %v", silence.Round(time.Second))
	}
	return Report{Status: status, Latest: c.latest}
}

// Tick must be called several times a second, from one goroutine. It releases the
// chunks that quiet channels hold back, and frees idle channels and rigs.
func (s *Service) Tick(now time.Time) {
	settings := s.settings.Load()
	crowded := s.crowded.Swap(false)
	s.endInterruption()
	for _, r := range s.allRigs() {
		for _, c := range r.allChannels() {
			if heard := c.heard.Load(); heard != c.flushed && now.Sub(*heard) > quietAfter {
				c.flushed = heard
				c.submit(task{control: c.flush})
			}
		}
		idle := settings.config.Limits.IdleAfter
		if r.crowded.Swap(false) || crowded {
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
	if r.heard.Load().Before(since) {
		delete(s.rigs, r.name)
		r.lease.Release()
	}
}
