package catalog_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/labquake/streamd/catalog"
)

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return epoch.Add(time.Duration(n) * time.Hour) }

func quake(id string, at int, mag float64, aliases ...string) catalog.Event {
	return catalog.Event{ID: id, IDs: aliases, Time: hour(at), Mag: mag}
}

func updated(e catalog.Event, at int) catalog.Event {
	e.Updated = hour(at)
	return e
}

func describe(s *catalog.Store) string {
	var parts []string
	for i := range s.Len() {
		parts = append(parts, fmt.Sprintf("%s:%v", s.At(i).ID, s.Mags()[i]))
	}
	return fmt.Sprint(parts)
}

func TestVersionsOfAnEvent(t *testing.T) {
	nan, deletion := math.NaN(), catalog.Event{ID: "a", Deleted: true}
	withdrawn := quake("a", 0, 5.6, "b")
	withdrawn.Deleted = true
	blast := updated(quake("a", 0, 4), 2)
	blast.Type = "quarry blast"
	tests := map[string]struct {
		events []catalog.Event
		want   string
		last   catalog.ChangeKind
	}{
		"no magnitude yet":      {[]catalog.Event{quake("a", 0, nan)}, "[]", catalog.Excluded},
		"magnitude comes":       {[]catalog.Event{quake("a", 0, nan), quake("a", 0, 4.2)}, "[a:4.2]", catalog.Appended},
		"unmeasured comes late": {[]catalog.Event{quake("a", 0, 4.2), quake("a", 0, nan)}, "[a:4.2]", catalog.Repeated},
		"zero and below":        {[]catalog.Event{quake("a", 0, 0), quake("b", 1, -1.6)}, "[a:0 b:-1.6]", catalog.Appended},
		"alias, undated":        {[]catalog.Event{quake("us1", 0, 5.1), quake("ci9", 0, 4.8, "us1"), quake("us1", 0, 5.1)}, "[ci9:4.8]", catalog.Repeated},
		"alias first":           {[]catalog.Event{quake("ci9", 0, 4.8, "us1"), quake("us1", 0, 5.1)}, "[ci9:4.8]", catalog.Repeated},
		"alias, dated": {
			[]catalog.Event{updated(quake("us1", 0, 5.1), 1), updated(quake("ci9", 0, 4.8, "us1"), 2), updated(quake("us1", 0, 5.1), 1)},
			"[ci9:4.8]", catalog.Repeated,
		},
		"two found to be one": {[]catalog.Event{quake("a", 0, 4), quake("b", 1, 5), quake("b", 1, 5, "a")}, "[b:5]", catalog.Removed},
		"split": {
			[]catalog.Event{updated(quake("a", 0, 6.5, "b"), 1), updated(quake("b", 1, 4), 3), updated(quake("a", 0, 6.5), 2)},
			"[a:6.5 b:4]", catalog.Inserted,
		},
		"split by one list": {
			[]catalog.Event{updated(quake("a", 0, 6.5, "b"), 1), updated(quake("b", 1, 4, "b"), 2)}, "[a:6.5 b:4]", catalog.Appended,
		},
		"split from an old version": {
			[]catalog.Event{updated(quake("b", 1, 4), 0), updated(quake("a", 0, 6.5, "b"), 1), updated(quake("a", 0, 6.5, "a"), 2)},
			"[a:6.5 b:4]", catalog.Revised,
		},
		"one of three is split off": {
			[]catalog.Event{updated(quake("a", 0, 5, "b", "c"), 1), updated(quake("b", 0, 6, "a"), 2), updated(quake("c", 1, 4, "c"), 3)},
			"[b:6 c:4]", catalog.Appended,
		},
		"deleted by another id": {[]catalog.Event{updated(quake("b", 0, 5, "a"), 1), updated(deletion, 2)}, "[]", catalog.Removed},
		"a deletion keeps the links": {
			[]catalog.Event{updated(quake("b", 0, 5), 0), updated(quake("a", 0, 5, "b"), 1), updated(deletion, 2)}, "[]", catalog.Removed,
		},
		"withdrawn beside the live origin": {[]catalog.Event{updated(quake("b", 0, 4.6, "a"), 1), updated(withdrawn, 1)}, "[b:4.6]", catalog.Repeated},
		"undated revision":                 {[]catalog.Event{quake("a", 0, 5), quake("a", 0, 4)}, "[a:4]", catalog.Revised},
		"replaced, sent again":             {[]catalog.Event{quake("a", 0, 5), quake("a", 0, 4), quake("a", 0, 5)}, "[a:4]", catalog.Repeated},
		"only the date is new":             {[]catalog.Event{updated(quake("a", 0, 5), 1), updated(quake("a", 0, 5), 2)}, "[a:5]", catalog.Repeated},
		"deleted, sent again":              {[]catalog.Event{quake("a", 0, 4), deletion, updated(quake("a", 0, 4), 9)}, "[]", catalog.Repeated},
		"deleted first":                    {[]catalog.Event{deletion, quake("a", 0, 4)}, "[]", catalog.Repeated},
		"restored later":                   {[]catalog.Event{updated(deletion, 1), updated(quake("a", 0, 4), 2)}, "[a:4]", catalog.Appended},
		"revised under Mc":                 {[]catalog.Event{updated(quake("a", 0, 4), 1), updated(quake("a", 0, -3), 2)}, "[]", catalog.Removed},
		"found to be a blast":              {[]catalog.Event{updated(quake("a", 0, 4), 1), blast}, "[]", catalog.Removed},
		"origin moves past one":            {[]catalog.Event{quake("a", 0, 4), quake("b", 1, 5), quake("a", 2, 4)}, "[b:5 a:4]", catalog.Revised},
		"late":                             {[]catalog.Event{quake("b", 1, 5), quake("a", 0, 4)}, "[a:4 b:5]", catalog.Inserted},
		"tied serial numbers":              {[]catalog.Event{quake("10", 0, 5), quake("9", 0, 4)}, "[9:4 10:5]", catalog.Inserted},
		"impossible":                       {[]catalog.Event{quake("a", 0, 42)}, "[]", catalog.Refused},
	}
	for name, test := range tests {
		s := catalog.NewStore(catalog.Region{Mc: -2})
		var last catalog.Change
		for _, e := range test.events {
			last = s.Apply(e)
		}
		if got := describe(s); got != test.want || last.Kind != test.last {
			t.Errorf("%s: got %s after change %d, want %s after %d", name, got, last.Kind, test.want, test.last)
		}
	}
}

