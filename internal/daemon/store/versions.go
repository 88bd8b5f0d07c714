package store

import (
	"hash/maphash"
	"maps"
	"math"
	"strings"

	"github.com/labquake/streamd/catalog"
)

// rememberedVersions bounds the memory of a feed's writer, at about 50 MB.
const rememberedVersions = 500_000

var versionSeed = maphash.MakeSeed()

// versions knows which versions of events are stored, so that a feed which sends the same
// page each minute takes no room, even if it dates each copy afresh.
type versions struct {
	stored map[uint64]struct{} // by the hash of a version's content and time of update
	newest map[uint64]version  // by the hash of each of an event's ids
}

type version struct {
	content uint64
	// stored is the time of update that is on disk, and seen that of the newest copy, in Unix microseconds.
	stored, seen int64
}

func newVersions() *versions {
	return &versions{stored: map[uint64]struct{}{}, newest: map[uint64]version{}}
}

// news returns the events that could change a region. Call remember once they are stored.
func (v *versions) news(events []catalog.Event) (news []catalog.Event, remember func()) {
	added := newVersions()
	for i := range events {
		if v.note(&events[i], added) {
			news = append(news, events[i])
		}
	}
	return news, func() {
		if len(v.stored)+len(v.newest) > 2*rememberedVersions {
			*v = *newVersions()
		}
		maps.Copy(v.stored, added.stored)
		maps.Copy(v.newest, added.newest)
	}
}

// remember takes events that are stored.
func (v *versions) remember(events []catalog.Event) {
	_, remember := v.news(events)
	remember()
}

// note reports whether e is news to both v and added, and records it in added.
func (v *versions) note(e *catalog.Event, added *versions) bool {
	key := e.Key()
	id, content, updated := maphash.String(versionSeed, key), hashContent(key, e), e.Updated.UnixMicro()
	exact := maphash.Comparable(versionSeed, version{content: content, stored: updated})
	_, isStored := v.stored[exact]
	_, isAdded := added.stored[exact]
	newest, found := added.newest[id]
	if !found {
		newest, found = v.newest[id]
	}
	outdated := found && !e.Updated.IsZero() && updated < newest.seen
	switch {
	case isStored || isAdded:
		return false
	case found && content == newest.content:
		newest.seen = max(newest.seen, updated)
		added.newest[id] = newest
		return false
	// An outdated version can still say which ids are one event. But if it is newer than the
	// version on disk, a region would prefer it, since the later copies were left out.
	case outdated && (len(e.IDs) == 0 || updated >= newest.stored):
		return false
	}
	added.stored[exact] = struct{}{}
	if !outdated {
		added.newest[id] = version{content, updated, updated}
		for _, alias := range e.IDs {
			if alias != key { // an older version under that id is still needed, in case the event is split
				added.newest[maphash.String(versionSeed, alias)] = version{content: content}
			}
		}
	}
	return true
}

// hashContent covers all of an event but its time of update.
func hashContent(key string, e *catalog.Event) uint64 {
	bits := func(x float64) uint64 {
		if math.IsNaN(x) {
			return 1 // NaN has many patterns
		}
		return math.Float64bits(x)
	}
	return maphash.Comparable(versionSeed, struct {
		key, aliases, kind string
		time               int64
		numbers            [4]uint64
		deleted, undated   bool
	}{
		key, strings.Join(e.IDs, "\x00"), e.Type, e.Time.UnixMicro(),
		[4]uint64{bits(e.Latitude), bits(e.Longitude), bits(e.Depth), bits(e.Mag)}, e.Deleted, e.Updated.IsZero(),
	})
}
