package forecasttrain

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/catalog"
)

// fitShare is the part of the events that comes before a held-out part.
const fitShare = 0.7

// split is the data of each step of the protocol.
type split struct {
	fitted   *Data // the events before the test period
	scored   *Data // all the events, at fitted's Mc
	testFrom time.Time
	served   *Data // all the events, for the last fit
}

// split counts off the test period before any Mc is estimated, so that its
// magnitudes move neither the boundary nor the Mc of the model that it scores.
func (c Config) split(d *Data) (s split, err error) {
	boundary := int(fitShare * float64(len(d.times)))
	s.scored, s.served = d, d
	if c.EstimateMc {
		if s.served, err = d.complete(len(d.times)); err != nil {
			return s, fmt.Errorf("%w: %w", ErrNoMc, err)
		}
	}
	// The validation part is the smallest, and loses a window to its gap.
	gap := slices.Max(c.Windows)
	needBefore := float64(gap+minFitRows) / (1 - fitShare)
	if err := c.Target.check(s.served, int(math.Ceil(needBefore/fitShare))); err != nil {
		return s, err
	}
	if c.EstimateMc {
		if s.scored, err = d.complete(boundary); err != nil {
			return s, fmt.Errorf("%w before the test period: %w", ErrNoMc, err)
		}
	}
	last, mc := d.times[boundary-1], s.scored.region.Mc
	before := s.scored.count(last)
	if after := len(s.scored.times) - before; before < int(needBefore) || after <= gap || c.Magnitude < mc-catalog.Tolerance {
		return s, fmt.Errorf("%w: the test period starts on %s, and Mc is %g before it: that leaves %d events to fit to and %d to test on, "+
			"where a test needs %d, %d and a target magnitude of Mc or more",
			ErrNoMc, catalog.FromDays(last).Format(time.DateOnly), mc, before, after, int(needBefore), gap+1)
	}
	s.fitted = &Data{source: d.source, region: s.scored.region, series: s.scored.head(before)}
	s.testFrom = catalog.FromDays(s.scored.times[before+gap])
	return s, nil
}

// complete returns all the events that reach the Mc of the first n.
func (d *Data) complete(n int) (*Data, error) {
	mc, err := catalog.EstimateMc(d.times[:n], d.mags[:n])
	if err != nil {
		return nil, err
	}
	kept := &Data{source: d.source, store: d.store, region: d.region, series: series{end: d.end}}
	kept.region.Mc = mc
	for _, i := range d.ask(mc, 0).positions {
		kept.times, kept.mags = append(kept.times, d.times[i]), append(kept.mags, d.mags[i])
	}
	return kept, nil
}
