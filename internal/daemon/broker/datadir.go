package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/daemon/store"
)

// dataDir guards the server's files. A server that finds them damaged cuts out what it cannot
// read and carries on, so a copy is kept from before it starts until they have proved whole.
type dataDir struct {
	path     string
	lock     *flock.Flock
	accepted bool
}

func (d *dataDir) live() string    { return filepath.Join(d.path, server.JetStreamStoreDir) }
func (d *dataDir) asFound() string { return filepath.Join(d.path, "as-found") }
func (d *dataDir) scratch() string { return filepath.Join(d.path, "scratch") }

func openDataDir(path string) (*dataDir, error) {
	d := &dataDir{path: path, lock: flock.New(filepath.Join(path, "lock"))}
	if err := os.MkdirAll(path, 0o750); err != nil {
		return nil, fmt.Errorf("data directory: %w", err)
	}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("data directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w %s", ErrDataInUse, path)
	}
	if err := d.keepCopy(); err != nil {
		return nil, errors.Join(fmt.Errorf("data directory %s: %w", path, err), os.RemoveAll(d.scratch()), d.lock.Unlock())
	}
	return d, nil
}

func (d *dataDir) keepCopy() error {
	// A copy that is still here is from a start that was killed before it took any input.
	if exists(d.asFound()) || !exists(d.live()) {
		return nil
	}
	if err := os.RemoveAll(d.scratch()); err != nil {
		return err
	}
	if err := os.CopyFS(d.scratch(), os.DirFS(d.live())); err != nil {
		return err
	}
	// The copy may take the place of the files, so it must survive a power cut as they would.
	if err := filepath.WalkDir(d.scratch(), syncFile); err != nil {
		return err
	}
	return os.Rename(d.scratch(), d.asFound())
}

func syncFile(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// CheckStreams reports a stream on disk that the server could not open, or has cut short.
func (b *Broker) CheckStreams() error {
	info, err := b.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true})
	if err != nil {
		return err
	}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			if lost := stream.State.Lost; lost != nil && len(lost.Msgs) > 0 {
				return b.Damaged(fmt.Errorf("%w: %d messages of the stream %s are unreadable", store.ErrDamaged, len(lost.Msgs), stream.Name))
			}
		}
	}
	if health := b.server.Healthz(nil); health.Error != "" {
		return b.Damaged(fmt.Errorf("%w: %s", store.ErrDamaged, health.Error))
	}
	return nil
}

// Damaged adds what to do to an error that wraps store.ErrDamaged.
func (b *Broker) Damaged(err error) error {
	return fmt.Errorf("%w. The data directory %s is left as it was: restore it from a backup, or move it away and replay the catalogues", err, b.data.path)
}

// Accept says that the stored data is whole. It must come before any new input is stored.
func (b *Broker) Accept() error {
	d := b.data
	d.accepted = true
	if !exists(d.asFound()) {
		return nil
	}
	// A half-removed copy must never be taken for a whole one.
	if err := errors.Join(os.RemoveAll(d.scratch()), os.Rename(d.asFound(), d.scratch())); err != nil {
		return err
	}
	return os.RemoveAll(d.scratch())
}

func (d *dataDir) close() error {
	var err error
	if !d.accepted && exists(d.asFound()) {
		if err = os.RemoveAll(d.live()); err == nil {
			err = os.Rename(d.asFound(), d.live())
		}
	}
	return errors.Join(err, d.lock.Unlock())
}
