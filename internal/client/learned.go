package client

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

// Learned asks a daemon for the saved state of each channel of a rig that has learned something.
func Learned(ctx context.Context, conn *nats.Conn, subjects wire.Subjects, rig string) (map[string][]byte, error) {
	var list wire.Learned
	err := ask(ctx, conn, subjects.API(wire.RequestLearned, wire.Rig, rig), &list)
	states := map[string][]byte{}
	for i := 0; err == nil && i < len(list.Channels); i++ {
		var channel wire.Learned
		err = ask(ctx, conn, subjects.API(wire.RequestLearned, wire.Lab, rig, list.Channels[i]), &channel)
		states[list.Channels[i]] = channel.State
	}
	return states, err
}
