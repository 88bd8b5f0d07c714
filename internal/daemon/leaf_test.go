package daemon_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/labquake/streamd/internal/testenv/natstest"
)

func TestServesThroughALeafNodeWithItsOwnJetStream(t *testing.T) {
	t.Parallel()
	hub, err := natstest.Start(t, func(o *server.Options) {
		o.LeafNode = server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT}
	}).Varz(nil)
	must(t, err)
	leaf := natstest.Start(t, func(o *server.Options) {
		address := &url.URL{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", hub.LeafNode.Port)}
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{address}}}
		o.ServerName, o.JetStreamDomain = "leaf", "leaf"
	})
	conn := natstest.Connect(t, leaf.ClientURL())
	if conn.ConnectedClusterName() == "" {
		t.Fatal("the leaf node reports no cluster name, so this test shows nothing")
	}
	start(t, fmt.Sprintf("nats: {url: %q}", leaf.ClientURL()))
	send(t, conn, "streamd.samples.r1.c", windows(t, 1))
	sendEvents(t, conn, history(t, 10)...)
}
