package history

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/labquake/streamd/wire"
)

const defaultPoints = 1500

var none = float32(math.NaN())

func isNone(value float32) bool { return value != value }

// curve holds points in order of time. Its first column leads: thinning keeps that one's lows and highs.
// A point without a value there breaks the line.
type curve struct {
	Times   []float64
	Columns []column
}

type column struct {
	Name   string
	Values []float32
}

func newCurve(lead string) curve { return curve{Columns: []column{{Name: lead}}} }

// isDate reports whether seconds since 1970 lie within the years that a message can hold.
func isDate(seconds float64) bool { return math.Abs(seconds) < 1e12 }

func (c *curve) isValid() bool {
	for i, t := range c.Times {
		if !isDate(t) || i > 0 && t < c.Times[i-1] {
			return false
		}
	}
	return len(c.Columns) > 0 && !slices.ContainsFunc(c.Columns, func(column column) bool { return len(column.Values) != len(c.Times) })
}

// end returns the time of the newest point, or minus infinity.
func (c *curve) end() float64 {
	if len(c.Times) == 0 {
		return math.Inf(-1)
	}
	return c.Times[len(c.Times)-1]
}

// add appends a point with no values.
func (c *curve) add(t float64) {
	c.Times = append(c.Times, t)
	for i := range c.Columns {
		c.Columns[i].Values = append(c.Columns[i].Values, none)
	}
}

// set gives the newest point a value. A column takes no room until it has one.
func (c *curve) set(name string, value float32) {
	if !isNone(value) {
		c.column(name)[len(c.Times)-1] = value
	}
}

func (c *curve) find(name string) int {
	return slices.IndexFunc(c.Columns, func(column column) bool { return column.Name == name })
}

func (c *curve) column(name string) []float32 {
	i := c.find(name)
	if i < 0 {
		i, c.Columns = len(c.Columns), append(c.Columns, column{name, slices.Repeat([]float32{none}, len(c.Times))})
	}
	return c.Columns[i].Values
}

// cut removes the points from a time on.
func (c *curve) cut(from float64) {
	n := sort.SearchFloat64s(c.Times, from)
	c.Times = c.Times[:n]
	for i := range c.Columns {
		c.Columns[i].Values = c.Columns[i].Values[:n]
	}
}

// thin makes room once there are limit points. The newest quarter of them stay. Each older one falls
// in a stretch whose length is a share of its age, and the share grows until a quarter of the room is free.
func (c *curve) thin(limit int) {
	if len(c.Times) < limit {
		return
	}
	old, end := len(c.Times)-limit/4, c.end()
	var kept []int
	for parts := 512.0; kept == nil || len(kept) > limit/2 && parts >= 1; parts /= 2 {
		kept = c.extremes(kept[:0], 0, old, func(t float64) float64 { return startOfStretch(t, (end-t)/parts) })
	}
	kept = newest(kept, limit/2)
	for i := old; i < len(c.Times); i++ {
		kept = append(kept, i)
	}
	c.Times = pick(c.Times[:0], c.Times, kept)
	for i, column := range c.Columns {
		c.Columns[i].Values = pick(column.Values[:0], column.Values, kept)
	}
}

// startOfStretch returns the start of the stretch that holds t, and is from one to two times length long.
// Lengths are powers of two, so stretches nest, and a curve does not flicker as it moves on.
func startOfStretch(t, length float64) float64 {
	_, exponent := math.Frexp(length)
	return math.Ldexp(math.Floor(math.Ldexp(t, -exponent)), exponent)
}

// extremes appends the points to keep among those from first up to end: in each stretch the lowest and
// the highest, and the last if it breaks the line. The very first point is kept too.
func (c *curve) extremes(kept []int, first, end int, stretch func(t float64) float64) []int {
	lead := c.Columns[0].Values
	kept = append(kept, first)
	for i := first + 1; i < end; {
		low, high := -1, -1
		for start := stretch(c.Times[i]); i < end && stretch(c.Times[i]) == start; i++ {
			if isNone(lead[i]) {
				continue
			}
			if low < 0 || lead[i] <= lead[low] {
				low = i
			}
			if high < 0 || lead[i] > lead[high] {
				high = i
			}
		}
		if low >= 0 {
			kept = append(kept, min(low, high))
		}
		if low != high {
			kept = append(kept, max(low, high))
		}
		if isNone(lead[i-1]) {
			kept = append(kept, i-1)
		}
	}
	return kept
}

func pick[T any](dst, values []T, indices []int) []T {
	for _, i := range indices {
		dst = append(dst, values[i])
	}
	return dst
}

// chart returns the span of seconds that ends at to, with the point before it, so that the line enters at the edge.
func (c *curve) chart(to, span float64, points int) wire.Chart {
	chart := wire.Chart{Ack: wire.Ack{OK: true}, From: to - span, To: to, First: to, Times: []float64{}, Curve: map[string]wire.Column{}, Marks: []float64{}}
	if len(c.Times) == 0 {
		return chart
	}
	shown := c.shown(max(sort.SearchFloat64s(c.Times, chart.From)-1, 0), max(min(cmp.Or(points, defaultPoints), wire.MaxChartPoints), 16))
	chart.First, chart.Times = c.Times[0], pick(nil, c.Times, shown)
	for _, column := range c.Columns {
		values := pick(make([]float32, 0, len(shown)), column.Values, shown)
		if slices.ContainsFunc(values, func(value float32) bool { return !isNone(value) }) {
			chart.Curve[column.Name] = values
		}
	}
	return chart
}

// shown returns at most limit of the points from first on, among them the first and the newest.
func (c *curve) shown(first, limit int) []int {
	last := len(c.Times) - 1
	indices := make([]int, 0, limit)
	if last-first < limit {
		for i := first; i <= last; i++ {
			indices = append(indices, i)
		}
		return indices
	}
	length := max(c.end()-c.Times[first+1], 1e-6) / float64(2*limit)
	for ; len(indices) == 0 || len(indices) > limit; length *= 2 {
		indices = append(c.extremes(indices[:0], first, last, func(t float64) float64 { return startOfStretch(t, length) }), last)
	}
	return indices
}
