//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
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
func runRig(t *testing.T, conn *nats.Conn, rig string, samples []byte, frames int, every time.Duration) (stop func() (sent int64)) {
	t.Helper()
	publisher, err := publish.New(conn, publish.Config{Rig: rig, Channels: []string{"c"}, Rate: ingest.DefaultRate})
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for due := time.Now(); ctx.Err() == nil; due = due.Add(every) {
			time.Sleep(time.Until(due))
			offset := int(publisher.Index()) * 2 % len(samples)
			_ = publisher.Send(ctx, ingest.Chunk{Data: samples[offset:min(len(samples), offset+2*frames)]}) // a loss shows in the index
		}
	})
	stop = func() int64 {
		cancel()
		running.Wait()
		return publisher.Index()
	}
	t.Cleanup(func() { stop() })
	return stop
}

// TestClusterSurvivesFaults logs how long each recovery takes; run it with -v on an idle machine.
func TestClusterSurvivesFaults(t *testing.T) {
	t.Parallel()
	nodes, urls := startCluster(t)
	instances := map[string]*process{"a": serveAsInCompose(t, urls, "a"), "b": serveAsInCompose(t, urls, "b")}
	conn := dialAsInCompose(t, urls)
	predictions := natstest.Collect[wire.LabPrediction](t, conn, "streamd.predictions.lab.>")
	forecasts := natstest.Collect[wire.CatalogPrediction](t, conn, "streamd.predictions.catalog.chile")
	statuses := natstest.Collect[wire.LabStatus](t, conn, "streamd.status.lab.r0.c")
	rigs := []string{"r0", "r1", "r2", "r3"}
	for _, rig := range rigs {
		runRig(t, dialAsInCompose(t, urls), rig, simulatedSamples(t, 2), dsp.WindowSize, 200*time.Millisecond)
	}

	events, path := simulatedEvents(t, 10)
	sender := client.EventSender{Conn: dialAsInCompose(t, urls), Subject: "streamd.events.chile"}
	parts := slices.Collect(slices.Chunk(events, len(events)/5+1))
	survive := func(fault string, inflict func()) {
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
		// A lease may lapse only after a while, so look for the longest silence until well after that.
		var longest time.Duration
		natstest.Eventually(t, "every rig to be predicting after "+fault, func() bool {
			newest := map[string]time.Time{}
			for _, p := range predictions.All() {
				if p.Status == wire.OK {
					newest[p.Rig] = p.Time
				}
			}
			longest = max(longest, silence(newest, rigs, start))
			return silence(newest, rigs, start) < time.Second && time.Since(start) > 4*time.Second
		})
		sending.Wait()
		t.Logf("%s: the longest silence of a channel was %v; the events were stored within %v",
			fault, longest.Round(100*time.Millisecond), time.Since(start).Round(time.Second))
	}
	owner := func() string {
		return statuses.Count(len(statuses.All()) + 1)[len(statuses.All())-1].Instance
	}

	survive("starting", func() {})
	frozen := instances[owner()]
	survive("freezing an instance", func() { frozen.signal(syscall.SIGSTOP) })
	survive("thawing it", func() { frozen.signal(syscall.SIGCONT) })
	frozen.awaitLog("another has taken over")
	survive("killing an instance", instances[owner()].kill)
	survive("killing the node that leads the leases", nodes[leaseLeader(t, conn)].kill)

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

func silence(newest map[string]time.Time, rigs []string, since time.Time) (longest time.Duration) {
	for _, rig := range rigs {
		longest = max(longest, min(time.Since(newest[rig]), time.Since(since)))
	}
	return longest
}

func leaseLeader(t *testing.T, conn *nats.Conn) string {
	t.Helper()
	js, err := jetstream.New(conn)
	check(t, err)
	stream, err := js.Stream(t.Context(), "KV_streamd_leases")
	check(t, err)
	if replicas := stream.CachedInfo().Config.Replicas; replicas != 3 {
		t.Errorf("the leases have %d replicas, want 3", replicas)
	}
	return stream.CachedInfo().Cluster.Leader
}
