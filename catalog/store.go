package catalog

import (
	"fmt"
	"math"
)

// MaxEvents bounds a store: the ids that it remembers, inside its region or
// not, and the replaced versions that had no time of update.
const MaxEvents = 5_000_000

// ErrFull is the cause when a store refuses an event at [MaxEvents].
var ErrFull = fmt.Errorf("the region has reached its limit of %d event ids", MaxEvents)

// ChangeKind says what an event did to a store's series.
type ChangeKind uint8

// The kinds from Appended on alter the series.
const (
	Repeated ChangeKind = iota // nothing new, or an older version
	Excluded                   // noted, but not in the region
	Refused                    // invalid, or the store is full: see Change.Err
	Appended                   // a new event, after all the others
	Inserted                   // a late event
	Revised                    // a new version of an event in the series
	Removed                    // deleted, revised out of the region, or found to be another event
)

// Change is the outcome of [Store.Apply].
type Change struct {
	Kind ChangeKind
	// Position is set if the series was altered. The events before the smallest
	// Position since the series was last read are as they were at that read.
	Position int
	Err      error
}

// Altered reports whether the series differs from before.
func (c Change) Altered() bool { return c.Kind >= Appended }

// Store resolves the versions of a feed's events and keeps those of one region
// in time order, to the microsecond. It is not safe for concurrent use.
//
// Events that share any id are one event. Its current version is the one
// updated last, whatever the order of arrival, and a deletion with no time of
// update is final. Only between two measured versions that both lack that time
// does arrival decide, and then a version that was replaced never returns.
type Store struct {
	region     Region
	identities map[string]*identity
	replaced   map[fingerprint]struct{}
	counts     [exclusionCount]int
	series     series
	limit      int
}

// NewStore returns an empty store for the region.
func NewStore(region Region) *Store {
	return &Store{region: region, identities: map[string]*identity{}, replaced: map[fingerprint]struct{}{}, limit: MaxEvents}
}

// Load returns a store of the events, or the cause of the first refusal.
func Load(region Region, events []Event) (*Store, error) {
	s := NewStore(region)
	s.identities = make(map[string]*identity, min(len(events), MaxEvents))
	for _, e := range events {
		if err := s.Apply(e).Err; err != nil {
			return nil, fmt.Errorf("event %q: %w", e.Key(), err)
		}
	}
	return s, nil
}

// Apply takes one version of an event. Appending costs O(1); any other change
// costs O(log n), and at the next read one move of the events after it.
func (s *Store) Apply(e Event) Change {
	if err := e.Validate(); err != nil {
		return Change{Kind: Refused, Err: err}
	}
	v := newVersion(&e, s.region)
	q := s.identities[v.id]
	if len(s.identities)+len(s.replaced) >= s.limit && (q == nil || s.grows(q.root(), v, e.IDs)) {
		return Change{Kind: Refused, Err: ErrFull}
	}
	if q == nil {
		q = &identity{}
		s.identities[v.id] = q
	}
	q = q.root()
	merged := Change{Position: math.MaxInt}
	for _, id := range e.IDs {
		if c := s.link(q, id); c.Altered() {
			merged = Change{Kind: Removed, Position: min(merged.Position, c.Position)}
		}
	}
	var change Change
	if q.current == nil || s.supersedes(v, q.current) {
		change = s.swap(q.current, v)
		q.current = v
	}
	switch {
	case !merged.Altered():
		return change
	case change.Altered():
		return Change{Kind: Revised, Position: min(merged.Position, change.Position)}
	}
	return merged
}

// grows reports whether a version of a known event would take more memory.
func (s *Store) grows(q *identity, v *version, aliases []string) bool {
	for _, id := range aliases {
		if id != "" && s.identities[id] == nil {
			return true
		}
	}
	return q.current.updated == undated && v.updated == undated && s.supersedes(v, q.current)
}

// link records that id names the event q. If id was known as another event,
// the older of the two versions goes.
func (s *Store) link(q *identity, id string) Change {
	if id == "" {
		return Change{}
	}
	other := s.identities[id]
	if other == nil {
		s.identities[id] = q
		return Change{}
	}
	if other = other.root(); other == q {
		return Change{}
	}
	older := other.current
	other.current, other.mergedInto = nil, q
	if q.current == nil || compareAge(older, q.current) > 0 {
		older, q.current = q.current, older
	}
	return s.swap(older, nil)
}

// supersedes reports whether v, arriving now, is newer than current.
func (s *Store) supersedes(v, current *version) bool {
	if v.updated != undated || current.updated != undated || v.stage() != current.stage() {
		return compareAge(v, current) > 0
	}
	if v.id != current.id && v.aliases == 0 {
		return false // current knows of v, but v does not know of current
	}
	_, seen := s.replaced[v.fingerprint()]
	return !seen && compareContent(v, current) != 0
}

// swap puts v in the place of old. Either may be nil.
func (s *Store) swap(old, v *version) Change {
	if old != nil {
		s.counts[old.exclusion]--
		if old.updated == undated {
			s.replaced[old.fingerprint()] = struct{}{}
		}
	}
	if v != nil {
		s.counts[v.exclusion]++
	}
	was, is := old != nil && old.exclusion == Included, v != nil && v.exclusion == Included
	switch {
	case was && is && compareContent(old, v) == 0:
		s.series.replace(old, v)
		return Change{Kind: Repeated}
	case was && is:
		return Change{Kind: Revised, Position: s.series.replace(old, v)}
	case was:
		return Change{Kind: Removed, Position: s.series.remove(old)}
	case !is:
		return Change{Kind: Excluded}
	}
	position, newest := s.series.add(v)
	if newest {
		return Change{Kind: Appended, Position: position}
	}
	return Change{Kind: Inserted, Position: position}
}

// Region returns the region that the store was made for.
func (s *Store) Region() Region { return s.region }

// Len returns the number of events in the region.
func (s *Store) Len() int { return s.counts[Included] }

// Count returns the number of events now left out for the reason given.
func (s *Store) Count(reason Exclusion) int { return s.counts[reason] }

// Times returns the origin times in ascending [Days]. The slice is the store's
// own, and is valid until the next Apply.
func (s *Store) Times() []float64 {
	s.series.applyPending()
	return s.series.times
}

// Mags returns the magnitudes that go with [Store.Times], on the same terms.
func (s *Store) Mags() []float64 {
	s.series.applyPending()
	return s.series.mags
}

// At returns the i-th event in time order, without its type and other ids.
func (s *Store) At(i int) Event {
	s.series.applyPending()
	return s.series.versions[i].event()
}
