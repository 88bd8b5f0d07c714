package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
)

const (
	// maxLead is how long after its receipt an event or heartbeat may be dated.
	maxLead = time.Hour
	// maxLiveLag is how long after the feed's clock a forecast may be issued and
	// still be live. Some feeds send no heartbeats and report hours late.
	maxLiveLag = 24 * time.Hour
	// historyAge is the age from which a new event counts as history being loaded, not as a late report.
	historyAge = 30 * 24 * time.Hour
)

// clock is a feed's own time. Forecasts are dated by it, never by the wall clock.
type clock struct {
	now      time.Time // of the newest event or heartbeat
	received time.Time // when the last change to the region arrived
	loading  bool      // the last change added history, so more is probably on its way
}

// advance moves the clock forward to t, and reports whether it moved.
func (c *clock) advance(t, received time.Time) bool {
	if t = t.Truncate(time.Microsecond); !t.After(c.now) {
		return false
	}
	*c = clock{now: t.UTC(), received: received}
	return true
}

// noteChange records that e has changed the region's events.
func (c *clock) noteChange(e *catalog.Event, kind catalog.ChangeKind, received time.Time) {
	isNew := kind == catalog.Appended || kind == catalog.Inserted
	c.received, c.loading = received, isNew && e.Time.Before(received.Add(-historyAge))
}

func (c *clock) isBackfill() bool { return c.loading || c.now.Before(c.received.Add(-maxLiveLag)) }

// Screen moves to Rejected any event or heartbeat that is dated over an hour after
// its receipt. It would hold the feed's clock in the future, and a version from
// the future could never be revised. Screen does not change b's slices.
func Screen(b catalog.Batch, received time.Time) catalog.Batch {
	limit := received.Add(maxLead)
	b.Rejected = slices.Clip(b.Rejected)
	reject := func(id, what string, t time.Time) {
		reason := fmt.Sprintf("%s is dated %s, over an hour after its receipt: check its year and time zone", what, t.UTC().Format(time.RFC3339))
		b.Rejected = append(b.Rejected, catalog.Rejection{ID: id, Reason: reason})
	}
	if b.Heartbeat.After(limit) {
		reject("", "the heartbeat", b.Heartbeat)
		b.Heartbeat = time.Time{}
	}
	inFuture := func(e catalog.Event) bool { return e.Time.After(limit) || e.Updated.After(limit) }
	if slices.ContainsFunc(b.Events, inFuture) {
		b.Events = slices.DeleteFunc(slices.Clone(b.Events), func(e catalog.Event) bool {
			if e.Time.After(limit) {
				reject(e.ID, "the event", e.Time)
			} else if inFuture(e) {
				reject(e.ID, "the event's update", e.Updated)
			}
			return inFuture(e)
		})
	}
	return b
}
