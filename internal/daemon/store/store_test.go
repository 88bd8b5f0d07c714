package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore returns an empty store on a server of its own, with 1 MiB for events.
func newStore(t *testing.T) *Store {
	t.Helper()
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	s, err := New(conn, wire.DefaultPrefix, config.Storage{EventsMiB: 1, ForecastsMiB: 1, HistoryMiB: 1}, func() error { return nil })
	must(t, err)
	_, err = s.Ensure(t.Context())
	must(t, err)
	return s
}

func someEvents(prefix string, n int) []catalog.Event {
	events := make([]catalog.Event, n)
	for i := range events {
		events[i] = catalog.Event{ID: fmt.Sprint(prefix, i), Time: time.Unix(int64(1e9+i), 0).UTC(), Latitude: -34, Longitude: -71, Depth: 10, Mag: 4.5}
	}
	return events
}

func replayAll(t *testing.T, s *Store, feed string) (all catalog.Batch) {
	t.Helper()
	end, err := s.End(t.Context(), feed)
	must(t, err)
	must(t, s.Replay(t.Context(), feed, end, func(entry Entry) error {
		all.Events, all.Heartbeat = append(all.Events, entry.Events...), entry.Heartbeat
		return nil
	}))
	return all
}

func TestLargeBatchComesBackWholeAndOnlyToItsFeed(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	want := catalog.Batch{Events: someEvents("a", 2*BatchEvents+1), Heartbeat: time.Unix(2e9, 0).UTC()}
	must(t, s.Writer("a").Append(t.Context(), "", want))
	must(t, s.Writer("b").Append(t.Context(), "", catalog.Batch{Events: someEvents("b", 1)}))
	if got := replayAll(t, s, "a"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %d events and the heartbeat %v", len(got.Events), got.Heartbeat)
	}
}

func TestFollowStartsAfterThePositionAndWaitsForMore(t *testing.T) {
	t.Parallel()
	s, events := newStore(t), someEvents("e", 3)
	must(t, s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: events[:1]}))
	position, err := s.End(t.Context(), "f")
	must(t, err)
	must(t, s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: events[1:2]}))
	var got []catalog.Event
	enough := errors.New("enough")
	ctx, cancel := context.WithTimeout(t.Context(), natstest.Patience)
	defer cancel()
	err = s.Follow(ctx, "f", position, func(entry Entry) error {
		if got = append(got, entry.Events...); len(got) == 2 {
			return enough
		}
		return s.Writer("f").Append(ctx, "", catalog.Batch{Events: events[2:]})
	})
	if !errors.Is(err, enough) || !reflect.DeepEqual(got, events[1:]) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFollowReplacesAConsumerThatFallsSilent(t *testing.T) {
	t.Parallel()
	s, events := newStore(t), someEvents("e", 2)
	must(t, s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: events[:1]}))
	var got []catalog.Event
	enough := errors.New("enough")
	ctx, cancel := context.WithTimeout(t.Context(), natstest.Patience)
	defer cancel()
	err := s.Follow(ctx, "f", 0, func(entry Entry) error {
		if got = append(got, entry.Events...); len(got) == 2 {
			return enough
		}
		stream, err := s.js.Stream(ctx, s.events)
		must(t, err)
		for name := range stream.ConsumerNames(ctx).Name() { // a paused consumer still sends heartbeats
			_, err := stream.PauseConsumer(ctx, name, time.Now().Add(time.Hour))
			must(t, err)
		}
		return s.Writer("f").Append(ctx, "", catalog.Batch{Events: events[1:]})
	})
	if !errors.Is(err, enough) || !reflect.DeepEqual(got, events) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReplayReportsAMessageLostJustBeforeItsEnd(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for _, e := range someEvents("e", pullMessages+1) {
		must(t, s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: []catalog.Event{e}}))
	}
	end, err := s.End(t.Context(), "f")
	must(t, err)
	must(t, s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: someEvents("later", 1)}))
	visited := 0
	err = s.Replay(t.Context(), "f", end, func(Entry) error {
		if visited++; visited > 1 {
			return nil
		}
		stream, err := s.js.Stream(t.Context(), s.events)
		must(t, err)
		consumer, err := stream.Consumer(t.Context(), <-stream.ConsumerNames(t.Context()).Name())
		must(t, err)
		_, err = consumer.Next() // takes the one message that the replay has not asked for yet
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "lost in transit") {
		t.Errorf("after %d of %d messages: got %v", visited, pullMessages+1, err)
	}
}