func TestReusedIDNamesAnotherEvent(t *testing.T) {
	s := catalog.NewStore(catalog.Region{})
	for _, e := range []catalog.Event{quake("1", 0, 4), quake("1", 9000, 5), quake("1", 9000, 5), quake("1", 0, 4.1)} {
		s.Apply(e)
	}
	if !slices.Equal(s.Mags(), []float64{4.1, 5}) {
		t.Errorf("magnitudes %v", s.Mags())
	}
}

func TestSeisComPsOwnTypesAreNotEarthquakes(t *testing.T) {
	for name, want := range map[string]bool{"outside of network interest": false, "not locatable": false, "other": false, "induced earthquake": true} {
		if catalog.IsEarthquake(name) != want {
			t.Errorf("%q counts: %v", name, !want)
		}
	}
}

func TestRowsWithNoIDAreKnownAgain(t *testing.T) {
	s := catalog.NewStore(catalog.Region{})
	page := []catalog.Event{quake("", 0, 4), quake("", 0, 4.5), quake("", 1, 4)}
	for i, e := range slices.Concat(page, page) {
		if altered := s.Apply(e).Altered(); altered != (i < len(page)) {
			t.Errorf("row %d: altered is %v", i, altered)
		}
	}
}

func TestDeletionBringsAnOlderEventBack(t *testing.T) {
	s := catalog.NewStore(catalog.Region{})
	for i := range 52 {
		s.Apply(quake(strconv.Itoa(i), 24*i, 4))
	}
	x := catalog.NewExtractor(50, 0, nil)
	before := extract(x, s.Times(), s.Mags(), 51)[catalog.FeatureSpan]
	x.Invalidate(s.Apply(catalog.Event{ID: "30", Deleted: true}).Position)
	s.Apply(quake("30", 24*30, 4))
	if after := extract(x, s.Times(), s.Mags(), s.Len()-1)[catalog.FeatureSpan]; before != 49 || after != 50 {
		t.Errorf("the window spans %v days, then %v; want 49 and 50", before, after)
	}
}

func TestHistoricalYears(t *testing.T) {
	s := catalog.NewStore(catalog.Region{})
	for _, year := range []int{1700, 2020, 1600} {
		s.Apply(catalog.Event{Time: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), Mag: 8})
	}
	if times := s.Times(); times[1]-times[0] != 36525 || s.At(0).Time.Year() != 1600 || catalog.FromDays(times[1]).Year() != 1700 {
		t.Errorf("times %v, first %v", times, s.At(0).Time)
	}
}

