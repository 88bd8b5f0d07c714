//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/wire"
)

const (
	channelName = "c"
	usualChunk  = 32_768
	// hopelessDelay, in seconds, ends a trial: the daemon is about to skip windows.
	hopelessDelay = 0.5
)

// A load is so many rigs of one channel, which send chunks in step, in real time.
type load struct {
	channels, chunk int
	seconds         float64
	floats          bool // float32 in place of int16
	// With a lesson the rigs send marks and stress, and the load ends a second after the last has a new model.
	lesson *lesson
}

// outcome is how a daemon bore a load.
type outcome struct {
	missing int // windows that got no prediction, or a gap
	// Seconds to each prediction, in order of arrival: from when the window's last
	// chunk was sent, and from when it was due.
	latencies, delays []float64
	cores             float64 // that the daemon kept busy
	refits            refits
}

// keptUp says that no window was lost, that no backlog had built up by the last second, and that any learning was done.
func (o outcome) keptUp(l load) bool {
	lastSecond := min(len(o.delays), int(windowsPerSecond*float64(l.channels)))
	return o.missing == 0 && quantile(o.delays[len(o.delays)-lastSecond:], 0.5) < 0.1 &&
		(l.lesson == nil || len(o.refits.seconds) == l.channels)
}

func (b *bench) apply(d *daemon, l load) outcome {
	publishers := make([]*publish.Publisher, l.channels)
	for i := range publishers {
		rig := fmt.Sprint("r", i)
		if l.lesson != nil {
			l.lesson.store(d, rig)
		}
		publishers[i] = must(publish.New(d.conn, publish.Config{Rig: rig, Channels: []string{channelName}, Rate: sampleRate}))
		defer publishers[i].Close()
		check(publishers[i].Send(b.ctx, ingest.Chunk{})) // so that the rig is claimed before the clock starts
	}
	check(d.conn.Flush())
	time.Sleep(300 * time.Millisecond)
	if l.lesson != nil {
		b.awaitRestored(d, l.channels)
	}

	w := watch(d.conn, l.channels)
	data, format := ingest.Encode(b.samples)
	if l.floats {
		data, format = ingest.Encode(asFloats(b.samples))
	}
	start, before := time.Now(), d.usage()
	for n := range int(l.seconds*sampleRate) / l.chunk {
		due := start.Add(ingest.Duration(int64(n*l.chunk), sampleRate))
		time.Sleep(time.Until(due))
		if !w.sending((n+1)*l.chunk, due) {
			break
		}
		for i, p := range publishers {
			at := (i*dsp.WindowSize + n*l.chunk) % (len(b.samples) - l.chunk)
			chunk := ingest.Chunk{Data: data[format.Size()*at:][:format.Size()*l.chunk], Format: format}
			if l.lesson != nil {
				chunk.Data, chunk.Format = ingest.Encode(l.lesson.teach(p, n))
			}
			check(p.Send(b.ctx, chunk))
		}
	}
	seconds := time.Since(start).Seconds()
	o := w.wait()
	o.cores = (d.usage().seconds - before.seconds) / seconds
	return o
}

// watcher times the predictions of a load.
type watcher struct {
	subscription *nats.Subscription
	channels     int

	mu        sync.Mutex
	sent, due []time.Time // of each window's last chunk
	outcome
}

func watch(conn *nats.Conn, channels int) *watcher {
	w := &watcher{channels: channels, outcome: outcome{refits: refits{before: map[string]string{}}}}
	w.subscription = must(conn.Subscribe(subjects.Predictions(wire.Lab, ">"), w.receive))
	return w
}

// sending notes that the samples up to an index are about to be sent, unless the trial's answer is known.
func (w *watcher) sending(index int, due time.Time) (goOn bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if n := len(w.delays); n > 0 && w.delays[n-1] > hopelessDelay {
		w.missing++
		return false
	}
	if len(w.refits.seconds) == w.channels && due.Sub(w.refits.last) > time.Second {
		return false
	}
	for len(w.sent) < index/dsp.WindowSize {
		w.sent, w.due, w.missing = append(w.sent, time.Now()), append(w.due, due), w.missing+w.channels
	}
	return true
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
	w.missing--
	w.refits.observe(&p, now)
}

func (w *watcher) wait() outcome {
	for start := time.Now(); w.read().missing > 0 && time.Since(start) < hopelessDelay*1e9; {
		time.Sleep(10 * time.Millisecond)
	}
	check(w.subscription.Unsubscribe())
	return w.read()
}

func (w *watcher) read() outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outcome
}
