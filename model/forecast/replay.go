package forecast

import (
	"context"
	"time"

	"github.com/labquake/streamd/catalog"
)

const oneDay = 24 * time.Hour

// Replay says which forecasts to take from a whole catalogue.
type Replay struct {
	// Events asks for the forecasts that the daemon would publish, and Midnights
	// for one at each midnight UTC from the region's first event on.
	Events, Midnights bool
	// Events before From are only history. Zero forecasts from the start.
	From time.Time
	// SkipDrivers leaves the drivers out, which is several times faster.
	SkipDrivers bool
	// Received is the time of issue, which decides what is backfill.
	Received time.Time
}

// Run pushes the batch through a new region. It calls emit as [Region.Apply] does.
func (p Replay) Run(ctx context.Context, m *Model, b catalog.Batch, emit func(*Result)) error {
	r := NewRegion(m)
	r.window.skipDrivers = p.SkipDrivers
	events := inTimeOrder(b.Events)
	end := Clock(b)
	// applyThrough applies the events up to t, a few at a time to notice ctx's end.
	applyThrough := func(t time.Time, emit func(*Result)) error {
		const piece = 500
		n := 0 // no binary search: undated revisions may be out of time order
		for n < len(events) && !events[n].Time.After(t) {
			n++
		}
		for ; n > 0 && ctx.Err() == nil; n -= piece {
			size := min(n, piece)
			if err := r.Apply(catalog.Batch{Events: events[:size]}, p.Received, emit); err != nil {
				return err
			}
			events = events[size:]
		}
		return ctx.Err()
	}
	onEvent := emit
	if !p.Events {
		onEvent = nil
	}
	if err := applyThrough(p.From.Add(-time.Nanosecond), nil); err != nil {
		return err
	}
	for midnight := p.firstMidnight(r, events, end); !midnight.After(end); midnight = midnight.Add(oneDay) {
		if err := applyThrough(midnight, onEvent); err != nil {
			return err
		}
		r.advance(midnight, p.Received)
		r.forecast(false).AtMidnight = true
		emit(&r.result)
	}
	if err := applyThrough(end, onEvent); err != nil {
		return err
	}
	if p.Events && !p.Midnights {
		return r.Apply(catalog.Batch{Heartbeat: b.Heartbeat}, p.Received, emit)
	}
	return nil
}

// Clock returns the time of a batch's newest event or heartbeat.
func Clock(b catalog.Batch) time.Time {
	clock := b.Heartbeat
	for i := range b.Events {
		if t := b.Events[i].Time; t.After(clock) {
			clock = t
		}
	}
	return clock
}

// firstMidnight returns the first one at which the region holds an event, or a
// time after end if no midnight is wanted.
func (p Replay) firstMidnight(r *Region, pending []catalog.Event, end time.Time) time.Time {
	ceiling := func(t time.Time) time.Time { return t.Add(oneDay - 1).Truncate(oneDay) }
	if p.Midnights {
		if r.catchUp(); len(r.events.times) > 0 {
			return ceiling(p.From)
		}
		for _, e := range pending {
			if r.events.region.Contains(e) {
				return ceiling(e.Time)
			}
		}
	}
	return end.Add(oneDay)
}
