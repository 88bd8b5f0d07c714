package regions

import (
	"context"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast"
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
	var events []catalog.Event
	if !s.read(name, func(r *forecast.Region) { events = r.Newest(listedEvents) }) {
		return wire.Events{}, false
	}
	answer := wire.Events{Ack: wire.Ack{OK: true}, Events: []wire.Event{}}
	for _, e := range events {
		answer.Events = append(answer.Events, wire.Event{
			ID: e.ID, Time: e.Time, Mag: e.Mag, Latitude: wire.Number(e.Latitude), Longitude: wire.Number(e.Longitude),
		})
	}
	return answer, true
}

// read calls use with a region's pipeline, and reports whether this instance serves the region.
func (s *Service) read(name string, use func(*forecast.Region)) bool {
	if r := s.region(name); r != nil {
		if v := r.view.Load(); v != nil {
			v.read(use)
			return true
		}
	}
	return false
}
