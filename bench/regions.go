//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/forecast/export"
	"github.com/labquake/streamd/wire"
)

const benchRegion = "chile"

// servedRegion is a daemon that serves one region, and the number of events that it should hold.
type servedRegion struct {
	*daemon
	bench *bench
	args  []string
	held  int
}

// serveRegion starts a daemon with no events. bundle is a built-in name or a path.
func (b *bench) serveRegion(bundle string) *servedRegion {
	config := b.writeArrays("region.yaml", fmt.Appendf(nil, "regions:\n  %s:\n    model: %q\n", benchRegion, bundle))
	r := &servedRegion{bench: b, args: []string{config, "--listen=127.0.0.1:0", "--data", must(os.MkdirTemp(b.dir, "data")), "--regions", benchRegion}}
	r.daemon = b.start(r.args...)
	return r
}

// stop kills whichever daemon is running by then.
func (r *servedRegion) stop() { r.daemon.stop() }

// restart kills the daemon, and returns once the next one holds all the events.
func (r *servedRegion) restart() {
	r.stop()
	r.daemon = r.bench.start(r.args...)
	r.bench.await("readiness", func() bool { return r.serves("/readyz") })
	r.settle()
}

func (r *servedRegion) isCurrent(msg *nats.Msg, err error) bool {
	var latest struct{ Events int }
	check(json.Unmarshal(must(msg, err).Data, &latest))
	return latest.Events == r.held
}

// settle waits for the forecast from all the events.
func (r *servedRegion) settle() {
	r.bench.await("the region's forecast", func() bool {
		return r.isCurrent(r.conn.Request(subjects.API("latest", wire.Catalog, benchRegion), nil, patience))
	})
}

// load sends a file of so many events with `replay catalog`, and returns what that command took.
func (r *servedRegion) load(path string, events int) step {
	client := r.bench.step("", "replay", "catalog", path, "--feed", benchRegion, "--nats", r.url)
	r.held += events
	r.settle()
	return client
}

// send follows one version of an event to its forecast.
func (r *servedRegion) send(e catalog.Event, added int) {
	forecasts := must(r.conn.SubscribeSync(subjects.Predictions(wire.Catalog, benchRegion)))
	r.ask(subjects.Events(benchRegion), format.AppendEvent(nil, &e))
	for r.held += added; !r.isCurrent(forecasts.NextMsg(patience)); {
		continue // the catalogue's own may still be arriving
	}
	check(forecasts.Unsubscribe())
}

// askMap returns the map for a horizon, which is the region's own if it is 0.
func (r *servedRegion) askMap(days float64) (m wire.Map) {
	request := must(json.Marshal(wire.MapRequest{HorizonDays: days}))
	check(json.Unmarshal(must(r.conn.Request(subjects.API(wire.RequestMap, wire.Catalog, benchRegion), request, patience)).Data, &m))
	if !m.OK {
		check(errors.New(m.Error))
	}
	return m
}

// A change is one kind of news for a region. next gives another each time, of no event twice.
type change struct {
	name  string
	added int
	next  func() catalog.Event
}

// changesTo returns a new event, and then the changes to events of any age.
func changesTo(events []catalog.Event) []change {
	last, picks, n := slices.MaxFunc(events, catalog.Compare).Time, rand.New(rand.NewPCG(1, 0)).Perm(len(events)), 0
	alter := func(name string, added int, edit func(*catalog.Event)) change {
		return change{name, added, func() catalog.Event {
			e := events[picks[n]]
			n++
			edit(&e)
			return e
		}}
	}
	return []change{
		alter("a new event", 1, func(e *catalog.Event) { e.ID, e.Time = fmt.Sprint("new", n), last.Add(time.Duration(n)*time.Minute) }),
		alter("a late event of any age", 1, func(e *catalog.Event) { e.ID, e.Time = fmt.Sprint("late", n), e.Time.Add(-time.Hour) }),
		alter("a revision of any age", 0, func(e *catalog.Event) { e.Mag, e.Updated = e.Mag+0.1, time.Now() }),
		alter("a deletion of any age", -1, func(e *catalog.Event) { e.Deleted = true }),
	}
}

