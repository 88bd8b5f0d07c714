package daemon

import (
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/bus"
	"github.com/labquake/streamd/wire"
)

// serveReloads answers a request to reload twice: at once, so that the client learns which
// instances there are, and again with the outcome.
func (d *Daemon) serveReloads() error {
	_, err := d.bus.Conn.Subscribe(d.bus.Subjects.Reload(), func(msg *nats.Msg) {
		d.bus.Reply(bus.Inbox(msg), wire.Reloaded{Ack: wire.Ack{OK: true}, Instance: d.bus.Instance, Pending: true})
		answer := wire.Reloaded{Ack: wire.Ack{OK: true}, Instance: d.bus.Instance}
		if err := d.ReloadFiles(); err != nil {
			answer.Ack = wire.Refusal(wire.CodeBadRequest, err)
		}
		d.bus.Reply(bus.Inbox(msg), answer)
	})
	return err
}

// ReloadFiles reads the settings again with Options.LoadConfig, applies them and logs the outcome.
func (d *Daemon) ReloadFiles() error {
	if d.options.LoadConfig == nil {
		return errors.New("this daemon has no settings to reload")
	}
	c, err := d.options.LoadConfig()
	if err == nil {
		err = d.Reload(c)
	}
	switch {
	case errors.Is(err, errPartlyApplied):
		d.bus.Log.Error().Err(err).Msg("reload failed")
	case err != nil:
		d.bus.Log.Error().Err(err).Msg("reload refused; the old settings stay")
	default:
		d.bus.Log.Info().Msg("reloaded")
	}
	return err
}
