package broker

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
)

// DiskError says why nothing more can be stored, or returns nil. After a failed write, a stream
// answers no publisher until it restarts, so only the server's health check gives the cause.
// On a nil Broker it returns nil.
func (b *Broker) DiskError() error {
	if b == nil {
		return nil
	}
	cause := b.unusable.Load()
	if cause == nil && b.log.sawError.Load() {
		if health := b.server.Healthz(nil); health.Error != "" {
			cause = new(errors.New(health.Error))
		}
	}
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the data directory %s cannot be used (%w): make room or repair the disk, then restart streamd", b.data.path, *cause)
}

// GiveUpDisk makes DiskError report cause from now on.
func (b *Broker) GiveUpDisk(cause error) { b.unusable.CompareAndSwap(nil, &cause) }

// checkStreams notes what the server found as it opened the streams: one that it cannot open,
// and block files that the index lists but the disk lacks.
func (b *Broker) checkStreams() error {
	if health := b.server.Healthz(nil); health.Error != "" {
		return errors.New(health.Error)
	}
	info, err := b.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true})
	if err != nil {
		return err
	}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			if lost := stream.State.Lost; lost != nil && len(lost.Msgs) > 0 {
				err = errors.Join(err, b.NoteLoss(stream.Name, fmt.Sprintf("%d of its messages are missing", len(lost.Msgs))))
			}
		}
	}
	return err
}

// NoteLoss adds to the list that Losses returns.
func (b *Broker) NoteLoss(stream, description string) error {
	return b.data.noteLoss(stream, description)
}

// Losses describes all the damage that has been found in the data directory, also by earlier
// starts, until someone deletes the folder whose path it returns too.
func (b *Broker) Losses() (losses []string, folder string) {
	return b.data.losses(), b.data.damaged("")
}
