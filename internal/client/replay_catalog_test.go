package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/client/fdsn"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

// takeEvents answers on a feed's subject as the daemon does.
func takeEvents(t *testing.T, conn *nats.Conn, answer func(catalog.Batch) wire.EventsAck) {
	t.Helper()
	_, err := conn.Subscribe(wire.DefaultPrefix.Events("f"), func(m *nats.Msg) {
		b, err := format.Parse(m.Data, format.Options{})
		if err != nil || len(b.Rejected) > 0 {
			t.Error(err, b.Rejected)
		}
		reply, _ := json.Marshal(answer(b))
		_ = m.Respond(reply)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplayCatalogLosesNothingToABusyDaemon(t *testing.T) {
	for _, speed := range []float64{0, 1e7} {
		conn := natstest.Connect(t, natstest.Start(t, func(o *server.Options) { o.MaxPayload = 2000 }).ClientURL())
		var (
			mu       sync.Mutex
			got      catalog.Batch
			requests int
		)
		takeEvents(t, conn, func(b catalog.Batch) wire.EventsAck {
			mu.Lock()
			defer mu.Unlock()
			if requests++; requests%3 == 1 {
				return wire.EventsAck{Ack: wire.Refusal(wire.CodeBusy, errors.New("busy"))}
			}
			got.Events, got.Heartbeat = append(got.Events, b.Events...), b.Heartbeat
			return wire.EventsAck{Ack: wire.Ack{OK: true}, Stored: len(b.Events)}
		})
		batch, stored := catalog.Batch{Heartbeat: time.Unix(1e9, 0)}, 0
		for i := range 200 {
			batch.Events = append(batch.Events, catalog.Event{ID: fmt.Sprint(i), Time: time.Unix(int64(1e9-3600*i), 0), Mag: 4})
		}
		sender := &client.EventSender{Conn: conn, Subject: wire.DefaultPrefix.Events("f"), Answered: func(_ int, ack wire.EventsAck) { stored += ack.Stored }}
		err := client.ReplayCatalog(t.Context(), sender, batch, speed)
		mu.Lock()
		if err != nil || stored != 200 || len(got.Events) != 200 || !slices.IsSortedFunc(got.Events, catalog.Compare) || !got.Heartbeat.Equal(batch.Heartbeat) {
			t.Errorf("speed %v: %v, %d stored, %d arrived, heartbeat %v", speed, err, stored, len(got.Events), got.Heartbeat)
		}
		mu.Unlock()
	}
}

func TestEventSenderSaysWhyNothingWasTaken(t *testing.T) {
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	sender, batch := &client.EventSender{Conn: conn, Subject: wire.DefaultPrefix.Events("f")}, catalog.Batch{Heartbeat: time.Unix(1e9, 0)}
	if err := sender.Send(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "no daemon") {
		t.Errorf("with no daemon: %v", err)
	}
	takeEvents(t, conn, func(catalog.Batch) wire.EventsAck {
		return wire.EventsAck{Ack: wire.Refusal(wire.CodeUnknownFeed, errors.New("no region reads it"))}
	})
	if err := sender.Send(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "no region reads it") {
		t.Errorf("with an unknown feed: %v", err)
	}
}

func TestFDSNFeedResumesFromJetStream(t *testing.T) {
	origin := time.Now().UTC().AddDate(-1, 0, 0).Format("2006-01-02T15:04:05")
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if q := r.URL.Query(); !q.Has("updatedafter") && q.Get("starttime") <= origin && origin <= q.Get("endtime") {
			fmt.Fprintf(w, `{"features":[{"id":"a","properties":{"time":%q,"mag":5}}]}`, origin)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	defer service.Close()
	conn := natstest.Connect(t, natstest.Start(t).ClientURL())
	batches := make(chan catalog.Batch)
	takeEvents(t, conn, func(b catalog.Batch) wire.EventsAck {
		select {
		case batches <- b:
		case <-t.Context().Done():
		}
		return wire.EventsAck{Ack: wire.Ack{OK: true}, Stored: len(b.Events)}
	})
	for run, want := range []int{1, 0} {
		feed := client.FDSNFeed{
			Poller: fdsn.Poller{URL: service.URL, Interval: 10 * time.Millisecond},
			Conn:   conn, Subjects: wire.DefaultPrefix, Feed: "f", Log: zerolog.Nop(),
		}
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- feed.Run(ctx) }()
		events := 0
		for live := 0; live < 4; {
			b := <-batches
			if events += len(b.Events); time.Since(b.Heartbeat) < time.Hour {
				live++
			}
		}
		stop()
		if err := <-done; err != nil || events != want {
			t.Errorf("run %d sent %d events, want %d: %v", run, events, want, err)
		}
	}
}

func TestFDSNFeedAsksOnlyOnceForABucketThatItsLoginMayNotUse(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a request that the server drops")
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	defer service.Close()
	onlyEvents := &server.Permissions{Publish: &server.SubjectPermission{Allow: []string{wire.DefaultPrefix.Events("f")}}}
	url := natstest.Start(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "daemon", Password: "p"}, {Username: "f", Password: "p", Permissions: onlyEvents}}
	}).ClientURL()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var batches, refusals atomic.Int32
	takeEvents(t, natstest.Connect(t, url, nats.UserInfo("daemon", "p")), func(catalog.Batch) wire.EventsAck {
		if batches.Add(1) == 3 {
			stop()
		}
		return wire.EventsAck{Ack: wire.Ack{OK: true}}
	})
	countRefusals := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) { refusals.Add(1) })
	var log strings.Builder
	feed := client.FDSNFeed{
		Poller: fdsn.Poller{URL: service.URL, Interval: 10 * time.Millisecond},
		Conn:   natstest.Connect(t, url, nats.UserInfo("f", "p"), countRefusals), Subjects: wire.DefaultPrefix, Feed: "f", Log: zerolog.New(&log),
	}
	if err := feed.Run(ctx); err != nil || refusals.Load() > 1 || !strings.Contains(log.String(), "this login may not") {
		t.Errorf("%d requests were refused (%v); the log:\n%s", refusals.Load(), err, &log)
	}
}
