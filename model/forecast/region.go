package forecast

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/wire"
)

const (
	// maxLead is how long after its receipt an event or heartbeat may be dated.
	maxLead = time.Hour
	// maxLiveLag is how long after the feed's clock a forecast may be issued and
	// still be live. Some feeds send no heartbeats and report hours late.
	maxLiveLag = 24 * time.Hour
	// historyAge is the age from which a new event is no late report, but history being loaded.
	historyAge = 30 * 24 * time.Hour
)

// Result is one forecast. It is valid until the region is next used.
type Result struct {
	Prediction wire.CatalogPrediction
	// Event is the new event that caused the forecast, if one did.
	Event *catalog.Event
	// Features are those of the newest event; nil until the window is full.
	FeatureNames []string
	Features     []float64
}

// Region holds one region's events and forecasts from them. The forecast depends
// on the set of events and heartbeats received, not on their order or batching.
// It is not safe for concurrent use.
type Region struct {
	name      string
	model     *Model
	store     *catalog.Store
	extractor *Extractor
	rates     *Rates

	clock    time.Time // the newest event or heartbeat
	received time.Time // of the last batch that changed anything
	loading  bool      // the last change added history, so more is likely on its way
	window   windowView
	result   Result
	current  bool // result is of the present events and clock
	// unexplained skips the drivers, which cost more than the rest of a forecast.
	unexplained bool
}

// NewRegion returns a region with no events.
func NewRegion(name string, m *Model) *Region {
	c := m.manifest
	return &Region{
		name:      name,
		model:     m,
		store:     catalog.NewStore(m.Region()),
		extractor: NewExtractor(c.Window, c.Region.Mc, append([]int{featureBPositive}, m.columns...), m.background.Tallies),
		rates:     NewRates(c.Rate, c.HorizonDays, m.background),
	}
}

// Screen moves the events and heartbeat dated over an hour after their receipt
// to Rejected: one of them would hold the feed's clock in the future for ever,
// and a version from the future could never be revised.
// It does not change b's slices.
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
	early := func(e catalog.Event) bool { return e.Time.After(limit) || e.Updated.After(limit) }
	if slices.ContainsFunc(b.Events, early) {
		b.Events = slices.DeleteFunc(slices.Clone(b.Events), func(e catalog.Event) bool {
			if e.Time.After(limit) {
				reject(e.ID, "it", e.Time)
			} else if early(e) {
				reject(e.ID, "its update", e.Updated)
			}
			return early(e)
		})
	}
	return b
}

// Apply takes a screened batch in time order. It emits a forecast for each event
// that extends the region, and at most one more: for late events, revisions and
// deletions, for a heartbeat that advances the clock, or for a live event outside
// the region that does. With emit nil it computes nothing, to restore quickly.
//
// It returns the first event that the store refused, and applies all the others.
func (r *Region) Apply(b catalog.Batch, received time.Time, emit func(*Result)) (refused error) {
	owed := false
	events := inTimeOrder(b.Events)
	for i := range events {
		e := &events[i]
		change := r.store.Apply(*e)
		if change.Err != nil {
			if refused == nil {
				refused = fmt.Errorf("event %q: %w", e.Key(), change.Err)
			}
			continue
		}
		advanced := r.advance(e.Time, received)
		if change.Altered() {
			r.invalidate(change.Position, received)
			isNew := change.Kind == catalog.Appended || change.Kind == catalog.Inserted
			r.loading = isNew && e.Time.Before(received.Add(-historyAge))
		}
		if change.Kind == catalog.Appended && emit != nil {
			emit(r.forecast(e))
			owed = false
		} else if change.Altered() || advanced && !r.isBackfill() {
			owed = true
		}
	}
	if beat := r.advance(b.Heartbeat, received); (beat || owed) && emit != nil && !r.clock.IsZero() {
		emit(r.forecast(nil))
	}
	return refused
}

// inTimeOrder is [catalog.Sort] without changing the caller's events.
func inTimeOrder(events []catalog.Event) []catalog.Event {
	if !slices.IsSortedFunc(events, catalog.Compare) {
		events = slices.Clone(events)
		catalog.Sort(events)
	}
	return events
}

// advance moves the clock forward to t, and reports whether it moved.
func (r *Region) advance(t, received time.Time) bool {
	if t = t.Truncate(time.Microsecond); !t.After(r.clock) {
		return false
	}
	r.clock, r.received, r.current, r.loading = t.UTC(), received, false, false
	return true
}

func (r *Region) invalidate(position int, received time.Time) {
	r.extractor.ssf.Invalidate(position)
	r.rates.invalidate(position)
	r.received, r.current, r.window.current = received, false, false
}

func (r *Region) isBackfill() bool {
	return r.loading || r.clock.Before(r.received.Add(-maxLiveLag))
}

// Latest returns the forecast as of the feed's clock, or false if nothing has
// set the clock yet.
func (r *Region) Latest() (*Result, bool) {
	if r.clock.IsZero() {
		return nil, false
	}
	if !r.current {
		r.forecast(nil)
	}
	return &r.result, true
}

// Status returns what the region knows of its own state, dated by the feed's clock.
func (r *Region) Status() wire.CatalogStatus {
	s := wire.CatalogStatus{
		Envelope: r.envelope(), Region: r.name, Model: r.model.name,
		Clock: r.clock, Events: r.store.Len(), Excluded: r.store.Count(catalog.NotEarthquake),
	}
	if skill, ok := r.model.manifest.DailySkill(); ok {
		s.HeldOutSkill = wire.Number(skill)
	}
	return s
}

// Outcome reports whether an event of the magnitude came within the days after
// from. It is known only once the feed's clock has passed them all: scoring
// hits early and misses late would flatter a forecast.
func (r *Region) Outcome(from time.Time, magnitude, days float64) (happened, known bool) {
	start := catalog.Days(from)
	if r.clock.IsZero() || catalog.Days(r.clock) < start+days {
		return false, false
	}
	times := r.store.Times()
	after := func(day float64) int { return sort.Search(len(times), func(i int) bool { return times[i] > day }) }
	reaches := func(mag float64) bool { return mag >= magnitude-catalog.Tolerance }
	return slices.ContainsFunc(r.store.Mags()[after(start):after(start+days)], reaches), true
}

// Newest returns up to n of the region's newest events, oldest first.
func (r *Region) Newest(n int) []catalog.Event {
	first := max(0, r.store.Len()-n)
	events := make([]catalog.Event, r.store.Len()-first)
	for i := range events {
		events[i] = r.store.At(first + i)
	}
	return events
}
