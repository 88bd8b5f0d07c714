package web

import (
	"fmt"
	"net/http"
	"time"
)

const (
	sendEvery = 100 * time.Millisecond
	// writeTimeout drops a browser that has stopped reading.
	writeTimeout = 10 * time.Second
)

// ServeHTTP sends an array of events ten times a second, even an empty one, so that the page knows
// that the connection is alive. A browser that falls behind is dropped, and reconnects.
func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m := newMailbox()
	if err := h.join(m); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer h.leave(m)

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
