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
	lease    *lease.Lease
	heard    atomic.Pointer[time.Time]
	crowded  atomic.Bool
	pipeline *lab.Rig

	mu       sync.Mutex
	channels map[string]*channel
	marks    []wire.Failure // they wait for the lease, to be published
}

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
	s.mu.Lock()
	defer s.mu.Unlock()
	if r = s.rigs[name]; r != nil {
		return r, nil
	}
	if limit := s.settings.Load().config.Limits.Channels; len(s.rigs) >= limit {
		return nil, overLimit(&s.crowded, "this instance", limit, "channels")
	}
	r = &rig{service: s, name: name, channels: map[string]*channel{}}
	var err error
	if r.pipeline, err = lab.NewRig(r.pipelineConfig()); err != nil {
		return nil, err
	}
	r.heard.Store(&now)
	r.lease = s.keeper.Claim("the rig "+name, r.resume)
	s.rigs[name] = r
	return r, nil
}

// overLimit asks the next tick to make room by forgetting stale channels.
func overLimit(crowded *atomic.Bool, who string, limit int, key string) error {
	crowded.Store(true)
	return refusal(wire.CodeLimit, fmt.Errorf("%s has reached its limit of %d channels (limits.%s)", who, limit, key))
}

// channelsNamed returns the channels, creating those that are new: all of them or none.
func (r *rig) channelsNamed(names []string) ([]*channel, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	channels := make([]*channel, len(names))
	fresh := 0
	for i, name := range names {
		if channels[i] = r.channels[name]; channels[i] != nil {
			channels[i].used = time.Now()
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
		return nil, overLimit(&r.crowded, "the rig", limits.RigChannels, "rig_channels")
	case int(s.channels.Load())+fresh > limits.Channels:
		return nil, overLimit(&s.crowded, "this instance", limits.Channels, "channels")
	}
	for i, name := range names {
		if channels[i] != nil {
			continue
		}
		c := newChannel(r, name)
		channels[i], r.channels[name] = c, c
		c.beginRestoring()
		s.channels.Add(1)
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
			c.submit(task{control: c.retire})
		}
	}
}
