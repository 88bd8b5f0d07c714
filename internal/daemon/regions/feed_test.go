package regions_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/internal/daemon/store"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func (s *site) stream(name string) jetstream.Stream {
	s.t.Helper()
	js, err := jetstream.New(s.client)
	must(s.t, err)
	stream, err := js.Stream(s.t.Context(), "streamd_"+name)
	must(s.t, err)
	return stream
}

// stored returns the versions of events that a feed has on disk, and the number of their batches.
func (i *instance) stored(feed string) (events []catalog.Event, batches int) {
	i.t.Helper()
	end, err := i.store.End(i.t.Context(), feed)
	must(i.t, err)
	must(i.t, i.store.Replay(i.t.Context(), feed, end, func(entry store.Entry) error {
		events, batches = append(events, entry.Events...), batches+1
		return nil
	}))
	return events, batches
}

// isStaleUnlessMovedSince reports whether a region would be stale if its feed had made no progress since the given time.
func (i *instance) isStaleUnlessMovedSince(region string, since time.Time) bool {
	i.t.Helper()
	var status wire.Status
	natstest.Eventually(i.t, "a report", func() bool {
		reports := i.Reports(since.Add(config.DefaultRegion("").StaleAfter))
		found := slices.IndexFunc(reports, func(r regions.Report) bool { return r.Status.Region == region })
		if found >= 0 {
			status = reports[found].Status.Status
		}
		return found >= 0
	})
	return status == wire.Stale
}

func TestAFeedThatOnlyRepeatsItselfGoesStale(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	old := quake("old", 200*day, 5)
	page := catalog.Batch{Events: []catalog.Event{old}, Heartbeat: old.Time.Add(time.Hour)}
	s.ask("chile", page)
	i.awaitEvent("old")

	since := time.Now()
	page.Events[0].Updated, page.Events[0].Mag = since, 5.1
	s.ask("chile", page)
	i.await("chile", "the revision", func(r regions.Report) bool { return *r.Latest.EventMag == 5.1 })
	if !i.isStaleUnlessMovedSince("chile", since) {
		t.Error("an old event and heartbeat keep the region fresh")
	}
	i.stop()
	if i = s.start(chile()); !i.isStaleUnlessMovedSince("chile", since) {
		t.Error("a restart makes the region fresh")
	}
	s.ask("chile", catalog.Batch{Heartbeat: since})
	i.await("chile", "the heartbeat", func(r regions.Report) bool { return r.Status.Clock.After(page.Heartbeat) })
	if i.isStaleUnlessMovedSince("chile", since) {
		t.Error("a new heartbeat leaves the region stale")
	}
}

func TestAnotherRegionsPollerKeepsNoRegionFresh(t *testing.T) {
	s := newSite(t)
	wanted := map[string]config.Region{"up": config.DefaultRegion("chile"), "down": config.DefaultRegion("chile"), "reader": config.DefaultRegion("chile")}
	for _, name := range []string{"up", "down"} {
		region := wanted[name]
		region.FDSN = config.URL(name)
		wanted[name] = region
	}
	i := s.start(wanted)
	i.await("down", "the region", func(regions.Report) bool { return true })

	since, inside, outside := time.Now(), quake("inside", time.Hour, 5), quake("outside", time.Minute, 5)
	outside.Latitude = 35
	page := format.Marshal(catalog.Batch{Events: []catalog.Event{inside, outside}, Heartbeat: since})
	natstest.Ask[wire.EventsAck](t, s.client, "streamd.events.chile", page, wire.HeaderSource, "up")
	for name := range wanted {
		clock := i.await(name, "the event", func(r regions.Report) bool { return r.Status.Events == 1 }).Status.Clock
		if stale := i.isStaleUnlessMovedSince(name, since); stale != (name == "down") || stale != clock.Equal(inside.Time) {
			t.Errorf("%s: stale is %t, and the clock is %s", name, stale, clock)
		}
	}
}

