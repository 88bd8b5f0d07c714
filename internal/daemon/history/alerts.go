package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labquake/streamd/wire"
)

const (
	// Rigs alert in every cycle, so each kind of stream has room of its own.
	alertsPerStream = 20
	alertsPerKind   = 250
	// maxAlertBytes is far above any alert of the daemon's.
	maxAlertBytes = 2 << 10
	// mergeEvery is how soon an instance learns of the alerts that it did not hear, as when it was cut off.
	mergeEvery = 30 * time.Second

	alertsPath = "alerts"
)

// Alerts keeps the newest alerts of all instances. Each hears them all, and they share one stored
// list, to which each adds what is missing. It is safe for concurrent use.
type Alerts struct {
	store   Store
	report  func(error)
	changed chan struct{}

	mu     sync.Mutex
	alerts []wire.Alert
	loaded bool
}

// NewAlerts returns a list that saves nothing until [Alerts.Run]. It tells report of each error.
func NewAlerts(store Store, report func(error)) *Alerts {
	return &Alerts{store: store, report: report, changed: make(chan struct{}, 1)}
}

// Hear takes a message from the subject of a stream's alerts. It ignores one that no daemon would have sent.
func (a *Alerts) Hear(message []byte) {
	var alert wire.Alert
	if len(message) > maxAlertBytes || json.Unmarshal(message, &alert) != nil || alert.Issued.IsZero() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.alerts = append(a.alerts, alert); len(a.alerts) > 4*alertsPerKind {
		a.alerts = newestAlerts(a.alerts)
	}
	signal(a.changed)
}

func pathOf(alert *wire.Alert) string {
	if alert.Region != "" {
		return wire.Catalog + "." + alert.Region
	}
	return wire.Lab + "." + alert.Rig + "." + alert.Channel
}

func newerFirst(a, b wire.Alert) int {
	return cmp.Or(b.Issued.Compare(a.Issued), strings.Compare(a.Region, b.Region), strings.Compare(a.Rig, b.Rig),
		strings.Compare(a.Channel, b.Channel), strings.Compare(a.State, b.State))
}

func isSameAlert(a, b wire.Alert) bool { return newerFirst(a, b) == 0 }

// newestAlerts sorts alerts, newest first, and drops repeats and those that there is no room for.
func newestAlerts(alerts []wire.Alert) []wire.Alert {
	slices.SortFunc(alerts, newerFirst)
	ofStream, ofKind := map[string]int{}, map[bool]int{}
	return slices.DeleteFunc(slices.CompactFunc(alerts, isSameAlert), func(alert wire.Alert) bool {
		path, isRegion := pathOf(&alert), alert.Region != ""
		if ofStream[path] == alertsPerStream || ofKind[isRegion] == alertsPerKind {
			return true
		}
		ofStream[path]++
		ofKind[isRegion]++
		return false
	})
}

// List returns the alerts, newest first: all of them, or those of the stream with the given path.
func (a *Alerts) List(path ...string) ([]wire.Alert, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.loaded {
		return nil, ErrLoading
	}
	a.alerts = newestAlerts(a.alerts)
	wanted := strings.Join(path, ".")
	return slices.DeleteFunc(append([]wire.Alert{}, a.alerts...), func(alert wire.Alert) bool {
		return wanted != "" && wanted != pathOf(&alert) && (alert.Rig == "" || wanted != wire.Rig+"."+alert.Rig)
	}), nil
}

// Run keeps the stored list and this one alike, until ctx ends.
func (a *Alerts) Run(ctx context.Context) {
	for tick := time.Tick(mergeEvery); ctx.Err() == nil; {
		if err := a.merge(ctx); err != nil {
			if signal(a.changed); ctx.Err() == nil {
				a.report(fmt.Errorf("the history of alerts: %w", err))
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(saveEvery):
		}
		select {
		case <-ctx.Done():
		case <-a.changed:
		case <-tick:
		}
	}
}

// Flush saves what [Alerts.Run] has left, as far as ctx allows.
func (a *Alerts) Flush(ctx context.Context) {
	_ = a.merge(ctx) // a store that is down has been reported
}

func (a *Alerts) merge(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var stored []wire.Alert
	if err := loadCopy(ctx, a.store, &stored, alertsPath); errors.Is(err, errUnreadable) {
		a.report(err)
	} else if err != nil {
		return err
	}
	a.mu.Lock()
	a.alerts, a.loaded = newestAlerts(append(a.alerts, stored...)), true
	merged := slices.Clone(a.alerts)
	a.mu.Unlock()
	if slices.EqualFunc(merged, stored, isSameAlert) {
		return nil
	}
	return a.store.AppendChart(ctx, encode(merged), true, alertsPath)
}

// loadCopy reads the newest record under a path into value, if there is one.
func loadCopy(ctx context.Context, store Store, value any, path ...string) error {
	records, err := store.ChartRecords(ctx, path...)
	if err != nil || len(records) == 0 {
		return err
	}
	return decode(records[len(records)-1], value)
}
