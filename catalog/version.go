package catalog

import (
	"cmp"
	"hash/crc32"
	"math"
	"time"
)

// version is what a store keeps of an Event.
type version struct {
	id                              string
	time, updated                   int64 // Unix microseconds
	latitude, longitude, depth, mag float64
	exclusion                       Exclusion
	aliases                         uint8 // how many other ids it lists
	replaced                        bool
	listSum                         uint32 // of the ids that it lists; 0 if it has no list
	arrival                         uint32 // counts the versions that the store has been given
}

// undated is version.updated when the feed gave none.
var undated = time.Time{}.UnixMicro()

func newVersion(e *Event, region *Region) *version {
	v := &version{
		id: e.Key(), time: e.Time.UnixMicro(), updated: e.Updated.UnixMicro(),
		latitude: e.Latitude, longitude: e.Longitude, depth: e.Depth, mag: e.Mag,
		exclusion: region.exclude(e),
	}
	for _, id := range e.IDs {
		if v.listSum |= 1; id != "" && id != v.id {
			v.aliases++
			v.listSum += 2 * crc32.ChecksumIEEE([]byte(id))
		}
	}
	if e.Deleted && v.updated == undated {
		v.updated = math.MaxInt64 // nothing can be shown to be newer
	}
	return v
}

func (v *version) event() Event {
	return Event{
		ID: v.id, Time: time.UnixMicro(v.time).UTC(), Updated: time.UnixMicro(v.updated).UTC(),
		Latitude: v.latitude, Longitude: v.longitude, Depth: v.depth, Mag: v.mag,
	}
}

func (v *version) days() float64 { return float64(v.time) / microsPerDay }

// compareInSeries orders versions by origin time, then by id.
func compareInSeries(a, b *version) int {
	if a.time != b.time {
		return cmp.Compare(a.time, b.time)
	}
	return compareKeys(a.id, b.id)
}

// compareAge orders the versions of one event, oldest first. The order is
// total, so the newest of a set does not depend on how the set arrived.
func compareAge(a, b *version) int {
	return cmp.Or(
		cmp.Compare(a.updated, b.updated),
		cmp.Compare(a.stage(), b.stage()),
		cmp.Compare(a.aliases, b.aliases),
		compareContent(a, b),
		cmp.Compare(a.listSum, b.listSum),
	)
}

// compareAcrossIDs is compareAge for versions under different ids. Here a deletion loses a tie:
// USGS lists an origin that was withdrawn beside the live one, with the same time of update.
func compareAcrossIDs(a, b *version) int {
	switch deleted := a.exclusion == Deleted; {
	case a.updated == b.updated && deleted != (b.exclusion == Deleted):
		return cmp.Compare(b.stage(), a.stage())
	case a.updated == undated && b.updated == undated:
		return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(min(a.aliases, 1), min(b.aliases, 1)), cmp.Compare(a.arrival, b.arrival))
	}
	return compareAge(a, b)
}

// isAnotherEvent reports whether v only reuses the id of current. See [DropReusedIDs].
func (v *version) isAnotherEvent(current *version) bool {
	return v.updated == undated && current.updated == undated && max(v.time-current.time, current.time-v.time) > maxUndatedMove.Microseconds()
}

// stage ranks the stages of an event's life: detected, measured, deleted.
func (v *version) stage() int {
	switch {
	case v.exclusion == Deleted:
		return 2
	case math.IsNaN(v.mag):
		return 0
	}
	return 1
}

func compareContent(a, b *version) int {
	return cmp.Or(
		cmp.Compare(a.exclusion, b.exclusion),
		cmp.Compare(a.mag, b.mag),
		compareInSeries(a, b),
		cmp.Compare(a.latitude, b.latitude),
		cmp.Compare(a.longitude, b.longitude),
		cmp.Compare(a.depth, b.depth),
	)
}

// fingerprint stands for a version's content once the version is gone.
type fingerprint struct {
	id  string
	sum uint64
}

func (v *version) fingerprint() fingerprint {
	return fingerprint{v.id, hashNumbers(hashSeed, float64(v.time), v.latitude, v.longitude, v.depth, v.mag, float64(v.exclusion))}
}
