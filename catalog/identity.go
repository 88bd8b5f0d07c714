package catalog

import (
	"iter"
	"slices"
)

// maxListers is how many events may list one id as theirs. Past that, the id is
// surely a placeholder, and further events are not linked by it.
const maxListers = 16

// identity is one id, and the newest version that came under it. Versions are never
// merged for good, because an agency may split an event that it had wrongly merged.
type identity struct {
	current *version // nil if the id has only been listed by others
	listing *version // the version that gave links.lists
	links   *links   // nil for most events
	hidden  bool     // a newer version, under another id, is of the same event
}

type links struct {
	lists    []*identity // the other ids of this event
	listedBy []*identity
}

func (q *identity) linked() *links {
	if q.links == nil {
		q.links = &links{}
	}
	return q.links
}

// shown returns the version that stands for the event, if that is this id's.
func (q *identity) shown() *version {
	if q.hidden {
		return nil
	}
	return q.current
}

// setList replaces the other ids that q lists.
func (q *identity) setList(others []*identity) {
	if q.links == nil && len(others) == 0 {
		return
	}
	for _, other := range q.linked().lists {
		other.links.listedBy = slices.DeleteFunc(other.links.listedBy, func(lister *identity) bool { return lister == q })
	}
	q.links.lists = nil
	for _, other := range others {
		if l := other.linked(); other != q && len(l.listedBy) < maxListers && !slices.Contains(l.listedBy, q) {
			l.listedBy, q.links.lists = append(l.listedBy, q), append(q.links.lists, other)
		}
	}
}

// relatives yields the other identities that have a version and share an id with q. Some come twice.
func (q *identity) relatives() iter.Seq[*identity] {
	return func(yield func(*identity) bool) {
		if q.links == nil {
			return
		}
		for _, shared := range append([]*identity{q}, q.links.lists...) {
			for _, other := range append([]*identity{shared}, shared.links.listedBy...) {
				if other != q && other.current != nil && !yield(other) {
					return
				}
			}
		}
	}
}

// isOutdated reports whether a newer version, under another id, is of the same event as q.
func (q *identity) isOutdated() bool {
	if q.links == nil {
		return false
	}
	for other := range q.relatives() {
		// The newer version's list decides: one that leaves q out has been split from it.
		split := other.current.listSum != 0 && slices.Contains(q.links.lists, other) && !slices.Contains(other.links.lists, q)
		if !split && compareAcrossIDs(other.current, q.current) > 0 {
			return true
		}
	}
	return false
}
