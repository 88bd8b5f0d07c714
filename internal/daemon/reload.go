package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/channels"
	"github.com/labquake/streamd/internal/daemon/regions"
)

var errPartlyApplied = errors.New("some of the new settings are in force and could not be undone, so reload again or restart")

// settings are a config's rigs and regions with their models loaded.
type settings struct {
	channels *channels.Settings
	regions  regions.Settings
}

func load(c *config.Config, options Options, previous settings) (settings, error) {
	rigs, rigsErr := channels.LoadSettings(c, previous.channels)
	areas, areasErr := regions.LoadSettings(c, options.NewPoller)
	return settings{channels: rigs, regions: areas}, errors.Join(rigsErr, areasErr)
}

// Check loads all that c names, and starts nothing.
func Check(c config.Config, options Options) error {
	_, err := load(&c, options, settings{})
	_, tlsErr := c.TLS.Load()
	return errors.Join(err, tlsErr)
}

// Reload applies a new config and reads every bundle again. If any of it is bad, none is applied.
func (d *Daemon) Reload(c config.Config) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	if !d.running.Load() {
		return errNotRunning
	}
	old := d.config.Load()
	if keys := fixedKeysChanged(old, &c); len(keys) > 0 {
		return fmt.Errorf("a change to %s needs a restart", strings.Join(keys, ", "))
	}
	loaded, err := load(&c, d.options, d.settings)
	if err != nil {
		return err
	}
	if err := d.configure(loaded); err != nil {
		if undoErr := d.configure(d.settings); undoErr != nil {
			return fmt.Errorf("%w: %w", errPartlyApplied, errors.Join(err, undoErr))
		}
		return err
	}
	if d.broker != nil {
		d.broker.SetLogins(c.Logins)
	}
	d.config.Store(&c)
	d.settings = loaded
	return d.link.flush(context.Background()) // the server must know of a new feed or rig
}

func (d *Daemon) configure(s settings) error {
	if err := d.channels.Configure(s.channels); err != nil {
		return err
	}
	return d.regions.Configure(s.regions)
}

func fixedKeysChanged(a, b *config.Config) []string {
	var changed []string
	for key, same := range map[string]bool{
		"prefix": a.Prefix == b.Prefix, "instance": a.Instance == b.Instance, "log_level": a.LogLevel == b.LogLevel,
		"listen": a.Listen == b.Listen, "data": a.Data == b.Data, "nats": a.NATS == b.NATS,
		"http": a.HTTP == b.HTTP, "tls": a.TLS == b.TLS, "storage": a.Storage == b.Storage,
		"websocket": a.WebSocket.Listen == b.WebSocket.Listen && slices.Equal(a.WebSocket.Origins, b.WebSocket.Origins),
	} {
		if !same {
			changed = append(changed, key)
		}
	}
	slices.Sort(changed)
	return changed
}
