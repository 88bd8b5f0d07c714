package sim

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
)

func catalogOfYears(years int) CatalogConfig {
	from := time.Date(1950, 1, 1, 0, 0, 0, 0, time.UTC)
	return DefaultCatalogConfig(from, from.AddDate(years, 0, 0))
}

func drawSeries(t *testing.T, c CatalogConfig) (times, mags []float64) {
	t.Helper()
	events, err := Catalog(c)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		times, mags = append(times, catalog.Days(e.Time)), append(mags, e.Mag)
	}
	return times, mags
}

func TestPoissonCatalogueHasItsRateAndBValue(t *testing.T) {
	c := catalogOfYears(10)
	c.ETAS.Mu, c.ETAS.K = 5, 0
	times, mags := drawSeries(t, c)
	n := float64(len(times))
	if want := 5 * 3652.0; math.Abs(n-want) > 4*math.Sqrt(want) {
		t.Errorf("%g events, want about %g", n, want)
	}
	var excess float64
	for _, mag := range mags {
		excess += (mag - c.ETAS.Mc + 0.005) / n
	}
	if b := math.Log10E / excess; math.Abs(b-1) > 0.03 { // Aki's estimator
		t.Errorf("b is %g, want 1", b)
	}
}

func TestCatalogueIsRepeatableOrderedAndInsideItsBox(t *testing.T) {
	c := catalogOfYears(5)
	c.Box = catalog.Box{South: -20, North: -15, West: 175, East: -175}
	events, err := Catalog(c)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := Catalog(c); !reflect.DeepEqual(events, again) {
		t.Error("the same seed gave another catalogue")
	}
	if !slices.IsSortedFunc(events, func(a, b catalog.Event) int { return a.Time.Compare(b.Time) }) {
		t.Error("events are out of order")
	}
	for _, e := range events {
		if e.Latitude < -20 || e.Latitude > -15 || math.Abs(e.Longitude) < 175 || e.Time.Before(c.From) || e.Time.After(c.To) {
			t.Fatalf("%+v is outside the box or the period", e)
		}
	}
}

func TestCatalogueRefusesWhatCannotBeDrawn(t *testing.T) {
	for want, change := range map[string]func(*CatalogConfig){
		"grows for ever":   func(c *CatalogConfig) { c.ETAS.K = 1 },
		"parameter p is 0": func(c *CatalogConfig) { c.ETAS.P = 0 },
		"at most 10":       func(c *CatalogConfig) { c.ETAS.Magnitudes.Max = 10.5 },
		"before it starts": func(c *CatalogConfig) { c.To = c.From },
		"lower mu":         func(c *CatalogConfig) { c.ETAS.Mu = 1e9 },
		"b is NaN":         func(c *CatalogConfig) { c.ETAS.Magnitudes.B = math.NaN() },
	} {
		c := catalogOfYears(1)
		change(&c)
		if _, err := Catalog(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
