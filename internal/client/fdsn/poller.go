// Package fdsn follows an FDSN event service, such as those of USGS, EMSC, INGV
// and GeoNet: it backfills a region, then polls for new, revised and deleted events.
//
// It relies only on the parameters that every service must have, and uses the
// optional ones until a service refuses them.
package fdsn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
)

// Defaults of a [Poller].
const (
	DefaultInterval = time.Minute
	DefaultLatency  = 10 * time.Minute
	DefaultHistory  = 5 * 365 * day
)

const (
	day = 24 * time.Hour
	// recentSpan is listed whole, which shows the changes that a service does not report.
	recentSpan = 30 * day
	// A region with more than busyEvents in that span lists only the last
	// busySpan, except once in busyPolls.
	busyEvents, busySpan, busyPolls = 500, 2 * day, 60
	// heavySpan is listed where replies are large and updatedafter finds the rest.
	heavySpan = 2 * time.Hour
	// updateOverlap allows for a service's clock, and for the time it takes to index.
	updateOverlap = 10 * time.Minute
	// pageEvents is the size that a page of backfill aims at.
	pageEvents = 2000
	// A listing is also too large for a page, or to repeat at every poll, past these
	// bytes. GeoNet's QuakeML holds every pick, and takes about 120 kB for an event.
	pageBytes, busyBytes = maxReply / 2, 4 << 20
)

// Resume is how far a poller has come. The caller keeps it, as JSON.
type Resume struct {
	Query   string          `json:"query"`   // see [Poller.Query]
	From    time.Time       `json:"from"`    // where the backfill began
	Listed  time.Time       `json:"listed"`  // events up to this origin time are delivered
	Updated time.Time       `json:"updated"` // so are the changes made up to this time
	Recent  map[string]Seen `json:"recent"`  // by id
}

// Poller follows one region of one service.
type Poller struct {
	// URL is the service's host, its base or its query method, or one of the
	// names usgs, emsc, ingv and geonet. Parameters in it are kept.
	URL string
	// Region is asked for with margins. Without From, the backfill goes back [DefaultHistory].
	Region   catalog.Region
	Interval time.Duration // between polls
	Latency  time.Duration // how long the service may take to publish; heartbeats lag by it

	Resume     Resume                               // ignored unless it is of the same query
	Checkpoint func(Resume)                         // optional: called after each delivery
	Failed     func(err error, retry time.Duration) // optional
	Rejected   func(reason string)                  // optional: told once of each bad event

	now      func() time.Time
	service  *service
	page     time.Duration // of origin time in the next page of backfill
	polls    int
	heavy    bool // the last listing of the recent span had over busyBytes
	reported map[string]bool
}

// Validate reports settings that cannot work.
func (p *Poller) Validate() error {
	_, err := queryURL(p.URL)
	if p.Interval < 0 || p.Latency < 0 {
		err = errors.New("the interval and the latency must not be negative")
	}
	return errors.Join(err, p.Region.Validate())
}

// Query names what the poller asks for: its URL and its region.
func (p *Poller) Query() string {
	region, _ := json.Marshal(p.Region) // valid, so finite
	return fmt.Sprintf("%.12x", sha256.Sum256(append(region, p.URL...)))
}

