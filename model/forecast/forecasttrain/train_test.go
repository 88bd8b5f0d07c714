package forecasttrain

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast"
)

func year(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }

func defaultConfig() Config {
	return Config{Target: Target{Name: "test", Magnitude: 5, HorizonDays: 15}, Windows: []int{50}, Set: "ssf", Seed: 1}
}

func etasAlone() Config { return Config{Target: defaultConfig().Target, Set: NoTrees} }

func simulate(t testing.TB, from, to int, change func(*sim.CatalogConfig)) []catalog.Event {
	t.Helper()
	c := sim.DefaultCatalogConfig(year(from), year(to))
	if change != nil {
		change(&c)
	}
	events, err := sim.Catalog(c)
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func dataOf(t testing.TB, region catalog.Region, events []catalog.Event) *Data {
	t.Helper()
	store, err := catalog.Load(region, events)
	if err != nil {
		t.Fatal(err)
	}
	return NewData("test", store, catalog.Batch{Events: events})
}

func train(t testing.TB, d *Data, c Config) *Trained {
	t.Helper()
	trained, err := Train(context.Background(), d, c)
	if err != nil {
		t.Fatal(err)
	}
	return trained
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains a model")
	}
}

var anyM4 = catalog.Region{Mc: 4}

var shared struct {
	once    sync.Once
	events  []catalog.Event
	trained *Trained
}

// clustered returns 30 simulated years, and a model of the first 20.
func clustered(t *testing.T) ([]catalog.Event, *Trained) {
	t.Helper()
	skipIfShort(t)
	shared.once.Do(func() {
		shared.events = simulate(t, 1990, 2020, func(c *sim.CatalogConfig) { c.ETAS.Mu, c.ETAS.K, c.ETAS.C, c.ETAS.P = 0.04, 0.085, 1, 1.5 })
		shared.trained = train(t, dataOf(t, catalog.Region{Mc: 4, To: year(2010)}, shared.events), defaultConfig())
	})
	if shared.trained == nil {
		t.Fatal("training failed in an earlier test")
	}
	return shared.events, shared.trained
}

func TestClusteredCatalogueGivesSkillOnLaterYears(t *testing.T) {
	events, trained := clustered(t)
	d := dataOf(t, anyM4, events)
	e, err := Evaluate(t.Context(), trained.Bundle, d, UnseenFrom(trained.Bundle.Catalog, d))
	if err != nil {
		t.Fatal(err)
	}
	if e.InSample || trained.HeldOut.InSample || e.Scores.From.Before(year(2010)) {
		t.Errorf("scores from %s are not held out", e.Scores.From)
	}
	if skill := e.Scores.PerEvent.Served.BrierSkill; skill.Value < 0.02 {
		t.Errorf("the skill per event is %s", skill)
	}
	if whole, err := Evaluate(t.Context(), trained.Bundle, d, time.Time{}); err != nil || !whole.InSample || !strings.Contains(whole.Standing(), "IN SAMPLE") {
		t.Errorf("scores on the training years are not marked as such (%v)", err)
	}
}

func TestRecentEventsYearsAfterTheBundleGiveNearlyTheWholeHistorysForecast(t *testing.T) {
	events, trained := clustered(t)
	m, err := forecast.NewModel(trained.Bundle)
	if err != nil {
		t.Fatal(err)
	}
	between := func(from, to time.Time) float64 {
		r := forecast.NewRegion(m)
		outside := func(e catalog.Event) bool { return e.Time.Before(from) || e.Time.After(to) }
		if err := r.Apply(catalog.Batch{Events: slices.DeleteFunc(slices.Clone(events), outside), Heartbeat: to}, to, nil); err != nil {
			t.Fatal(err)
		}
		result := r.Forecast()
		if !result.Ready {
			t.Fatalf("still warming on %s", to)
		}
		return result.Probability
	}
	var differences []float64
	for y := 2012; y <= 2020; y++ {
		differences = append(differences, math.Abs(between(year(y).AddDate(0, -9, 0), year(y))-between(time.Time{}, year(y))))
	}
	// The worst may follow a large event that neither the bundle nor the feed holds.
	if slices.Sort(differences); differences[6] > 0.02 || differences[8] > 0.1 {
		t.Errorf("nine months and the whole history differ by %.3f", differences)
	}
}

