package store

import (
	"context"
	"encoding/json"
	"math"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/wire"
)

// RaisedLabAlerts returns the last alert of each channel, if that was a raised one.
func (s *Store) RaisedLabAlerts(ctx context.Context) (raised []wire.Alert, err error) {
	if s.diskError() != nil { // the stream may not exist, and the cause is reported elsewhere
		return nil, nil //nolint:nilerr // rigs are served without a disk
	}
	err = s.scan(ctx, s.alerts, "", 1, math.MaxUint64, func(_ uint64, msg jetstream.Msg) error {
		var alert wire.Alert
		if json.Unmarshal(msg.Data(), &alert) == nil && alert.Active {
			raised = append(raised, alert)
		}
		return nil
	})
	return raised, err
}
