package main

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

type reloadCmd struct {
	natsFlags
}

func (c *reloadCmd) Run(a *app) error {
	conn, err := c.dial(a, "reload")
	if err != nil {
		return err
	}
	defer conn.Close()
	// An answer that is sent while the connection is down never comes.
	conn.SetDisconnectErrHandler(func(_ *nats.Conn, err error) {
		a.abort(fmt.Errorf("the connection ended during the reload, as it does if this login was changed; the daemon's log has the outcome: %w", err))
	})
	defer conn.SetDisconnectErrHandler(nil)

	var refusals error
	err = client.Reload(a.ctx, conn, c.Prefix, func(answer wire.Reloaded) {
		instance := delimited.Printable(answer.Instance)
		if answer.OK {
			fmt.Fprintf(a.stdout, "%s has reloaded\n", instance)
		} else {
			refusals = errors.Join(refusals, fmt.Errorf("%s has not reloaded: %s", instance, answer.Error))
		}
	})
	return errors.Join(refusals, err)
}
