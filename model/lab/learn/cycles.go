package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/model/internal/num"
)

const (
	// At most maxCycles are kept, and fewer if together they would hold more
	// than maxValues, which bounds the saved state of a wide table.
	maxCycles = 24
	maxValues = 120_000
)

// cycle is the stretch from one failure to the next. It never changes once it
// is kept, so a fit may read it on another goroutine.
type cycle struct {
	Start, End float64
	Samples    []sample
	// Follows is true if the cycle began where the kept one before it ended.
	Follows bool
	// Delay is how far the rows had passed the failure when its mark came.
	Delay float64
	// Regime is shared by the cycles in which the rig ran alike: at one load, speed and gain.
	Regime int
	// Levels and Spreads are the median and the interquartile range of each column.
	Levels, Spreads []float64
}

func newCycle(samples []sample, start, end float64, columns layout) *cycle {
	c := &cycle{Start: start, End: end, Samples: samples}
	var values []float64
	for j := range columns.width() {
		values = appendColumn(values[:0], samples, j)
		level, spread := medianAndSpread(values)
		c.Levels, c.Spreads = append(c.Levels, level), append(c.Spreads, spread)
	}
	return c
}

func (c *cycle) length() float64 { return c.End - c.Start }

// memory is what a learner keeps from run to run.
type memory struct {
	// Cycles are the recent whole ones, oldest first, and Count is the number ever kept.
	Cycles []*cycle
	Count  int
	// Marked blends everything, and Signal only the learner's own models of the signal.
	Marked, Signal blend
	// Outside compares the outside countdown with the Signal blend.
	Outside comparison
	// OutsideError is the outside countdown's recent error, in cycles.
	OutsideError average
	Scores       []CycleScore
}

// outsideErrsOver reports whether the outside countdown's recent error is over a multiple of a quarter of a
// cycle, which is the error of always answering half a cycle.
func (m *memory) outsideErrsOver(multiple float64) bool {
	return m.OutsideError.Sum > multiple*m.OutsideError.Weight/4
}

// regime returns that of the newest cycle, or 0.
func (m *memory) regime() int {
	if len(m.Cycles) == 0 {
		return 0
	}
	return m.Cycles[len(m.Cycles)-1].Regime
}

// keep adds a cycle to the latest regime that it is like, or to a new one.
func (m *memory) keep(c *cycle, columns layout) {
	m.Count++
	c.Regime = m.findRegime(c)
	room := min(maxCycles, maxValues/(maxKeptRows*(columns.width()+columns.signals)))
	m.Cycles = append(slices.Clone(m.Cycles[max(len(m.Cycles)+1-room, 0):]), c)
}

func (m *memory) findRegime(c *cycle) int {
	tried := map[int]bool{}
	for _, old := range slices.Backward(m.Cycles) {
		if !tried[old.Regime] && m.isLike(c, old.Regime, false) {
			return old.Regime
		}
		tried[old.Regime] = true
	}
	// A young regime has yet to show how much its cycles vary.
	if n := len(inRegime(m.Cycles, m.regime())); n > 0 && n < settledCycles && m.isLike(c, m.regime(), true) {
		return m.regime()
	}
	return m.Count
}

// isLike reports whether a cycle's length and the level of each of its columns
// are near those of a regime's last cycles. Near is judged by how much they
// usually change from one cycle to the next.
func (m *memory) isLike(c *cycle, regime int, lenient bool) bool {
	const (
		compared   = 4   // cycles
		lengthStep = 4.5 // standard deviations
		levelStep  = 7   // usual changes
		// A level must also move by this share of its spread within a cycle.
		leastShare = 0.3
	)
	peers := inRegime(m.Cycles, regime)
	peers = peers[max(len(peers)-compared, 0):]
	share, scatter := leastShare, lengthScatter(m.Cycles, regime)
	if lenient {
		share, scatter = 1.5, max(scatter, 0.08)
	}
	if math.Abs(logLength(c)-stat.Mean(each(peers, logLength), nil)) > lengthStep*scatter {
		return false
	}
	for j := range c.Levels {
		level := func(c *cycle) float64 { return c.Levels[j] }
		spread := stat.Mean(each(peers, func(c *cycle) float64 { return c.Spreads[j] }), nil)
		usual := max(usualChange(each(m.Cycles, level)), usualChange(each(peers, level)))
		if math.Abs(level(c)-stat.Mean(each(peers, level), nil)) > max(levelStep*usual, share*max(spread, c.Spreads[j])) {
			return false
		}
	}
	return true
}

func inRegime(cycles []*cycle, regime int) []*cycle {
	return slices.DeleteFunc(slices.Clone(cycles), func(c *cycle) bool { return c.Regime != regime })
}

func each(cycles []*cycle, measure func(*cycle) float64) []float64 {
	values := make([]float64, len(cycles))
	for i, c := range cycles {
		values[i] = measure(c)
	}
	return values
}

func logLength(c *cycle) float64 { return math.Log(c.length()) }

// usualChange returns the mean size of the steps in a series, without the
// largest tenth. It is near the standard deviation for independent values, and
// a rare change of level does not move it.
func usualChange(series []float64) float64 {
	var steps []float64
	for i := 1; i < len(series); i++ {
		if step := math.Abs(series[i] - series[i-1]); !math.IsNaN(step) {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	steps = steps[:len(steps)-(len(steps)+6)/10]
	return floats.Sum(steps) / float64(len(steps))
}

// medianAndSpread sorts values, and returns their lower median and the interquartile range, or NaN.
func medianAndSpread(values []float64) (median, spread float64) {
	slices.Sort(values)
	return num.Quantile(values, 0.5), num.Quantile(values, 0.75) - num.Quantile(values, 0.25)
}
