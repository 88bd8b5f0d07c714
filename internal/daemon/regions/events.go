package regions

import (
	"context"

	"github.com/labquake/streamd/wire"
)

// listedEvents is the most events in an answer to api.events.
const listedEvents = 1000

// Owned reports whether any instance owns a region.
func (s *Service) Owned(ctx context.Context, name string) (bool, error) {
	return s.keeper.Taken(ctx, regionLease(name))
}

// Events returns a region's newest events as they now stand, if this instance serves it.
func (s *Service) Events(name string) (wire.Events, bool) {
	s.mu.Lock()
	r := s.regions[name]
	s.mu.Unlock()
	if r == nil {
		return wire.Events{}, false
	}
	v := r.view.Load()
	if v == nil {
		return wire.Events{}, false
	}
	answer := wire.Events{Ack: wire.Ack{OK: true}, Events: []wire.Event{}}
	for _, e := range v.newest(listedEvents) {
		answer.Events = append(answer.Events, wire.Event{
			ID: e.ID, Time: e.Time, Mag: e.Mag, Latitude: wire.Number(e.Latitude), Longitude: wire.Number(e.Longitude),
		})
	}
	return answer, true
}