// Whatever comes late in the test period, every choice and every held-out
// forecast before it must stay as it was.
func TestTheTestPeriodReachesNoChoiceAndNoEarlierForecast(t *testing.T) {
	events, want := clustered(t)
	changed, from := slices.Clone(events), catalog.FromDays(want.HeldOut.Forecasts[len(want.HeldOut.Forecasts)/2].Day)
	for i, e := range changed {
		if e.Time.After(from) {
			changed[i].Mag = 4 + math.Mod(e.Mag*7, 2)
		}
	}
	got := train(t, dataOf(t, catalog.Region{Mc: 4, To: year(2010)}, changed), defaultConfig())
	if a, b := got.Bundle.Catalog, want.Bundle.Catalog; *a.Training.Trees != *b.Training.Trees || !slices.Equal(a.Features, b.Features) {
		t.Errorf("chose %v and %v, then %v and %v", *b.Training.Trees, b.Features, *a.Training.Trees, a.Features)
	}
	compared := 0
	for i, f := range want.HeldOut.Forecasts {
		if f.Day+15 < catalog.Days(from) {
			if compared++; got.HeldOut.Forecasts[i] != f {
				t.Fatalf("forecast %d was %+v and is %+v", i, f, got.HeldOut.Forecasts[i])
			}
		}
	}
	if compared < 100 || got.Bundle.Catalog.BaseRate == want.Bundle.Catalog.BaseRate {
		t.Errorf("%d forecasts were compared; the last refit must see the change", compared)
	}
}

func TestPoissonCatalogueGivesTheBaseRate(t *testing.T) {
	skipIfShort(t)
	// It has no event over M6, which the model would answer whatever it had learned.
	events := simulate(t, 1980, 2020, func(c *sim.CatalogConfig) { c.ETAS.K, c.ETAS.Magnitudes.Max = 0, 6 })
	c := defaultConfig()
	c.Windows, c.Set = []int{25, 50}, "positive"
	e := train(t, dataOf(t, anyM4, events), c).HeldOut
	if want := 1 - math.Exp(-0.15*(0.1-0.01)/0.99*15); math.Abs(e.BaseRate-want) > 0.05 {
		t.Errorf("the base rate is %g, want about %g", e.BaseRate, want)
	}
	if auc := e.Scores.PerEvent.Served.AUC; auc.Low > 0.5 || auc.High < 0.5 {
		t.Errorf("the AUC is %s", auc)
	}
	for _, f := range e.Forecasts {
		if math.Abs(f.Served-e.BaseRate) > 0.05 {
			t.Fatalf("a forecast is %g, against a base rate of %g", f.Served, e.BaseRate)
		}
	}
}

func TestCentralChileOnThePapersSplit(t *testing.T) {
	skipIfShort(t)
	b, err := format.ReadFile(testenv.Shared(t, "data/catalog/chile_usgs_1970_2019.csv"), format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	region := catalog.Region{Box: &catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70}, Mc: 3.4, From: year(1980)}
	s := train(t, dataOf(t, region, b.Events), defaultConfig()).HeldOut.Scores
	for name, c := range map[string]struct {
		got   *model.Estimate
		least float64
	}{
		"trees' AUC per event": {s.PerEvent.Trees.AUC, 0.82}, // the paper's figure
		"AUC per event":        {s.PerEvent.Served.AUC, 0.88},
		"AUC per day":          {s.PerDay.Served.AUC, 0.69},
		"Brier skill per day":  {s.PerDay.Served.BrierSkill, 0.12},
	} {
		if c.got.Value < c.least {
			t.Errorf("the %s is %s, want %g or more", name, c.got, c.least)
		}
	}
}

