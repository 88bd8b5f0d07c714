package store

import (
	"cmp"
	"context"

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
