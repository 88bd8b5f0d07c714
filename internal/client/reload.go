package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const (
	// otherInstancesWait is how long Reload listens for more instances once all that it knows of are done.
	otherInstancesWait = time.Second
	reloadTimeout      = time.Minute
)

// Reload asks every instance to read its settings and bundles again, and calls done with each one's outcome.
func Reload(ctx context.Context, conn *nats.Conn, subjects wire.Subjects, done func(wire.Reloaded)) error {
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer answers.Unsubscribe() //nolint:errcheck // it fails only if the connection has closed
	if err := conn.PublishRequest(subjects.Reload(), answers.Subject, nil); err != nil {
		return err
	}
	pending := map[string]bool{}
	for wait, first := askTimeout, true; ; first = false {
		attempt, cancel := context.WithTimeout(ctx, wait)
		msg, err := answers.NextMsgWithContext(attempt)
		cancel()
		switch {
		case err != nil && first:
			return fmt.Errorf("no daemon answers on %s: %w", subjects.Reload(), cmp.Or(conn.LastError(), err))
		case err != nil && len(pending) > 0:
			return fmt.Errorf("the instances %q gave no outcome, so see their logs: %w", slices.Sorted(maps.Keys(pending)), cmp.Or(conn.LastError(), err))
		case err != nil:
			return ctx.Err()
		}
		var answer wire.Reloaded
		if err := json.Unmarshal(msg.Data, &answer); err != nil {
			return err
		}
		if pending[answer.Instance] = true; !answer.Pending {
			delete(pending, answer.Instance)
			done(answer)
		}
		if wait = reloadTimeout; len(pending) == 0 {
			wait = otherInstancesWait
		}
	}
}