func TestTrainSaysWhatItLacks(t *testing.T) {
	d := dataOf(t, anyM4, simulate(t, 2000, 2010, nil))
	for want, change := range map[string]func(*Config){
		"the window is 3 events":    func(c *Config) { c.Windows = []int{50, 3} },
		"must be from Mc":           func(c *Config) { c.Magnitude = 3 },
		"the horizon is NaN":        func(c *Config) { c.HorizonDays = math.NaN() },
		`unknown feature set "mel"`: func(c *Config) { c.Set = "mel" },
	} {
		c := defaultConfig()
		change(&c)
		if _, err := Train(t.Context(), d, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := Fit(t.Context(), dataOf(t, anyM4, simulate(t, 2000, 2010, nil)[:4]), etasAlone()); !errors.Is(err, ErrTooFewEvents) {
		t.Errorf("got %v for four events", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, d, defaultConfig()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after an interrupt", err)
	}
}

func TestTooLittleForTreesStillGivesAModelThatAnswers(t *testing.T) {
	events := simulate(t, 2000, 2010, nil)
	placeless, onePlace := slices.Clone(events[:30]), slices.Clone(events[:30])
	for i := range placeless {
		placeless[i].Latitude, placeless[i].Longitude = math.NaN(), math.NaN()
		onePlace[i].Latitude, onePlace[i].Longitude = 0, 0
	}
	for name, c := range map[string]struct {
		events          []catalog.Event
		magnitude, days float64
		why             error
	}{
		"six events":       {events[:6], 5, 15, ErrTooFewEvents},
		"no places":        {placeless, 5, 15, ErrTooFewEvents},
		"one place":        {onePlace, 5, 15, ErrTooFewEvents},
		"no M5":            {slices.DeleteFunc(slices.Clone(events), func(e catalog.Event) bool { return e.Mag >= 5 }), 5, 15, ErrNeverHappens},
		"a certain target": {events, 4, 200, ErrAlwaysHappens},
		"a long horizon":   {events, 5, 3000, ErrTooShort},
	} {
		config := defaultConfig()
		config.Magnitude, config.HorizonDays = c.magnitude, c.days
		trained := train(t, dataOf(t, anyM4, c.events), config)
		if _, scored := trained.Bundle.Catalog.DailySkill(); scored || !errors.Is(trained.WhyNoTrees, c.why) {
			t.Errorf("%s: it is scored (%t), and has no trees because of %v", name, scored, trained.WhyNoTrees)
		}
		m, err := forecast.NewModel(trained.Bundle)
		if err != nil {
			t.Fatal(err)
		}
		large := c.events[0]
		large.ID, large.Time, large.Mag = "large", year(2010), 7
		r := forecast.NewRegion(m)
		if err := r.Apply(catalog.Batch{Events: append(slices.Clip(c.events), large)}, large.Time, nil); err != nil {
			t.Fatal(err)
		}
		if p := r.Forecast().Table[0][2]; !(p >= 0.6) || m.Region().HasArea() == strings.Contains(name, "place") {
			t.Errorf("%s: an M7 gives %g in the region %s", name, p, m.Region())
		}
	}
}

func TestScoresSayWhatCouldMislead(t *testing.T) {
	skipIfShort(t)
	early := simulate(t, 1980, 2005, nil)
	late := simulate(t, 2005, 2020, func(c *sim.CatalogConfig) { c.Seed, c.ETAS.Mu = 2, 0.6 })
	events := slices.DeleteFunc(slices.Concat(early, late), func(e catalog.Event) bool { return e.Time.Year() == 2012 || e.Time.Year() == 2013 })
	for i := range events {
		events[i].MagType = []string{"mb", "Mww", "mwc", "mb"}[i%4]
	}
	c := etasAlone()
	c.TestFrom = year(2005)
	e := train(t, dataOf(t, anyM4, events), c).HeldOut
	var text strings.Builder
	e.Scores.Describe(&text)
	for _, want := range []string{"base rate drifted", "has holes", "(mb 50%, mw 50%)", "independent episodes", "M6+ in 30 d", "95% range held"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the scores lack %q:\n%s", want, &text)
		}
	}
	if slices.ContainsFunc(e.Forecasts, func(f Forecast) bool { return catalog.FromDays(f.Day).Year() == 2013 }) {
		t.Error("days within the hole are scored")
	}
	if own := e.Scores.Questions[2]; *own.BrierSkill != *e.Scores.PerDay.Served.BrierSkill {
		t.Errorf("M5 in 15 days scores %s in one table and %s in the other", own.BrierSkill, e.Scores.PerDay.Served.BrierSkill)
	}

	c.TestFrom = year(2020).AddDate(0, 0, -40)
	text.Reset()
	train(t, dataOf(t, anyM4, events), c).Bundle.Catalog.Describe(&text)
	if !strings.Contains(text.String(), "cannot be scored") || strings.Contains(text.String(), "Brier") {
		t.Errorf("forty days give:\n%s", &text)
	}
}
