package regions_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/wire"
)

// raised returns an instance whose region has an alert from the event "great", which came ago.
func (s *site) raised(ago time.Duration) *instance {
	s.t.Helper()
	i := s.start(chile())
	s.send(append(history(s.t), quake("great", ago, 8.5))...)
	if alert := s.alerts.Count(1)[0]; !alert.Active {
		s.t.Fatalf("the first alert is %+v", alert)
	}
	return i
}

func (i *instance) latest() (p wire.CatalogPrediction) {
	i.t.Helper()
	message, err := i.store.Latest(i.t.Context(), wire.Catalog, "chile")
	must(i.t, err)
	must(i.t, json.Unmarshal(message, &p))
	return p
}

// editState changes the saved state of a region that is not being served.
func (i *instance) editState(edit func(*store.RegionState)) {
	i.t.Helper()
	state, err := i.store.Region(i.t.Context(), "chile")
	must(i.t, err)
	edit(&state)
	must(i.t, i.store.SaveRegion(i.t.Context(), "chile", &state))
}

func TestARemovedRegionClearsItsAlertAndItsForecast(t *testing.T) {
	for name, remove := range map[string]func(*site, *instance) *instance{
		"by a reload": func(s *site, i *instance) *instance {
			must(s.t, i.Configure(s.settings(nil)))
			return i
		},
		"during a restart": func(s *site, i *instance) *instance {
			i.stop()
			return s.start(map[string]config.Region{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			i := remove(s, s.raised(time.Hour))
			if alert := s.alerts.Count(2)[1]; alert.State != "cleared" || alert.Status != wire.Stale || alert.Threshold == 0 {
				t.Errorf("the second alert is %+v", alert)
			}
			if p := i.latest(); p.Status != wire.Stale || p.Probability != nil {
				t.Errorf("the newest forecast is %+v", p)
			}
			must(t, i.Configure(s.settings(chile())))
			if alert := s.alerts.Count(3)[2]; !alert.Active || i.latest().Status != wire.OK {
				t.Errorf("when the region is back, the alert is %+v and the forecast %+v", alert, i.latest())
			}
		})
	}
}

func TestDeletingTheEventClearsItsAlertThoughTheClockIsOld(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	s.send(append(history(t), quake("great", 30*time.Hour, 8.5))...)
	i.awaitEvent("great")
	i.stop()
	i.editState(func(state *store.RegionState) { state.Alert = true }) // as if it had been raised 30 hours ago

	s.start(chile())
	s.send(catalog.Event{ID: "great", Deleted: true})
	if alert := s.alerts.Count(1)[0]; alert.Active || alert.Value > alert.Threshold {
		t.Errorf("the alert is %+v", alert)
	}
}

func TestAnAlertThatACrashKeptBackIsSentByTheNextOwner(t *testing.T) {
	s := newSite(t)
	i := s.raised(time.Hour)
	i.stop()
	i.editState(func(state *store.RegionState) {
		state.Alert, state.Unsent = false, []wire.Alert{{Region: "chile", Key: "probability"}}
	})
	s.start(chile())
	if alert := s.alerts.Count(2)[1]; alert.State != "cleared" {
		t.Errorf("the second alert is %+v", alert)
	}
}

func TestWhatDamageTakesIsRebuiltFromTheEvents(t *testing.T) {
	for _, lost := range []string{"forecasts", "regions"} {
		t.Run(lost, func(t *testing.T) {
			s := newSite(t)
			i := s.raised(time.Hour)
			i.stop()
			before, err := i.store.History(t.Context(), 5000, wire.Catalog, "chile")
			must(t, err)
			s.deleteStream(lost)

			i = s.start(chile())
			i.await("chile", "the alert", func(r regions.Report) bool { return r.Status.Alert && r.Latest.EventID == "great" })
			i.stop()
			after, err := i.store.History(t.Context(), 5000, wire.Catalog, "chile")
			must(t, err)
			// A region that has lost its state issues its newest forecast once more.
			if extra := len(after) - len(before); extra < 0 || extra > 1 || asJSON(after[:len(before)]) != asJSON(before) {
				t.Errorf("the history had %d forecasts, and has %d or different ones", len(before), len(after))
			}
			must(t, s.client.Flush())
			if published := len(s.forecasts.Count(len(after))); published != len(after) {
				t.Errorf("%d forecasts were published, and the history has %d", published, len(after))
			}
		})
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestARegionCarriesOnWithTheEventsThatAreLeft(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	for _, id := range []string{"a", "b", "c"} {
		s.send(quake(id, time.Hour, 5))
	}
	i.stop()
	must(t, s.stream("events").DeleteMsg(t.Context(), 2))

	i = s.start(chile())
	i.await("chile", "two events", func(r regions.Report) bool { return r.Latest.Events == 2 })
	s.send(quake("b", time.Hour, 5))
	i.await("chile", "the event that was sent again", func(r regions.Report) bool { return r.Latest.Events == 3 })
}
