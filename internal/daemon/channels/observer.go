package channels

import (
	"context"
	"errors"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// Observer is told of each result before it is published. The workers call it, so it must be quick.
type Observer interface {
	Window(*lab.Result)
	Rig(*wire.RigPrediction)
}

// OwnedElsewhere reports whether another instance serves a rig.
func (s *Service) OwnedElsewhere(ctx context.Context, rig string) (bool, error) {
	if _, state := s.find(rig, ""); state == lease.Held {
		return false, nil
	}
	return s.keeper.Taken(ctx, rigLease(rig))
}

// shows reports whether a channel's status will tell of the refusal of a message to the rig.
func (r *rig) shows(err error) bool {
	coded, _ := errors.AsType[*ingest.Error](err)
	return r.share.channels.Load() > 0 && (coded == nil || coded.Code != wire.CodeLimit)
}
