package report

import (
	"cmp"
	"encoding/base64"
	"html/template"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/labquake/streamd/internal/delimited"
)

// Sizes, in points.
const (
	wideWidth, narrowWidth = 760, 366
	chartHeight, barHeight = 250, 16
	legendHeight           = 16
)

var lettering = text.Style{
	Color:   ink,
	Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9.5},
	Handler: plot.DefaultTextHandler,
}

// chartURL draws a chart as an image, in which a browser runs nothing.
func chartURL(c *Chart, wide bool) (template.URL, error) {
	svg, err := c.svg(wide)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(svg))), err
}

func (c *Chart) svg(wide bool) (string, error) {
	width, height := vg.Length(narrowWidth), vg.Length(chartHeight)
	if wide {
		width = wideWidth
	}
	if c.rows != nil {
		height = vg.Length(barHeight*len(c.rows) + 45)
	}
	canvas := vgsvg.New(width, height)
	area := draw.Crop(draw.New(canvas), 2, -6, 2, -4)
	area.Max.Y -= c.drawLegend(area)
	if c.heat != nil {
		area.Max.X -= c.heat.drawScale(area)
	}
	c.plot(width).Draw(area)
	var svg strings.Builder
	_, err := canvas.WriteTo(&svg)
	// Arial has the same letter widths. Bitmaps must fill their frame, and are PNG whatever gonum calls them.
	return strings.NewReplacer(
		`"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `"font-family:Liberation Sans,Arial,sans-serif;`,
		`<image `, `<image preserveAspectRatio="none" `,
		`"data:image/jpg;`, `"data:image/png;`,
	).Replace(svg.String()), err
}

func (c *Chart) plot(width vg.Length) *plot.Plot {
	var x, y extent
	for _, s := range c.series {
		x.cover(&c.X, s.x...)
		y.cover(&c.Y, s.y...)
		y.cover(&c.Y, s.high...)
		if s.shape == bars {
			x.cover(&c.X, 0)
		}
	}
	p := plot.New()
	setAxis(&p.X, &c.X, x, 0.01, int(width/110)+4)
	setAxis(&p.Y, &c.Y, y, 0.04, 8)
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = faint, faint
	grid.Horizontal.Width, grid.Vertical.Width = 0.6, 0.6
	if c.rows != nil {
		var ticks plot.ConstantTicks
		for i, name := range c.rows {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(name, width/2)})
		}
		p.Y.Tick.Marker, grid.Horizontal.Color = ticks, nil
	}
	p.Add(grid)
	if c.heat != nil {
		p.Add(c.heat)
	}
	for _, s := range slices.SortedStableFunc(slices.Values(c.series), func(a, b series) int { return cmp.Compare(a.shape, b.shape) }) {
		p.Add(layer{s, c})
	}
	return p
}

func setAxis(dst *plot.Axis, a *Axis, data extent, margin float64, ticks int) {
	dst.Min, dst.Max = a.limits(data, margin)
	if a.Log {
		dst.Scale = plot.LogScale{}
	}
	dst.Tick.Marker = plot.ConstantTicks(a.ticks(dst.Min, dst.Max, ticks))
	dst.Label.Text, dst.Label.Padding = delimited.Printable(a.Label), 5
	for _, style := range []*text.Style{&dst.Label.TextStyle, &dst.Tick.Label} {
		style.Font, style.Color = lettering.Font, ink
	}
	dst.Padding, dst.Tick.Length = 0, 3
	dst.Color, dst.Tick.Color = ink, ink
}

// shorten cuts the middle out of a name until it fits, since long names differ at both ends.
func shorten(name string, width vg.Length) string {
	runes := []rune(delimited.Printable(name))
	short := string(runes)
	for keep := min(len(runes)/2, 60); keep > 0 && lettering.Width(short) > width; keep-- {
		short = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return short
}

// drawLegend draws the named series' keys along the top, clear of the data, and returns their height.
func (c *Chart) drawLegend(area draw.Canvas) (height vg.Length) {
	const keyWidth, gap = 16, 5
	style := lettering
	style.YAlign = text.YCenter
	x := area.Max.X
	for _, s := range c.series {
		if s.name == "" {
			continue
		}
		name := shorten(s.name, area.Size().X-keyWidth-gap)
		width := keyWidth + gap + style.Width(name)
		if x+width > area.Max.X {
			x, height = area.Min.X, height+legendHeight
		}
		y := area.Max.Y - height + legendHeight*0.7
		s.drawKey(area, vg.Point{X: x, Y: y}, keyWidth)
		area.FillText(style, vg.Point{X: x + keyWidth + gap, Y: y + 1}, name)
		x += width + 3*gap
	}
	return height
}
