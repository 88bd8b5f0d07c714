package catalog_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv"
)

// readRows returns a CSV file's rows by column name.
func readRows(t *testing.T, path string) []map[string]string {
	t.Helper()
	header, records := testenv.ReadCSV(t, path)
	var rows []map[string]string
	for _, record := range records {
		row := map[string]string{}
		for i, name := range header {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func number(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

func loadFile(t *testing.T, path string, region catalog.Region) *catalog.Store {
	t.Helper()
	b, err := format.ReadFile(path, format.Options{})
	if err != nil || len(b.Rejected) > 0 {
		t.Fatal(err, b.Rejected)
	}
	s, err := catalog.Load(region, b.Events)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// checkRow compares event i with the features that want has.
func checkRow(t *testing.T, x *catalog.Extractor, times, mags []float64, i int, want map[string]string, tolerance float64) {
	t.Helper()
	got := make([]float64, catalog.FeatureCount)
	x.Extract(got, times, mags, i)
	compared := 0
	for k, name := range featureNames {
		text, ok := want[name]
		if !ok {
			continue
		}
		compared++
		w := number(text)
		allowed := tolerance * (math.Abs(w) + 1e-2)
		if digits, _, ok := strings.Cut(strings.ToLower(text), "e"); ok && len(digits) <= len("5.89") {
			allowed = 0.005 * math.Abs(w) // the published table rounds its extremes to three digits
		}
		if math.IsNaN(w) != math.IsNaN(got[k]) || math.Abs(got[k]-w) > allowed {
			t.Fatalf("event %d: %s is %v, want %v", i, name, got[k], w)
		}
	}
	if compared < 29 {
		t.Fatalf("only %d features have expected values", compared)
	}
}

var featureNames = catalog.FeatureNames()

// The values are bench/reference/catalog_features.py's, by scripts/fixtures/seismic_features.py.
func TestFeaturesMatchTheReferenceOnSimulatedEvents(t *testing.T) {
	var times, mags []float64
	for _, row := range readRows(t, "testdata/events.csv") {
		times, mags = append(times, number(row["day"])), append(mags, number(row["mag"]))
	}
	for _, row := range readRows(t, "testdata/features.csv") {
		x := catalog.NewExtractor(int(number(row["window"])), 2.3, nil)
		checkRow(t, x, times, mags, int(number(row["event"])), row, 1e-8)
	}
}

func TestFeaturesMatchTheReferenceOnCentralChile(t *testing.T) {
	region := catalog.Region{
		Box: &catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70},
		Mc:  3.4, From: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	s := loadFile(t, testenv.Shared(t, "data/catalog/chile_usgs_1970_2019.csv"), region)
	if s.Len() != 7957 {
		t.Fatalf("%d events, want 7957", s.Len())
	}
	position := map[string]int{}
	for i := range s.Len() {
		position[s.At(i).ID] = i
	}
	x := catalog.NewExtractor(catalog.DefaultWindow, region.Mc, nil)
	for _, row := range readRows(t, testenv.Shared(t, "data/catalog/chile_central.expected.csv")) {
		checkRow(t, x, s.Times(), s.Mags(), position[row["id"]], row, 1e-6)
	}
}

// The values are those published by Asim et al. (2018). Their events have whole
// days, so this also needs equal rows to be kept, and in their order.
func TestFeaturesMatchThePublishedHinduKushTable(t *testing.T) {
	s := loadFile(t, testenv.Shared(t, "data/catalog/hindukush_events.csv"), catalog.Region{Mc: 4})
	x := catalog.NewExtractor(catalog.DefaultWindow, 4, nil)
	for _, row := range readRows(t, testenv.Shared(t, "data/catalog/hindukush.expected.csv")) {
		checkRow(t, x, s.Times(), s.Mags(), int(number(row["event"])), row, 1e-6)
	}
}

// poisson draws events of M3 and up, with b = 1, in bins of 0.1.
func poisson(n int, perDay float64) (times, mags []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	day := 10000.0
	for range n {
		day += random.ExpFloat64() / perDay
		times, mags = append(times, day), append(mags, 3+math.Floor(10*random.ExpFloat64()*math.Log10E)/10)
	}
	return times, mags
}

func extract(x *catalog.Extractor, times, mags []float64, i int) []float64 {
	row := make([]float64, catalog.FeatureCount)
	x.Extract(row, times, mags, i)
	return row
}

func sameNumbers(a, b []float64) bool { return slices.Compare(a, b) == 0 }

func TestUndefinedFeaturesAreNaN(t *testing.T) {
	times, _ := poisson(60, 1)
	mags := slices.Repeat([]float64{2.3}, 60)
	x := catalog.NewExtractor(50, 2.3, nil)
	if row := extract(x, times, mags, 55); !math.IsNaN(row[catalog.FeatureB]) || row[catalog.FeatureX6] != 2.3 {
		t.Errorf("50 equal magnitudes: b %v, x6 %v", row[catalog.FeatureB], row[catalog.FeatureX6])
	}
	row := make([]float64, catalog.FeatureCount)
	if x.Extract(row, times, mags, 49) || !math.IsNaN(row[catalog.FeatureSpan]) {
		t.Error("the 50th event has no background, and so no features")
	}
}

func TestLaterEventsChangeNoFeature(t *testing.T) {
	times, mags := poisson(300, 5)
	whole := catalog.NewExtractor(50, 3, catalog.NewBackground(times))
	for i := len(times) - 1; i >= 0; i -= 7 {
		if !sameNumbers(extract(whole, times, mags, i), extract(catalog.NewExtractor(50, 3, nil), times[:i+1], mags[:i+1], i)) {
			t.Fatalf("event %d depends on what follows it", i)
		}
	}
}

func TestBackgroundStandsInForTheHistory(t *testing.T) {
	times, mags := poisson(20000, 3)
	last := len(times) - 1
	want := extract(catalog.NewExtractor(50, 3, nil), times, mags, last)
	for name, history := range map[string][]float64{"before": times[:19000], "overlapping": times} {
		x := catalog.NewExtractor(50, 3, catalog.NewBackground(history))
		got := extract(x, times[last-60:], mags[last-60:], 60)
		for _, feature := range []string{"z", "beta"} {
			if k := slices.Index(featureNames, feature); !(math.Abs(got[k]-want[k]) < 0.05) {
				t.Errorf("history %s: %s is %v, and %v from every event", name, feature, got[k], want[k])
			}
		}
	}
}

// The simulation's own b and rate are the expected values.
func TestPositiveEstimatorsSeeThroughMissedAftershocks(t *testing.T) {
	times, mags := poisson(60000, 10)
	var seenTimes, seenMags []float64
	for i, m := range mags {
		if n := len(seenMags); n == 0 || m >= seenMags[n-1] || times[i]-seenTimes[n-1] > 0.2 {
			seenTimes, seenMags = append(seenTimes, times[i]), append(seenMags, m)
		}
	}
	if len(seenMags) > len(mags)*7/10 {
		t.Fatal("too few events are hidden to test anything")
	}
	if b := catalog.BPositive(seenMags, 0.1, 0.1); math.Abs(b-1) > 0.03 {
		t.Errorf("b-positive is %v, want 1", b)
	}
	if a, want := catalog.APositive(times, mags, 0.1, 0.1), math.Log10(60000); math.Abs(a-want) > 0.02 {
		t.Errorf("a-positive of the complete catalogue is %v, want %v", a, want)
	}
	if a, plain := catalog.APositive(seenTimes, seenMags, 0.1, 0.1), math.Log10(float64(len(seenMags))); a <= plain {
		t.Errorf("a-positive is %v, no more than the plain count's %v", a, plain)
	}
	if flat := []float64{3, 3, 3}; !math.IsNaN(catalog.BPositive(flat, 0.1, 0.1)) || !math.IsNaN(catalog.APositive(times[:3], flat, 0.1, 0.1)) {
		t.Error("with no rise there is no estimate")
	}
}

func BenchmarkExtract(b *testing.B) {
	times, mags := poisson(100_000, 128)
	x, row, i := catalog.NewExtractor(50, 3, nil), make([]float64, catalog.FeatureCount), 50
	b.ReportAllocs()
	for b.Loop() {
		x.Extract(row, times, mags, i)
		if i++; i == len(times) {
			i = 50
			x.Invalidate(0)
		}
	}
}
