package history

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/wire"
)

func TestInstancesShareTheirAlertsAndRigsPushOutNoRegions(t *testing.T) {
	st, at := newStore(t), fromEpoch(start)
	a, b := NewAlerts(st, failOn(t)), NewAlerts(st, failOn(t))
	hear := func(alert wire.Alert, instances ...*Alerts) {
		at = at.Add(time.Second)
		alert.Issued = at
		for _, instance := range instances {
			instance.Hear([]byte(asJSON(t, alert)))
		}
	}
	if _, err := a.List(); !errors.Is(err, ErrLoading) {
		t.Errorf("before the stored alerts were read: got %v", err)
	}
	hear(wire.Alert{Region: "chile", Active: true}, a)
	for i := range 3000 {
		hear(wire.Alert{Rig: fmt.Sprint("rig", i), Channel: "c"}, a)
	}
	for range 2 * alertsPerStream {
		hear(wire.Alert{Rig: "r", Channel: "c"}, a, b, a)
	}
	hear(wire.Alert{Region: "japan"}, b)
	hear(wire.Alert{Region: strings.Repeat("x", maxAlertBytes)}, b)
	b.Hear([]byte(`{"region":"no daemon's"}`))
	must(t, errors.Join(a.merge(t.Context()), b.merge(t.Context())))

	later := NewAlerts(st, failOn(t))
	must(t, later.merge(t.Context()))
	all, _ := later.List()
	if len(all) != alertsPerKind+2 || all[0].Region != "japan" || all[len(all)-1].Region != "chile" || !all[len(all)-1].Active {
		t.Errorf("got %d alerts, from %+v back to %+v", len(all), all[0], all[len(all)-1])
	}
	for path, want := range map[string]int{"lab.r.c": alertsPerStream, "rig.r": alertsPerStream, "catalog.chile": 1, "lab.r.d": 0} {
		if got, _ := later.List(strings.Split(path, ".")...); len(got) != want {
			t.Errorf("%s has %d alerts, want %d", path, len(got), want)
		}
	}
}
