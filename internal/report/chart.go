package report

import (
	"cmp"
	"image/color"
	"slices"
)

// Chart is a plot under construction. Each series takes the next colour, and a
// place in the legend unless its name is empty. Slices are read when the page
// is written, and those of one series must be equally long. Points that are not
// finite, or not above 0 on a log axis, are left out and break a line. A series
// may be of any length: it is thinned to what the picture can show.
type Chart struct {
	Title, Caption string // above and below
	X, Y           Axis

	series []series
	colors int      // how many are taken
	rows   []string // of a bar chart, from the bottom
	heat   *heatMap
}

// A shape is also the class of its key in the page's style sheet.
type shape string

const band, bars, events, dots, guide, line shape = "band", "bars", "events", "dots", "guide", "line"

// drawingOrder puts the last shape on top.
var drawingOrder = []shape{band, bars, events, dots, guide, line}

type series struct {
	shape shape
	name  string
	color color.NRGBA
	x, y  []float64
	high  []float64 // of a band, whose y is its low edge
}

// Okabe and Ito's colours, which stay distinct under colour blindness.
var colors = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
}

var (
	darkGrey  = color.NRGBA{0x3e, 0x4c, 0x59, 0xff}
	lightGrey = color.NRGBA{0xe4, 0xe8, 0xed, 0xff}
)

// NewChart starts an empty chart.
func NewChart(title string, x, y Axis) *Chart { return &Chart{Title: title, X: x, Y: y} }

func (c *Chart) add(s series) *Chart {
	if s.x == nil {
		s.x = make([]float64, len(s.y))
		for i := range s.x {
			s.x[i] = float64(i + 1)
		}
	}
	if s.shape != events && len(s.x) != len(s.y) || s.shape == band && len(s.x) != len(s.high) {
		panic("report: the slices of a series differ in length")
	}
	s.color = colors[c.colors%len(colors)]
	switch s.shape {
	case guide:
		s.color = darkGrey
	case events:
		s.color = faded(darkGrey, 0.3)
	case band: // shares its colour with the next series
		s.color = faded(s.color, 0.22)
	default:
		c.colors++
	}
	c.series = append(c.series, s)
	return c
}

// Line joins points in their order. A nil x counts from 1, as for rounds or epochs.
func (c *Chart) Line(name string, x, y []float64) *Chart {
	return c.add(series{shape: line, name: name, x: x, y: y})
}

// Guide is a dark dashed line to compare against: the truth, a diagonal or a base rate.
func (c *Chart) Guide(name string, x, y []float64) *Chart {
	return c.add(series{shape: guide, name: name, x: x, y: y})
}

// Scatter marks points. Where there are many, darker means denser.
func (c *Chart) Scatter(name string, x, y []float64) *Chart {
	return c.add(series{shape: dots, name: name, x: x, y: y})
}

// Band shades from low to high, in the colour of the line or scatter added next.
func (c *Chart) Band(name string, x, low, high []float64) *Chart {
	return c.add(series{shape: band, name: name, x: x, y: low, high: high})
}

// Events marks places on the x axis with vertical lines.
func (c *Chart) Events(name string, x ...float64) *Chart {
	return c.add(series{shape: events, name: name, x: x})
}

// NewBars makes a chart of horizontal bars, the greatest on top. It shows the 20 greatest.
func NewBars(title, valueLabel string, names []string, values []float64) *Chart {
	const maxBars = 20
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	c := NewChart(title, Axis{Label: valueLabel, HasZero: true}, Axis{})
	s := series{shape: bars}
	for _, i := range slices.Backward(order[:min(len(order), maxBars)]) {
		if c.X.shows(values[i]) {
			c.rows, s.x, s.y = append(c.rows, names[i]), append(s.x, values[i]), append(s.y, 0)
		}
	}
	c.Y.Min, c.Y.Max = -0.6, float64(len(c.rows))-0.4
	return c.add(s)
}
