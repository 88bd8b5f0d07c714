package regions_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

func TestServedForecastsAreThoseOfAReplay(t *testing.T) {
	s, events := newSite(t), history(t)
	bundle, err := builtin.Open("chile")
	must(t, err)
	m, err := forecast.NewModel(bundle)
	must(t, err)
	var want []wire.CatalogPrediction
	replay := forecast.Replay{Events: true, Received: time.Now()}
	must(t, replay.Run(t.Context(), m, catalog.Batch{Events: events}, func(r *forecast.Result) { want = append(want, r.Message("chile")) }))

	s.start(chile())
	for piece := range slices.Chunk(events, 70) {
		s.send(piece...)
	}
	got, _ := json.Marshal(s.forecasts.Count(len(want)))
	if text, _ := json.Marshal(want); len(want) < 50 || string(got) != string(text) {
		t.Errorf("the %d forecasts of a replay differ from those served", len(want))
	}
}

func TestAStandbyTakesOverWithTheEventsAndRepeatsNothing(t *testing.T) {
	s := newSite(t)
	first := s.start(chile())
	s.send(append(history(t), quake("great", time.Hour, 8.5))...)
	before := first.awaitEvent("great")
	second := s.start(chile())
	first.stop()

	if after := second.awaitEvent("great"); !after.Status.Alert || *after.Latest.Probability != *before.Latest.Probability {
		t.Errorf("the first owner had %+v, and the second has %+v", before, after)
	}
	s.send(quake("next", time.Minute, 5))
	s.forecasts.Find("the next forecast", func(p wire.CatalogPrediction) bool { return p.EventID == "next" })
	if forecasts, alerts := len(s.forecasts.All()), len(s.alerts.Count(1)); forecasts != before.Status.Events+1 || alerts != 1 {
		t.Errorf("%d events gave %d forecasts and %d alerts", before.Status.Events+1, forecasts, alerts)
	}
}

func TestARegionAddedLaterReadsWhatItsFeedHasStored(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	s.send(quake("a", time.Hour, 5), quake("b", time.Minute, 5))

	wanted := chile()
	wanted["twin"] = config.DefaultRegion("chile")
	must(t, i.Configure(s.settings(wanted)))
	i.await("twin", "both events", func(r regions.Report) bool { return r.Status.Events == 2 })
	answer, _ := i.Events("twin")
	if listed := answer.(wire.Events); len(listed.Events) != 2 || listed.Events[1].ID != "b" {
		t.Errorf("the region lists %+v", listed)
	}
}

func TestAFeedThatNoRegionReadsIsRefused(t *testing.T) {
	s := newSite(t)
	s.start(chile())
	if ack := s.ask("peru", catalog.Batch{Heartbeat: time.Now()}); ack.Code != wire.CodeUnknownFeed || !strings.Contains(ack.Error, `["chile"]`) {
		t.Errorf("the answer is %+v", ack)
	}
}

func TestASilentFeedMakesItsRegionStale(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	s.send(append(history(t), quake("a", time.Minute, 5))...)
	if status := i.awaitEvent("a").Status; status.Status != wire.OK {
		t.Fatalf("the status is %+v", status)
	}
	i.await("chile", "a stale status a day later", func(regions.Report) bool {
		later := i.Reports(time.Now().Add(day))
		return len(later) == 1 && later[0].Status.Status == wire.Stale
	})
}

func TestWaitingBatchesShareACommitAndEachEventStillHasItsForecast(t *testing.T) {
	s, events := newSite(t), history(t)[:60]
	i := s.start(chile())
	for _, e := range events {
		s.send(e)
	}
	i.awaitEvent(events[len(events)-1].ID)
	before := s.stream("forecasts").CachedInfo().State.Msgs

	wanted := chile()
	wanted["twin"] = config.DefaultRegion("chile")
	must(t, i.Configure(s.settings(wanted)))
	i.await("twin", "every event", func(r regions.Report) bool { return r.Latest.EventID == events[len(events)-1].ID })
	var ids [2][]string
	for _, p := range s.forecasts.Count(2 * len(events)) {
		k := slices.Index([]string{"chile", "twin"}, p.Region)
		ids[k] = append(ids[k], p.EventID)
	}
	// A commit is also made each second, so a slow machine makes a few.
	if commits := s.stream("forecasts").CachedInfo().State.Msgs - before; commits > 30 || !slices.Equal(ids[0], ids[1]) {
		t.Errorf("60 waiting batches took %d commits, and gave the forecasts %v", commits, ids[1])
	}
}
