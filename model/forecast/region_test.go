package forecast_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// withRevisions dates every event, and adds newer versions of some: moved in
// time, magnitude or place, renamed, or deleted.
func withRevisions(events []catalog.Event, rng *rand.Rand) []catalog.Event {
	versions := slices.Clone(events)
	for i := range versions {
		versions[i].Updated = versions[i].Time
	}
	for i := range 150 {
		e := versions[rng.IntN(len(versions))]
		e.Updated = date(2035).Add(time.Duration(i) * time.Minute)
		switch rng.IntN(5) {
		case 0:
			e.Time = e.Time.Add(time.Duration(rng.IntN(400)-200) * day)
		case 1:
			e.Mag = 4 + 2*rng.Float64()
		case 2:
			e.Latitude = -32 - 2*rng.Float64()
		case 3:
			e.ID, e.IDs = fmt.Sprint("renamed", i), []string{e.ID}
		case 4:
			e.Deleted = true
		}
		versions = append(versions, e)
	}
	return versions
}

func TestAnyArrivalOrderOfRevisionsGivesTheSameFinalForecast(t *testing.T) {
	m, seeds := chile(t), uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 0))
		versions := withRevisions(simulated(t, 2010, 2026), rng) // over two blocks of the rate model
		want := latest(t, restored(t, m, batch(versions...)))
		if want.Events < 520 || want.TreesProbability == nil {
			t.Fatalf("the fixture is too small to test anything: %s", text(t, want))
		}

		versions = append(versions, versions[:100]...) // some come twice
		rng.Shuffle(len(versions), func(i, j int) { versions[i], versions[j] = versions[j], versions[i] })
		r := forecast.NewRegion(m)
		for piece := range slices.Chunk(versions, 5+rng.IntN(40)) {
			apply(t, r, batch(piece...), now)
		}
		if got := latest(t, r); text(t, got) != text(t, want) {
			t.Errorf("seed %d:\n got %s\nwant %s", seed, text(t, got), text(t, want))
		}
	}
}

func TestForecastsDoNotDependOnBatchSizeOrOnTheOrderWithinOne(t *testing.T) {
	m, events := chile(t), simulated(t, 2020, 2024)
	want := text(t, replay(t, forecast.Replay{Events: true}, m, batch(events...)))
	for _, size := range []int{1, 7, len(events)} {
		r := forecast.NewRegion(m)
		var got []wire.CatalogPrediction
		for piece := range slices.Chunk(events, size) {
			newestFirst := slices.Clone(piece)
			slices.Reverse(newestFirst)
			got = append(got, apply(t, r, batch(newestFirst...), now)...)
		}
		if text(t, got) != want {
			t.Errorf("batches of %d give other forecasts", size)
		}
	}
}

func TestCuttingACatalogueShortChangesNoEarlierForecast(t *testing.T) {
	m, events := chile(t), simulated(t, 2016, 2022) // across the end of the bundle's data
	p := forecast.Replay{Events: true, Midnights: true}
	whole := replay(t, p, m, batch(events...))
	for _, n := range []int{30, len(events) / 2, len(events) - 20} {
		cut := replay(t, p, m, batch(events[:n]...))
		if len(cut) == 0 || len(cut) >= len(whole) || text(t, cut) != text(t, whole[:len(cut)]) {
			t.Errorf("the %d forecasts from %d events are not the first of the whole catalogue's %d", len(cut), n, len(whole))
		}
	}
}

func TestWhatIsEmitted(t *testing.T) {
	start := date(2030)
	r := restored(t, chile(t), batch(append(simulated(t, 2026, 2030), quake("last", start, 5))...))
	hours := func(n time.Duration) time.Time { return start.Add(n * time.Hour) }
	outside := func(id string, at time.Time) catalog.Event { return catalog.Event{ID: id, Time: at, Mag: 7} }
	revised := quake("a", hours(1), 6)
	revised.Updated = hours(3)
	for _, step := range []struct {
		name     string
		batch    catalog.Batch
		received time.Time
		want     int
	}{
		{"two new events", batch(quake("a", hours(1), 5), quake("b", hours(2), 5)), hours(2), 2},
		{"the same again", batch(quake("a", hours(1), 5), quake("b", hours(2), 5)), hours(2), 0},
		{"late events and a revision", batch(quake("c", hours(-9), 5), quake("d", hours(-8), 5), revised), hours(3), 1},
		{"a deletion", batch(catalog.Event{ID: "b", Deleted: true}), hours(3), 1},
		{"a heartbeat", catalog.Batch{Heartbeat: hours(4)}, hours(4), 1},
		{"an old heartbeat", catalog.Batch{Heartbeat: hours(3)}, hours(4), 0},
		{"live events elsewhere", batch(outside("x", hours(5)), outside("y", hours(6))), hours(6), 1},
		{"backfill elsewhere", batch(outside("z", hours(7))), hours(100), 0},
	} {
		got := apply(t, r, step.batch, step.received)
		if len(got) != step.want {
			t.Errorf("%s: %d forecasts, want %d", step.name, len(got), step.want)
		}
		if slices.ContainsFunc(got, func(p wire.CatalogPrediction) bool { return p.Backfill }) {
			t.Errorf("%s: a live forecast is marked as backfill", step.name)
		}
	}
	if p := latest(t, r); !p.Time.Equal(hours(7)) || p.EventID != "a" || *p.EventMag != 6 || !p.Backfill {
		t.Errorf("want backfill as of hour 7, from the revised event: %s", text(t, p))
	}
}

