package channels

import (
	"fmt"
	"sync"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/wire"
)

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
