package forecasttrain

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/sim"
)

var anyMagnitude = catalog.Region{Box: &catalog.Box{South: -36, North: -32.5, West: -72.5, East: -70}, Mc: catalog.MinMagnitude}

func estimating() Config {
	c := defaultConfig()
	c.EstimateMc = true
	return c
}

// raised adds step to the magnitudes from position from up to end, as a poorer
// network's would be.
func raised(events []catalog.Event, from, end int, step float64) []catalog.Event {
	events = slices.Clone(events)
	for i := from; i < end; i++ {
		events[i].Mag += step
	}
	return events
}

func TestTheTestPeriodsMagnitudesChangeNothingInTheModelScored(t *testing.T) {
	skipIfShort(t)
	events := simulate(t, 2010, 2020, func(c *sim.CatalogConfig) { c.ETAS.K = 0.005 })
	boundary := len(events) * 7 / 10
	changed := raised(events, boundary, len(events), 0.3)
	changed = raised(changed, boundary, boundary+30, -3) // under Mc, so that fewer events count

	want := train(t, dataOf(t, anyMagnitude, events), estimating())
	got := train(t, dataOf(t, anyMagnitude, changed), estimating())
	was, is := want.HeldOut.Model, got.HeldOut.Model
	if !reflect.DeepEqual(was.Manifest(), is.Manifest()) {
		t.Errorf("the model scored was\n%+v\nand is\n%+v", was.Manifest(), is.Manifest())
	}
	if row := want.HeldOut.explained[0]; !slices.Equal(was.Contributions(row), is.Contributions(row)) {
		t.Error("the trees of the model scored have changed")
	}
	if m := got.Bundle.Catalog; m.Region.Mc != 4 || *m.HeldOut.Mc != 4 {
		t.Errorf("Mc is %g for the model served and %g for the one scored, want 4 for both", m.Region.Mc, *m.HeldOut.Mc)
	}
}

func TestTheTestStartsOnTheDateGiven(t *testing.T) {
	events := simulate(t, 2000, 2020, nil)
	c := etasAlone()
	c.TestFrom = year(2010)
	e := train(t, dataOf(t, anyM4, events), c).HeldOut
	after := slices.DeleteFunc(events, func(e catalog.Event) bool { return e.Time.Before(c.TestFrom) })
	if s := e.Scores; !s.From.Equal(c.TestFrom) || e.InSample || s.NextEvent.Events != len(after) || s.NextEvent.Spatial == nil {
		t.Errorf("the scores start on %s, with %+v for %d events", s.From, s.NextEvent, len(after))
	}
	c.TestFrom = year(2021)
	if _, err := Train(t.Context(), dataOf(t, anyM4, after), c); err == nil || !strings.Contains(err.Error(), "outside the catalogue") {
		t.Errorf("got %v for a date after the last event", err)
	}
}
