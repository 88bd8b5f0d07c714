package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// modelHeader holds the digest of the region's model, which the first release did not store.
const modelHeader = "Streamd-Model"

// AppendForecasts adds the forecasts of one batch to a region's history. model is as in [RegionState].
func (s *Store) AppendForecasts(ctx context.Context, region, model string, forecasts []json.RawMessage) error {
	if len(forecasts) == 0 {
		return nil
	}
	// json.Marshal would check each forecast again, which takes as long as it took to write.
	text := make([]byte, 0, (len(forecasts)+1)*len(forecasts[0]))
	for _, forecast := range forecasts {
		text = append(append(text, ','), forecast...)
	}
	text = append(text, ']')
	text[0] = '['
	_, err := s.publishMsg(ctx, s.forecasts, &nats.Msg{
		Subject: s.subjects.Store("forecasts", region), Header: nats.Header{modelHeader: {model}}, Data: s2.Encode(nil, text),
	})
	return err
}

// ForecastsState says what has become of a region's history of forecasts.
type ForecastsState int

// The states of a history.
const (
	ForecastsKept    ForecastsState = iota
	ForecastsAgedOut                // there are none, and the stream has dropped some to make room
	ForecastsAbsent                 // there are none, though the stream has dropped nothing
)

// Forecasts returns the state of a region's history.
func (s *Store) Forecasts(ctx context.Context, region string) (ForecastsState, error) {
	stream, err := s.js.Stream(ctx, s.forecasts)
	if err != nil {
		return 0, explain(s.forecasts, err)
	}
	switch _, err := stream.GetLastMsgForSubject(ctx, s.subjects.Store("forecasts", region)); {
	case !errors.Is(err, jetstream.ErrMsgNotFound):
		return ForecastsKept, err
	case stream.CachedInfo().State.FirstSeq > 1:
		return ForecastsAgedOut, nil
	}
	return ForecastsAbsent, nil
}

// DropForecasts empties a region's history.
func (s *Store) DropForecasts(ctx context.Context, region string) error {
	stream, err := s.js.Stream(ctx, s.forecasts)
	if err != nil {
		return explain(s.forecasts, err)
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(s.subjects.Store("forecasts", region)))
}

// DecodeForecasts reads each forecast of a stored batch as a T.
func DecodeForecasts[T any](data []byte) (forecasts []T, err error) {
	text, err := s2.Decode(nil, data)
	if err == nil {
		err = json.Unmarshal(text, &forecasts)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: an issued forecast: %w", ErrDamaged, err)
	}
	return forecasts, nil
}

// ForecastPosition is a place among the issued forecasts: when their stream was made, in Unix seconds, and a sequence in it.
type ForecastPosition struct {
	Created  int64
	Sequence uint64
}

// ForecastBatch is what one call of [Store.AppendForecasts] stored. Model is "" if the first release did.
type ForecastBatch struct {
	Position ForecastPosition
	Model    string
	Data     []byte // for [DecodeForecasts]
}

// ForecastsAfter visits a region's batches of forecasts after a position.
// If the position is of a stream that has since been lost or cut short, it begins with the oldest.
func (s *Store) ForecastsAfter(ctx context.Context, region string, after ForecastPosition, visit func(ForecastBatch)) error {
	stream, err := s.js.Stream(ctx, s.forecasts)
	if err != nil {
		return cmp.Or(s.diskError(), explain(s.forecasts, err))
	}
	info := stream.CachedInfo()
	if after.Created != info.Created.Unix() || after.Sequence > info.State.LastSeq {
		after = ForecastPosition{Created: info.Created.Unix()}
	}
	last, err := stream.GetLastMsgForSubject(ctx, s.subjects.Store("forecasts", region))
	if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && last.Sequence <= after.Sequence {
		return nil
	} else if err != nil {
		return explain(s.forecasts, err)
	}
	return s.scan(ctx, s.forecasts, last.Subject, after.Sequence+1, last.Sequence, func(sequence uint64, msg jetstream.Msg) error {
		visit(ForecastBatch{ForecastPosition{after.Created, sequence}, msg.Headers().Get(modelHeader), msg.Data()})
		return nil
	})
}