func TestVersionsThatSayNothingNewTakeNoRoomOnAnyInstance(t *testing.T) {
	s := newSite(t)
	first, second := s.start(chile()), s.start(chile())
	page, start := history(t), time.Now().Add(-time.Hour)
	resend := func(minute int) {
		for i := range page {
			page[i].Updated = start.Add(time.Duration(minute) * time.Minute)
		}
		s.send(page...)
	}
	for minute := range 5 {
		resend(minute)
	}
	first.stop()
	second.stop()
	third := s.start(chile())
	resend(5)
	late := page[0] // newer than the version on disk, but older than its last copy
	late.Mag, late.Updated = 7, start.Add(3*time.Minute)
	s.send(late)
	if events, _ := third.stored("chile"); len(events) != len(page) {
		t.Fatalf("%d events take the room of %d", len(page), len(events))
	}

	for minute := 6; minute <= 7; minute++ { // a revision, and its reversal
		page[0].Mag += float64(13 - 2*minute)
		resend(minute)
	}
	if events, _ := third.stored("chile"); len(events) != len(page)+2 {
		t.Errorf("%d events and two revisions take the room of %d", len(page), len(events))
	}
}

func TestAFeedThatFillsItsShareLeavesRoomForTheOthers(t *testing.T) {
	s := newSite(t)
	s.storage.EventsMiB = 1
	s.start(map[string]config.Region{"chile": config.DefaultRegion("chile"), "japan": config.DefaultRegion("japan")})
	for page := 0; ; page++ {
		var flood catalog.Batch
		for i := range 200 {
			flood.Events = append(flood.Events, quake(fmt.Sprintf("%0200d", 200*page+i), day, 1))
		}
		if ack := s.ask("japan", flood); ack.Code == wire.CodeLimit {
			break
		} else if !ack.OK || page > 30 {
			t.Fatalf("page %d: %+v", page, ack)
		}
	}
	if used := s.stream("events").CachedInfo().State.Bytes; used < 700<<10 || used > 820<<10 {
		t.Errorf("the feed took %d bytes of 1 MiB, want nearly 80%%", used)
	}
	if ack := s.ask("japan", catalog.Batch{Heartbeat: time.Now()}); ack.OK {
		t.Error("a heartbeat vouches for events that were refused")
	}
	s.send(history(t)...)
}

func (s *site) publishNewestFirst(n int) {
	for k := range n {
		event := quake(fmt.Sprint(k), time.Duration(k+1000)*time.Hour, 4.5)
		must(s.t, s.client.Publish("streamd.events.chile", format.AppendEvent(nil, &event)))
	}
	must(s.t, s.client.Flush())
}

func TestSingleEventsNewestFirstShareWritesAndSurviveAStop(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	i.await("chile", "the region", func(regions.Report) bool { return true }) // a stop waits only for one that is served
	s.publishNewestFirst(5000)
	i.stop()
	if events, batches := i.stored("chile"); i.drainErr != nil || len(events) != 5000 || batches > 2500 {
		t.Errorf("%d events are stored, in %d batches (%v)", len(events), batches, i.drainErr)
	}
	if p := i.latest(); p.Events != 5000 {
		t.Errorf("the last forecast is from %d events", p.Events)
	}
}

func TestAStopThatCannotKeepEverythingSaysHowMuch(t *testing.T) {
	s := newSite(t)
	i := s.start(chile())
	// The store now answers no write, like a cluster without a quorum.
	js, err := jetstream.New(s.client)
	must(t, err)
	settings := s.stream("events").CachedInfo().Config
	settings.NoAck = true
	_, err = js.UpdateStream(t.Context(), settings)
	must(t, err)
	s.publishNewestFirst(300)
	must(t, i.conn.Flush())

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := i.Drain(ctx); err == nil || !strings.Contains(err.Error(), "300 messages of the feed chile") {
		t.Errorf("got %v", err)
	}
}

func (s *site) deleteStream(name string) {
	s.t.Helper()
	js, err := jetstream.New(s.client)
	must(s.t, err)
	must(s.t, js.DeleteStream(s.t.Context(), "streamd_"+name))
}