// versions draws from few ids, times and dates, so that everything collides.
func versions(dated bool) *rapid.Generator[[]catalog.Event] {
	id := rapid.Map(rapid.IntRange(0, 24), strconv.Itoa)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) catalog.Event {
		e := quake(id.Draw(t, "id"), 9*rapid.IntRange(0, 8).Draw(t, "time"), rapid.SampledFrom([]float64{3, 4, 4.5, 5, 6, 2, math.NaN()}).Draw(t, "mag"))
		if rapid.IntRange(0, 9).Draw(t, "aliased") >= 7 {
			e.IDs = rapid.SliceOfN(id, 1, 2).Draw(t, "ids")
		}
		e.Deleted = rapid.IntRange(0, 9).Draw(t, "deleted") == 9
		if n := rapid.IntRange(0, 3).Draw(t, "updated"); n > 0 || dated && !e.Deleted {
			e.Updated = hour(n)
		}
		return e
	}), 1, 80)
}

func TestArrivalOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := versions(true).Draw(t, "events")
		shuffled := rapid.Permutation(slices.Concat(events, events[:len(events)/2])).Draw(t, "order")
		a, _ := catalog.Load(catalog.Region{Mc: 3}, events)
		b := catalog.NewStore(catalog.Region{Mc: 3})
		for _, e := range shuffled {
			b.Apply(e)
		}
		if describe(a) != describe(b) || !slices.Equal(a.Times(), b.Times()) || a.Count(catalog.Deleted) != b.Count(catalog.Deleted) {
			t.Fatalf("%s, but in another order %s", describe(a), describe(b))
		}
	})
}

func TestReportedChangesKeepAnExtractorRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, x := catalog.NewStore(catalog.Region{Mc: 3}), catalog.NewExtractor(3, 3, nil)
		var before []float64
		var shown []catalog.Event
		var changes []catalog.Change
		from := math.MaxInt
		for _, e := range versions(false).Draw(t, "events") {
			if change := s.Apply(e); change.Altered() {
				from, changes = min(from, change.Position), append(changes, change)
			}
			if rapid.Bool().Draw(t, "unread") {
				continue
			}
			times, mags := s.Times(), s.Mags()
			kept := min(from, len(before))
			if len(times) != s.Len() || !slices.IsSorted(times) || !slices.Equal(mags[:kept], before[:kept]) || from == math.MaxInt && kept != s.Len() {
				t.Fatalf("%v became %v, said to change from %d", before, mags, from)
			}
			x.Invalidate(from)
			if last := s.Len() - 1; !sameNumbers(extract(x, times, mags, last), extract(catalog.NewExtractor(3, 3, nil), times, mags, last)) {
				t.Fatal("the features differ from a fresh extractor's")
			}
			var now []catalog.Event
			for i := range s.Len() {
				now = append(now, s.At(i))
			}
			if was, is := untouched(shown, changes), untouched(now, changes); !slices.Equal(was, is) {
				t.Fatalf("outside the times of %v, %v became %v", changes, was, is)
			}
			before, from, shown, changes = slices.Clone(mags), math.MaxInt, now, nil
		}
	})
}

// untouched describes the events at whose times none of the changes is said to be.
func untouched(events []catalog.Event, changes []catalog.Change) (names []string) {
	for _, e := range events {
		if day := catalog.Days(e.Time); !slices.ContainsFunc(changes, func(c catalog.Change) bool { return c.From <= day && day <= c.To }) {
			names = append(names, fmt.Sprint(e.ID, " ", day, " ", e.Mag))
		}
	}
	return names
}

func manyEvents() []catalog.Event {
	times, mags := poisson(500_000, 128)
	events := make([]catalog.Event, len(times))
	for i := range events {
		events[i] = catalog.Event{ID: "us" + strconv.Itoa(1e7+i), Time: catalog.FromDays(times[i]), Updated: epoch, Mag: mags[i]}
	}
	return events
}

func BenchmarkLoad500000(b *testing.B) {
	events := manyEvents()
	for _, order := range []string{"oldest-first", "newest-first", "shuffled"} {
		b.Run(order, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s, _ := catalog.Load(catalog.Region{Mc: 3}, events)
				s.Times()
			}
		})
		if slices.Reverse(events); order == "newest-first" {
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		}
	}
}

// BenchmarkReviseIn500000 moves one event's origin, then computes the newest features.
func BenchmarkReviseIn500000(b *testing.B) {
	events := manyEvents()
	s, _ := catalog.Load(catalog.Region{Mc: 3}, events)
	x, row := catalog.NewExtractor(50, 3, nil), make([]float64, catalog.FeatureCount)
	x.Extract(row, s.Times(), s.Mags(), s.Len()-1)
	for _, back := range []int{100, 10_000, 499_000} {
		b.Run(fmt.Sprintf("%d-back", back), func(b *testing.B) {
			e := &events[len(events)-back]
			for b.Loop() {
				e.Time, e.Updated = e.Time.Add(time.Millisecond), e.Updated.Add(time.Second)
				x.Invalidate(s.Apply(*e).Position)
				x.Extract(row, s.Times(), s.Mags(), s.Len()-1)
			}
		})
	}
}
