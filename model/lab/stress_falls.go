package lab

import (
	"math"
	"slices"
	"sort"
)

const (
	// The stress has turned once it moves back by turnNoise times its usual
	// second difference, which is about six standard deviations of white noise.
	turnNoise = 3.0
	noiseSpan = 128 // readings over which that is measured
	// A fall has ended once the stress has also regained this share of it, or
	// has set no new low for as long as its second half took.
	turnShare = 0.04
	// maxTracePoints bounds what is remembered of a rise or a fall.
	maxTracePoints = 2048
)

type stressPoint struct{ time, value float64 }

// trace is a part of the stress that only rises, or only falls.
type trace []stressPoint

func (t *trace) add(p stressPoint) {
	if len(*t) >= maxTracePoints {
		t.thin()
	}
	*t = append(*t, p)
}

// thin keeps the ends, and each level to a hundredth of its distance from the newest, which
// takes under 1,600 points. Dropping every second point would erase the start of a long loading.
func (t *trace) thin() {
	points := *t
	newest := points[len(points)-1]
	finest := 1e-5 * math.Abs(newest.value-points[0].value)
	kept := points[:1]
	for i := 1; i < len(points)-1; i++ {
		last := kept[len(kept)-1].value
		if math.Abs(points[i+1].value-last) > max(0.01*math.Abs(newest.value-last), finest) {
			kept = append(kept, points[i])
		}
	}
	kept = append(kept, newest)
	*t = kept
}

// crossing returns the time at which the trace passes a level, or that of its nearer end.
func (t trace) crossing(level float64) float64 {
	direction := t[len(t)-1].value - t[0].value
	i := sort.Search(len(t), func(i int) bool { return (t[i].value-level)*direction > 0 })
	if i == 0 || i == len(t) {
		return t[max(i-1, 0)].time
	}
	a, b := t[i-1], t[i]
	return a.time + (b.time-a.time)*(level-a.value)/(b.value-a.value)
}

// since returns the first point from a time on.
func (t trace) since(time float64) stressPoint {
	return t[sort.Search(len(t)-1, func(i int) bool { return t[i].time >= time })]
}

// steepest returns the middle of the stretch in which a falling trace loses a
// tenth of its height the fastest, or more if the noise alone could lose that.
func (t trace) steepest(noise float64) float64 {
	height := t[0].value - t[len(t)-1].value
	loss := min(max(height/10, 1.5*turnNoise*noise), height/2)
	best, time, j := -1.0, t[0].time, 0
	for _, from := range t {
		for j < len(t) && from.value-t[j].value < loss {
			j++
		}
		if j == len(t) {
			break
		}
		if slope := (from.value - t[j].value) / (t[j].time - from.time); slope > best {
			best, time = slope, (from.time+t[j].time)/2
		}
	}
	return time
}

// fall is a stretch from a peak of the stress to the next trough.
type fall struct {
	Drop
	trough, noise float64
	// loading is the way to the peak: at each time, the least stress from then on.
	loading, descent trace
	// gain is the rise from the trough before.
	gain float64
	// riseTime and fallTime are what the loading and the fall took to cross the middle half of the fall's height.
	riseTime, fallTime float64
	// explained is true for a failure, and for a partial slip before one.
	explained bool
}

// level returns the stress at a share of the fall's height.
func (f *fall) level(share float64) float64 { return f.trough + share*f.Size }

// loadedInSight reports whether the loading was seen from near the level that the fall reached.
func (f *fall) loadedInSight() bool { return f.loading[0].value <= f.level(0.25) }

// isShaped reports whether the fall was quicker than the rise before it.
func (f *fall) isShaped() bool { return f.riseTime >= minAsymmetry*f.fallTime && f.riseTime > 0 }

// undoesLoading reports whether the fall released most of what was loaded in a span before it. A partial slip does not.
func (f *fall) undoesLoading(span float64) bool {
	return f.loading.since(f.Peak-span).value > f.level(-1)
}

// isUnmistakable reports whether the fall is sudden, and ends a steady loading that was seen from its start.
func (f *fall) isUnmistakable() bool {
	lastQuarter := f.Peak - f.loading.crossing(f.level(0.75))
	steady := lastQuarter < 2*f.riseTime && f.riseTime < paceSlack*lastQuarter
	return f.loadedInSight() && steady && f.riseTime > 2*clearAsymmetry*f.fallTime && f.undoesLoading(paceSlack*f.riseTime)
}

// resembles reports whether the loading before the fall kept about the pace of a reloading that took so long.
func (f *fall) resembles(reloading float64) bool {
	span := min(reloading, f.Peak-f.loading[0].time)
	pace := (f.level(1) - f.loading.since(f.Peak-span).value) / span
	return min(f.riseTime, reloading) > clearAsymmetry*f.fallTime && paceSlack*pace > f.Size/reloading &&
		paceSlack*f.riseTime > reloading && f.undoesLoading(paceSlack/2*reloading)
}

