package report

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"

	"github.com/labquake/streamd/internal/delimited"
)

// Axis describes one direction of a chart. The zero value is linear and fits the data.
type Axis struct {
	Label    string
	Log      bool
	HasZero  bool    // the range reaches 0, so that sizes can be compared
	Time     bool    // values are days since 1970, as catalog.Days gives, and are shown as UTC dates
	Min, Max float64 // the range, if Min < Max
}

func (a *Axis) fixed() bool { return a.Min < a.Max && a.shows(a.Min) && a.shows(a.Max) }

// shows reports whether v has a place on the axis. The bounds keep sums and powers finite.
func (a *Axis) shows(v float64) bool { return math.Abs(v) < 1e100 && (!a.Log || v > 1e-100) }

// limits returns the range to draw. It is never empty, and covers the values unless it is fixed.
func (a *Axis) limits(values ...[]float64) (lo, hi float64) {
	if a.fixed() {
		return a.Min, a.Max
	}
	shown := slices.DeleteFunc(slices.Concat(values...), func(v float64) bool { return !a.shows(v) })
	if len(shown) == 0 {
		return 1, 10
	}
	const margin = 0.015
	lo, hi = slices.Min(shown), slices.Max(shown)
	switch pad := margin * (hi - lo); {
	case a.Log:
		pad = max(math.Pow(hi/lo, margin), 1.001)
		return lo / pad, hi * pad
	case pad > max(1e-11*math.Abs(hi), 1e-100):
		return lo - pad, hi + pad
	}
	pad := max(1e-4*math.Abs(hi), 0.5) // the values are all equal
	return lo - pad, hi + pad
}

// maxTicks is the most steps into which an axis is divided.
const maxTicks = 8

// apply sets up dst to show the values, in at most that many steps.
func (a *Axis) apply(dst *plot.Axis, steps float64, values ...[]float64) {
	if a.HasZero {
		values = append(values, []float64{0})
	}
	dst.Min, dst.Max = a.limits(values...)
	dst.Tick.Marker = a.ticker(dst.Min, dst.Max, steps)
	if a.Log {
		dst.Scale = plot.LogScale{}
	}
	dst.Label.Text, dst.Label.Padding = delimited.Printable(a.Label), 5
	dst.Label.TextStyle.Font, dst.Tick.Label.Font, dst.Tick.Length = labelStyle.Font, labelStyle.Font, 4
}

func (a *Axis) ticker(lo, hi, steps float64) plot.Ticker {
	const daysPerYear, secondsPerDay = 365.2425, 86400
	switch {
	case a.Log && hi/lo >= 100:
		return plot.LogTicks{Prec: -1}
	case !a.Time:
		return roundTicks{unit: 1, steps: steps}
	case hi-lo > 4*daysPerYear:
		return roundTicks{unit: daysPerYear, origin: 1970, steps: min(2*steps, maxTicks)} // a year is half as long as a date
	}
	date := func(days float64) time.Time { return plot.UTCUnixTime(math.Round(days * secondsPerDay)) }
	format := time.DateOnly
	if hi-lo <= 4 {
		format = "2006-01-02 15:04"
	}
	return plot.TimeTicks{Ticker: roundTicks{unit: 1, steps: steps}, Format: format, Time: date}
}

// roundTicks marks round values of the quantity origin + value/unit, at most steps+1 of them. plot.DefaultTicks
// gives as few as two labels, at values such as 4, 16 and 28, and labels 1.02 and 1.04 alike.
type roundTicks struct{ unit, origin, steps float64 }

// Ticks implements plot.Ticker. The step is 1, 2 or 5 times a power of ten.
func (r roundTicks) Ticks(lo, hi float64) (ticks []plot.Tick) {
	from, to := r.origin+lo/r.unit, r.origin+hi/r.unit
	step := math.Pow(10, math.Floor(math.Log10((to-from)/r.steps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if to-from > r.steps*step {
			step *= factor
		}
	}
	for i := math.Ceil(from / step); i <= to/step+1e-9; i++ {
		label := strconv.FormatFloat(i*step+0, 'g', 12, 64) // adding 0 turns -0 into 0
		ticks = append(ticks, plot.Tick{Value: min((i*step-r.origin)*r.unit, hi), Label: label})
	}
	return ticks
}
