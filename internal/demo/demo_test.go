package demo

import (
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/wire"
)

func TestTheCatalogueHurriesButNeverReachesThePresent(t *testing.T) {
	r, err := newRegion(time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for _, elapsed := range []time.Duration{0, time.Hour, day, 7 * day} {
		clock := r.clock(elapsed)
		if step := r.clock(elapsed + time.Second).Sub(clock); step <= time.Second || step > 2*day || !clock.Before(r.began) {
			t.Errorf("after %v the clock reads %v, and moves %v in a second", elapsed, clock, step)
		}
	}
	if clock := r.clock(50 * year); clock.After(r.began) || r.count(r.clock(0)) < 100 {
		t.Errorf("the clock ends at %v, and starts after %d events", clock, r.count(r.clock(0)))
	}
}

func TestChannelsAreSharedBetweenTheRigs(t *testing.T) {
	for channels, want := range map[int][]int{1: {1, 1}, 5: {3, 2, 1}, MaxChannels: {64, 64, 1}} {
		rigs, err := newRigs(channels)
		if err != nil || len(rigs) != len(want) {
			t.Fatalf("%d channels: %d rigs, %v", channels, len(rigs), err)
		}
		for i, r := range rigs {
			if r.config.Channels != want[i] {
				t.Errorf("%d channels: %s has %d", channels, r.name, r.config.Channels)
			}
		}
	}
}

func TestTheTruthIsThatOfThePredictionsOwnTime(t *testing.T) {
	now := time.Now()
	countdown := wire.RigPrediction{Envelope: wire.NewEnvelope(now, wire.OK), Countdown: wire.Countdown{TTF: new(1.0)}}
	if text := countdownText(countdown, []time.Time{now.Add(time.Second / 2), now.Add(9 * time.Second)}); !strings.Contains(text, "truth  0.5 s") {
		t.Errorf("got %q", text)
	}
	r := region{magnitude: 5, events: []catalog.Event{{Time: now, Mag: 7}, {Time: now.Add(day), Mag: 4.9}, {Time: now.Add(20 * day), Mag: 5}}}
	for at, want := range map[time.Duration]string{0: "truth no", 6 * day: "truth yes", 20 * day: "truth no"} {
		p := wire.CatalogPrediction{Envelope: wire.NewEnvelope(now.Add(at), wire.OK), HorizonDays: 15, Probability: new(0.2)}
		if text := forecastText(&p, r.next(p.Time)); !strings.Contains(text, want) {
			t.Errorf("after %v: got %q, want %q", at, text, want)
		}
	}
}
