package forecast_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

func TestWarmingEndsWhenTheHistorySupportsANumber(t *testing.T) {
	spaced := func(from time.Time, n int, every time.Duration, mag float64) catalog.Batch {
		var b catalog.Batch
		for i := range n {
			b.Events = append(b.Events, quake(fmt.Sprint(i), from.Add(time.Duration(i)*every), mag))
		}
		return b
	}
	late := date(2030) // years after the bundle's data
	for name, c := range map[string]struct {
		batch       catalog.Batch
		warm, trees bool
	}{
		"only a heartbeat":          {catalog.Batch{Heartbeat: late}, false, false},
		"one great event":           {spaced(late, 1, day, 8.8), true, false},
		"one moderate event":        {spaced(late, 1, day, 5.5), false, false},
		"twenty events in ten days": {spaced(late, 20, day/2, 5), false, false},
		"two events in two months":  {spaced(late, 2, 60*day, 5), true, false},
		"a full window in two days": {spaced(late, 51, time.Hour, 5), true, true},
	} {
		r := restored(t, chile(t), c.batch)
		p := latest(t, r)
		if warm := p.Status == wire.OK; warm != c.warm || r.Forecast().Ready != warm || warm == strings.Contains(p.Hint, "more history") {
			t.Errorf("%s: %s", name, text(t, p))
		}
		if (p.Probability != nil) != c.warm || (p.M6Day30 != nil) != c.warm || (p.TreesProbability != nil) != c.trees || (p.Driver1 != "") != c.trees {
			t.Errorf("%s: wrong keys in %s", name, text(t, p))
		}
	}
}

func TestForecastJumpsAfterALargeEventAndDecaysWithTheClock(t *testing.T) {
	start := date(2030)
	r := restored(t, chile(t), batch(simulated(t, 2026, 2030)...))
	before := *latest(t, r).Probability
	last := *apply(t, r, batch(quake("large", start, 7.5)), now)[0].Probability
	if last < 2*before || last < 0.6 {
		t.Fatalf("an M7.5 took the forecast from %g to %g", before, last)
	}
	for _, days := range []time.Duration{1, 7, 30} {
		p := *apply(t, r, catalog.Batch{Heartbeat: start.Add(days * day)}, now)[0].Probability
		if p >= last {
			t.Errorf("after %d days the forecast is %g, up from %g", days, p, last)
		}
		last = p
	}
}

func TestASequenceIsNamedAndCounted(t *testing.T) {
	r := restored(t, chile(t), catalog.Batch{Events: []catalog.Event{quake("small", date(2030).Add(-40*day), 4)}, Heartbeat: date(2030)})
	if p := latest(t, r); p.MainshockID != "" || p.LargerDay7 != nil || *p.ExpectedLow != 0 {
		t.Errorf("a quiet day gives %s", text(t, p))
	}
	// This one is outside the box, as the Maule earthquake was.
	outside := catalog.Event{ID: "near", Time: date(2030).Add(time.Hour), Latitude: -36.1, Longitude: -72.9, Mag: 8.8}
	before := latest(t, r).Events
	issued := apply(t, r, batch(outside), now)
	if len(issued) != 1 {
		t.Fatalf("%d forecasts were issued", len(issued))
	}
	p := issued[0]
	if p.Events != before || p.MainshockID != "near" || *p.MainshockMag != 8.8 || *p.Probability < 0.93 || *p.LargerDay7 > 0.1 ||
		!(*p.ExpectedLow < *p.Expected && *p.Expected < *p.ExpectedHigh) {
		t.Errorf("an M8.8 next to the box gives %s", text(t, p))
	}
	if o := r.Outlook(); o.Probability(5, 15) != *p.Probability || o.Expected(5, 15) != *p.Expected {
		t.Error("the outlook differs from the forecast")
	}
}

func TestTheBValueAllowsForRounding(t *testing.T) {
	// The quantiles of a b-value of 1.6, from half a step under Mc, rounded to tenths.
	mc := chile(t).Region().Mc
	var events []catalog.Event
	for i := range 100 {
		mag := mc - 0.05 - math.Log10((float64(i*7%50)+0.5)/50)/1.6
		events = append(events, quake(fmt.Sprint(i), date(2030).Add(time.Duration(i)*day), math.Round(mag*10)/10))
	}
	if b := *latest(t, restored(t, chile(t), batch(events...))).BValue; math.Abs(b-1.6) > 0.05 {
		t.Errorf("the b-value is %g, want 1.6", b)
	}
}

func TestYearsOfSilenceAreUnknownAndNotCalm(t *testing.T) {
	r := restored(t, chile(t), catalog.Batch{Events: simulated(t, 2010, 2019), Heartbeat: date(2030)})
	if p := latest(t, r); math.Abs(*p.Probability-*p.BaseRate) > 0.06 {
		t.Errorf("the forecast is %g, against a base rate of %g", *p.Probability, *p.BaseRate)
	}
	if _, known := r.Outcome(date(2025), 5, 15); known {
		t.Error("an outcome within the hole is known")
	}
}

