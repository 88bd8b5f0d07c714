package model

import (
	"strings"
	"testing"

	"github.com/labquake/streamd/catalog"
)

func TestCatalogManifestDescribesItselfWithAndWithoutScores(t *testing.T) {
	m := &CatalogManifest{Magnitude: 5, HorizonDays: 15, Region: catalog.Region{Circle: &catalog.Circle{Latitude: 35, Longitude: -118, RadiusKm: 40}, Mc: 2.6}}
	if got, want := m.Summary(), "M5+ within 15 days; within 40 km of 35,-118, Mc 2.6"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	m.HeldOut = &CatalogScores{PerDay: ScoreTable{Forecasts: 9, Served: Skill{BrierSkill: &Estimate{-0.0123, -0.05, 0.02}}}}
	var text strings.Builder
	m.Describe(&text)
	for _, want := range []string{"generic", "Per day: 9 forecasts", "-0.012 (-0.05 to 0.02)", ForecastCaveat} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the description lacks %q:\n%s", want, &text)
		}
	}
	if !strings.HasSuffix(m.Summary(), "skill -0.012") {
		t.Errorf("the summary %q lacks the skill", m.Summary())
	}
}
