package forecasttrain

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/etas"
)

// fitShare is the part of the events that comes before a held-out part.
const fitShare = 0.7

// split is the data of each step of the protocol.
type split struct {
	all      *Data
	before   *Data // the test period
	testFrom time.Time
}

// split counts off the test period before Mc is estimated, so that its magnitudes
// move neither the boundary nor Mc.
func (c Config) split(d *Data) (s split, err error) {
	if len(d.times) < etas.MinEvents {
		return s, c.Target.check(d, etas.MinEvents)
	}
	boundary := int(fitShare * float64(len(d.times)))
	last := d.times[boundary-1]
	if !c.TestFrom.IsZero() {
		last = catalog.Days(c.TestFrom.Add(-time.Microsecond))
		if boundary = d.count(last); boundary == 0 || last >= d.end {
			return s, fmt.Errorf("the test period starts on %s, outside the catalogue, which runs from %s to %s", c.TestFrom.Format(time.DateOnly), date(d.times[0]), date(d.end))
		}
	}
	s.all = d.prepared(c.Target, c.EstimateMc, boundary)
	s.before, s.testFrom = s.all.until(last), c.TestFrom
	if c.TestFrom.IsZero() {
		// A window of events parts the two, as in the paper, if there are that many.
		first, gap := len(s.before.times), catalog.DefaultWindow
		if c.Set != NoTrees {
			gap = slices.Max(c.Windows)
		}
		if s.testFrom = catalog.FromDays(last).Add(time.Microsecond); first+gap < len(s.all.times) {
			s.testFrom = catalog.FromDays(s.all.times[first+gap])
		}
	}
	return s, nil
}

func date(day float64) string { return catalog.FromDays(day).Format(time.DateOnly) }

// prepared returns d with an area, if it has places, and with an Mc, which is that of
// its first n events if it is to be estimated.
func (d *Data) prepared(t Target, estimateMc bool, n int) *Data {
	region := d.region
	if estimateMc && n > 0 {
		mc, err := catalog.EstimateMc(d.times[:n], d.mags[:n])
		if err != nil { // too few to judge, so ETAS is left to track the completeness
			mc = math.Floor(slices.Min(d.mags[:n])*10+catalog.Tolerance) / 10
		}
		region.Mc = min(mc, t.Magnitude)
	}
	if !region.HasArea() && d.hasPlaces() {
		region.Box = catalog.BoxAround(d.store)
	}
	return d.within(region)
}

// hasPlaces reports whether over nine tenths of the events have a place, since an area
// leaves out the rest. One place for them all is only a placeholder.
func (d *Data) hasPlaces() bool {
	placed := slices.DeleteFunc(slices.Clone(d.nearby), func(e etas.Event) bool { return math.IsNaN(e.Latitude + e.Longitude) })
	return 10*len(placed) > 9*len(d.nearby) &&
		slices.ContainsFunc(placed, func(e etas.Event) bool { return e.Latitude != placed[0].Latitude || e.Longitude != placed[0].Longitude })
}

// until returns the data as it was known on an earlier day.
func (d *Data) until(day float64) *Data {
	earlier := *d
	earlier.series = d.series.until(day)
	earlier.nearby = d.nearby[:sort.Search(len(d.nearby), func(i int) bool { return d.nearby[i].Day > day })]
	return &earlier
}
