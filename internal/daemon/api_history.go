package daemon

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/internal/daemon/history"
	"github.com/labquake/streamd/wire"
)

// maxSpan is the seconds of a chart that shows everything: over 300 years.
const maxSpan = 1e10

// past holds the parts of the history.
type past struct {
	lab       *history.Lab
	alerts    *history.Alerts
	forecasts *history.Forecasts
	refusals  history.Refusals
}

// startHistory must come before the channels and regions start, so that it stops after them and saves their last results.
func (d *Daemon) startHistory() error {
	report := func(err error) { d.bus.Errors.Report("history", err) }
	d.past = &past{
		lab: history.NewLab(d.store, report, time.Now), alerts: history.NewAlerts(d.store, report), forecasts: history.NewForecasts(d.store, report),
	}
	d.bus.OnAlert = d.past.alerts.Hear // in case the daemon stops before the subscription has it
	d.bus.OnRefusal = func(subject string, cause error) { d.past.refusals.Add(subject, cause, time.Now()) }
	_, err := d.bus.Conn.Subscribe(d.bus.Subjects.Alerts(">"), func(msg *nats.Msg) { d.past.alerts.Hear(msg.Data) })
	d.onClose(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		if d.bus.Conn.IsConnected() {
			d.past.alerts.Flush(ctx)
			d.past.lab.Flush(ctx)
		}
		return nil
	})
	d.inBackground(d.past.lab.Run)
	d.inBackground(d.past.alerts.Run)
	return err
}

func (d *Daemon) servedRegions() (names []string) {
	for _, report := range d.regions.Reports(time.Now()) {
		names = append(names, report.Status.Region)
	}
	return names
}

func (d *Daemon) alerts(path []string) (any, error) {
	alerts, err := d.past.alerts.List(path...)
	return wire.Alerts{Ack: wire.Ack{OK: true}, Alerts: alerts}, err
}

func (d *Daemon) chart(ctx context.Context, path []string, payload []byte) (any, error) {
	var request wire.ChartRequest
	if !decodeRequest(payload, &request) || request.Span < 0 || request.Points < 0 {
		return badRequest(`{"span_s":N,"points":N,"brief":true}`, payload), nil
	}
	request.Span = min(request.Span, maxSpan)
	if path[0] == wire.Catalog {
		return d.askRegion(ctx, path[1], func(region string) (any, bool) {
			return d.regions.Chart(region, request.Brief, func(clock time.Time) (wire.CatalogChart, error) {
				return d.past.forecasts.Chart(ctx, region, clock, request)
			})
		})
	}

	rig, channel := path[1], strings.Join(path[2:], "")
	if !d.past.lab.Serves(rig, channel) {
		if elsewhere, err := d.channels.OwnedElsewhere(ctx, rig); elsewhere || err != nil {
			return nil, nil //nolint:nilerr // an owner answers from memory, even while JetStream does not
		}
	}
	chart, err := d.past.lab.Chart(ctx, rig, channel, request)
	if chart == nil {
		return wire.Refusal(wire.CodeNotFound, fmt.Errorf("%s has no prediction yet", strings.Join(path, "."))), err
	}
	return chart, nil
}

func (d *Daemon) regionMap(ctx context.Context, region string, payload []byte) (any, error) {
	var request wire.MapRequest
	if !decodeRequest(payload, &request) || request.MaxCells < 0 {
		return badRequest(`{"magnitude":N,"horizon_days":N,"max_cells":N}`, payload), nil
	}
	return d.askRegion(ctx, region, func(region string) (any, bool) { return d.regions.Map(region, request) })
}
