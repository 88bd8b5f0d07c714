package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/internal/daemon/store"
)

// openStore creates the streams and starts the leases. An embedded server whose disk cannot be
// used goes on with the streams in memory alone, which are all that rigs need.
func (d *Daemon) openStore(ctx context.Context, c *config.Config) (err error) {
	if d.store, err = store.New(d.link.control, d.bus.Subjects, c.Storage, d.broker.DiskError); err != nil {
		return err
	}
	if d.broker == nil {
		return d.ensureStreams(ctx)
	}
	err = d.retry(ctx, func() (again bool, err error) {
		hasDisk := d.broker.DiskError() == nil
		if err = d.ensureStreams(ctx); err == nil && hasDisk {
			err = d.rewindRegions(ctx, store.NewLayout(d.bus.Subjects, c.Storage).Events)
		}
		// Any other error, such as a connection that a pause has broken, says nothing about the disk.
		if _, refused := errors.AsType[*jetstream.APIError](err); refused && !store.Transient(err) {
			d.broker.GiveUpDisk(err)
		}
		return err != nil && hasDisk, err
	})
	losses, folder := d.broker.Losses()
	for _, loss := range losses {
		d.bus.Log.Error().Str("kept_in", folder).Msg(loss)
	}
	if unusable := d.broker.DiskError(); unusable != nil {
		d.bus.Log.Error().Err(unusable).Msg("serving rigs only")
	}
	return err
}

// ensureStreams waits while a cluster forms. On a single server, a missing feature is an error at once.
func (d *Daemon) ensureStreams(ctx context.Context) error {
	return d.retry(ctx, func() (again bool, err error) {
		attempt, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		d.keeper, err = lease.NewKeeper(attempt, d.bus, d.store.Ensure)
		forming := d.link.control.ConnectedClusterName() != "" && !errors.Is(err, store.ErrNewerFormat)
		if err == nil || !forming && !store.Transient(err) {
			return false, err
		}
		if own, _ := d.link.control.ConnectedServerJetStream(); forming && !own {
			return true, errBorrowedJetStream
		}
		return true, fmt.Errorf("waiting for JetStream: %w", err)
	})
}

// errBorrowedJetStream is no reason to stop, since such a server may use the JetStream of one that is not up yet.
var errBorrowedJetStream = errors.New("waiting for JetStream: the NATS server is a leaf node or a cluster member that has none, " +
	"and no other server answers for it: start it with -js, or connect to a server that has JetStream")

func (d *Daemon) rewindRegions(ctx context.Context, events string) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	losses, err := d.store.RewindRegions(ctx)
	for _, loss := range losses {
		if err := d.broker.NoteLoss(events, loss); err != nil {
			d.broker.GiveUpDisk(err)
		}
	}
	return err
}

// watchUsage keeps the size of the events at hand, so that neither /readyz nor /metrics waits for JetStream.
func (d *Daemon) watchUsage(ctx context.Context) {
	routine.Repeat(ctx, time.Second, storeTimeout, func(ctx context.Context) {
		if usage, err := d.store.Usage(ctx); err == nil { // the leases report a JetStream that is down
			d.usage.Store(&usage)
		}
	})
}

// storageError says why no events can be stored, or returns nil.
func (d *Daemon) storageError() error {
	if usage := d.usage.Load(); usage != nil && usage.Full() {
		return fmt.Errorf("the event store is full, with %d of %d bytes: raise storage.events_mib", usage.Bytes, usage.Limit)
	}
	return d.broker.DiskError()
}
