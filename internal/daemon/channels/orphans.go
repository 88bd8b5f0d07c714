package channels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/wire"
)

// orphanChecks is how many checks in a row, a second apart, must find an alert without an owner.
// That gives subscribers time to reconnect to an embedded server that has just restarted.
const orphanChecks = 4

// raisedAlerts are the lab alerts of all instances that have not been cleared. An instance that is
// killed cannot clear its alerts, so the next one does, or another that is running.
type raisedAlerts struct {
	mu     sync.Mutex
	alerts map[[2]string]*raisedAlert // by rig and channel
	tried  atomic.Bool                // the stored ones have been read, or could not be
}

type raisedAlert struct {
	wire.Alert
	orphaned int // checks in a row; only ClearOrphanedAlerts uses it
}

func (r *raisedAlerts) note(alert wire.Alert) {
	if wire.CheckName("rig", alert.Rig) != nil || wire.CheckName("channel", alert.Channel) != nil {
		return // anyone who may publish on the subject can put anything there
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]string{alert.Rig, alert.Channel}
	if delete(r.alerts, key); alert.Active {
		r.alerts[key] = &raisedAlert{Alert: alert}
	}
}

// ClearOrphanedAlerts runs until ctx ends. stored returns the alerts that were raised before it began.
func (s *Service) ClearOrphanedAlerts(ctx context.Context, stored func(context.Context) ([]wire.Alert, error)) {
	var subscription *nats.Subscription // it ends with the connection
	routine.Repeat(ctx, time.Second, storeTimeout, func(attempt context.Context) {
		if subscription == nil {
			var err error
			if subscription, err = s.followAlerts(attempt, stored); err != nil && ctx.Err() == nil {
				s.bus.Errors.Report("JetStream", fmt.Errorf("cannot read the alerts that are raised: %w", err))
			}
			s.raised.tried.Store(true)
		}
		s.checkAlerts(attempt)
	})
}

// IsReadingAlerts reports whether the first read of the stored alerts has yet to end. Until
// then a channel's new alert would replace an earlier owner's without clearing it.
func (s *Service) IsReadingAlerts() bool { return !s.raised.tried.Load() }

func (s *Service) followAlerts(ctx context.Context, stored func(context.Context) ([]wire.Alert, error)) (*nats.Subscription, error) {
	// New alerts wait for the stored ones, which they replace.
	loaded := make(chan struct{})
	defer close(loaded)
	subscription, err := s.bus.Conn.Subscribe(s.bus.Subjects.Alerts(wire.Lab, ">"), func(msg *nats.Msg) {
		<-loaded
		var alert wire.Alert
		if json.Unmarshal(msg.Data, &alert) == nil {
			s.raised.note(alert)
		}
	})
	if err != nil {
		return nil, err
	}
	alerts, err := stored(ctx)
	if err != nil {
		return nil, errors.Join(err, subscription.Unsubscribe())
	}
	for _, alert := range alerts {
		s.raised.note(alert)
	}
	return subscription, nil
}

func (s *Service) checkAlerts(ctx context.Context) {
	s.raised.mu.Lock()
	alerts := maps.Clone(s.raised.alerts)
	s.raised.mu.Unlock()
	elsewhere := map[string]bool{} // by rig
	for _, alert := range alerts {
		c, _ := s.find(alert.Rig, alert.Channel)
		if _, known := elsewhere[alert.Rig]; !known {
			owned, err := s.OwnedElsewhere(ctx, alert.Rig)
			elsewhere[alert.Rig] = owned || err != nil
		}
		if alert.orphaned++; elsewhere[alert.Rig] || c != nil && c.hasAlerted.Load() {
			alert.orphaned = 0
		} else if alert.orphaned >= orphanChecks {
			s.clearOrphan(alert.Rig, alert.Channel)
		}
	}
}

// clearOrphan clears a channel's alert from an earlier owner, if there is one.
func (s *Service) clearOrphan(rig, channel string) {
	s.raised.mu.Lock()
	defer s.raised.mu.Unlock() // a new alert of the channel must come after this one
	key := [2]string{rig, channel}
	if orphan := s.raised.alerts[key]; orphan != nil {
		delete(s.raised.alerts, key)
		alert := orphan.Alert
		alert.Envelope, alert.Active = wire.NewEnvelope(time.Now(), wire.Stale), false
		alert.Hint = "the instance that raised this alert has stopped"
		s.bus.PublishAlert(alert, wire.Lab, rig, channel)
	}
}