func TestAnUndatedRevisionToAnEarlierTimeWinsWithinOneBatch(t *testing.T) {
	b := batch(quake("a", date(2030), 5), quake("a", date(2030).Add(-time.Second), 6))
	all := replay(t, forecast.Replay{Events: true}, chile(t), b)
	for _, p := range []wire.CatalogPrediction{all[len(all)-1], latest(t, restored(t, chile(t), b))} {
		if p.Events != 1 || *p.EventMag != 6 {
			t.Errorf("got %s", text(t, p))
		}
	}
}

func TestApplyReportsARefusedEventAndKeepsTheRest(t *testing.T) {
	r := forecast.NewRegion(chile(t))
	err := r.Apply(batch(quake("good", date(2030), 5), quake("bad", date(2031), 50)), now, nil)
	if s := latest(t, r); err == nil || !strings.Contains(err.Error(), "bad") || s.Events != 1 || !s.Time.Equal(date(2030)) {
		t.Errorf("error %v, status %s", err, text(t, s))
	}
}

func TestScreenSetsAsideTheFuture(t *testing.T) {
	in := catalog.Batch{Events: []catalog.Event{quake("typo", date(2211), 5), quake("soon", now.Add(time.Hour), 5)}, Heartbeat: now.Add(2 * time.Hour)}
	out := forecast.Screen(in, now)
	if len(out.Events) != 1 || out.Events[0].ID != "soon" || !out.Heartbeat.IsZero() || len(out.Rejected) != 2 {
		t.Fatalf("got %+v", out)
	}
	if reason := out.Rejected[1].String(); !strings.Contains(reason, "typo") || !strings.Contains(reason, "2211") {
		t.Errorf("the reason %q names neither the event nor its date", reason)
	}
	if in.Events[0].ID != "typo" {
		t.Error("the caller's events were changed")
	}
}

func TestOutcomeIsKnownOnceTheHorizonCloses(t *testing.T) {
	start := date(2030)
	r := restored(t, chile(t), catalog.Batch{Events: []catalog.Event{quake("a", start, 7), quake("b", start.Add(10*day), 5)}, Heartbeat: start.Add(15 * day)})
	for _, c := range []struct {
		magnitude, days float64
		happened, known bool
	}{{5, 15, true, true}, {5, 10, true, true}, {5, 9, false, true}, {5.1, 15, false, true}, {5, 16, false, false}} {
		if happened, known := r.Outcome(start, c.magnitude, c.days); happened != c.happened || known != c.known {
			t.Errorf("%+v: got %t, %t", c, happened, known)
		}
	}
}

func TestReplayGivesEveryMidnightFromTheFirstEventToTheClock(t *testing.T) {
	start := date(2030)
	b := catalog.Batch{
		Events:    []catalog.Event{quake("small", start.Add(-9*day), 3), quake("a", start.Add(-time.Hour), 5), quake("b", start.Add(day), 5)},
		Heartbeat: start.Add(2*day + time.Hour),
	}
	got := replay(t, forecast.Replay{Midnights: true}, chile(t), b)
	if len(got) != 3 {
		t.Fatalf("got %s", text(t, got))
	}
	for i, events := range []int{1, 2, 2} { // an event at midnight is in that midnight's past
		if !got[i].Time.Equal(start.Add(time.Duration(i)*day)) || got[i].Events != events {
			t.Errorf("forecast %d: %s", i, text(t, got[i]))
		}
	}
}

func TestSinceAndNewestListTheRegionsOwnEventsAsLastRevised(t *testing.T) {
	start := date(2030)
	near, moved := quake("near", start.Add(4*day), 5), quake("a", start.Add(3*day), 5)
	near.Latitude, moved.Updated = -32.4, date(2031)
	r := restored(t, chile(t), batch(quake("a", start, 5), quake("b", start.Add(day), 5), quake("c", start.Add(2*day), 5), near))
	apply(t, r, batch(moved), now)
	for _, got := range [][]catalog.Event{slices.Collect(r.Since(start.Add(2 * day))), r.Newest(2)} {
		if len(got) != 2 || got[0].ID != "c" || got[1].ID != "a" {
			t.Errorf("got %v, want c and a", got)
		}
	}
}