func TestFullStoreRefusesEventsAndKeepsTheOldOnes(t *testing.T) {
	t.Parallel()
	s, stored := newStore(t), 0
	var err error
	for ; err == nil && stored < 100; stored++ {
		err = s.Writer("f").Append(t.Context(), "", catalog.Batch{Events: someEvents(strings.Repeat("x", 200)+fmt.Sprint(stored, "-"), BatchEvents)})
	}
	if !errors.Is(err, ErrFull) || len(replayAll(t, s, "f").Events) != (stored-1)*BatchEvents {
		t.Errorf("after %d batches: got %v, and %d events", stored, err, len(replayAll(t, s, "f").Events))
	}
}

func TestReplacedOwnerCannotSaveItsRegion(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	old := RegionState{Feed: "f", Position: 1}
	must(t, s.SaveRegion(t.Context(), "r", &old))
	successor, err := s.Region(t.Context(), "r")
	must(t, err)
	successor.Position = 2
	must(t, s.SaveRegion(t.Context(), "r", &successor))
	if s.SaveRegion(t.Context(), "r", &old) == nil {
		t.Error("the old owner saved over its successor's state")
	}
	if got, err := s.Region(t.Context(), "r"); err != nil || got.Position != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHistoryIsTheNewestOfOneStreamInOrder(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for i := range 200 {
		for _, channel := range []string{"a", "b"} {
			must(t, s.js.Conn().Publish(s.subjects.Predictions(wire.Lab, "r", channel), fmt.Appendf(nil, `"%s%d"`, channel, i)))
		}
	}
	natstest.Eventually(t, "the last prediction", func() bool {
		latest, _ := s.Latest(t.Context(), wire.Lab, "r", "b")
		return string(latest) == `"b199"`
	})
	for _, limit := range []int{1, 150, 500} {
		var want []json.RawMessage
		for i := max(0, 200-limit); i < 200; i++ {
			want = append(want, fmt.Appendf(nil, `"a%d"`, i))
		}
		if got, err := s.History(t.Context(), limit, wire.Lab, "r", "a"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("limit %d: got %s, %v", limit, got, err)
		}
	}
}

func TestHistoryOfARegionRunsAcrossBatchesOfAnySize(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	var all []json.RawMessage
	for batch := range 30 {
		first := len(all)
		for range 1 + batch%3*20 {
			all = append(all, fmt.Append(nil, len(all)))
		}
		must(t, s.AppendForecasts(t.Context(), "r", "model", all[first:]))
	}
	for _, limit := range []int{1, 50, 500, 5000} {
		if got, err := s.History(t.Context(), limit, wire.Catalog, "r"); err != nil || !reflect.DeepEqual(got, all[max(0, len(all)-limit):]) {
			t.Errorf("limit %d: got %s, %v", limit, got, err)
		}
	}
}

func TestEnsureGrowsAStreamNeverShrinksItAndRefusesANewerFormat(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for _, mib := range []int64{3, 2} {
		s.limits.EventsMiB = mib
		_, err := s.Ensure(t.Context())
		must(t, err)
	}
	stream, err := s.js.Stream(t.Context(), s.events)
	must(t, err)
	settings := stream.CachedInfo().Config
	if settings.MaxBytes != 3<<20 {
		t.Errorf("the stream may hold %d bytes, want 3 MiB", settings.MaxBytes)
	}
	settings.Metadata[formatKey] = fmt.Sprint(FormatVersion + 1)
	_, err = s.js.UpdateStream(t.Context(), settings)
	must(t, err)
	if _, err := s.Ensure(t.Context()); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("got %v, want ErrNewerFormat", err)
	}
}

func TestModelsOfANewerFormatAreNeitherReadNorReplaced(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	bucket, err := s.createModels(t.Context())
	must(t, err)
	if status, err := bucket.Status(t.Context()); err != nil || status.Metadata()[formatKey] != "1" {
		t.Fatalf("a new bucket has no format (%v)", err)
	}
	_, err = s.js.UpdateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: s.modelsBucket(), Metadata: map[string]string{formatKey: "2"}})
	must(t, err)
	if _, err := s.Model(t.Context(), "r"); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("reading: %v", err)
	}
	if err := s.SaveModel(t.Context(), "r", FittedModel{}); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("saving: %v", err)
	}
}
