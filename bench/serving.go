//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"sort"
	"time"
)

// load returns a trial of int16 samples, which is shorter in a quick run.
func (b *bench) load(channels, chunk, seconds int) load {
	return load{channels: channels, chunk: chunk, seconds: float64(b.sized(seconds))}
}

// capacity bisects with short trials, then steps down until a long one passes, and then until one passes while learning.
func (b *bench) capacity() {
	const mostPerCore = 47
	cores, cycle := runtime.NumCPU(), simulateCycle()
	for _, row := range []struct{ model, set string }{{"lanl", "core"}, {"lanl-mel", "paper"}} {
		carries := func(l load) (outcome, bool) {
			d := b.serve("--model", row.model)
			defer d.stop()
			o := b.apply(d, l)
			fmt.Fprintf(b.log, "        %d channels for up to %g s: %d windows missing, %d refits; kept up: %v\n",
				l.channels, l.seconds, o.missing, len(o.refits.seconds), o.keptUp(l))
			return o, o.keptUp(l)
		}
		stepDown := func(l load) (int, outcome) {
			for ; l.channels > 0; l.channels -= 1 + l.channels/16 {
				if o, ok := carries(l); ok {
					return l.channels, o
				}
			}
			return 0, outcome{}
		}
		python := float64(cores) / (b.pythonSeconds(row.set) * windowsPerSecond)
		add := func(work string, n int) {
			b.versus.add(work, fmt.Sprint(n), "the Python features alone: "+figures(python), times(float64(n)/python))
		}

		n := sort.Search(mostPerCore*cores, func(i int) bool {
			_, ok := carries(b.load(i+1, usualChunk, 2))
			return !ok
		})
		n, _ = stepDown(b.load(n, usualChunk, 15))
		add("4 MHz channels served with no skip, `"+row.model+"`", n)

		// A second whole cycle is the time by which the fits must be done.
		n, o := stepDown(load{channels: b.sized(n), chunk: usualChunk, seconds: 20, lesson: newLesson(cycle, row.model)})
		if add("… while each learns from the "+row.set+" features", n); n > 0 {
			b.costs.add(fmt.Sprintf("a failure of all %d `%s` rigs at once, to the last one's new model", n, row.model), duration(o.refits.seconds[n-1]))
		}
	}
}

func (b *bench) latency() {
	d := b.serve()
	defer d.stop()
	o := b.complete(d, b.load(1, usualChunk, 30))
	b.compare("last chunk to prediction over NATS, 99th percentile", quantile(o.latencies, 0.99),
		"the Python core features", b.pythonSeconds("core"))
	b.costs.add("last chunk to prediction over NATS, median", duration(quantile(o.latencies, 0.5)))
}

// complete applies a load whose cost means something only if every window is predicted.
func (b *bench) complete(d *daemon, l load) outcome {
	o := b.apply(d, l)
	if o.missing > 0 {
		check(fmt.Errorf("%d windows of %d channels got no prediction: is the machine busy?", o.missing, l.channels))
	}
	return o
}

func (b *bench) memory() {
	// Near the most that the machine carries, the figure would be that of the queues.
	few, many := b.sized(4), b.sized(16)
	peak := func(channels int, floats bool) float64 {
		d := b.serve()
		defer d.stop()
		if channels > 0 {
			l := b.load(channels, usualChunk, 6)
			l.floats = floats
			b.complete(d, l)
		} else {
			time.Sleep(3 * time.Second)
		}
		return d.usage().megabytes
	}
	b.costs.add("peak memory of an idle daemon with its broker", figures(peak(0, false))+" MB")
	small, large := peak(few, false), peak(many, false)
	b.costs.add("peak memory that an int16 channel adds", figures((large-small)/float64(many-few))+" MB")
	b.costs.add("peak memory that a float32 channel adds", figures((peak(many, true)-peak(few, true))/float64(many-few))+" MB")
	b.costs.add(fmt.Sprintf("peak memory with %d and with %d channels", few, many), figures(small)+" and "+figures(large)+" MB")
}

func (b *bench) chunkSizes() {
	channels := b.sized(16)
	withChunks := func(size int) side {
		return func() float64 {
			d := b.serve()
			defer d.stop()
			return b.complete(d, b.load(channels, size, 3)).cores
		}
	}
	t := b.alternate(3, channels, withChunks(4096), withChunks(usualChunk))
	b.costs.add("CPU of serving `lanl` in chunks of 4,096 samples, over that of 32,768", times(t[0]/t[1]))
	b.costs.add("a `lanl` channel on the embedded broker, in % of a core, with chunks of 4,096 and of 32,768", figures(100*t[0])+" and "+figures(100*t[1]))
}

// brokerShare measures the daemon and its broker separately. The broker is a second daemon that takes no rig.
func (b *bench) brokerShare() {
	for _, model := range []string{"lanl", "lanl-mel"} {
		broker := b.serve("--rigs=unused", "--regions=none")
		defer broker.stop()
		d, l := b.start("--nats", broker.url, "--model", model, "--instance=bench"), b.load(b.sized(12), usualChunk, 5)
		defer d.stop()
		brokerBefore, ownBefore := broker.usage().seconds, cpuSeconds(os.Getpid())
		o := b.complete(d, l)
		share := func(seconds float64) string { return figures(100 * seconds / l.seconds / float64(l.channels)) }
		b.costs.add(fmt.Sprintf("one of %d `%s` channels on an outside broker, in %% of a core", l.channels, model),
			fmt.Sprintf("daemon %s, broker %s, publisher %s", share(o.cores*l.seconds),
				share(broker.usage().seconds-brokerBefore), share(cpuSeconds(os.Getpid())-ownBefore)))
	}
}
