package fdsn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
)

var (
	present = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)
	fiji    = catalog.Region{Box: &catalog.Box{South: -20, North: -15, West: 175, East: -175}, Mc: 4.5, From: present.Add(-900 * day)}
)

func quake(id string, age time.Duration, mag float64) catalog.Event {
	at := present.Add(-age)
	return catalog.Event{ID: id, Time: at, Updated: at, Latitude: -17, Longitude: 179, Mag: mag, Type: "earthquake"}
}

// follower steps a poller by hand, on a clock of its own.
type follower struct {
	*Poller
	t         *testing.T
	clock     time.Time
	store     *catalog.Store
	delivered []catalog.Event
	heartbeat time.Time
}

func follow(t *testing.T, address string) *follower {
	f := &follower{t: t, clock: present, store: catalog.NewStore(fiji)}
	f.restart(address)
	return f
}

// restart keeps only what a caller would have stored.
func (f *follower) restart(address string) {
	var saved []byte
	if f.Poller != nil {
		saved, _ = json.Marshal(f.Resume)
	}
	f.Poller = &Poller{URL: address, Region: fiji, now: func() time.Time { return f.clock }}
	_ = json.Unmarshal(saved, &f.Resume)
	if err := f.start(); err != nil {
		f.t.Fatal(err)
	}
}

func (f *follower) deliver(_ context.Context, b catalog.Batch) error {
	for _, e := range b.Events {
		if err := f.store.Apply(e).Err; err != nil {
			return err
		}
	}
	f.delivered, f.heartbeat = append(f.delivered, b.Events...), b.Heartbeat
	return nil
}

// poll catches up, then polls until it has done so n times.
func (f *follower) poll(n int) {
	f.t.Helper()
	for n > 0 {
		wait, err := f.step(f.t.Context(), f.deliver)
		if err != nil {
			f.t.Fatal(err)
		}
		if wait == f.Interval {
			n--
			f.clock = f.clock.Add(wait)
		}
	}
}

// check compares the store with one made straight from the agency's events.
func (f *follower) check(a *agency, when string) {
	f.t.Helper()
	want, _ := catalog.Load(fiji, slices.Collect(maps.Values(a.events)))
	if !slices.Equal(f.store.Mags(), want.Mags()) || !slices.Equal(f.store.Times(), want.Times()) {
		f.t.Fatalf("%s: magnitudes\n%v, want\n%v", when, f.store.Mags(), want.Mags())
	}
}

func history() (events []catalog.Event) {
	for i := range 200 {
		events = append(events, quake(fmt.Sprint("e", i), time.Duration(i)*100*time.Hour+time.Hour, 4.5+float64(i%7)/10))
		swarm := quake(fmt.Sprint("s", i), 400*day+time.Duration(i)*1500*time.Millisecond, 5)
		swarm.Longitude = -179
		events = append(events, swarm)
	}
	events[2].Type = "quarry blast"
	return events
}

func TestFollowsEachKindOfService(t *testing.T) {
	for name, habits := range agencies {
		t.Run(name, func(t *testing.T) {
			a := newAgency(t, habits)
			a.put(history()...)
			f := follow(t, a.url)
			f.poll(1)
			f.check(a, "after the backfill")
			if !slices.IsSortedFunc(f.delivered, catalog.Compare) || !f.heartbeat.Equal(present.Add(-DefaultLatency)) {
				t.Errorf("the backfill is out of order, or its heartbeat is %v", f.heartbeat)
			}
			f.delivered = nil
			if f.poll(2); len(f.delivered) > 0 {
				t.Errorf("%d events are sent again", len(f.delivered))
			}

			revise := func(id string, change func(*catalog.Event)) {
				e := a.events[id]
				e.Updated = f.clock
				change(&e)
				a.put(e)
			}
			a.put(quake("new", -time.Minute, 6), quake("late", 3*day, 5.5))
			revise("e2", func(e *catalog.Event) { e.Mag -= 0.1 })
			revise("e3", func(e *catalog.Event) { e.Mag = 4 })
			revise("e4", func(e *catalog.Event) { e.Latitude = -20.5 })
			revise("e5", func(e *catalog.Event) { e.Deleted = true })
			revise("e6", func(e *catalog.Event) { e.Mag = 1 })
			if habits.updates {
				revise("e100", func(e *catalog.Event) { e.Mag = 7 })
			}
			f.clock, a.earliest = f.clock.Add(time.Hour), time.Time{}
			f.restart(a.url)
			f.poll(2)
			f.check(a, "after changes while stopped")
			if a.earliest.Before(present.Add(-recentSpan)) {
				t.Errorf("it listed from %v again", a.earliest)
			}

			revise("e5", func(e *catalog.Event) { e.Deleted = false })
			f.poll(1)
			f.check(a, "after an event came back")

			a.put(quake("meanwhile", -10*day, 5))
			f.clock = f.clock.Add(100 * day)
			f.poll(1)
			f.check(a, "after a long outage")
		})
	}
}

