package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// chartsBytes holds the curves of some hundreds of channels. Beyond it, the oldest records are dropped.
const chartsBytes = 128 << 20

func (s *Store) chartSubject(path []string) string {
	return s.subjects.Store(append([]string{"charts"}, path...)...)
}

// AppendChart adds a record of package history, which carries its own format version. With replace, the server
// drops the earlier ones of that path. Without a disk nothing is kept, and the cause is reported elsewhere.
func (s *Store) AppendChart(ctx context.Context, record []byte, replace bool, path ...string) error {
	if s.diskError() != nil {
		return nil //nolint:nilerr // rigs are served without a disk
	}
	msg := &nats.Msg{Subject: s.chartSubject(path), Data: record}
	if replace {
		msg.Header = nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}
	}
	if _, err := s.js.PublishMsg(ctx, msg); err != nil {
		return cmp.Or(s.diskError(), explain(s.charts, err))
	}
	return nil
}

// ChartRecords returns the records of a path, oldest first.
func (s *Store) ChartRecords(ctx context.Context, path ...string) (records [][]byte, err error) {
	if s.diskError() != nil {
		return nil, nil //nolint:nilerr // rigs are served without a disk
	}
	last, err := s.last(ctx, s.charts, s.chartSubject(path))
	switch {
	case last == nil:
		return nil, err
	case last.Header.Get(jetstream.MsgRollup) != "":
		return [][]byte{last.Data}, nil
	}
	err = s.scan(ctx, s.charts, last.Subject, 1, last.Sequence, func(_ uint64, msg jetstream.Msg) error {
		records = append(records, msg.Data())
		return nil
	})
	return records, err
}

// ForecastPosition is a place among the issued forecasts: when their stream was made, in Unix seconds, and a sequence in it.
type ForecastPosition struct {
	Created  int64
	Sequence uint64
}

// ForecastBatch is what one call of [Store.AppendForecasts] stored. Model is "" if the first release did.
type ForecastBatch struct {
	Position  ForecastPosition
	Model     string
	Forecasts []json.RawMessage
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
		forecasts, _ := decodeForecasts(msg.Data()) // a damaged batch is only a gap in a chart
		visit(ForecastBatch{ForecastPosition{after.Created, sequence}, msg.Headers().Get(modelHeader), forecasts})
		return nil
	})
}
