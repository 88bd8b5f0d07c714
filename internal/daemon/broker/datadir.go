package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/internal/daemon/filestore"
	"github.com/labquake/streamd/internal/daemon/store"
)

// dataDir is the locked directory of the server's files.
type dataDir struct {
	path string
	lock *flock.Flock
}

func (d *dataDir) live() string { return filepath.Join(d.path, server.JetStreamStoreDir) }

func (d *dataDir) streams() string {
	return filepath.Join(d.live(), server.DEFAULT_GLOBAL_ACCOUNT, "streams")
}

// damaged returns a path in the folder that holds what was damaged, and the list of losses.
func (d *dataDir) damaged(name string) string { return filepath.Join(d.path, "damaged", name) }

const lossesFile = "losses.txt"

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
	return d, nil
}

// repair leaves every stream in a state that the server opens without dropping anything.
func (d *dataDir) repair(layout store.Layout) error {
	if err := d.restoreCopy(); err != nil {
		return err
	}
	entries, err := os.ReadDir(d.streams())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		// The server puts a dot before the name of a stream that it is deleting.
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			if err := d.repairStream(filestore.Stream(filepath.Join(d.streams(), entry.Name())), layout); err != nil {
				return err
			}
		}
	}
	return err
}

// restoreCopy handles a data directory that the first release was killed while checking.
// That release had copied the files to "as-found", and its server may since have cut the originals.
func (d *dataDir) restoreCopy() error {
	asFound := filepath.Join(d.path, "as-found")
	if _, err := os.Stat(asFound); err == nil {
		if err := errors.Join(os.RemoveAll(d.live()), os.Rename(asFound, d.live())); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(d.path, "scratch"))
}

// errRebuild stops the repair of a stream that is better made again.
var errRebuild = errors.New("the stream must be rebuilt")

func (d *dataDir) repairStream(stream filestore.Stream, layout store.Layout) error {
	name := stream.Name()
	config, err := stream.Config()
	if err != nil {
		return err
	}
	if config == nil {
		if kept, err := d.repairConfig(stream, layout); !kept {
			return err
		}
	} else if err := store.CheckFormat(config); err != nil || config.Compression != jetstream.NoCompression {
		return err // streamd compresses no stream, and cannot check one that someone else has
	}
	err = stream.Repair(func(damage filestore.Damage) error {
		if name == layout.Forecasts {
			return errors.Join(d.noteLoss(name, damage.Description+"; the history of forecasts is made again from the events"), errRebuild)
		}
		if name != layout.Events {
			return d.keepDamage(name, damage, "all its other messages are kept")
		}
		// Pollers that forget how far they have come fetch everything again, and so restore what is lost.
		return errors.Join(os.RemoveAll(filepath.Join(d.streams(), layout.Pollers)),
			d.keepDamage(name, damage, "all other events are kept: replay the catalogues to restore the lost ones"))
	})
	if errors.Is(err, errRebuild) {
		return d.setAside(stream)
	}
	return err
}

// repairConfig deals with a stream whose settings cannot be read, and reports whether it is still there.
func (d *dataDir) repairConfig(stream filestore.Stream, layout store.Layout) (kept bool, err error) {
	size, err := stream.Size()
	if err != nil {
		return false, err
	}
	if size == 0 { // the server was stopped while it created the stream
		return false, os.RemoveAll(string(stream))
	}
	i := slices.IndexFunc(layout.Streams, func(c jetstream.StreamConfig) bool { return c.Name == stream.Name() })
	if i < 0 {
		return false, errors.Join(d.noteLoss(stream.Name(), "its settings cannot be read, so it is set aside"), d.setAside(stream))
	}
	config := layout.Streams[i]
	config.MaxBytes = max(config.MaxBytes, size) // the server would delete messages to fit a smaller size
	if err := d.noteLoss(config.Name, "its settings cannot be read, so they are written again; its messages are kept"); err != nil {
		return false, err
	}
	err = stream.SetConfig(config)
	return err == nil, err
}

func stamped(name string) string { return name + time.Now().UTC().Format("-20060102T150405.000000") }

func (d *dataDir) setAside(stream filestore.Stream) error {
	return os.Rename(string(stream), d.damaged(stamped(stream.Name())))
}

func (d *dataDir) keepDamage(stream string, damage filestore.Damage, outcome string) error {
	if err := d.noteLoss(stream, damage.Description+"; "+outcome); err != nil || damage.Bytes == nil {
		return err
	}
	return filestore.WriteFile(d.damaged(stamped(stream)+".bin"), damage.Bytes)
}

// noteLoss adds to the list on disk, so that a loss is still reported if this start is cut short.
func (d *dataDir) noteLoss(stream, description string) error {
	if err := os.MkdirAll(d.damaged(""), 0o750); err != nil {
		return err
	}
	line := fmt.Sprintf("%s the stream %s is damaged: %s\n", time.Now().UTC().Format(time.RFC3339), stream, description)
	return filestore.WriteFile(d.damaged(lossesFile), []byte(strings.Join(append(d.losses(), line), "\n")))
}

// losses returns the lines of the list of losses.
func (d *dataDir) losses() []string {
	text, _ := os.ReadFile(d.damaged(lossesFile)) // usually there is none
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