// regionCosts times each change to a region of 100,000 events whose map has 10,000 cells. Its model is
// `chile`, with the box widened to ten degrees a side.
func (b *bench) regionCosts() {
	box, repetitions := catalog.Box{South: -40, North: -30, West: -76, East: -66}, b.sized(100)
	bundle, bundlePath := must(builtin.Open("chile")), b.path("wide.zip")
	bundle.Catalog.Region.Box = &box
	check(bundle.WriteFile(bundlePath))
	path := b.simulateCatalog(b.sized(100_000), ".csv", fmt.Sprintf("--box=%g,%g,%g,%g", box.South, box.North, box.West, box.East))
	events := must(format.ReadFile(path, format.Options{})).Events

	region, served := forecast.NewRegion(must(forecast.NewModel(bundle))), b.serveRegion(bundlePath)
	defer served.stop()
	apply := func(events ...catalog.Event) {
		check(region.Apply(catalog.Batch{Events: events}, time.Now(), nil))
		region.Forecast()
	}
	apply(events...)
	served.load(path, len(events))
	row := func(work string, repetitions int, inPackage, overNATS func()) {
		b.costs.add(fmt.Sprintf("%s, with %d held", work, len(events)),
			fmt.Sprintf("in the package %s; over NATS %s", timeEach(repetitions, inPackage), timeEach(repetitions, overNATS)))
	}
	here, there := changesTo(events), changesTo(events)
	for i, c := range here {
		row(c.name+" to its forecast", repetitions, func() { apply(c.next()) }, func() { served.send(there[i].next(), c.added) })
	}
	row("a new event to a map of 10,000 cells", max(repetitions/5, 2), func() {
		apply(here[0].next())
		must(export.New(region).Map())
	}, func() {
		served.send(there[0].next(), 1)
		if m := served.askMap(0); m.Rows*m.Columns < 10_000 {
			check(fmt.Errorf("the map has only %d by %d cells", m.Rows, m.Columns))
		}
	})
	command := func(format string) string {
		return duration(b.onOneCore(b.streamd(), "forecast", path, "--model", bundlePath, "--format", format)())
	}
	b.costs.add("the whole `forecast` command on those events", fmt.Sprintf("a summary %s; the map as GeoJSON %s", command("summary"), command("geojson")))
}

// timeEach describes the elapsed times of some repetitions of the work.
func timeEach(repetitions int, work func()) string {
	seconds, sum := make([]float64, repetitions), 0.0
	for i := range seconds {
		start := time.Now()
		work()
		seconds[i] = time.Since(start).Seconds()
		sum += seconds[i]
	}
	return fmt.Sprintf("%s (median %s)", duration(sum/float64(repetitions)), duration(quantile(seconds, 0.5)))
}

// singleEvents sends each event as a request of its own, in three orders. The daemon is killed as
// the last answer comes, and the next must hold them all.
func (b *bench) singleEvents() {
	events := must(format.ReadFile(b.simulateCatalog(b.sized(50_000), ".csv"), format.Options{})).Events
	var messages [][]byte
	for i := range events {
		messages = append(messages, format.AppendEvent(nil, &events[i]))
	}
	trial := func(order string) {
		r := b.serveRegion("chile")
		defer r.stop()
		r.send(events[0], 1) // so that the region is being served before the clock starts
		start, before := time.Now(), r.usage()
		r.requestAll(subjects.Events(benchRegion), messages)
		count := float64(len(messages))
		rate, cpu := count/time.Since(start).Seconds(), (r.usage().seconds-before.seconds)/count
		r.held = len(events)
		r.restart()
		b.costs.add("single events stored and answered a second, "+order, fmt.Sprintf("%s, at %s of the daemon's CPU each", figures(rate), duration(cpu)))
	}
	trial("oldest first")
	slices.Reverse(messages)
	trial("newest first")
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	trial("shuffled")
}

// requestAll makes requests that must succeed, with at most 5,000 unanswered.
func (d *daemon) requestAll(subject string, messages [][]byte) {
	const unanswered = 5000
	inbox := nats.NewInbox()
	answers := must(d.conn.SubscribeSync(inbox))
	for i := range len(messages) + unanswered {
		if i >= unanswered {
			checkAnswer(subject, must(answers.NextMsg(patience)))
		}
		if i < len(messages) {
			check(d.conn.PublishRequest(subject, inbox, messages[i]))
		}
	}
}

func (b *bench) scaleEvents() {
	b.scale(50_000, "events", func(n int) []step {
		path, r := b.simulateCatalog(n, ".csv"), b.serveRegion("chile")
		defer r.stop()
		events := must(format.ReadFile(path, format.Options{})).Events
		var client step
		steps := []step{r.during("taking in a catalogue", func() { client = r.load(path, len(events)) })}
		steps = append(steps, client, r.during("the first `api.chart` after that", func() { b.awaitAnswer(r.daemon, wire.RequestChart, wire.Catalog, benchRegion) }))
		for _, c := range changesTo(events) {
			steps = append(steps, r.each(c.name, 50, func(int) { r.send(c.next(), c.added) }))
		}
		steps = append(steps, r.each("`api.map`, not yet drawn", requests, func(i int) { r.askMap(float64(i + 1)) }))
		for _, request := range []string{wire.RequestHistory, wire.RequestChart, wire.RequestEvents} {
			steps = append(steps, r.asking(" of the region", request, wire.Catalog, benchRegion))
		}
		r.restart()
		return append(steps, step{"start-up with them stored", r.usage()})
	})
}
