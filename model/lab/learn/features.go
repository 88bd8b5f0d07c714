package learn

import "math"

// spans are the time constants of each column's running means, as shares of the typical cycle.
var spans = [...]float64{0.01, 0.03, 0.1, 0.3}

// staleBurst is the age, in typical cycles, at which the next burst has probably been missed.
const staleBurst = 1.8

// maxFeatures is the most that any model reads.
const maxFeatures = 6*maxSignals + 2

// trend follows one scaled column.
type trend struct {
	count int
	means [len(spans)]float64
	// burstSize is the greatest running mean during the last burst. A larger failure takes longer to make up.
	burstSize float64
	sinceMark
}

// sinceMark sums up a column since the last mark.
type sinceMark struct{ sum, duration, low, high float64 }

func (t *trend) add(x, step float64) {
	if math.IsNaN(x) {
		return
	}
	t.count++
	for k, span := range spans {
		t.means[k] += min(max(step/span, 1/float64(t.count)), 1) * (x - t.means[k])
	}
	if t.duration == 0 {
		t.low, t.high = t.means[0], t.means[0]
	}
	t.sum, t.duration = t.sum+x*step, t.duration+step
	t.low, t.high = min(t.low, t.means[0]), max(t.high, t.means[0])
}

func (t *trend) cycleMean() float64 {
	if t.duration == 0 {
		return t.means[0]
	}
	return t.sum / t.duration
}

// filter turns samples into the features that the models read. The same code
// runs over the kept cycles for a fit and over the rows as they come.
type filter struct {
	regime  *regime
	signals []int
	burst   burst
	columns layout

	now    float64 // in seconds, or NaN
	trends []trend // of each signal
	stress trend
	onsets onsets
	// heard is when the last burst began, and lastInterval the typical cycles from the one before. Either may be NaN.
	heard, lastInterval float64

	// Of the cycle before: its length in typical cycles, and its greatest stress.
	lastLength, lastPeak float64
}

func (m *model) newFilter(r *regime) *filter {
	return &filter{
		regime: r, signals: m.signals, burst: m.burst, columns: m.columns,
		now: math.NaN(), trends: make([]trend, len(m.signals)), onsets: newOnsets(), heard: math.NaN(), lastInterval: math.NaN(), lastLength: 1,
	}
}

func (f *filter) add(s *sample) {
	typical, scales := f.regime.clock.typical, f.regime.scales
	step := (s.Time - f.now) / typical
	if math.IsNaN(step) {
		step = 0
	}
	if step > 2*LongGap {
		f.heard = math.NaN()
	}
	f.now = s.Time
	for i, j := range f.signals {
		f.trends[i].add(scales[j].apply(s.Values[j]), step)
	}
	f.stress.add(scales[f.columns.seenStress()].apply(s.Values[f.columns.seenStress()]), step)
	if f.onsets.add(s.Time/typical, f.burst.loudness(s, f.regime), f.burst.level) {
		f.lastInterval, f.heard = f.burstAge(), s.Time
	}
	if age := f.burstAge(); age < burstReach {
		for i := range f.trends {
			if t := &f.trends[i]; age == 0 || t.means[1] > t.burstSize {
				t.burstSize = t.means[1]
			}
		}
	}
}

// beginCycle notes a mark, and the length in seconds of the cycle that it ended, or NaN.
func (f *filter) beginCycle(length float64) {
	f.lastLength, f.lastPeak = length/f.regime.clock.typical, f.stress.high
	if math.IsNaN(length) {
		f.lastLength, f.lastPeak = 1, math.NaN()
	}
	f.stress.sum, f.stress.duration = 0, 0
	for i := range f.trends {
		f.trends[i].sum, f.trends[i].duration = 0, 0
	}
}

// takeCycle copies what depends on the last mark from a filter that knew of it
// in time. The rest must not depend on when a mark comes, or whether it does.
func (f *filter) takeCycle(marked *filter) {
	f.lastLength, f.lastPeak, f.stress.sinceMark = marked.lastLength, marked.lastPeak, marked.stress.sinceMark
	for i := range f.trends {
		f.trends[i].sinceMark = marked.trends[i].sinceMark
	}
}

// burstAge returns the time since the last burst began, in typical cycles, or NaN.
func (f *filter) burstAge() float64 {
	if age := (f.now - f.heard) / f.regime.clock.typical; age < staleBurst {
		return age
	}
	return math.NaN()
}

// appendSignal appends the features that make no use of marks or stress. The first is the burst's age.
func (f *filter) appendSignal(dst []float64) []float64 {
	dst = append(dst, f.burstAge())
	for i := range f.trends {
		m := &f.trends[i].means
		dst = append(dst, m[0], m[2], m[3], m[0]-m[1], m[1]-m[2])
	}
	return f.appendPast(dst, f.lastInterval)
}

// appendPast appends the features that keep one value through a cycle: the
// length of the one before, and the size of the burst in each signal.
func (f *filter) appendPast(dst []float64, lastLength float64) []float64 {
	dst = append(dst, lastLength)
	for _, t := range f.trends {
		if math.IsNaN(f.burstAge()) {
			t.burstSize = math.NaN()
		}
		dst = append(dst, t.burstSize)
	}
	return dst
}

// appendCycle appends the features of the signal in the cycle since the last mark.
func (f *filter) appendCycle(dst []float64) []float64 {
	for i := range f.trends {
		t := &f.trends[i]
		dst = append(dst, t.means[0], t.means[1], t.means[2], t.cycleMean())
	}
	return dst
}

// appendStress appends the features of the stress in the cycle since the last mark.
func (f *filter) appendStress(dst []float64) []float64 {
	t := &f.stress
	return append(dst, t.means[0], t.means[0]-t.means[1], t.means[0]-t.means[2], t.cycleMean(), t.low, t.means[0]-f.lastPeak)
}
