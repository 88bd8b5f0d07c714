package store

import (
	"context"
	"fmt"
	"math"

	"github.com/nats-io/nats.go/jetstream"
)

// Usage is the size of the stream of events.
type Usage struct {
	Bytes int64
	Limit int64 // negative if there is none
}

// Full reports whether so little room is left that a page of events may be refused: under a
// twentieth of the limit, and under the largest stored message.
func (u Usage) Full() bool { return u.Limit >= 0 && u.Limit-u.Bytes < min(u.Limit/20, 512<<10) }

// Usage returns how full the stream of events is.
func (s *Store) Usage(ctx context.Context) (Usage, error) {
	stream, err := s.js.Stream(ctx, s.events)
	if err != nil {
		return Usage{}, explain(s.events, err)
	}
	info := stream.CachedInfo()
	return Usage{Bytes: int64(info.State.Bytes), Limit: info.Config.MaxBytes}, nil
}

// RewindRegions moves back each region whose position is beyond the end of the events, and describes
// what was lost. The server uses the lost sequences again, and the region would skip those events.
// It must be called before any event is stored.
func (s *Store) RewindRegions(ctx context.Context) (losses []string, err error) {
	stream, err := s.js.Stream(ctx, s.events)
	if err != nil {
		return nil, explain(s.events, err)
	}
	end := stream.CachedInfo().State.LastSeq
	err = s.scan(ctx, s.regions, "", 1, math.MaxUint64, func(sequence uint64, msg jetstream.Msg) error {
		state, unreadable := decodeRegion(msg.Data())
		if unreadable != nil || state.Position <= end {
			return nil //nolint:nilerr // the region reports a state that it cannot read
		}
		_, path := s.subjects.Split(msg.Subject())
		losses = append(losses, fmt.Sprintf("it ends at message %d, and the region %s had read up to %d: replay the catalogues", end, path[1], state.Position))
		state.Sequence, state.Position = sequence, end
		return s.SaveRegion(ctx, path[1], &state)
	})
	return losses, err
}
