package history

import (
	"context"
	"slices"
	"sync"
)

const (
	// maxUnsaved entries may wait. With more, the next record is a copy of the whole track.
	maxUnsaved = 2048
	// maxAdditions records of entries may follow a copy, which bounds the work of loading.
	maxAdditions = 120
)

// record is either a copy of a track, or the entries since the record before.
type record struct {
	// Session is when the daemon that wrote it started.
	Session float64
	Track   *track
	Entries []entry
}

// replay returns the track that records make. Unreadable ones are passed over, and reported as damage.
func replay(records [][]byte) (t *track, damage error) {
	t = newTrack()
	var session float64
	for _, data := range records {
		var r record
		switch unreadable := decode(data, &r); {
		case unreadable != nil:
			damage = unreadable
		case r.Track != nil && !r.Track.Curve.isValid():
			damage = errUnreadable
		case r.Track != nil:
			t, session = r.Track, r.Session
		case session == 0 || session == r.Session: // not from an owner that had been replaced
			session = r.Session
			for i := range r.Entries {
				t.apply(&r.Entries[i])
			}
		}
	}
	return t, damage
}

// journal is a track that this instance serves, with what is still to be saved of it.
type journal struct {
	path []string

	mu        sync.Mutex
	track     *track // nil until the stored one has been loaded
	unsaved   []entry
	needsCopy bool
	additions int
	// missed counts the rounds of statuses since the stream was last heard of.
	missed int

	// The channel's last status.
	counts [len(counters)]int64
	stale  bool
	// A rig's countdown takes its failures and its seconds from one channel.
	lead lead
}

// add is called with the mutex held.
func (j *journal) add(e *entry) {
	j.missed = 0
	if len(j.unsaved) >= maxUnsaved {
		j.unsaved, j.needsCopy = slices.Delete(j.unsaved, 0, maxUnsaved/4), true
	}
	j.unsaved = append(j.unsaved, *e)
	if j.track != nil {
		j.track.apply(e)
	}
}

// load puts the stored track before the entries that have come so far.
func (j *journal) load(ctx context.Context, store Store, session float64) error {
	records, err := store.ChartRecords(ctx, j.path...)
	if err != nil {
		return err
	}
	t, damage := replay(records)
	if len(t.Curve.Times) > 0 {
		t.resumed = session
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range j.unsaved {
		t.apply(&j.unsaved[i])
	}
	j.track, j.needsCopy = t, true
	return damage
}

func (j *journal) isLoaded() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.track != nil
}

// isDue reports whether there is something to save. A stream that was missing from the last
// statuses may have a new owner, whose records must not be replaced.
func (j *journal) isDue() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	// A copy made before the first window would not show that the track had been left.
	return j.track != nil && len(j.unsaved) > 0 && j.missed == 0 && j.track.resumed == 0
}

// save must not be called concurrently, nor unless the journal is loaded.
func (j *journal) save(ctx context.Context, store Store, session float64) error {
	j.mu.Lock()
	r := record{Session: session, Entries: j.unsaved}
	j.additions++
	if j.needsCopy || j.additions > maxAdditions {
		r, j.additions = record{Session: session, Track: j.track.clone()}, 0
	}
	j.unsaved, j.needsCopy = make([]entry, 0, min(len(j.unsaved), 32)), false
	j.mu.Unlock()

	err := store.AppendChart(ctx, encode(&r), r.Track != nil, j.path...)
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.needsCopy = true
		j.unsaved = append(j.unsaved, entry{Kind: failuresEntry}) // changes nothing, and makes the journal due
	}
	return err
}

// clone lets a track be encoded without holding up its channel.
func (t *track) clone() *track {
	c := *t
	c.Curve.Times, c.Curve.Columns = slices.Clone(t.Curve.Times), slices.Clone(t.Curve.Columns)
	for i, column := range c.Curve.Columns {
		c.Curve.Columns[i].Values = slices.Clone(column.Values)
	}
	c.Spans, c.Notes = slices.Clone(t.Spans), slices.Clone(t.Notes)
	c.Cycles.Closed, c.Cycles.Open = slices.Clone(t.Cycles.Closed), slices.Clone(t.Cycles.Open)
	return &c
}
