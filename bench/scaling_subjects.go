//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/publish"
	"github.com/labquake/streamd/wire"
)

const (
	patience = time.Minute
	requests = 20 // whose mean cost is a row
)

// ask makes a request that must succeed.
func (d *daemon) ask(subject string, payload []byte) {
	checkAnswer(subject, must(d.conn.Request(subject, payload, patience)))
}

// asking times an empty request. path is the request's name, and then a stream's path.
func (d *daemon) asking(remark string, path ...string) step {
	return d.each("`api."+path[0]+"`"+remark, requests, func(int) { d.ask(subjects.API(path...), nil) })
}

func checkAnswer(subject string, answer *nats.Msg) {
	var ack struct{ Error string }
	if check(json.Unmarshal(answer.Data, &ack)); ack.Error != "" {
		check(fmt.Errorf("%s: %s", subject, ack.Error))
	}
}

// await polls until a condition holds.
func (b *bench) await(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if check(b.ctx.Err()); time.Since(start) > 5*patience {
			check(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

// awaitAnswer repeats an empty request until it is no longer refused.
func (b *bench) awaitAnswer(d *daemon, path ...string) {
	b.await("an answer to "+subjects.API(path...), func() bool {
		var ack wire.Ack
		check(json.Unmarshal(must(d.conn.Request(subjects.API(path...), nil, patience)).Data, &ack))
		return ack.OK
	})
}

func (b *bench) scaleSamples() {
	b.scale(60, "windows", func(windows int) []step {
		b.simulateSamples(windows * dsp.WindowSize)
		var client step
		replay := func(job, hop string, args ...string) step {
			d := b.serve("--hop", hop)
			defer d.stop()
			return d.during("serving "+job, func() {
				client = b.step("", append([]string{"replay", "lab", "--speed=0", "--nats", d.url}, args...)...)
			})
		}
		ints := b.writeSamples(1)
		steps := []step{
			replay("float32", "150000", b.writeArrays("floats.bin", asFloats(b.samples)), "--format=float32le"),
			replay("three interleaved channels", "150000", ints, "--format=int16le", "--channels=3"),
			replay("at hop 15,000", "15000", ints, "--format=int16le"),
			replay("int16", "150000", ints, "--format=int16le"),
		}
		return append(steps, client, b.record(ints))
	})
}

// record runs the recorder while a file is replayed.
func (b *bench) record(path string) step {
	d := b.serve()
	defer d.stop()
	lasts := ingest.Duration(int64(len(b.samples)), sampleRate)/8 + 2*time.Second
	replay := b.command(b.streamd(), "replay", "lab", path, "--format=int16le", "--speed=8", "--nats", d.url)
	replayed := make(chan error, 1)
	time.AfterFunc(time.Second, func() { replayed <- replay.Run() })
	recorded := execute(b.command(b.streamd(), "record", "--rig=rig1", "--out=recordings", "--nats", d.url, "--duration", lasts.String()))
	check(<-replayed)
	return step{"`record`", recorded}
}

func (b *bench) scaleStreams() {
	b.simulateSamples(dsp.WindowSize)
	b.scale(100, "channels", func(channels int) []step {
		d := b.serve()
		defer d.stop()
		return []step{
			d.during("a first window of each, with a failure mark", func() {
				for i := range channels {
					p := must(publish.New(d.conn, publish.Config{Rig: fmt.Sprint("r", i/10), Channels: []string{fmt.Sprint("c", i)}, Rate: sampleRate, Acknowledged: true}))
					check(publish.Samples(b.ctx, p, b.samples))
					check(p.MarkIndex(dsp.WindowSize))
					check(p.Flush(b.ctx))
					p.Close()
				}
			}),
			d.during("their statuses for 3 s", func() { time.Sleep(3 * time.Second) }),
			d.asking("", wire.RequestStreams),
			d.asking("", wire.RequestLatest, wire.Lab, "r0", "c0"),
			d.each("`/metrics`", requests, func(int) { d.serves("/metrics") }),
		}
	})
	b.scale(10_000, "readings", func(readings int) []step {
		d := b.serve()
		defer d.stop()
		return []step{d.during("`stress`, as requests", func() {
			for i := range readings {
				d.ask(subjects.Stress("r0"), must(json.Marshal(wire.StressSample{Time: time.UnixMilli(int64(i)), Value: float64(i % 5000)})))
			}
		})}
	})
}

// scaleInputs sends a rig's own measurements, a row a request, and then asks for what they have left behind.
func (b *bench) scaleInputs() {
	const cycleRows = 100
	b.scale(5000, "rows", func(rows int) []step {
		d, random := b.serve(), rand.New(rand.NewPCG(1, 0))
		defer d.stop()
		p := must(publish.New(d.conn, publish.Config{Rig: "r0", Acknowledged: true}))
		defer p.Close()
		taken := d.during("`inputs` of 8 columns, with a refit every 100 rows", func() {
			for i := range rows {
				seconds := float64(i%cycleRows) / 10
				row := map[string]float64{"shear_stress": stress(seconds)}
				for column := range 8 {
					row[fmt.Sprint("v", column)] = math.Exp(seconds/3 + random.NormFloat64()/4)
				}
				check(p.Inputs(b.ctx, channelName, time.UnixMilli(100*int64(i)), row))
			}
			check(p.Flush(b.ctx))
		})
		b.awaitAnswer(d, wire.RequestLearned, wire.Rig, "r0")
		return []step{
			taken,
			d.asking(" of that channel", wire.RequestHistory, wire.Lab, "r0", channelName),
			d.asking(" of that channel", wire.RequestChart, wire.Lab, "r0", channelName),
			d.asking("", wire.RequestAlerts),
			b.step("", "model", "save", "--rig=r0", "--out", fmt.Sprint("learned", rows, ".zip"), "--nats", d.url),
		}
	})
}

// serves fetches a page, and reports whether that went well.
func (d *daemon) serves(path string) bool {
	page, err := http.Get(d.httpURL + path)
	check(err)
	defer page.Body.Close()
	must(io.Copy(io.Discard, page.Body))
	return page.StatusCode == http.StatusOK
}
