package channels

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// rig is the unit of ownership: one instance serves all its channels.
type rig struct {
	service  *Service
	name     string
	source   string // its name in the log
	lease    *lease.Lease
	heard    atomic.Pointer[time.Time]
	crowded  atomic.Bool
	pipeline *lab.Rig

	created    time.Time
	forgotten  atomic.Bool
	share      share
	ready      []*channel // guarded by the scheduler's mutex
	siding     siding
	joiner     joiner
	rejections rejections   // of messages that were for no channel in particular
	losses     atomic.Int64 // those of them that may have held samples

	mu       sync.Mutex
	channels map[string]*channel
	marks    []wire.Failure // they wait for the lease, to be published
}

func rigLease(name string) string { return "the rig " + name }

// rig returns the rig of that name, and claims it if it is new.
func (s *Service) rig(name string, now time.Time) (*rig, error) {
	s.mu.RLock()
	r := s.rigs[name]
	if r != nil {
		r.heard.Store(&now)
	}
	s.mu.RUnlock()
	if r != nil {
		return r, nil
	}
	if err := wire.CheckName("rig", name); err != nil {
		return nil, refusal(wire.CodeBadRequest, err)
	}
	err := s.withRoom(name, now, func() (err error) {
		r, err = s.addRig(name, now)
		return err
	})
	return r, err
}

func (s *Service) addRig(name string, now time.Time) (*rig, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.rigs[name]; r != nil {
		return r, nil
	}
	if limit := s.settings.Load().config.Limits.Channels; len(s.rigs) >= limit || int(s.channels.Load()) >= limit {
		return nil, errNoRoom
	}
	r := &rig{service: s, name: name, source: "rig " + name, created: now, share: newShare(), channels: map[string]*channel{}}
	var err error
	if r.pipeline, err = lab.NewRig(r.pipelineConfig()); err != nil {
		return nil, err
	}
	r.heard.Store(&now)
	r.lease = s.keeper.Claim(rigLease(name), r.resume)
	s.rigs[name] = r
	return r, nil
}

// channelsNamed returns the channels, creating those that are new: all of them or none.
func (r *rig) channelsNamed(names []string) (channels []*channel, err error) {
	err = r.service.withRoom(r.name, time.Now(), func() (err error) {
		channels, err = r.addChannels(names)
		return err
	})
	return channels, err
}

func (r *rig) addChannels(names []string) ([]*channel, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	channels := make([]*channel, len(names))
	fresh, now := 0, time.Now()
	for i, name := range names {
		if channels[i] = r.channels[name]; channels[i] != nil {
			channels[i].used = now
			continue
		}
		if err := wire.CheckName("channel", name); err != nil {
			return nil, refusal(wire.CodeBadRequest, err)
		}
		fresh++
	}
	if fresh == 0 {
		return channels, nil
	}
	s := r.service
	switch limits := s.settings.Load().config.Limits; {
	case len(r.channels)+fresh > limits.RigChannels:
		r.crowded.Store(true) // the next tick forgets its stale channels
		return nil, refusal(wire.CodeLimit, fmt.Errorf("the rig has reached its limit of %d channels (limits.rig_channels)", limits.RigChannels))
	case r.forgotten.Load():
		return nil, errBusy
	case int(s.channels.Load())+fresh > limits.Channels:
		return nil, errNoRoom
	}
	for i, name := range names {
		if channels[i] != nil {
			continue
		}
		c := newChannel(r, name)
		channels[i], r.channels[name] = c, c
		c.beginRestoring()
		s.channels.Add(1)
		r.share.channels.Add(1)
	}
	return channels, nil
}

func (r *rig) allChannels() []*channel {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.channels))
}

// resume gives a turn to the channels whose work has waited on the lease.
func (r *rig) resume() {
	r.publishMarks()
	for _, c := range r.allChannels() {
		c.schedule()
	}
}

// freeChannels forgets the channels that have had no message since a time.
func (r *rig) freeChannels(since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, c := range r.channels {
		if c.used.Before(since) && c.queue.empty() {
			delete(r.channels, name)
			r.pipeline.Remove(name)
			r.service.channels.Add(-1)
			r.share.channels.Add(-1)
			c.forgetHeld()
			if r.lease.State() == lease.Held { // otherwise it might never get a turn, and its alert counts as orphaned
				c.submit(task{control: c.retire})
			}
		}
	}
}
