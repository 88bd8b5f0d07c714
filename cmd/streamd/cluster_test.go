//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/connect"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func startCluster(t *testing.T) (nodes map[string]*natsNode, urls string) {
	t.Helper()
	var routes, clusterAddresses, addresses []string
	for i := range 3 {
		clusterAddresses = append(clusterAddresses, freeAddress(t))
		routes = append(routes, fmt.Sprintf("NATS_ROUTE_%d=nats://route:%s@%s", i+1, composeToken, clusterAddresses[i]))
	}
	nodes = map[string]*natsNode{}
	for i, address := range clusterAddresses {
		name := fmt.Sprint("nats-", i+1)
		nodes[name] = newNATSNode(t, "cluster.conf", append(slices.Clone(routes), "NATS_NAME="+name, fmt.Sprintf("NATS_CLUSTER_LISTEN=%q", address))...)
		nodes[name].start(t)
		addresses = append(addresses, "nats://"+nodes[name].address)
	}
	return nodes, strings.Join(addresses, ",")
}

func dialAsInCompose(t *testing.T, urls string) *nats.Conn {
	t.Helper()
	conn, err := connect.Dial(config.Connection{URL: config.URL(urls), Token: composeToken}, "test")
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// runRig publishes samples round and round, a chunk of frames at each tick, until stop is called.
// Both results return how many frames have been sent. The sleep only sets the rig's pace.
func runRig(t *testing.T, conn *nats.Conn, rig string, samples []byte, frames int, every time.Duration) (stop, sent func() int64) {
	t.Helper()
	publisher, err := publish.New(conn, publish.Config{Rig: rig, Channels: []string{"c"}, Rate: ingest.DefaultRate})
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var index atomic.Int64
	running.Go(func() {
		for due := time.Now(); ctx.Err() == nil; due = due.Add(every) {
			time.Sleep(time.Until(due))
			offset := int(publisher.Index()) * 2 % len(samples)
			_ = publisher.Send(ctx, ingest.Chunk{Data: samples[offset:min(len(samples), offset+2*frames)]}) // a loss shows in the index
			index.Store(publisher.Index())
		}
	})
	stop = func() int64 {
		cancel()
		running.Wait()
		return publisher.Index()
	}
	t.Cleanup(func() { stop() })
	return stop, index.Load
}

// TestClusterSurvivesFailures logs how long each recovery takes; run it with -v on an idle machine.
func TestClusterSurvivesFailures(t *testing.T) {
	t.Parallel()
	nodes, urls := startCluster(t)
	instances := map[string]*process{"a": serveAsInCompose(t, urls, "a"), "b": serveAsInCompose(t, urls, "b")}
	conn := dialAsInCompose(t, urls)
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.>")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.chile")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.>")
	rigs := []string{"r0", "r1", "r2", "r3"}
	var positions []func() int64
	for _, rig := range rigs {
		_, position := runRig(t, dialAsInCompose(t, urls), rig, simulatedSamples(t, 2), dsp.WindowSize, 200*time.Millisecond)
		positions = append(positions, position)
	}

	events, path := simulatedEvents(t, 10)
	sender := client.EventSender{Conn: dialAsInCompose(t, urls), Subject: "streamd.events.chile"}
	parts := slices.Collect(slices.Chunk(events, len(events)/5+1))
	var owners []string // of each rig
	// survive causes a failure while events are sent, and waits until an instance other than
	// stopped serves every rig, and has published windows that were sent after that.
	survive := func(failure, stopped string, inflict func()) {
		var sending sync.WaitGroup
		part := parts[0]
		parts = parts[1:]
		sending.Go(func() {
			for batch := range slices.Chunk(part, len(part)/4+1) {
				if err := sender.Send(t.Context(), catalog.Batch{Events: batch}); err != nil {
					t.Error(err)
				}
			}
		})
		inflict()
		start := time.Now()
		var sent []int64
		for _, index := range positions {
			sent = append(sent, index())
		}
		owners = owners[:0]
		for i, rig := range rigs {
			// The owner must go on for longer than its last renewal alone would allow.
			const windowsPastALease = 15
			predictions.Find("a window of "+rig+" after "+failure, func(p wire.LabPrediction) bool {
				return p.Rig == rig && p.Status == wire.OK && p.Index >= sent[i]+windowsPastALease*dsp.WindowSize
			})
			known := len(statuses.All())
			natstest.Eventually(t, "a status of "+rig+" after "+failure, func() bool {
				for _, s := range statuses.All()[known:] {
					if s.Rig == rig && s.Instance != stopped {
						owners = append(owners, s.Instance)
						return true
					}
				}
				return false
			})
		}
		sending.Wait()
		t.Logf("%s: the longest silence of a channel was %v", failure, longestSilence(predictions.All(), start).Round(100*time.Millisecond))
	}

	survive("starting", "", func() {})
	frozen := owners[0]
	survive("freezing an instance", frozen, func() { instances[frozen].signal(syscall.SIGSTOP) })
	survive("thawing it", "", func() { instances[frozen].signal(syscall.SIGCONT) })
	instances[frozen].awaitLog("another has taken over")
	survive("killing an instance", owners[0], instances[owners[0]].kill)
	survive("killing the node that leads the leases", "", nodes[leaseLeader(t, conn)].kill)

	start := time.Now()
	wantFinalForecast(t, conn, path)
	t.Logf("the last forecast came %v later", time.Since(start).Round(time.Second))
	seen := map[string]bool{}
	once := func(key string) {
		if seen[key] {
			t.Errorf("%s was published twice", key)
		}
		seen[key] = true
	}
	for _, p := range predictions.All() {
		once(fmt.Sprint("the window ", p.Index, " of ", p.Rig))
	}
	for _, p := range forecasts.All() {
		once(fmt.Sprint("the forecast at ", p.EventID, " of ", p.Events, " events"))
	}
}

