package forecast_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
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
		"is a lab model":         func(b *model.Bundle) { b.Catalog, b.Lab = nil, &model.LabManifest{} },
		"has no ETAS model":      func(b *model.Bundle) { b.Catalog = &model.CatalogManifest{} },
		`unknown feature "x9"`:   func(b *model.Bundle) { b.Catalog.Features[0] = "x9" },
		"the manifest names 1":   func(b *model.Bundle) { b.Catalog.Features = b.Catalog.Features[:1] },
		"the window is 1 events": func(b *model.Bundle) { b.Catalog.Window = 1 },
		"the horizon is -1 days": func(b *model.Bundle) { b.Catalog.HorizonDays = -1 },
		"must be from Mc":        func(b *model.Bundle) { b.Catalog.Magnitude = 1 },
		"parameter p is 0":       func(b *model.Bundle) { b.Catalog.ETAS.P = 0 },
		"the base rate is 2":     func(b *model.Bundle) { b.Catalog.BaseRate = 2 },
		"is out of range":        func(b *model.Bundle) { b.Catalog.TreesTerm.Weight = 1e9 },
		"SOUTH,NORTH":            func(b *model.Bundle) { b.Catalog.Region.Box.North = -99 },
		`lacks the file "trees`:  func(b *model.Bundle) { delete(b.Files, "trees.txt") },
		"trees.txt:":             func(b *model.Bundle) { b.Files["trees.txt"] = []byte("tree") },
		"background.json:":       func(b *model.Bundle) { b.Files["background.json"] = []byte("[") },
		"source 1 of the ETAS":   func(b *model.Bundle) { b.Files["background.json"] = []byte(`{"sources":[{"km":-1}]}`) },
	} {
		if _, err := loadEdited(t, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A background that loads must not make a region panic or publish a number that
// is no probability.
func FuzzBackground(f *testing.F) {
	f.Add(`{"tallies":[{"day":1,"events":5,"span_days":1}],"sources":[{"lat":-34,"lon":-71,"km":3,"weight":1}]}`)
	f.Add(`{"tallies":[{"day":-1e308,"events":1e308}],"sources":[{"lat":90,"lon":360,"km":1e5,"weight":1e9}]}`)
	events := simulated(f, 2028, 2030)
	f.Fuzz(func(t *testing.T, background string) {
		m, err := loadEdited(t, func(b *model.Bundle) { b.Files[model.CatalogBackgroundFile] = []byte(background) })
		if err != nil {
			return
		}
		if p := latest(t, restored(t, m, batch(events...))).Probability; p == nil || math.Abs(*p-0.5) > 0.5 {
			t.Errorf("the probability is %v", p)
		}
	})
}

// The file is the chile model of release 1, whose own rate model gave 0.07 after some M7s.
func TestAFormat1BundleKeepsItsBaseRateAndAnswersALargeEvent(t *testing.T) {
	bundle, err := model.ReadFile("testdata/chile-format-1.zip")
	if err != nil {
		t.Fatal(err)
	}
	m, err := forecast.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	var described strings.Builder
	m.Manifest().Describe(&described)
	if _, ok := m.Manifest().DailySkill(); ok || !strings.Contains(described.String(), "format 1") || !strings.Contains(described.String(), "0.116") {
		t.Errorf("its old scores must be shown as such, and not as a headline:\n%s", &described)
	}
	var events []catalog.Event
	for i := range 60 {
		events = append(events, quake(fmt.Sprint(i), date(2030).Add(time.Duration(i-61)*12*day), 4.4+float64(i%4)/10))
	}
	quiet := latest(t, restored(t, m, catalog.Batch{Events: events, Heartbeat: date(2030)}))
	if math.Abs(*quiet.Probability-*quiet.BaseRate) > 0.05 || quiet.TreesProbability == nil {
		t.Errorf("a quiet day gives %s", text(t, quiet))
	}
	for mag, least := range map[float64]float64{7: 0.6, 8: 0.93} {
		if p := latest(t, restored(t, m, batch(append(events, quake("large", date(2030), mag))...))); *p.Probability < least {
			t.Errorf("an M%g gives %g", mag, *p.Probability)
		}
	}
}

func TestAGenericModelNeedsNoTraining(t *testing.T) {
	bundle, err := forecast.GenericModel("new", chile(t).Region(), 5, 15)
	if err != nil {
		t.Fatal(err)
	}
	m, err := forecast.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	events := batch(simulated(t, 2020, 2030)...)
	generic, fitted := latest(t, restored(t, m, events)), latest(t, restored(t, chile(t), events))
	if ratio := *generic.Probability / *fitted.Probability; ratio < 0.5 || ratio > 2 || generic.BaseRate != nil || generic.TreesProbability != nil {
		t.Errorf("got %s, where the fitted model gives %g", text(t, generic), *fitted.Probability)
	}
	if _, err := forecast.GenericModel("new", chile(t).Region(), 1, 15); err == nil {
		t.Error("a magnitude under Mc was accepted")
	}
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
