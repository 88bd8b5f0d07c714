package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labquake/streamd/wire"
)

const (
	sendEvery = 100 * time.Millisecond
	// watchEvery is well inside the time for which the daemon honours a request.
	watchEvery = time.Second
	// writeTimeout drops a browser that has stopped reading.
	writeTimeout = 10 * time.Second
)

// ServeHTTP sends an array of events ten times a second, even an empty one, so that the page knows
// that the connection is alive. A browser that falls behind is dropped: it reconnects and reloads the history.
func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	focus, err := streamPath(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m := newMailbox(strings.Join(focus, "."))
	if err := h.join(m); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer h.leave(m)
	if len(focus) == 3 && focus[0] == wire.Lab {
		go h.watch(r.Context(), m, focus[1], focus[2])
	}

	w.Header().Set("Content-Type", "text/event-stream")
	for tick := time.Tick(sendEvery); h.conn.IsConnected(); {
		events, ok := m.take()
		if !ok || send(w, fmt.Appendf(nil, "data: %s\n\n", events)) != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-tick:
		}
	}
}

// watch keeps a channel's waveforms coming until ctx ends.
func (h *hub) watch(ctx context.Context, m *mailbox, rig, channel string) {
	subscription, err := h.subscribe(h.subjects.Scope(rig, channel), m.post)
	if err != nil {
		return // the connection has closed, which ends the browser's stream too
	}
	defer subscription.Unsubscribe() //nolint:errcheck // it fails only if the connection has closed
	for tick := time.Tick(watchEvery); h.conn.Publish(h.subjects.API(wire.RequestWatch, wire.Lab, rig, channel), nil) == nil; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func send(w http.ResponseWriter, data []byte) error {
	control := http.NewResponseController(w)
	if err := control.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		return err
	}
	return control.Flush()
}
