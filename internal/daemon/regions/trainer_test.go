package regions_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func onlyAnArea(south float64) map[string]config.Region {
	region := config.DefaultRegion("chile")
	region.Model, region.Box = "", []float64{south, -32.5, -72.5, -70}
	return map[string]config.Region{"chile": region}
}

func TestARegionWithOnlyAnAreaFitsRefitsAndKeepsItsModel(t *testing.T) {
	s, events := newSite(t), history(t)
	first := s.start(onlyAnArea(-36))
	s.send(events[:60]...)
	first.await("chile", "a generic forecast", func(r regions.Report) bool { return r.Latest.Model == "generic" && r.Latest.Probability != nil })

	s.send(events[60:110]...)
	fitted := first.await("chile", "a fit", func(r regions.Report) bool { return r.Latest.Model != "generic" }).Latest
	s.send(events[110:]...)
	refitted := first.await("chile", "a refit", func(r regions.Report) bool { return r.Latest.Model != fitted.Model }).Latest
	// The simulation has 0.15 background events of M4 a day, so M5s come within 15 days about a fifth of the time or more.
	if base := wire.Value(refitted.BaseRate); !(base > 0.1 && base < 0.5) {
		t.Errorf("the base rate is %g", base)
	}

	standby := s.start(onlyAnArea(-36))
	first.stop()
	if after := standby.await("chile", "the takeover", func(regions.Report) bool { return true }).Latest; asJSON(after) != asJSON(refitted) {
		t.Errorf("the forecast was %s, and after a takeover is %s", asJSON(refitted), asJSON(after))
	}

	issued := len(s.forecasts.All())
	must(t, standby.Configure(s.settings(onlyAnArea(-35))))
	natstest.Eventually(t, "another area to drop the old area's model", func() bool {
		return slices.ContainsFunc(s.forecasts.All()[issued:], func(p wire.CatalogPrediction) bool { return p.Model == "generic" })
	})
}

func TestAGenericRegionAnswersALargeEventWithAnAlertAndAMap(t *testing.T) {
	s := newSite(t)
	i := s.start(onlyAnArea(-36))
	i.await("chile", "the region", func(regions.Report) bool { return true })
	if answer, _ := i.Map("chile", wire.MapRequest{}); answer.(wire.Ack).Code != wire.CodeNotFound {
		t.Errorf("with no events, the map is %+v", answer)
	}
	great := quake("great", time.Minute, 7.5)
	great.Latitude, great.Longitude = -33.25, -71.85
	s.send(great, catalog.Event{ID: "elsewhere", Time: great.Time, Latitude: 35, Longitude: 140, Mag: 9})
	latest := i.awaitEvent("great").Latest
	if alert := s.alerts.Count(1)[0]; !alert.Active || math.Abs(alert.Threshold-0.5) > 1e-9 || latest.MainshockID != "great" {
		t.Errorf("the alert is %+v, and the forecast %s", alert, asJSON(latest))
	}

	answer, _ := i.Map("chile", wire.MapRequest{})
	m := answer.(wire.Map)
	cells := slices.Concat(m.Cells...)
	var sum float64
	for _, count := range cells {
		sum += count
	}
	peak := slices.Index(cells, slices.Max(cells))
	if m.Rows != 35 || m.Columns != 25 || peak != 27*25+6 || math.Abs(sum / *latest.Expected - 1) > 1e-3 {
		t.Errorf("%d by %d cells hold %g of %g events, and most are in cell %d", m.Rows, m.Columns, sum, *latest.Expected, peak)
	}
}
