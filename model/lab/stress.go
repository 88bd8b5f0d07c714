package lab

import (
	"cmp"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// A failure releases at least failureShare of what the recent ones did. A smaller fall is a partial slip.
	failureShare   = 0.4
	recentFailures = 5
	// seriesLength is how many like falls in a row show that failures have taken a new size.
	seriesLength = 3
	// Loading takes at least minAsymmetry times as long as the fall, and
	// clearAsymmetry times as long if the fall is to count without others like it.
	minAsymmetry, clearAsymmetry = 1.2, 2.5
	// paceSlack is the greatest ratio between the paces of two loadings of one rig.
	paceSlack = 8
	// After forgetAfter times the usual interval without a failure, the next is judged afresh.
	forgetAfter = 6
	// recentFalls is how many falls show how far the stress wanders.
	recentFalls = 32
)

// Drop is a failure seen in the shear stress. Times are in seconds.
type Drop struct {
	// Time is that of the steepest fall, which lies between the Peak and the End.
	Time, Peak, End float64
	// Size is the stress released.
	Size float64
}

// DropDetector finds failures in a stream of shear stress, in any unit and at
// any rate, using only the past. The zero value is ready.
//
// A failure is a quick fall between two gradual loadings. A spike or a step up
// in velocity rises too fast for that, a hold falls too slowly, a step down in
// velocity has no loading before it, and an unloading has none after it.
//
// A fall like the recent failures is reported as soon as the stress turns
// upwards. Any other waits until the reloading, or more falls like it, bear it out.
type DropDetector struct {
	// MinDrop, if positive, is the least size of a failure. It replaces the
	// rule that tells failures from partial slips by their share of the recent ones.
	MinDrop float64

	cutter  fallCutter
	recent  []*fall // the last failures
	pending *fall   // the last fall, while the reloading may yet bear it out
	series  []*fall // like falls since the last failure that have not been reported
	clutter []*fall // the recent falls of every kind

	found       []Drop
	interrupted bool
}

// Add takes the next reading, and returns a failure if one has become certain.
// Failures come in time order, one with each call. A reading that is not a
// number, or is older than the last, is ignored.
func (d *DropDetector) Add(time, value float64) (Drop, bool) {
	if num.Finite(time) && num.Finite(value) {
		if p, ok := d.cutter.smooth(stressPoint{time, value}); ok {
			if f := d.cutter.add(p); f != nil {
				d.judge(f)
			}
			d.watchReloading(p)
		}
	}
	if len(d.found) == 0 {
		return Drop{}, false
	}
	drop := d.found[0]
	d.found = d.found[1:]
	return drop, true
}

// Interrupted reports whether, since the last call, the stress has lost as much
// as in a failure without one, as in a hold or an unloading. The length of that cycle means nothing.
func (d *DropDetector) Interrupted() bool {
	was := d.interrupted
	d.interrupted = false
	return was
}

