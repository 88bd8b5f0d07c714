package history

import (
	"math"
	"slices"
	"sort"

	"github.com/labquake/streamd/wire"
)

const (
	keptCycles   = 1000
	listedCycles = 200
	// maxSamples bounds the windows that wait for a failure. Beyond it every second one is dropped,
	// so that a cycle of any length is scored evenly.
	maxSamples = 512
	// sameFailure is the seconds within which a failure that is told again is known for a repeat.
	sameFailure = 0.05

	truthName = "truth_s"
)

// cycles turns a stream's failures into marks, the true time to failure, and the error of each cycle.
type cycles struct {
	Closed []cycle
	Count  int

	// Open holds an even sample of the windows since the last failure or interruption: one in 1<<Thinning.
	Open           []sample
	Thinning, Seen int
	Newest         sample
	Basis          string
	// Marked is true once the run has had a failure, and MarkedAt is the last, in the run's seconds.
	// Whole is true if the open cycle began with that one.
	Marked, Whole bool
	MarkedAt      float64
}

type cycle struct {
	Number            int
	From, To          float64
	Whole             bool
	Error, ClockError float64
	Basis             string
}

type sample struct {
	Time, Seconds float64
	TTF, ClockTTF float32
}

// observe takes the window that is the curve's newest point.
func (c *cycles) observe(curve *curve, e *entry) {
	c.Newest = sample{curve.end(), e.Seconds, e.Values[ttf], e.Values[clockTTF]}
	if c.Whole && e.Seconds <= c.MarkedAt { // the failure was told before its last windows
		curve.set(truthName, float32(c.MarkedAt-e.Seconds))
		return
	}
	if e.Basis != "" {
		c.Basis = e.Basis
	}
	if len(c.Open) >= maxSamples {
		for i := range maxSamples / 2 {
			c.Open[i] = c.Open[2*i]
		}
		c.Open, c.Thinning = c.Open[:maxSamples/2], c.Thinning+1
	}
	if c.Seen&(1<<uint(c.Thinning)-1) == 0 {
		c.Open = append(c.Open, c.Newest)
	}
	c.Seen++
}

// abandon forgets the open cycle, whose failure may have passed unseen.
func (c *cycles) abandon(newRun bool) {
	c.Open, c.Thinning, c.Seen, c.Whole, c.Marked = c.Open[:0], 0, 0, false, c.Marked && !newRun
}

// close takes failures, in the run's seconds and in order, and writes the truth into the curve.
func (c *cycles) close(curve *curve, failures []float64) {
	for _, failure := range failures {
		if len(curve.Times) == 0 || c.Marked && failure < c.MarkedAt+sameFailure {
			continue
		}
		at := c.timeOf(failure)
		if at <= c.end() || !isDate(at) {
			continue
		}
		before := sort.Search(len(c.Open), func(i int) bool { return c.Open[i].Seconds > failure })
		c.Count++
		closed := cycle{Number: c.Count, From: at, To: at, Whole: c.Whole, Basis: c.Basis}
		closed.Error, closed.ClockError = score(c.Open[:before], failure)
		if c.Whole {
			closed.From = c.end()
		} else if before > 0 {
			closed.From = c.Open[0].Time
		}
		truth := curve.column(truthName)
		first := sort.SearchFloat64s(curve.Times, max(closed.From, c.end()+tick/2))
		for i := first; i < len(truth) && curve.Times[i] <= at; i++ {
			truth[i] = float32(max(failure-c.secondsOf(curve.Times[i]), 0))
		}
		c.Closed = append(newest(c.Closed, keptCycles-1), closed)
		c.Open, c.Thinning, c.Seen = slices.Delete(c.Open, 0, before), 0, 0
		c.Marked, c.Whole, c.MarkedAt = true, true, failure
	}
}

// timeOf places a moment of the run on the stream's clock. The two run at different speeds when
// chunks are dated by their arrival and come faster than real time.
func (c *cycles) timeOf(seconds float64) float64 {
	return math.Round(1e6*c.convert(seconds, func(s sample) (from, to float64) { return s.Seconds, s.Time })) / 1e6
}

func (c *cycles) secondsOf(t float64) float64 {
	return c.convert(t, func(s sample) (from, to float64) { return s.Time, s.Seconds })
}

// convert interpolates between the open cycle's windows. Beyond them both axes run at the same speed.
func (c *cycles) convert(x float64, axes func(sample) (from, to float64)) float64 {
	i := sort.Search(len(c.Open), func(i int) bool {
		from, _ := axes(c.Open[i])
		return from >= x
	})
	x1, y1 := axes(c.Newest)
	if i < len(c.Open) {
		x1, y1 = axes(c.Open[i])
	}
	if i == 0 || x >= x1 {
		return y1 + x - x1
	}
	x0, y0 := axes(c.Open[i-1])
	return y0 + (y1-y0)*(x-x0)/(x1-x0)
}

// score returns the mean absolute errors of the countdown and of the clock. If the clock ran, both
// are over the windows that have both. Each is NaN if there are no such windows.
func score(samples []sample, failure float64) (own, clock float64) {
	paired := slices.ContainsFunc(samples, func(s sample) bool { return !isNone(s.TTF) && !isNone(s.ClockTTF) })
	var count float64
	for _, s := range samples {
		if !isNone(s.TTF) && (!paired || !isNone(s.ClockTTF)) {
			own += math.Abs(float64(s.TTF) - (failure - s.Seconds))
			clock += math.Abs(float64(s.ClockTTF) - (failure - s.Seconds))
			count++
		}
	}
	return own / count, clock / count
}

// cut forgets the failures from a time on.
func (c *cycles) cut(from float64) {
	c.abandon(true)
	c.Closed = slices.DeleteFunc(c.Closed, func(closed cycle) bool { return closed.To >= from })
	if c.Count = 0; len(c.Closed) > 0 {
		c.Count = c.Closed[len(c.Closed)-1].Number
	}
}

// end returns the time of the newest failure, or minus infinity.
func (c *cycles) end() float64 {
	if len(c.Closed) == 0 {
		return math.Inf(-1)
	}
	return c.Closed[len(c.Closed)-1].To
}

// usual returns the mean length of the recent whole cycles, or 0.
func (c *cycles) usual() float64 {
	var sum, count float64
	for _, closed := range newest(c.Closed, 12) {
		if closed.Whole {
			sum, count = sum+closed.To-closed.From, count+1
		}
	}
	return sum / max(count, 1)
}

func (c *cycles) marks(from float64) []float64 {
	marks := []float64{}
	for _, closed := range c.Closed {
		if closed.To >= from {
			marks = append(marks, closed.To)
		}
	}
	return marks
}

func (c *cycles) list() []wire.Cycle {
	listed := []wire.Cycle{}
	for _, closed := range newest(c.Closed, listedCycles) {
		listed = append(listed, wire.Cycle{
			Number: closed.Number, From: closed.From, To: closed.To, Basis: closed.Basis,
			Error: wire.Number(closed.Error), ClockError: wire.Number(closed.ClockError),
		})
	}
	return listed
}
