package daemon

import (
	"context"
	"fmt"
	"strings"

	"github.com/labquake/streamd/wire"
)

// learned answers for a rig with the channels that have learned something, and for a channel with its state.
func (d *Daemon) learned(ctx context.Context, path []string) (any, error) {
	reply := wire.Learned{Ack: wire.Ack{OK: true}}
	var err error
	switch path[0] {
	case wire.Rig:
		reply.Channels, err = d.store.LearnedChannels(ctx, path[1])
	case wire.Lab:
		reply.State, err = d.store.Learned(ctx, path[1], path[2])
	}
	if len(reply.Channels)+len(reply.State) == 0 {
		return wire.Refusal(wire.CodeNotFound, fmt.Errorf(
			"%s has learned nothing yet: that takes one whole cycle, with failure marks or stress", strings.Join(path[1:], "."))), err
	}
	return reply, err
}
