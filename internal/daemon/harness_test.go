package daemon_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/internal/daemon"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/wire"
)

const windowBytes = 2 * dsp.WindowSize

// logBuffer is a log that a test can read while the daemon writes it.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type instance struct {
	*daemon.Daemon
	t   *testing.T
	log *logBuffer
}

// settings reads a config file's text as serve would, on free ports, with its data under dir.
func settings(t *testing.T, dir, text string) config.Config {
	t.Helper()
	path := filepath.Join(dir, "streamd.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	c, err := config.Load(path, config.Overrides{HTTP: "127.0.0.1:0"}, builtin.Names())
	must(t, err)
	c.Listen = "127.0.0.1:0"
	return c
}

func start(t *testing.T, text string) *instance {
	t.Helper()
	return startIn(t, t.TempDir(), text)
}

func startIn(t *testing.T, dir, text string) *instance {
	t.Helper()
	d, err := launch(t, settings(t, dir, text))
	must(t, err)
	natstest.Eventually(t, "readiness", func() bool { return d.Ready() == nil })
	return d
}

func launch(t *testing.T, c config.Config) (*instance, error) {
	return launchWithLog(t, c, &logBuffer{})
}

func launchWithLog(t *testing.T, c config.Config, log *logBuffer) (*instance, error) {
	d, err := daemon.Start(t.Context(), c, daemon.Options{Log: zerolog.New(log)})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Log(log)
		}
	})
	return &instance{d, t, log}, nil
}

func (d *instance) connect(options ...nats.Option) *nats.Conn {
	d.t.Helper()
	return natstest.Connect(d.t, d.URL(), options...)
}

// get returns a page's status and text. headers are name and value in turn.
func (d *instance) get(path string, headers ...string) (int, string) {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), http.MethodGet, d.HTTPURL()+path, nil)
	must(d.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(d.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(d.t, err)
	return response.StatusCode, string(body)
}

func (d *instance) metrics() string {
	d.t.Helper()
	_, text := d.get("/metrics")
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// simulated is one rig for all tests, and its samples so far: setting one up costs more than most tests do.
var simulated struct {
	sync.Mutex
	rig  *sim.Rig
	data []byte
}

// windows returns the first n windows of a simulated rig, as int16.
func windows(t *testing.T, n int) []byte {
	t.Helper()
	simulated.Lock()
	defer simulated.Unlock()
	if simulated.rig == nil {
		var err error
		simulated.rig, err = sim.NewRig(sim.RigConfig{Seed: 1, Start: 0.3})
		must(t, err)
	}
	for len(simulated.data) < n*windowBytes {
		samples := make([]int16, dsp.WindowSize)
		simulated.rig.Read(samples)
		data, _ := ingest.Encode(samples)
		simulated.data = append(simulated.data, data...)
	}
	return slices.Clone(simulated.data[:n*windowBytes])
}

// noPause is a header that dates every chunk alike. By their arrival, a stall of the test would pass for a pause of the rig.
var noPause = []string{ingest.HeaderTime, "2020-01-01T00:00:00Z"}

// send publishes samples as requests of one window, each of which must be taken.
func send(t *testing.T, conn *nats.Conn, subject string, samples []byte, headers ...string) {
	t.Helper()
	for chunk := range slices.Chunk(samples, windowBytes) {
		if ack := natstest.Ask[wire.Ack](t, conn, subject, chunk, headers...); !ack.OK {
			t.Fatalf("%s: %+v", subject, ack)
		}
	}
}

// history returns three simulated years of the region chile, to some days ago.
func history(t *testing.T, daysAgo int) []catalog.Event {
	t.Helper()
	end := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	events, err := sim.Catalog(sim.DefaultCatalogConfig(end.AddDate(-3, 0, 0), end))
	must(t, err)
	shift := time.Now().AddDate(0, 0, -daysAgo).Sub(end).Truncate(time.Second)
	for i := range events {
		events[i].Time = events[i].Time.Add(shift)
	}
	return events
}

func quake(id string, ago time.Duration, magnitude float64) catalog.Event {
	return catalog.Event{ID: id, Time: time.Now().Add(-ago).Truncate(time.Second), Latitude: -34, Longitude: -71.5, Depth: 20, Mag: magnitude}
}

func sendEvents(t *testing.T, conn *nats.Conn, events ...catalog.Event) {
	t.Helper()
	ack := natstest.Ask[wire.EventsAck](t, conn, "streamd.events.chile", format.Marshal(catalog.Batch{Events: events}))
	if !ack.OK || ack.Stored != len(events) {
		t.Fatalf("sent %d events, got %+v", len(events), ack)
	}
}

func isAbout(id string) func(wire.CatalogPrediction) bool {
	return func(p wire.CatalogPrediction) bool { return p.EventID == id }
}