func TestAnswersAreNeverOutOfOrder(t *testing.T) {
	type answer struct{ magnitude, days, p float64 }
	events := append(simulated(t, 2026, 2030), quake("great", date(2029), 9))
	for _, question := range [][2]float64{{5, 15}, {4.5, 3}, {5.5, 10}, {6, 30}, {7, 365}} {
		m := edited(t, func(b *model.Bundle) { b.Catalog.Magnitude, b.Catalog.HorizonDays = question[0], question[1] })
		for _, p := range replay(t, forecast.Replay{Events: true, Midnights: true, From: date(2028), SkipDrivers: true}, m, batch(events...)) {
			answers := []answer{
				{p.Magnitude, p.HorizonDays, *p.Probability},
				{5, 1, *p.M5Day1}, {5, 7, *p.M5Day7}, {5, 15, *p.M5Day15}, {5, 30, *p.M5Day30},
				{6, 1, *p.M6Day1}, {6, 7, *p.M6Day7}, {6, 15, *p.M6Day15}, {6, 30, *p.M6Day30},
			}
			for _, a := range answers {
				for _, b := range answers {
					if !(a.p > 0 && a.p <= 1) || a.magnitude >= b.magnitude && a.days <= b.days && a.p > b.p {
						t.Fatalf("%s: %+v against %+v", p.Time, a, b)
					}
				}
			}
		}
	}
}

func TestNothingIsSaidOfMagnitudesUnderMc(t *testing.T) {
	m := edited(t, func(b *model.Bundle) { b.Catalog.Region.Mc, b.Catalog.Magnitude = 5.2, 6 })
	if p := latest(t, restored(t, m, batch(simulated(t, 2020, 2030)...))); p.M5Day15 != nil || p.M6Day15 == nil {
		t.Errorf("got %s", text(t, p))
	}
}

func TestDriversAreTheLargestContributions(t *testing.T) {
	m := chile(t)
	result := restored(t, m, batch(simulated(t, 2026, 2030)...)).Forecast()
	weight := map[string]float64{}
	for i, shap := range m.Contributions(result.Features) {
		weight[m.Manifest().Features[i]] = math.Abs(shap)
	}
	for _, driver := range result.Drivers {
		if !slices.Contains(result.FeatureNames, driver) {
			t.Fatalf("driver %q is no feature", driver)
		}
		for other := range weight {
			if weight[other] > weight[driver] {
				t.Errorf("%s outweighs the driver %s", other, driver)
			}
		}
		delete(weight, driver)
	}
}

// recentOnly returns the mean and the largest difference between the forecast from
// all the events and that from the last days alone, at the start of each year.
func recentOnly(t *testing.T, m *forecast.Model, events []catalog.Event, from, to int, days time.Duration) (mean, largest float64) {
	t.Helper()
	var compared float64
	for year := from; year <= to; year++ {
		since := func(start time.Time) *float64 {
			outside := func(e catalog.Event) bool { return e.Time.Before(start) || e.Time.After(date(year)) }
			return latest(t, restored(t, m, catalog.Batch{Events: slices.DeleteFunc(slices.Clone(events), outside), Heartbeat: date(year)})).Probability
		}
		if recent := since(date(year).Add(-days * day)); recent != nil {
			difference := math.Abs(*recent - *since(time.Time{}))
			mean, largest, compared = mean+difference, max(largest, difference), compared+1
		}
	}
	if compared < 0.8*float64(to-from+1) {
		t.Fatalf("only %g years came out of warming", compared)
	}
	t.Logf("%s, last %d days: mean difference %.4f, largest %.4f", m.Name(), days, mean/compared, largest)
	return mean / compared, largest
}

func TestRecentRealEventsGiveNearlyTheWholeHistorysForecast(t *testing.T) {
	for name, file := range map[string]string{"chile": "chile_usgs_1970_2019.csv", "japan": "japan_usgs_2000_2026.csv"} {
		b, err := format.ReadFile(testenv.Shared(t, "data/catalog/"+file), format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		bundle, err := builtin.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		m, err := forecast.NewModel(bundle)
		if err != nil {
			t.Fatal(err)
		}
		events := slices.DeleteFunc(b.Events, func(e catalog.Event) bool { return !m.Surroundings().Contains(e) })
		// The years include those just after the great earthquakes of 2010 and 2011.
		if mean, largest := recentOnly(t, m, events, 2008, 2019, 180); mean > 0.04 || largest > 0.12 {
			t.Errorf("%s: the difference is %g on average and up to %g", name, mean, largest)
		}
	}
}
