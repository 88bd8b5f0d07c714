package forecasttrain

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/internal/sim"
)

var anyMagnitude = catalog.Region{Mc: catalog.MinMagnitude}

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
	if m := want.Bundle.Catalog; m.Region.Mc != 4 || m.McNote() != "" {
		t.Errorf("a steady catalogue from M4 has Mc %g and the note %q", m.Region.Mc, m.McNote())
	}

	m := got.Bundle.Catalog
	if m.Region.Mc != 4.3 || m.Rate.Mc != 4.3 || *m.HeldOut.Mc != 4 {
		t.Fatalf("Mc is %g for the model served and %g for the one scored, want 4.3 and 4", m.Region.Mc, *m.HeldOut.Mc)
	}
	var described bytes.Buffer
	m.Describe(&described)
	for name, text := range map[string]string{"description": described.String(), "report": got.HeldOut.McNote} {
		if !strings.Contains(text, "scores are for Mc 4,") || !strings.Contains(text, "served has Mc 4.3,") {
			t.Errorf("the %s does not give both values of Mc", name)
		}
	}
	if !strings.HasSuffix(m.Summary(), "at Mc 4") {
		t.Errorf("the summary is %q", m.Summary())
	}
}

func TestSplitSaysWhenTheEarlierMcLeavesNoTest(t *testing.T) {
	events := simulate(t, 2000, 2020, func(c *sim.CatalogConfig) { c.ETAS.K = 0 })
	_, err := estimating().split(dataOf(t, anyMagnitude, raised(events, len(events)*7/10, len(events), -2)))
	if !errors.Is(err, ErrNoMc) {
		t.Errorf("got %v", err)
	}
}
