package regions

import (
	"context"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/daemon/history"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// listedEvents is the most events in an answer to api.events.
const listedEvents = 1000

// Owned reports whether any instance owns a region.
func (s *Service) Owned(ctx context.Context, name string) (bool, error) {
	return s.keeper.Taken(ctx, regionLease(name))
}

// Events returns a region's newest events as they now stand, as [wire.Events], if this instance serves it.
func (s *Service) Events(name string) (any, bool) {
	v := s.view(name)
	if v == nil {
		return nil, false
	}
	var events []catalog.Event
	v.read(func(r *forecast.Region) { events = r.Newest(listedEvents) })
	answer := wire.Events{Ack: wire.Ack{OK: true}, Events: []wire.Event{}}
	for _, e := range events {
		answer.Events = append(answer.Events, history.WireEvent(e))
	}
	return answer, true
}

// view returns nil unless this instance serves the region.
func (s *Service) view(name string) *view {
	if r := s.region(name); r != nil {
		return r.view.Load()
	}
	return nil
}