// Run delivers batches until ctx ends, and then returns nil. Events come in time
// order within a batch, and from page to page of the backfill. A batch's
// heartbeat is only as late as the service has answered for. After an error, its
// own or deliver's, it backs off and asks again, so nothing is lost.
func (p *Poller) Run(ctx context.Context, deliver func(context.Context, catalog.Batch) error) error {
	if err := p.start(); err != nil {
		return err
	}
	for failures := 0; ctx.Err() == nil; {
		wait, err := p.step(ctx, deliver)
		if err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			failures++
			if wait = p.backOff(failures, err); p.Failed != nil {
				p.Failed(err, wait)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return nil
}

func (p *Poller) start() (err error) {
	if err = p.Validate(); err != nil {
		return err
	}
	if p.now == nil {
		p.now = time.Now
	}
	p.Interval, p.Latency = cmp.Or(p.Interval, DefaultInterval), cmp.Or(p.Latency, DefaultLatency)
	p.page, p.reported = recentSpan, map[string]bool{}
	if now := p.now().UTC().Truncate(time.Second); p.Resume.Query != p.Query() || p.Resume.Listed.After(now) {
		from := cmp.Or(p.Region.From, p.end(now).Add(-DefaultHistory)).UTC().Truncate(time.Second)
		p.Resume = Resume{Query: p.Query(), From: from, Listed: from, Updated: now}
	}
	query, err := queryURL(p.URL)
	p.service = &service{query: query, now: p.now, selections: selections(p.Region)}
	return err
}

// backOff doubles from a twelfth of the interval to ten intervals, unless the
// service asks for longer.
func (p *Poller) backOff(failures int, err error) time.Duration {
	wait := min(p.Interval/12<<min(failures-1, 7), 10*p.Interval)
	if status, ok := errors.AsType[*statusError](err); ok {
		wait = max(wait, min(status.retryAfter, time.Hour))
	}
	return wait
}

// end is the latest origin time to ask for.
func (p *Poller) end(now time.Time) time.Time {
	if to := p.Region.To; !to.IsZero() && to.Before(now) {
		return to.UTC()
	}
	return now
}

// step delivers one batch, and returns how long to wait before the next.
func (p *Poller) step(ctx context.Context, deliver func(context.Context, catalog.Batch) error) (time.Duration, error) {
	asked := p.now().UTC()
	now := asked.Truncate(time.Second)
	next := p.Resume // adopted only once its batch is delivered
	next.Recent = map[string]Seen{}
	maps.Copy(next.Recent, p.Resume.Recent)

	ask, wait := p.poll, p.Interval
	if next.Listed.Before(p.end(now).Add(-recentSpan)) {
		ask, wait = p.backfill, min(p.Interval/200, time.Second)
	}
	b, err := ask(ctx, &next, now)
	if err != nil {
		return 0, err
	}
	if b.Heartbeat = next.Listed; b.Heartbeat.After(now.Add(-p.Latency)) {
		b.Heartbeat = now.Add(-p.Latency)
	}
	p.markNewest(b.Events, asked)
	slices.SortStableFunc(b.Events, catalog.Compare)
	if err := deliver(ctx, b); err != nil {
		return 0, err
	}
	p.report(b.Rejected)
	if p.Resume = next; p.Checkpoint != nil {
		p.Checkpoint(next)
	}
	return wait, nil
}

// backfill lists the next page of the time before the recent span.
func (p *Poller) backfill(ctx context.Context, r *Resume, now time.Time) (catalog.Batch, error) {
	to := r.Listed.Add(p.page)
	if last := p.end(now).Add(-recentSpan + time.Hour); to.After(last) {
		to = last
	}
	before := p.service.received
	b, err := p.service.list(ctx, request{from: r.Listed, to: to})
	switch size := p.service.received - before; {
	case err != nil || len(b.Events) > pageEvents || size > pageBytes: // a time-out may mean that the page is too large
		p.page = max(p.page/2, day).Truncate(time.Second)
	case len(b.Events) < pageEvents/2 && size < pageBytes/2:
		p.page = min(2*p.page, DefaultHistory)
	}
	r.Listed = to
	return b, err
}

// poll lists the recent events, and asks what has changed among the older.
func (p *Poller) poll(ctx context.Context, r *Resume, now time.Time) (catalog.Batch, error) {
	to := p.end(now)
	span := p.spanToList(r, to)
	from := to.Add(-span)
	if from.Before(r.From) {
		from = r.From
	}
	before := p.service.received
	b, err := p.service.list(ctx, request{from: from, to: to})
	if err != nil {
		return b, err
	}
	if span == recentSpan {
		p.heavy = p.service.received-before > busyBytes
	}
	older, err := p.service.list(ctx, request{from: r.From, to: from, updatedAfter: r.Updated.Add(-updateOverlap)})
	if err != nil {
		return b, err
	}
	b.Events, b.Rejected = append(b.Events, older.Events...), append(b.Rejected, older.Rejected...)
	b.Events = r.changes(b, from, now)
	r.forget(to.Add(-recentSpan))
	r.Listed, r.Updated = to, now
	p.polls++
	return b, nil
}

// spanToList returns how far back a poll lists every event. A busy region lists
// less, except once in busyPolls, or to confirm that an event has gone.
func (p *Poller) spanToList(r *Resume, to time.Time) time.Duration {
	switch {
	case p.polls%busyPolls == 0 || !r.Listed.After(to.Add(-busySpan/2)) || p.polls%busyPolls == 1 && r.missesOne():
		return recentSpan
	case p.heavy && !p.service.noUpdates:
		return heavySpan
	case p.heavy || len(r.Recent) > busyEvents:
		return busySpan
	}
	return recentSpan
}

// markNewest makes each event the newest version of itself, which it is: the service
// has just said so. Only USGS's GeoJSON dates its revisions reliably. Elsewhere
// a creation time often stays as it was, or there is none.
func (p *Poller) markNewest(events []catalog.Event, asked time.Time) {
	for i := range events {
		if e := &events[i]; e.Updated.IsZero() || p.service.dialect != geoJSON && e.Updated.Before(asked) {
			e.Updated = asked
		}
	}
}

func (p *Poller) report(rejected []catalog.Rejection) {
	const mostReported = 1000
	for _, r := range rejected {
		r.Line = 0 // it differs from reply to reply
		if text := r.Error(); p.Rejected != nil && !p.reported[text] && len(p.reported) < mostReported {
			p.reported[text] = true
			p.Rejected(text)
		}
	}
}
