package store

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/wire"
)

// History returns the newest predictions of a stream, oldest first. path is as in its subject.
func (s *Store) History(ctx context.Context, limit int, path ...string) ([]json.RawMessage, error) {
	if path[0] == wire.Catalog {
		return tail(ctx, s, s.forecasts, s.subjects.Store("forecasts", path[1]), limit, DecodeForecasts[json.RawMessage])
	}
	return tail(ctx, s, s.history, s.subjects.Predictions(path...), limit, oneMessage)
}

// Latest returns the newest prediction of a stream, or nil.
func (s *Store) Latest(ctx context.Context, path ...string) (json.RawMessage, error) {
	if path[0] == wire.Catalog {
		state, err := s.Region(ctx, path[1])
		return state.Latest, err
	}
	msg, err := s.last(ctx, s.history, s.subjects.Predictions(path...))
	if msg == nil {
		return nil, err
	}
	return msg.Data, nil
}

func oneMessage(data []byte) ([]json.RawMessage, error) {
	if !json.Valid(data) { // anyone who may publish on the subject can put anything there
		return nil, nil
	}
	return []json.RawMessage{data}, nil
}

// Streams returns the newest status of every channel and region, whichever instance serves it.
func (s *Store) Streams(ctx context.Context) (wire.Streams, error) {
	labs, regions := map[string]wire.LabStatus{}, map[string]wire.CatalogStatus{}
	err := s.scan(ctx, s.statuses, s.subjects.Status(">"), 1, math.MaxUint64, func(_ uint64, msg jetstream.Msg) error {
		if _, path := s.subjects.Split(msg.Subject()); path[0] == wire.Lab {
			keep(labs, msg)
		} else {
			keep(regions, msg)
		}
		return nil
	})
	return wire.Streams{Ack: wire.Ack{OK: true}, Lab: bySubject(labs), Catalog: bySubject(regions)}, err
}

func keep[T any](statuses map[string]T, msg jetstream.Msg) {
	var status T
	if json.Unmarshal(msg.Data(), &status) == nil {
		statuses[msg.Subject()] = status
	}
}

func bySubject[T any](statuses map[string]T) []T {
	sorted := make([]T, 0, len(statuses))
	for _, subject := range slices.Sorted(maps.Keys(statuses)) {
		sorted = append(sorted, statuses[subject])
	}
	return sorted
}
