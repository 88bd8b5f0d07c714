package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

// Times of a burst, as shares of the typical cycle.
const (
	burstReach = 0.15 // how far from its failure it may begin
	burstQuiet = 0.1  // how long the signal must have stayed below the level
)

// burst says how a failure shows in the signal: the mean of one or two scaled
// columns rises through a level. Unlike the tracker's burst, it may be in any
// column and last any time.
type burst struct {
	columns []int // none if the rig has no clear burst
	level   float64
	// lead is the time from the rise to the failure, as a share of the typical
	// cycle. It is negative if the rise comes after the failure.
	lead float64
	// cost is the burst errors per failure in the cycles that it was fitted to.
	cost float64
}

// loudness returns the value that is compared with the level, or NaN if there is no burst.
func (b *burst) loudness(s *sample, r *regime) float64 {
	var sum float64
	for _, j := range b.columns {
		sum += r.scales[j].apply(s.peaks()[j])
	}
	return sum / float64(len(b.columns))
}

// onsets finds the rises through a level.
type onsets struct{ lastLoud float64 }

func newOnsets() onsets { return onsets{math.Inf(-1)} }

// add takes a value at a time in typical cycles, and reports whether a burst begins.
func (o *onsets) add(time, x, level float64) bool {
	if !(x >= level) {
		return false
	}
	begins := time-o.lastLoud > burstQuiet
	o.lastLoud = time
	return begins
}

// fitBurst returns the burst whose rises best match the failures, one for one and at a steady lead.
func (m *fitter) fitBurst() burst {
	const (
		tolerated = 0.3 // burst errors per failure
		// Two sensors are less often fooled by a partial slip near one of them, so a pair may cost this much more.
		pairCredit = 0.02
	)
	var found []burst
	for _, j := range m.signals {
		m.pause()
		if b := fitLevel(m.regime, j); b.cost < tolerated {
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(a, b burst) int { return cmp.Compare(a.cost, b.cost) })
	if len(found) == 0 {
		return burst{}
	}
	if len(found) > 1 {
		if pair := fitLevel(m.regime, found[0].columns[0], found[1].columns[0]); pair.cost < found[0].cost+pairCredit {
			return pair
		}
	}
	return found[0]
}

// fitLevel tries a range of levels for the given columns, up to their usual peak in a cycle.
func fitLevel(r *regime, columns ...int) burst {
	const (
		levels = 24
		// Of levels that do equally well, a high one is safer from a partial slip that is yet to be seen.
		likelyShare, shareCost = 0.8, 0.05
	)
	best := burst{columns: columns, cost: math.Inf(1)}
	var peaks, tops []float64
	for _, c := range r.cycles {
		top := 0.0
		for i := range c.Samples {
			x := best.loudness(&c.Samples[i], r)
			if peaks = append(peaks, x); x > top {
				top = x
			}
		}
		tops = append(tops, top)
	}
	top := num.Quantile(tops, 0.5)
	times, failures := timeline(r.cycles, r.clock.typical)
	var costs, leads [levels + 1]float64
	for k := range costs {
		costs[k], leads[k] = matchOnsets(times, peaks, failures, top*float64(k)/levels)
	}
	for k := 1; k < levels; k++ {
		// A level whose neighbours also do well has a margin for the cycles to come.
		share := float64(k) / levels
		if cost := (costs[k-1]+4*costs[k]+costs[k+1])/6 + shareCost*math.Abs(share-likelyShare); cost < best.cost {
			best.level, best.lead, best.cost = top*share, leads[k], cost
		}
	}
	return best
}

// timeline lays cycles end to end, and returns the times of their samples and
// of the failures around them, in typical cycles.
func timeline(cycles []*cycle, typical float64) (times, failures []float64) {
	failures = []float64{0}
	for i, c := range cycles {
		for _, s := range c.Samples {
			times = append(times, failures[i]+(s.Time-c.Start)/typical)
		}
		failures = append(failures, failures[i]+c.length()/typical)
	}
	return times, failures
}

// matchOnsets returns the median lead of the rises through a level, and their
// cost for each failure: 1 for a miss or a false rise, and less for an unsteady lead.
func matchOnsets(times, peaks, failures []float64, level float64) (cost, lead float64) {
	var leads []float64
	matched := make([]bool, len(failures))
	o := newOnsets()
	for i, time := range times {
		if !o.add(time, peaks[i], level) {
			continue
		}
		k, _ := slices.BinarySearch(failures, time-burstReach)
		switch {
		case k == len(failures) || failures[k]-time > burstReach || matched[k]:
			cost++
		case k > 0: // the first failure's burst may have begun before the rows
			matched[k], leads = true, append(leads, failures[k]-time)
		}
	}
	if len(leads) == 0 {
		return math.Inf(1), 0
	}
	lead = num.Quantile(leads, 0.5)
	for _, other := range leads {
		cost += math.Abs(other-lead) / (2 * burstReach)
	}
	// The last failure's burst may be still to come.
	for _, found := range matched[1 : len(matched)-1] {
		if !found {
			cost++
		}
	}
	return cost / float64(len(failures)-1), lead
}
