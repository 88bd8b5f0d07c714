//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/wire"
)

const (
	subjects   = wire.DefaultPrefix
	usualChunk = 32_768
	// hopelessDelay, in seconds, ends a trial: the daemon is about to skip windows.
	hopelessDelay = 0.5
)

// daemon is a running `streamd serve`, and a client's connection to it.
type daemon struct {
	process      *exec.Cmd
	url, httpURL string
	conn         *nats.Conn
}

// serve starts a daemon with its embedded broker and no stored events.
func (b *bench) serve(args ...string) *daemon {
	return b.start(append(args, "--listen=127.0.0.1:0", "--data", must(os.MkdirTemp(b.dir, "data")))...)
}

func (b *bench) start(args ...string) *daemon {
	d := &daemon{process: b.command(b.streamd(), append([]string{"serve", "--http=127.0.0.1:0"}, args...)...)}
	log := must(d.process.StderrPipe())
	check(d.process.Start())
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		var entry struct{ Message, NATS, HTTP string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Message == "serving" {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the daemon
			d.url, d.httpURL, d.conn = entry.NATS, entry.HTTP, must(nats.Connect(entry.NATS, nats.NoReconnect()))
			return d
		}
	}
	panic(failure{fmt.Errorf("serve: %w\n%s", d.process.Wait(), &said)})
}

func (d *daemon) stop() {
	d.conn.Close()
	_ = d.process.Process.Kill() // it may have ended already
	_ = d.process.Wait()         // and this only says that it was killed
}

func (d *daemon) usage() usage {
	return usage{cpuSeconds(d.process.Process.Pid), peakMB(d.process.Process.Pid)}
}

// A load is so many rigs of one channel, which send chunks in step, in real time.
type load struct {
	channels, chunk int
	seconds         float64
	floats          bool // float32 in place of int16
}

// outcome is how a daemon bore a load.
type outcome struct {
	missing int // windows that got no prediction, or a gap
	// Seconds to each prediction, in order of arrival: from when the window's last
	// chunk was sent, and from when it was due.
	latencies, delays []float64
	cores             float64 // that the daemon kept busy
}

// keptUp says that no window was lost, and that no backlog had built up by the last second.
func (o outcome) keptUp(l load) bool {
	lastSecond := min(len(o.delays), int(windowsPerSecond*float64(l.channels)))
	return o.missing == 0 && quantile(o.delays[len(o.delays)-lastSecond:], 0.5) < 0.1
}

func (b *bench) apply(d *daemon, l load) outcome {
	publishers := make([]*publish.Publisher, l.channels)
	for i := range publishers {
		publishers[i] = must(publish.New(d.conn, publish.Config{Rig: fmt.Sprint("r", i), Channels: []string{"c"}, Rate: sampleRate}))
		defer publishers[i].Close()
		check(publishers[i].Send(b.ctx, ingest.Chunk{})) // so that the rig is claimed before the clock starts
	}
	check(d.conn.Flush())
	time.Sleep(300 * time.Millisecond)

	chunks := int(l.seconds*sampleRate) / l.chunk
	w := watch(d.conn, l.channels*(chunks*l.chunk/dsp.WindowSize))
	data, format := ingest.Encode(b.samples)
	if l.floats {
		data, format = ingest.Encode(asFloats(b.samples))
	}
	start, before := time.Now(), d.usage()
	for n := range chunks {
		due := start.Add(ingest.Duration(int64(n*l.chunk), sampleRate))
		time.Sleep(time.Until(due))
		if w.sending((n+1)*l.chunk, due) > hopelessDelay {
			break
		}
		for i, p := range publishers {
			at := (i*dsp.WindowSize + n*l.chunk) % (len(b.samples) - l.chunk)
			check(p.Send(b.ctx, ingest.Chunk{Data: data[format.Size()*at:][:format.Size()*l.chunk], Format: format}))
		}
	}
	o := w.wait()
	o.cores = (d.usage().seconds - before.seconds) / l.seconds
	return o
}

// watcher times the predictions of a load.
type watcher struct {
	subscription *nats.Subscription
	done         chan struct{}

	mu        sync.Mutex
	sent, due []time.Time // of each window's last chunk
	outcome
}

func watch(conn *nats.Conn, windows int) *watcher {
	w := &watcher{done: make(chan struct{}), outcome: outcome{missing: windows}}
	w.subscription = must(conn.Subscribe(subjects.Predictions(wire.Lab, ">"), w.receive))
	return w
}

// sending notes that the samples up to an index are about to be sent. It returns how long
// after it was due the latest prediction came.
func (w *watcher) sending(index int, due time.Time) (delay float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.sent) < index/dsp.WindowSize {
		w.sent, w.due = append(w.sent, time.Now()), append(w.due, due)
	}
	if len(w.delays) == 0 {
		return 0
	}
	return w.delays[len(w.delays)-1]
}

func (w *watcher) receive(msg *nats.Msg) {
	now := time.Now()
	var p wire.LabPrediction
	if json.Unmarshal(msg.Data, &p) != nil || p.Status == wire.Gap {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	window := p.Index/dsp.WindowSize - 1
	w.latencies = append(w.latencies, now.Sub(w.sent[window]).Seconds())
	w.delays = append(w.delays, now.Sub(w.due[window]).Seconds())
	if w.missing--; w.missing == 0 {
		close(w.done)
	}
}

func (w *watcher) wait() outcome {
	select {
	case <-w.done:
	case <-time.After(time.Second):
	}
	check(w.subscription.Unsubscribe())
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outcome
}
