package fdsn

import (
	"cmp"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
)

// maxRecent keeps a resume point within one NATS message.
const maxRecent = 8000

// Seen is what was last delivered of a recent event.
type Seen struct {
	Time   int64  `json:"t"`           // of origin, in Unix seconds
	Sum    uint32 `json:"s"`           // of its content
	Missed int    `json:"m,omitempty"` // listings in a row that lacked it
}

// missesToDelete lets one incomplete listing pass.
const missesToDelete = 2

// changes returns the events of a listing that were not delivered as they now are,
// and a deletion for each that the service has dropped. The listing is whole
// from the origin time given.
func (r *Resume) changes(listing catalog.Batch, from, now time.Time) []catalog.Event {
	var changed []catalog.Event
	present := map[string]bool{}
	for _, e := range listing.Events {
		id := e.Key()
		seen, known := r.Recent[id]
		current := Seen{Time: e.Time.Unix(), Sum: crc32.ChecksumIEEE(format.AppendEvent(nil, &e))}
		r.Recent[id], present[id] = current, true
		if seen.Missed >= missesToDelete {
			e.Updated = now // to outrank the deletion that was sent for it
		}
		if !known || seen.Sum != current.Sum || seen.Missed >= missesToDelete {
			changed = append(changed, e)
		}
	}
	for _, e := range listing.Events {
		for _, alias := range e.IDs { // renamed, not dropped: deleting it would delete e
			if !present[alias] {
				delete(r.Recent, alias)
			}
		}
	}
	for _, rejection := range listing.Rejected {
		if rejection.ID == "" {
			return changed // it could be any of those that seem to be missing
		}
		present[rejection.ID] = true
	}
	return append(changed, r.dropped(present, from, now)...)
}

// dropped returns deletions. Most services report none: the event is just gone.
func (r *Resume) dropped(present map[string]bool, from, now time.Time) []catalog.Event {
	inside := from.Add(time.Hour).Unix() // a revision can move an origin out of the listing
	var missing []string
	for id, seen := range r.Recent {
		if !present[id] && seen.Time >= inside && seen.Missed < missesToDelete {
			missing = append(missing, id)
		}
	}
	if len(missing) > max(5, len(present)) {
		return nil // the service has lost its data; it has not deleted most of it
	}
	var deletions []catalog.Event
	for _, id := range missing {
		seen := r.Recent[id]
		seen.Missed++
		if r.Recent[id] = seen; seen.Missed == missesToDelete {
			nan := math.NaN()
			deletions = append(deletions, catalog.Event{ID: id, Updated: now, Deleted: true, Latitude: nan, Longitude: nan, Depth: nan, Mag: nan})
		}
	}
	return deletions
}

// missesOne reports whether an event was missing from the last listing, and is not yet deleted.
func (r *Resume) missesOne() bool {
	for _, seen := range r.Recent {
		if seen.Missed > 0 && seen.Missed < missesToDelete {
			return true
		}
	}
	return false
}

// forget drops the events before a time, and the oldest beyond [maxRecent].
func (r *Resume) forget(before time.Time) {
	oldest := before.Unix()
	if len(r.Recent) > maxRecent {
		byTime := slices.SortedFunc(maps.Values(r.Recent), func(a, b Seen) int { return cmp.Compare(a.Time, b.Time) })
		oldest = max(oldest, byTime[len(byTime)-maxRecent].Time)
	}
	maps.DeleteFunc(r.Recent, func(_ string, seen Seen) bool { return seen.Time < oldest })
}
