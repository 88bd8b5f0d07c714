package catalog

import (
	"fmt"
	"slices"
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
	// From and To are set with it. They are the first and last origin time, in [Days], at which
	// an event came, went or changed.
	From, To float64
	Err      error
}

// join returns a change of the given kind that covers c, if that altered the series, and other.
func (c Change) join(other Change, kind ChangeKind) Change {
	if c.Altered() {
		other.Position, other.From, other.To = min(c.Position, other.Position), min(c.From, other.From), max(c.To, other.To)
	}
	other.Kind = kind
	return other
}

// Altered reports whether the series differs from before.
func (c Change) Altered() bool { return c.Kind >= Appended }

// Store resolves the versions of a feed's events and keeps those of one region
// in time order, to the microsecond. It is not safe for concurrent use.
//
// Events that share any id are one event, unless the newer version has a list of
// ids that leaves the older one out. The version updated last counts, whatever the
// order of arrival, and a deletion with no time of update is final. Only between two
// measured versions that both lack that time does arrival decide, and then a version
// that was replaced never returns.
type Store struct {
	region     Region
	widened    Region
	identities map[string]*identity
	replaced   map[fingerprint]struct{}
	counts     [exclusionCount]int
	series     series
	limit      int
	arrivals   uint32
}

// NewStore returns an empty store for the region.
func NewStore(region Region) *Store {
	return &Store{region: region, widened: region.widened(), identities: map[string]*identity{}, replaced: map[fingerprint]struct{}{}, limit: MaxEvents}
}

// Load returns a store of the events, or the cause of the first refusal.
func Load(region Region, events []Event) (*Store, error) {
	s := NewStore(region)
	s.series.reserve(len(events))
	// A loop that does nothing else fills the map faster, as its waits for memory overlap.
	own := make([]identity, min(len(events), MaxEvents))
	s.identities = make(map[string]*identity, len(own))
	for i := range own {
		s.identities[events[i].ID] = &own[i]
	}
	delete(s.identities, "")
	distinct := len(s.identities) == len(events)
	for i := range events {
		var q *identity
		if distinct {
			q = &own[i]
		}
		if err := s.apply(&events[i], q).Err; err != nil {
			return nil, fmt.Errorf("event %q: %w", events[i].Key(), err)
		}
	}
	return s, nil
}

// Apply takes one version of an event. Appending costs O(1); any other change
// costs O(log n), and at the next read one move of the events after it.
func (s *Store) Apply(e Event) Change { return s.apply(&e, nil) }

// apply is Apply for a caller that may have the identity of the event's id.
func (s *Store) apply(e *Event, q *identity) Change {
	if err := e.Validate(); err != nil {
		return Change{Kind: Refused, Err: err}
	}
	v := newVersion(e, &s.widened)
	if q == nil {
		q = s.identities[v.id]
	}
	if q != nil && q.current != nil && v.isAnotherEvent(q.current) {
		e = new(*e)
		e.ID, e.IDs = "", nil
		v = newVersion(e, &s.widened)
		q = s.identities[v.id]
	}
	if len(s.identities)+len(s.replaced) >= s.limit && (q == nil || s.grows(q, v, e.IDs)) {
		return Change{Kind: Refused, Err: ErrFull}
	}
	if q == nil {
		q = &identity{}
		s.identities[v.id] = q
	}
	s.arrivals++
	v.arrival = s.arrivals
	return s.update(q, v, e.IDs)
}

// update gives an id a version, and works out again which of its relatives are outdated.
func (s *Store) update(q *identity, v *version, ids []string) Change {
	was, newest := q.shown(), q.current == nil || s.supersedes(v, q.current)
	if newest {
		if q.current != nil && q.current.updated == undated {
			s.replaced[q.current.fingerprint()] = struct{}{}
		}
		q.current = v
	}
	var affected []*identity
	if q.links != nil {
		affected = slices.Collect(q.relatives())
	}
	// A deletion needs only one id, and so does not end the event's other ids.
	if (v.exclusion != Deleted || v.listSum != 0) && (newest || q.listing == nil || v.updated != undated && compareAge(v, q.listing) > 0) {
		q.listing = v
		if q.setList(s.identitiesOf(ids, v.id)); q.links != nil {
			affected = slices.AppendSeq(affected, q.relatives())
		}
	}
	var others Change
	for _, other := range affected {
		shown := other.shown()
		other.hidden = other.isOutdated()
		if change := s.swap(shown, other.shown()); change.Altered() {
			if others.Kind != Revised && change.Kind == Removed {
				others = others.join(change, Removed)
			} else {
				others = others.join(change, Revised)
			}
		}
	}
	q.hidden = q.isOutdated()
	switch change := s.swap(was, q.shown()); {
	case !others.Altered():
		return change
	case change.Altered():
		return others.join(change, Revised)
	}
	return others
}

// identitiesOf returns the identities of an event's other ids, and makes those that are new.
func (s *Store) identitiesOf(ids []string, own string) (others []*identity) {
	for _, id := range ids {
		if id == "" || id == own {
			continue
		}
		if s.identities[id] == nil {
			s.identities[id] = &identity{}
		}
		others = append(others, s.identities[id])
	}
	return others
}

// grows reports whether a version under a known id would take more memory.
func (s *Store) grows(q *identity, v *version, ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id != "" && s.identities[id] == nil }) ||
		q.current != nil && q.current.updated == undated && v.updated == undated && s.supersedes(v, q.current)
}

// supersedes reports whether v, arriving now, is newer than the current version under its id.
func (s *Store) supersedes(v, current *version) bool {
	if v.updated != undated || current.updated != undated || v.stage() != current.stage() {
		return compareAge(v, current) > 0
	}
	if compareContent(v, current) == 0 {
		return v.listSum != 0 && v.listSum != current.listSum
	}
	_, seen := s.replaced[v.fingerprint()]
	return !seen
}

// swap puts v in the place of old. Either may be nil.
func (s *Store) swap(old, v *version) Change {
	if old == v {
		return Change{Kind: Repeated}
	}
	if old != nil {
		s.counts[old.exclusion]--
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
		return Change{Kind: Revised, Position: s.series.replace(old, v), From: min(old.days(), v.days()), To: max(old.days(), v.days())}
	case was:
		return Change{Kind: Removed, Position: s.series.remove(old), From: old.days(), To: old.days()}
	case !is:
		return Change{Kind: Excluded}
	}
	position, newest := s.series.add(v)
	change := Change{Kind: Inserted, Position: position, From: v.days(), To: v.days()}
	if newest {
		change.Kind = Appended
	}
	return change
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
