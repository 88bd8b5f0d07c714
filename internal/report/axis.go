package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"

	"github.com/labquake/streamd/internal/delimited"
)

// Axis describes one direction of a chart. The zero value is linear and fits the data.
type Axis struct {
	Label    string
	Log      bool
	Time     bool    // values are days since 1970, as catalog.Days gives, and are shown as UTC dates
	Min, Max float64 // the range, if Min < Max
}

func (a *Axis) fixed() bool { return a.Min < a.Max && a.shows(a.Min) && a.shows(a.Max) }

// shows says whether v has a place on the axis. The bounds keep sums and powers finite.
func (a *Axis) shows(v float64) bool { return math.Abs(v) < 1e100 && (!a.Log || v > 1e-100) }

// extent is the range of the values seen so far.
type extent struct {
	lo, hi float64
	seen   bool
}

func (e *extent) cover(a *Axis, values ...float64) {
	for _, v := range values {
		if !a.shows(v) {
			continue
		}
		if !e.seen {
			*e = extent{v, v, true}
		}
		e.lo, e.hi = min(e.lo, v), max(e.hi, v)
	}
}

// limits returns the range to draw: the data's, widened by a share at each end.
func (a *Axis) limits(data extent, margin float64) (lo, hi float64) {
	switch {
	case a.fixed():
		return a.Min, a.Max
	case !data.seen:
		return 1, 10
	case a.Log:
		pad := math.Pow(data.hi/data.lo, margin)
		if data.hi < data.lo*1.001 {
			pad = 2
		}
		return data.lo / pad, data.hi * pad
	}
	pad := margin * (data.hi - data.lo)
	if data.hi-data.lo <= max(1e-9*math.Abs(data.hi), 1e-100) {
		pad = max(1e-4*math.Abs(data.hi), 0.5)
	}
	return data.lo - pad, data.hi + pad
}

// ticks returns at most about n labelled ticks.
func (a *Axis) ticks(lo, hi float64, n int) []plot.Tick {
	const lastDay = 2.9e6 // in the year 9909
	switch {
	case a.Log && hi/lo >= 8:
		return logTicks(lo, hi, n)
	case a.Time && max(-lo, hi) < lastDay:
		return timeTicks(lo, hi, n)
	}
	return multiples(lo, hi, roundStep((hi-lo)/float64(n)), tickLabel)
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= step*(1-1e-9) {
			return m * power
		}
	}
	return 10 * power
}

func multiples(lo, hi, step float64, label func(float64) string) (ticks []plot.Tick) {
	first := math.Ceil(lo/step - 1e-9)
	for i := range int(math.Floor(hi/step+1e-9)-first) + 1 {
		v := (first + float64(i)) * step
		ticks = append(ticks, plot.Tick{Value: min(max(v, lo), hi), Label: label(v)})
	}
	return ticks
}

func tickLabel(v float64) string {
	if math.Abs(v) >= 1e7 { // 'g' alone would spell out twelve digits
		return strconv.FormatFloat(delimited.Round(v, 12), 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', 12, 64)
}

func logTicks(lo, hi float64, n int) (ticks []plot.Tick) {
	from, to := math.Log10(lo), math.Log10(hi)
	stride, leads := math.Ceil((to-from)/float64(n)), []float64{1}
	if 3*(to-from) <= float64(n+2) {
		leads = []float64{1, 2, 5}
	}
	for power := math.Floor(from/stride) * stride; power <= to+1e-9; power += stride {
		for _, lead := range leads {
			if v := lead * math.Pow(10, power); v >= lo && v <= hi {
				ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v)})
			}
		}
	}
	return ticks
}

const secondsADay = 86400

func date(days float64) time.Time { return time.Unix(int64(math.Round(days*secondsADay)), 0).UTC() }

func timeTicks(lo, hi float64, n int) (ticks []plot.Tick) {
	least := (hi - lo) / float64(n)
	for _, hours := range []float64{1. / 60, 1. / 6, 1, 3, 6, 12, 24, 2 * 24, 7 * 24, 14 * 24} {
		layout, room := time.DateOnly, 1.0
		if hours < 24 {
			layout, room = "2006-01-02 15:04", 1.4
		}
		if hours/24 >= least*room {
			return multiples(lo, hi, hours/24, func(v float64) string { return date(v).Format(layout) })
		}
	}
	months, layout := 12*int(roundStep(max(1, least/365))), "2006"
	for _, m := range []int{6, 3, 2, 1} {
		if float64(m)*30.5 >= least {
			months, layout = m, "Jan 2006"
		}
	}
	for month := (date(lo).Year()*12/months - 1) * months; ; month += months {
		t := time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)
		v := float64(t.Unix()) / secondsADay
		if v > hi {
			return ticks
		}
		if v >= lo {
			ticks = append(ticks, plot.Tick{Value: v, Label: t.Format(layout)})
		}
	}
}