func TestRenamedEventIsNotDeleted(t *testing.T) {
	a := newAgency(t, agencies["like USGS"])
	a.put(quake("us1", day, 5.1))
	f := follow(t, a.url)
	f.poll(1)
	renamed := quake("ci9", day, 4.8)
	renamed.IDs, renamed.Updated = []string{"us1", "ci9"}, f.clock
	a.change(func() { a.events = map[string]catalog.Event{"ci9": renamed} })
	f.poll(4)
	f.check(a, "after the renaming")
}

func TestSplitEventComesBack(t *testing.T) {
	for _, bothUpdated := range []bool{true, false} {
		a := newAgency(t, agencies["like USGS"])
		large, other := quake("us1", day, 6.5), quake("ak2", day, 3.6)
		large.IDs, other.IDs = []string{"us1", "ak2"}, []string{"ak2"}
		a.put(large)
		f := follow(t, a.url)
		f.poll(1)
		if large.IDs, other.Updated = []string{"us1"}, f.clock; bothUpdated {
			large.Updated = f.clock.Add(-time.Second)
		}
		a.put(large, other)
		if f.poll(3); !slices.Equal(f.store.Mags(), []float64{6.5}) {
			t.Errorf("both updated: %v; magnitudes %v", bothUpdated, f.store.Mags())
		}
	}
}

func TestWithdrawnOriginLosesToTheLiveOne(t *testing.T) {
	for _, marked := range []bool{true, false} {
		a := newAgency(t, agencies["like USGS"])
		live, withdrawn, gone := quake("us1", day, 4.6), quake("pt2", day, 5.6), quake("us3", 2*day, 5)
		live.IDs, withdrawn.IDs, withdrawn.Deleted = []string{"pt2", "us1"}, []string{"pt2", "us1"}, marked
		a.put(gone)
		f := follow(t, a.url)
		f.poll(1)
		gone.Deleted, gone.Updated = true, f.clock
		a.put(live, gone)
		a.change(func() { a.withdrawn = []catalog.Event{withdrawn} })
		if f.poll(1); !slices.Equal(f.store.Mags(), []float64{4.6}) {
			t.Errorf("marked as deleted: %v; magnitudes %v", marked, f.store.Mags())
		}
	}
}

func TestLargeRepliesKeepTheirPrecisionAndAreNotRepeated(t *testing.T) {
	heavy := agencies["like GeoNet"]
	heavy.padding = 200 << 10
	a := newAgency(t, heavy)
	for i := range 25 {
		a.put(quake(fmt.Sprint("e", i), time.Duration(i+1)*day, 4.96))
	}
	f := follow(t, a.url)
	f.poll(1)
	f.check(a, "after the backfill")

	before := f.service.received
	late := quake("late", 5*day, 5.04)
	late.Updated = f.clock
	a.put(late)
	f.poll(5)
	f.check(a, "after a late event")
	if size := f.service.received - before; size > 7*heavy.padding {
		t.Errorf("five polls took %d bytes", size)
	}

	a.change(func() { delete(a.events, "e9") })
	f.poll(busyPolls)
	f.check(a, "after a deletion")
}