// follows reports whether two falls are neighbours in a series: each undoes about what was loaded since the other.
func (f *fall) follows(last *fall) bool {
	return math.Abs(f.trough-last.trough) <= 0.6*min(f.Size, last.Size) && f.Time-last.Time <= paceSlack*min(f.riseTime, last.riseTime)
}

// fallCutter cuts the stress into rises and falls that stand out from its noise.
type fallCutter struct {
	raw   [3]stressPoint // the newest last
	count int
	bends []float64 // the sizes of the last second differences
	noise float64

	last    stressPoint // after the median filter
	loading trace       // it ends at the peak
	descent trace       // from the peak on: each new low, and the reading before it
	falling bool
	bottom  stressPoint // the last trough
}

// smooth takes a reading, and returns the one before it without a logger's lone glitches.
// It ignores a reading that repeats the last, since a held value would hide the noise.
func (c *fallCutter) smooth(p stressPoint) (stressPoint, bool) {
	if c.count > 0 && (p.value == c.raw[2].value || p.time < c.raw[2].time) {
		return p, false
	}
	c.raw = [3]stressPoint{c.raw[1], c.raw[2], p}
	if c.count++; c.count < len(c.raw) {
		return p, false
	}
	x, y, z := c.raw[0].value, c.raw[1].value, c.raw[2].value
	c.measureNoise(math.Abs(x - 2*y + z))
	// The median of three keeps edges.
	return stressPoint{c.raw[1].time, max(min(x, y), min(max(x, y), z))}, true
}

// measureNoise takes the median of the second differences, which the drops themselves do not move.
func (c *fallCutter) measureNoise(bend float64) {
	const meanOverMedian, refresh = 1.2, 32 // the first is that of normal noise
	c.bends = append(c.bends[max(len(c.bends)+1-noiseSpan, 0):], bend)
	if c.count < refresh || c.count%refresh == 0 {
		sorted := slices.Clone(c.bends)
		slices.Sort(sorted)
		c.noise = meanOverMedian * sorted[len(sorted)/2]
	}
}

// add takes a smoothed reading, and returns a fall once the stress has turned upwards after it.
func (c *fallCutter) add(p stressPoint) (ended *fall) {
	defer func() { c.last = p }()
	if len(c.descent) == 0 {
		c.bottom = p
		c.rise(p)
		return nil
	}
	peak, low := c.descent[0], c.descent[len(c.descent)-1]
	turn := turnNoise * c.noise
	c.falling = c.falling || min(low.value, p.value) < peak.value-turn
	switch {
	case p.value < low.value:
		if c.last.time > low.time {
			c.descent.add(stressPoint{c.last.time, low.value})
		}
		c.descent.add(p)
	case c.falling && p.value > low.value+turn && c.hasTurned(p):
		ended = c.measure()
		c.falling, c.bottom = false, low
		c.rise(low, p)
	case !c.falling && p.value >= peak.value:
		c.rise(low, p)
	}
	return ended
}

func (c *fallCutter) hasTurned(p stressPoint) bool {
	peak, low := c.descent[0], c.descent[len(c.descent)-1]
	return p.value-low.value > turnShare*(peak.value-low.value) ||
		p.time-low.time > low.time-c.descent.crossing((peak.value+low.value)/2)
}

// rise extends the loading, whose last point is the new peak.
func (c *fallCutter) rise(points ...stressPoint) {
	for _, p := range points {
		for len(c.loading) > 0 && c.loading[len(c.loading)-1].value >= p.value {
			c.loading = c.loading[:len(c.loading)-1]
		}
		c.loading.add(p)
	}
	c.descent = append(c.descent[:0], points[len(points)-1])
}

// measure describes the fall so far. It returns nil for one that is lost in the noise.
func (c *fallCutter) measure() *fall {
	if !c.falling {
		return nil
	}
	peak, low := c.descent[0], c.descent[len(c.descent)-1]
	size := peak.value - low.value
	if size < 1.5*turnNoise*c.noise {
		return nil
	}
	f := &fall{
		Drop:   Drop{Time: c.descent.steepest(c.noise), Peak: peak.time, End: low.time, Size: size},
		trough: low.value, noise: c.noise, gain: peak.value - c.bottom.value,
		loading: slices.Clone(c.loading), descent: slices.Clone(c.descent),
	}
	f.fallTime = c.descent.crossing(f.level(0.25)) - c.descent.crossing(f.level(0.75))
	f.riseTime = f.loading.crossing(f.level(0.75)) - f.loading.crossing(f.level(0.25))
	if !f.loadedInSight() {
		// The loading was not seen from so low, so the pace of the last rise stands in, within reason.
		const leastShare = 1.0 / 8
		f.riseTime = (peak.time - c.bottom.time) / 2 / max(f.gain/size, leastShare)
	}
	return f
}