func TestAnotherInstanceClearsTheAlertOfAKilledOne(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "streamd.yaml")
	check(t, os.WriteFile(file, []byte("regions: {}\nlab: {stale_after: 1h, alert: {raise: 100, clear: 200}}"), 0o600))
	url := natstest.Start(t).ClientURL()
	owner := serveProcess(t, nil, file, "--nats", url)
	serveProcess(t, nil, file, "--nats", url, "--rigs=other")
	conn := natstest.Connect(t, url)
	alerts := natstest.Collect[wire.Alert](t, conn, "streamd.alerts.lab.r.c")
	check(t, conn.Publish("streamd.samples.r.c", simulatedSamples(t, 1)))
	alerts.Count(1)
	owner.kill()
	if got := alerts.Count(2); !got[0].Active || got[1].State != "cleared" {
		t.Errorf("got %+v, want the alert raised and then cleared", got)
	}
}

// longestSilence returns the longest time between two predictions of one rig that ended after since.
func longestSilence(predictions []wire.LabPrediction, since time.Time) (longest time.Duration) {
	previous := map[string]time.Time{}
	for _, p := range predictions {
		if p.Status != wire.OK {
			continue
		}
		if before, ok := previous[p.Rig]; ok && p.Time.After(since) {
			longest = max(longest, p.Time.Sub(before))
		}
		previous[p.Rig] = p.Time
	}
	return longest
}

func leaseLeader(t *testing.T, conn *nats.Conn) string {
	t.Helper()
	js, err := jetstream.New(conn)
	check(t, err)
	var stream jetstream.Stream
	natstest.Eventually(t, "a leader of the leases", func() bool { // a loaded machine can set off an election
		stream, err = js.Stream(t.Context(), "KV_streamd_leases")
		return err == nil && stream.CachedInfo().Cluster != nil && stream.CachedInfo().Cluster.Leader != ""
	})
	if replicas := stream.CachedInfo().Config.Replicas; replicas != 3 {
		t.Errorf("the leases have %d replicas, want 3", replicas)
	}
	return stream.CachedInfo().Cluster.Leader
}