func TestServiceThatLosesItsDataDeletesNothing(t *testing.T) {
	a := newAgency(t, agencies["like GeoNet"])
	a.put(history()...)
	f := follow(t, a.url)
	f.poll(1)
	a.change(func() { a.fault = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) } })
	f.poll(4)
	f.check(a, "after empty replies")
}

func TestFaultsGiveNoHeartbeatAndLoseNothing(t *testing.T) {
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
	}
	a := newAgency(t, agencies["like USGS"])
	a.put(quake("first", day, 5))
	f := follow(t, a.url)
	f.poll(1)
	a.put(quake("second", 0, 6))
	before := f.heartbeat
	for name, fault := range map[string]http.HandlerFunc{
		"unavailable":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"a web page":    body("<html>Down for maintenance</html>"),
		"error in JSON": body(`{"error":"database"}`),
		"cut short":     body(`{"type":"FeatureCollection","features":[`),
	} {
		a.change(func() { a.fault = fault })
		if _, err := f.step(t.Context(), f.deliver); err == nil || !f.heartbeat.Equal(before) {
			t.Errorf("%s: error %v, heartbeat %v", name, err, f.heartbeat)
		}
	}
	a.change(func() { a.fault = nil })
	if _, err := f.step(t.Context(), func(context.Context, catalog.Batch) error { return errors.New("no daemon") }); err == nil {
		t.Error("a failed delivery is not reported")
	}
	f.poll(1)
	f.check(a, "after the faults")
}

func TestWrongURLIsNotAQuietRegion(t *testing.T) {
	address := strings.Replace(newAgency(t, habits{}).url, "//", "//user:secret@", 1) + "/fdsnws/events/1?key=secret"
	f := follow(t, address)
	if _, err := f.step(t.Context(), f.deliver); !errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "secret") || !f.heartbeat.IsZero() {
		t.Errorf("got %v, heartbeat %v", err, f.heartbeat)
	}
}

func TestBackOff(t *testing.T) {
	a := newAgency(t, habits{})
	a.fault = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "90")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	f := follow(t, a.url)
	_, limited := f.step(t.Context(), f.deliver)
	got := fmt.Sprint(f.backOff(1, nil), f.backOff(2, nil), f.backOff(99, nil), f.backOff(1, limited))
	if got != "5s 10s 10m0s 1m30s" {
		t.Errorf("waits are %s", got)
	}
}

func TestAnotherRegionStartsOver(t *testing.T) {
	f := follow(t, newAgency(t, agencies["like USGS"]).url)
	f.poll(1)
	f.Region.Mc = 3
	if err := f.start(); err != nil || !f.Resume.Listed.Equal(fiji.From) {
		t.Errorf("it resumes from %v, %v", f.Resume.Listed, err)
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost":                           "http://localhost/fdsnws/event/1/query",
		"http://localhost/fdsnws/event/1/":           "http://localhost/fdsnws/event/1/query",
		"http://localhost/q/query?limit=5&catalog=x": "http://localhost/q/query?catalog=x",
	} {
		if got, err := queryURL(address); err != nil || got.String() != want {
			t.Errorf("%s gives %v, %v", address, got, err)
		}
	}
	if _, err := queryURL("localhost"); err == nil {
		t.Error("a bare name is accepted")
	}
}

func TestCircleIsCovered(t *testing.T) {
	for _, c := range []catalog.Circle{{Latitude: 60, Longitude: 178, RadiusKm: 900}, {Latitude: -85, RadiusKm: 1000}} {
		covering := boxes(catalog.Region{Circle: &c})
		for lat := -90.0; lat <= 90; lat++ {
			for lon := -180.0; lon <= 180; lon++ {
				if c.Contains(lat, lon) && !slices.ContainsFunc(covering, func(b catalog.Box) bool { return b.Contains(lat, lon) }) {
					t.Fatalf("%v misses %v, %v", covering, lat, lon)
				}
			}
		}
	}
}
