package demo

import (
	"context"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/client"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/wire"
)

const (
	day  = 24 * time.Hour
	year = 365 * day

	// The catalogue's clock starts headStart ago, with history before it, and runs at pace times real time.
	headStart = 20 * year
	history   = 3 * year
	pace      = float64(2 * day / time.Second)

	heartbeatEvery = 400 * time.Millisecond
	// longestStep of the catalogue's clock is within the day for which a forecast stands, so its chart has no gaps.
	longestStep = 23 * time.Hour
)

// region is a simulated catalogue. It does not change, so goroutines may share it.
type region struct {
	began     time.Time
	events    []catalog.Event
	magnitude float64 // that the model forecasts
}

func newRegion(now time.Time) (*region, error) {
	bundle, err := builtin.Open(RegionModel)
	if err != nil {
		return nil, err
	}
	// The period is a fixed length, so every run draws the same sequence.
	events, err := sim.Catalog(sim.DefaultCatalogConfig(now.Add(-headStart-history), now))
	return &region{began: now, events: events, magnitude: bundle.Catalog.Magnitude}, err
}

// clock returns the catalogue's time after the demo has run for a while. It slows
// over the hours so that it never stops, and never reaches the present.
func (r *region) clock(elapsed time.Duration) time.Time {
	lag := float64(headStart) / (1 + pace*float64(elapsed)/float64(headStart))
	return r.began.Add(-time.Duration(lag))
}

// count returns how many events there are up to a time.
func (r *region) count(until time.Time) int {
	return sort.Search(len(r.events), func(i int) bool { return r.events[i].Time.After(until) })
}

// next returns the time of the first event of the model's magnitude after a time, or zero.
func (r *region) next(after time.Time) time.Time {
	for _, e := range r.events[r.count(after):] {
		if e.Mag >= r.magnitude-catalog.Tolerance {
			return e.Time
		}
	}
	return time.Time{}
}

func (r *region) play(ctx context.Context, d *Demo) error {
	sender := client.EventSender{Conn: d.Conn, Subject: d.Subjects.Events(Region)}
	sent := 0
	clock := r.clock(0).Add(-year) // so that the charts start with a year of forecasts
	for start := time.Now(); sleep(ctx, heartbeatEvery) == nil; {
		for now := r.clock(time.Since(start)); clock.Before(now); {
			if clock = clock.Add(longestStep); clock.After(now) {
				clock = now
			}
			events := r.events[sent:r.count(clock)]
			sent += len(events)
			if err := sender.Send(ctx, catalog.Batch{Events: events, Heartbeat: clock}); err != nil {
				return err
			}
		}
		if err := d.publishTruth(clock, time.Time{}, r.next(clock), wire.Catalog, Region); err != nil {
			return err
		}
	}
	return ctx.Err()
}
