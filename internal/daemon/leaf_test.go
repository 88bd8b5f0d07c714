package daemon_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/testenv/natstest"
)

// startLeaf runs a hub with JetStream, and returns a leaf node of it.
func startLeaf(t *testing.T, adjust func(*server.Options)) *server.Server {
	t.Helper()
	hub, err := natstest.Start(t, func(o *server.Options) {
		o.LeafNode = server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT}
	}).Varz(nil)
	must(t, err)
	return natstest.Start(t, adjust, func(o *server.Options) {
		address := &url.URL{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", hub.LeafNode.Port)}
		o.ServerName, o.LeafNode.Remotes = "leaf", []*server.RemoteLeafOpts{{URLs: []*url.URL{address}}}
	})
}

func TestLeafNodeWithoutJetStreamIsNamedAsTheReasonForWaiting(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, func(o *server.Options) { o.JetStream = false })
	c, log := settings(t, t.TempDir(), fmt.Sprintf("nats: {url: %q}", leaf.ClientURL())), &logBuffer{}
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait) // the test's end stops the waiting
	starting.Go(func() {
		if _, err := launchWithLog(t, c, log); err == nil {
			t.Error("the daemon started without JetStream")
		}
	})
	natstest.Eventually(t, "the reason", func() bool { return strings.Contains(log.String(), "the NATS server is a leaf node") })
}

func TestServesThroughALeafNodeWithItsOwnJetStream(t *testing.T) {
	t.Parallel()
	leaf := startLeaf(t, func(o *server.Options) { o.JetStreamDomain = "leaf" })
	conn := natstest.Connect(t, leaf.ClientURL())
	if conn.ConnectedClusterName() == "" {
		t.Fatal("the leaf node reports no cluster name, so this test shows nothing")
	}
	start(t, fmt.Sprintf("nats: {url: %q}", leaf.ClientURL()))
	send(t, conn, "streamd.samples.r1.c", windows(t, 1))
	sendEvents(t, conn, history(t, 10)...)
}
