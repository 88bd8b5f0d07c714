package forecast_test

import (
	"math"
	"strings"
	"testing"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/internal/num"
)

func loadEdited(t testing.TB, edit func(*model.Bundle)) (*forecast.Model, error) {
	t.Helper()
	bundle, err := builtin.Open("chile")
	if err != nil {
		t.Fatal(err)
	}
	edit(bundle)
	return forecast.NewModel(bundle)
}

// edited returns the chile model with a change to its bundle.
func edited(t testing.TB, edit func(*model.Bundle)) *forecast.Model {
	t.Helper()
	m, err := loadEdited(t, edit)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestADamagedBundleIsRefusedWithTheCause(t *testing.T) {
	for want, edit := range map[string]func(*model.Bundle){
		"is a lab model":           func(b *model.Bundle) { b.Catalog, b.Lab = nil, &model.LabManifest{} },
		"names no features":        func(b *model.Bundle) { b.Catalog = &model.CatalogManifest{} },
		`unknown feature "x9"`:     func(b *model.Bundle) { b.Catalog.Features[0] = "x9" },
		"the manifest names 1":     func(b *model.Bundle) { b.Catalog.Features = b.Catalog.Features[:1] },
		"the window is 1 events":   func(b *model.Bundle) { b.Catalog.Window = 1 },
		"the horizon is -1 days":   func(b *model.Bundle) { b.Catalog.HorizonDays = -1 },
		"must be from Mc":          func(b *model.Bundle) { b.Catalog.Magnitude = 1 },
		"ETAS p is 0":              func(b *model.Bundle) { b.Catalog.Rate.ETAS.P = 0 },
		"stack has 0 terms":        func(b *model.Bundle) { b.Catalog.Stack.Terms = nil },
		"term 1 of x6":             func(b *model.Bundle) { b.Catalog.X6.Terms[0].Weight = -1 },
		"rate model's magnitudes":  func(b *model.Bundle) { b.Catalog.Rate.Mc = -400 },
		"exponent must be":         func(b *model.Bundle) { b.Catalog.Scaling.Exponent = 0 },
		"SOUTH,NORTH":              func(b *model.Bundle) { b.Catalog.Region.Box.North = -99 },
		`lacks the file "trees`:    func(b *model.Bundle) { delete(b.Files, "trees.txt") },
		"trees.txt:":               func(b *model.Bundle) { b.Files["trees.txt"] = []byte("tree") },
		"background.json:":         func(b *model.Bundle) { b.Files["background.json"] = []byte("[") },
		"productivity is negative": func(b *model.Bundle) { b.Files["background.json"] = []byte(`{"typical":{"etas":-1}}`) },
	} {
		if _, err := loadEdited(t, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A background that loads must not make a region panic or publish a number that
// is no probability.
func FuzzBackground(f *testing.F) {
	f.Add(`{"tallies":[{"day":1,"events":5,"span_days":1}],"start":9000,"months":[{"omori":1,"etas":2}],"typical":{"omori":1,"etas":1}}`)
	f.Add(`{"start":-1e308,"months":[{"omori":1e308,"etas":1e308}],"typical":{"omori":1e308,"etas":1e308}}`)
	events := simulated(f, 2028, 2030)
	f.Fuzz(func(t *testing.T, background string) {
		m, err := chile(t).WithBackground([]byte(background))
		if err != nil {
			return
		}
		if p := latest(t, restored(t, m, batch(events...))).Probability; p == nil || math.Abs(*p-0.5) > 0.5 {
			t.Errorf("the probability is %v", p)
		}
	})
}

func TestFeatureSets(t *testing.T) {
	for set, want := range map[string]int{"ssf": 60, "positive": 62, "generic": 428, "all": 488} {
		names, err := forecast.FeatureSet(set)
		if _, unknown := forecast.Columns(names); err != nil || unknown != nil || len(names) != want {
			t.Errorf("%s: %d features (%v, %v), want %d", set, len(names), err, unknown, want)
		}
	}
	if _, err := forecast.FeatureSet("paper"); err == nil {
		t.Error("an unknown set gave no error")
	}
}

func TestRowPutsEachFeatureUnderItsName(t *testing.T) {
	times := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	mags := []float64{9, 4, 4.2, 4, 4.4, 4, 4, 4, 4, 4, 4}
	// The rises are 0.2 and 0.4, each after a day: Tinti and Mulargia's b, and 2 rises in 2 of 9 days.
	names, want := []string{"t_days", "x6", "b_positive", "a_positive", "maximum"}, []float64{9, 4.4, 10 * math.Log10(1.5), math.Log10(9), 4.4}
	columns, err := forecast.Columns(names)
	if err != nil {
		t.Fatal(err)
	}
	x := forecast.NewExtractor(10, 4, columns, nil)
	if x.Row(times[:10], mags[:10]) != nil {
		t.Error("a row came before the window was full")
	}
	for i, got := range num.Pick(nil, x.Row(times, mags), columns) {
		if math.Abs(got-want[i]) > 1e-9 {
			t.Errorf("%s is %g, want %g", names[i], got, want[i])
		}
	}
}