// usual returns the median of a measure over the recent failures, of which there must be one.
func (d *DropDetector) usual(measure func(*fall) float64) float64 {
	values := make([]float64, len(d.recent))
	for i, f := range d.recent {
		values[i] = measure(f)
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func (d *DropDetector) usualSize() float64 { return d.usual(func(f *fall) float64 { return f.Size }) }

func (d *DropDetector) usualRise() float64 {
	return d.usual(func(f *fall) float64 { return f.riseTime })
}

// cyclesSince returns the time from the last failure to a fall, in usual intervals.
func (d *DropDetector) cyclesSince(f *fall) float64 {
	first, last := d.recent[0], d.recent[len(d.recent)-1]
	interval := 3 * last.riseTime
	if len(d.recent) > 1 {
		interval = (last.Time - first.Time) / float64(len(d.recent)-1)
	}
	return (f.Time - last.Time) / interval
}

func (d *DropDetector) isSmall(f *fall) bool {
	return len(d.recent) > 0 && f.Size < failureShare*d.usualSize()
}

func (d *DropDetector) isLarge(f *fall) bool {
	return len(d.recent) > 0 && failureShare*f.Size > d.usualSize()
}

func (d *DropDetector) isFamiliar(f *fall) bool {
	return len(d.recent) > 0 && !d.isSmall(f) && !d.isLarge(f)
}

// isSpike reports whether a fall only undoes a jump that came just before it.
func (d *DropDetector) isSpike(f *fall) bool {
	return f.gain > f.Size/2 && f.Peak-f.loading.crossing(f.level(0.5)) < d.usualRise()/2
}

// judge takes a fall that has just ended.
func (d *DropDetector) judge(f *fall) {
	if len(d.recent) > 0 && d.cyclesSince(f) > forgetAfter {
		d.recent = nil
	}
	if f.Size < d.MinDrop {
		return
	}
	shaped := f.isShaped()
	d.clutter = append(d.clutter[max(len(d.clutter)+1-recentFalls, 0):], f)
	if d.pending != nil && (f.Size > failureShare*d.pending.Size || len(d.recent) > 0 && !d.isSmall(f)) {
		d.giveUp()
	}
	if n := len(d.series); n > 0 && f.Size > failureShare*d.series[n-1].Size && (!shaped || failureShare*f.Size > d.series[n-1].Size) {
		d.series = nil
	}
	switch {
	case shaped && d.MinDrop > 0 && d.isSmall(f):
		d.found = append(d.found, f.Drop)
	case !shaped || len(d.recent) > 0 && !d.isSmall(f) && f.riseTime < d.usualRise()/paceSlack:
		d.interrupted = d.interrupted || len(d.recent) > 0 && !d.isSmall(f) && !d.isSpike(f)
	case !d.isFamiliar(f):
		d.extendSeries(f)
	case f.level(1)-f.loading.since(d.recent[len(d.recent)-1].End).value < f.Size/3:
		d.interrupted = true // too little was loaded for it, so the load was lowered
	case d.standsOut(f):
		d.pending = f
	}
}

// standsOut reports whether a fall is far larger than the noise and the wandering of the stress.
func (d *DropDetector) standsOut(f *fall) bool {
	overNoise, overClutter, tolerated := 25.0, 4.0, 2
	if d.isFamiliar(f) {
		overNoise, overClutter, tolerated = 0, 2, 6
	} else if len(d.series) >= seriesLength {
		overNoise /= 2
	}
	near := 0
	for _, other := range d.clutter {
		if overClutter*other.Size > f.Size && !other.explained && !slices.Contains(d.series, other) {
			near++
		}
	}
	// Before there is clutter to go by, only its haste tells a wiggle of filtered noise.
	const briefRise = 0.1 // seconds
	unhurried := f.riseTime > briefRise || d.isFamiliar(f) || d.MinDrop > 0
	// A series that has outlasted the clutter is no chance.
	return f.Size > overNoise*f.noise && near <= tolerated && unhurried || len(d.series) > 2*seriesLength+near/4
}

// extendSeries takes a fall that has the shape of a failure and an unfamiliar size.
func (d *DropDetector) extendSeries(f *fall) {
	const overdue = 1.5 // usual intervals
	if n := len(d.series); n > 0 {
		last := d.series[n-1]
		if f.Size < failureShare*last.Size && last.loadedInSight() && f.Time-last.Time < 4*last.riseTime {
			return // a partial slip within the series
		}
		if !f.follows(last) {
			d.series = nil
		}
	}
	d.series = append(d.series[max(len(d.series)+1-recentFalls, 0):], f)
	switch {
	case !d.standsOut(f):
	case len(d.series) >= seriesLength && (!d.isSmall(f) || d.cyclesSince(f) > overdue):
		d.recent = nil
		d.accept(d.series...)
	case !d.isSmall(f) && (d.pending == nil || f.Size > d.pending.Size):
		d.pending = f
	}
}

// watchReloading settles the pending fall by what the stress does next.
func (d *DropDetector) watchReloading(p stressPoint) {
	f := d.pending
	if f == nil {
		return
	}
	waited, regained := p.time-f.End, (p.value-f.trough)/f.Size
	const mostly = 2.0 / 3
	switch {
	case regained > mostly && waited < max(f.riseTime/paceSlack, f.fallTime):
		// The reading dropped out and came back, so the loading goes on as before.
		d.pending, d.series, d.cutter.loading = nil, nil, f.loading
		d.cutter.rise(p)
	case d.isLarge(f) && d.wasDue(f) && !f.loadedInSight() && waited > d.usualRise()/4 && p.value-f.trough > d.usualSize()/10:
		d.acceptWithStep(f)
	case waited < f.riseTime/20:
	case len(d.recent) > 0 && !d.isLarge(f):
		d.accept(f)
	case regained > turnShare && waited < f.riseTime && f.isUnmistakable():
		d.acceptUnfamiliar(f)
	case regained > mostly && f.resembles(waited):
		d.acceptUnfamiliar(f)
	case regained > mostly:
		d.giveUp()
	}
}

// wasDue reports whether a fall came when a failure was expected, and was as quick as one.
func (d *DropDetector) wasDue(f *fall) bool {
	return d.cyclesSince(f) > 0.85 && f.gain > d.usualSize()/2 && f.fallTime < 3*d.usual(func(f *fall) float64 { return f.fallTime })
}

// acceptWithStep takes a failure with which the stress also stepped to a lower
// level. Its size says nothing about the next one's.
func (d *DropDetector) acceptWithStep(f *fall) {
	size := d.usualSize()
	usualPart := slices.DeleteFunc(slices.Clone(f.descent), func(p stressPoint) bool { return f.level(1)-p.value > 1.5*size })
	if f.level(1)-usualPart[len(usualPart)-1].value > 0.7*size {
		f.Time = usualPart.steepest(f.noise)
	}
	d.accept(f)
	d.recent = nil
}

func (d *DropDetector) giveUp() {
	d.pending, d.interrupted = nil, d.interrupted || len(d.recent) > 0
}

// acceptUnfamiliar takes a fall of a new size for a failure, with the like ones that led up to it.
func (d *DropDetector) acceptUnfamiliar(f *fall) {
	falls := []*fall{f}
	if i := slices.Index(d.series, f); i > 0 {
		falls = d.series[:i+1]
	}
	d.recent = nil
	d.accept(falls...)
}

func (d *DropDetector) accept(falls ...*fall) {
	for _, f := range falls {
		d.found = append(d.found, f.Drop)
		d.recent = append(d.recent[max(len(d.recent)+1-recentFailures, 0):], f)
	}
	for _, f := range d.clutter {
		f.explained = f.isShaped()
	}
	d.pending, d.series = nil, nil
}

// FindDrops returns the failures in a whole record of stress, as [DropDetector.Find] does.
func FindDrops(times, values []float64) []Drop { return new(DropDetector).Find(times, values) }

// Find returns the failures in a whole record of stress. They are those that
// [DropDetector.Add] reports, with two corrections that need hindsight: a
// failure at the very end counts, and a partial slip before the first failure does not.
func (d *DropDetector) Find(times, values []float64) []Drop {
	var drops []Drop
	for i, value := range values {
		if drop, found := d.Add(times[i], value); found {
			drops = append(drops, drop)
		}
	}
	if f := d.cutter.measure(); f != nil && len(d.recent) > 0 && !d.isLarge(f) {
		d.judge(f)
	}
	if f := d.pending; f != nil && len(d.recent) > 0 && !d.isLarge(f) {
		d.accept(f)
	}
	drops = append(drops, d.found...)
	bySize := func(a, b Drop) int { return cmp.Compare(a.Size, b.Size) }
	for i := min(seriesLength, len(drops)) - 1; i > 0 && d.MinDrop <= 0; i-- {
		next := drops[i:min(i+seriesLength, len(drops))]
		if drops[i-1].Size < failureShare*slices.MaxFunc(next, bySize).Size {
			return drops[i:]
		}
	}
	return drops
}
