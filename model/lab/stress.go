package lab

import (
	"cmp"
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// The stress has turned once it moves back by turnNoise times its mean
	// second difference, about six standard deviations of white noise.
	turnNoise = 3.0
	noiseSpan = 200 // readings over which that mean is taken
	// A failure releases at least failureShare of the largest recent one.
	failureShare   = 0.4
	recentFailures = 16
	// freaks is how many outsize falls, such as an unloading, a record may hold.
	freaks       = 2
	settledAfter = 4 // failures
)

// Drop is a failure seen in the shear stress.
type Drop struct {
	// Time is that of the steepest fall, in the readings' seconds.
	Time float64
	Size float64
}

type stressReading struct{ time, value float64 }

// DropDetector finds failures in a stream of shear stress, in any unit and at
// any rate, using only the past. Smaller slips are not failures: it learns
// their sizes apart as it goes. The zero value is ready.
type DropDetector struct {
	raw   [3]stressReading // the newest last
	count int
	noise float64
	level float64 // the mean stress over about the last quarter of the record

	last         stressReading // after the median filter
	start, peak  float64
	trough       float64
	loading      float64 // how far above the level the fall began
	falling      bool
	hasRisen     bool
	hasFailed    bool
	steepest     float64
	steepestTime float64

	recent []float64 // the sizes of the last failures
	fixed  bool      // recent is given, and not learned
}

// Add takes the next reading. It reports a drop once the stress rises again.
// It ignores a reading that is not a number, and one that repeats the last: a
// held value would hide the noise.
func (d *DropDetector) Add(time, value float64) (Drop, bool) {
	if !num.Finite(value) || d.count > 0 && value == d.raw[2].value {
		return Drop{}, false
	}
	d.raw = [3]stressReading{d.raw[1], d.raw[2], {time, value}}
	if d.count++; d.count < len(d.raw) {
		return Drop{}, false
	}
	a, b, c := d.raw[0].value, d.raw[1].value, d.raw[2].value
	d.measureNoise(math.Abs(a - 2*b + c))
	// The median of three removes a logger's lone glitches and keeps edges.
	now := stressReading{d.raw[1].time, max(min(a, b), min(max(a, b), c))}
	if d.count == len(d.raw) {
		d.last, d.start, d.peak = now, now.value, now.value
	}
	d.level += (now.value - d.level) * min(4/float64(d.count), 1)
	return d.follow(now)
}

func (d *DropDetector) measureNoise(bend float64) {
	if d.noise > 0 {
		bend = min(bend, 5*d.noise) // the drops themselves are not noise
	}
	d.noise += (bend - d.noise) / float64(min(d.count-2, noiseSpan))
}

func (d *DropDetector) follow(now stressReading) (drop Drop, found bool) {
	if step := d.last.value - now.value; step > d.steepest {
		d.steepest, d.steepestTime = step, (d.last.time+now.time)/2
	}
	d.last = now
	turn := max(turnNoise*d.noise, d.largest()/50)
	switch {
	case d.falling && now.value > d.trough+turn:
		drop, found = d.endFall()
		d.peak, d.steepest, d.hasRisen = now.value, 0, true
	case d.falling:
		d.trough = min(d.trough, now.value)
	case now.value >= d.peak:
		d.peak, d.steepest = now.value, 0
		d.hasRisen = d.hasRisen || now.value > d.start+turn
	case now.value < d.peak-turn:
		d.falling, d.trough, d.loading = true, now.value, d.peak-d.level
	}
	return drop, found
}

func (d *DropDetector) largest() float64 {
	if len(d.recent) == 0 {
		return 0
	}
	return slices.Max(d.recent)
}

func (d *DropDetector) endFall() (Drop, bool) {
	d.falling = false
	drop := Drop{d.steepestTime, d.peak - d.trough}
	// A fall that was under way at the first reading cannot be timed.
	if !d.hasRisen || drop.Size < 1.5*turnNoise*d.noise || drop.Size < failureShare*d.largest() {
		return drop, false
	}
	if !d.fixed {
		d.learn(drop.Size)
	}
	// Until a failure has set the size, a fall must also undo much of the loading.
	d.hasFailed = d.hasFailed || d.fixed || d.trough < d.level-drop.Size/4
	return drop, d.hasFailed
}

// learn notes a failure's size. One that is far more than the loading before it, as an unloading
// is, counts for less: it would hide every later failure, and so never be forgotten.
func (d *DropDetector) learn(size float64) {
	if d.hasFailed && len(d.recent) >= settledAfter {
		size = min(size, max(d.largest(), 3*d.loading))
	}
	d.recent = append(d.recent[max(len(d.recent)+1-recentFailures, 0):], size)
}

// FindDrops returns the failures in a whole record of stress. A first reading
// of the record finds their size, so that the earliest slips are judged as well
// as the last.
func FindDrops(times, values []float64) []Drop {
	falls := (&DropDetector{fixed: true}).readAll(times, values)
	if len(falls) == 0 {
		return nil
	}
	slices.SortFunc(falls, func(a, b Drop) int { return cmp.Compare(b.Size, a.Size) })
	size := falls[min(freaks, len(falls)/4)].Size
	return (&DropDetector{fixed: true, recent: []float64{size}}).readAll(times, values)
}

func (d *DropDetector) readAll(times, values []float64) []Drop {
	var drops []Drop
	for i, value := range values {
		if drop, found := d.Add(times[i], value); found {
			drops = append(drops, drop)
		}
	}
	if d.falling {
		if drop, found := d.endFall(); found {
			drops = append(drops, drop)
		}
	}
	return drops
}
