package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/wire"
)

const (
	// relayedAtOnce bounds the work that browsers give the daemon, and the answers held for them.
	relayedAtOnce = 8
	// requestTimeout is short because a request holds one of the six connections that a browser's windows share.
	requestTimeout  = 5 * time.Second
	maxPayloadBytes = 256
)

// relayed are the requests that the page makes. None changes anything.
var relayed = []string{wire.RequestStreams, wire.RequestLatest, wire.RequestChart, wire.RequestAlerts, wire.RequestMap}

// relay passes a browser's request to the daemon's request API.
type relay struct {
	conn     *nats.Conn
	subjects wire.Subjects
	slots    chan struct{}
}

func newRelay(conn *nats.Conn, subjects wire.Subjects) *relay {
	return &relay{conn, subjects, make(chan struct{}, relayedAtOnce)}
}

func (p *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	subject, payload, err := p.request(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
	}
	sendJSON(w, p.ask(ctx, subject, payload))
}

func sendJSON(w http.ResponseWriter, answer []byte) {
	w.Header().Set("Content-Type", "application/json")
	_ = send(w, answer) // the browser has gone, and will ask again
}

// request reads /api/NAME?stream=PATH&payload=JSON. The daemon judges the payload.
func (p *relay) request(r *http.Request) (subject string, payload []byte, err error) {
	request := r.PathValue("request")
	if !slices.Contains(relayed, request) {
		return "", nil, fmt.Errorf("ask for one of %s, not %.40q", strings.Join(relayed, ", "), request)
	}
	path, err := streamPath(r)
	if err != nil {
		return "", nil, err
	}
	if payload = []byte(r.URL.Query().Get("payload")); len(payload) > maxPayloadBytes {
		return "", nil, fmt.Errorf("the payload has %d bytes, and the limit is %d", len(payload), maxPayloadBytes)
	}
	return p.subjects.API(append([]string{request}, path...)...), payload, nil
}

// ask turns a missing answer into a refusal, so that the page handles both alike.
func (p *relay) ask(ctx context.Context, subject string, payload []byte) []byte {
	reply, err := p.conn.RequestWithContext(ctx, subject, payload)
	if err != nil {
		refusal, _ := json.Marshal(wire.Refusal(wire.CodeUnavailable, err)) // strings always encode
		return refusal
	}
	return reply.Data
}

// streamPath reads a parameter such as stream=lab.rig1.piezo1, which may be absent.
// It goes into subjects, so no wildcard or space may pass.
func streamPath(r *http.Request) ([]string, error) {
	stream := r.URL.Query().Get("stream")
	if stream == "" {
		return nil, nil
	}
	path := strings.SplitN(stream, ".", 3)
	for _, name := range path {
		if err := wire.CheckName("stream", name); err != nil {
			return nil, err
		}
	}
	return path, nil
}
