package report

import (
	"encoding/base64"
	"fmt"
	"html/template"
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
	wideWidth, halfWidth    = 760, 366
	phoneWidth, phoneHeight = 255, 200
	chartHeight, barHeight  = 250, 16
	scaleWidth, axisHeight  = 62, 30
)

var labelStyle = text.Style{
	Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9.5},
	Handler: plot.DefaultTextHandler,
}

// chartURL draws a chart for a desktop screen, across the page or across half of it.
func chartURL(c *Chart, wide bool) (template.URL, error) {
	if wide {
		return c.imageURL(wideWidth, chartHeight)
	}
	return c.imageURL(halfWidth, chartHeight)
}

// phoneChartURL draws a chart at the size at which a phone shows it, so that its text does not shrink.
func phoneChartURL(c *Chart) (template.Srcset, error) {
	url, err := c.imageURL(phoneWidth, phoneHeight)
	return template.Srcset(url), err
}

// imageURL draws a chart as an image, in which a browser runs nothing.
func (c *Chart) imageURL(width, height vg.Length) (template.URL, error) {
	svg, err := c.svg(width, height)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(svg))), err
}

func (c *Chart) svg(width, height vg.Length) (string, error) {
	if c.rows != nil {
		height = vg.Length(barHeight*len(c.rows) + 45)
	}
	canvas := vgsvg.New(width, height)
	area := draw.Crop(draw.New(canvas), 2, -6, 2, -4)
	if c.heat != nil {
		c.heat.scale().Draw(draw.Crop(area, area.Size().X-scaleWidth, 0, axisHeight, 0))
		area.Max.X -= scaleWidth + 10
	}
	c.plot(width).Draw(area)
	var svg strings.Builder
	_, err := canvas.WriteTo(&svg)
	// Arial has the same letter widths as Liberation Sans. Bitmaps must fill their frame, and gonum
	// labels them as JPEG although they are PNG.
	return strings.NewReplacer(
		`"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `"font-family:Liberation Sans,Arial,sans-serif;`,
		`<image `, `<image preserveAspectRatio="none" `,
		`"data:image/jpg;`, `"data:image/png;`,
	).Replace(svg.String()), err
}

func (c *Chart) plot(width vg.Length) *plot.Plot {
	var x, y [][]float64
	for _, s := range c.series {
		x, y = append(x, s.x), append(y, s.y, s.high)
	}
	p, grid := plot.New(), plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = lightGrey, lightGrey
	grid.Horizontal.Width, grid.Vertical.Width = 0.6, 0.6
	p.Add(grid)
	c.X.apply(&p.X, c.mostTicks(width), x...)
	c.Y.apply(&p.Y, maxTicks, y...)
	if c.rows != nil {
		names := make([]string, len(c.rows))
		for i, name := range c.rows {
			names[i] = shorten(name, width/2)
		}
		p.NominalY(names...)
		p.Y.Padding = 16 // a browser that lacks the font may draw the names wider
	}
	xAxis, yAxis := p.X, p.Y
	if c.heat != nil {
		p.Add(plotter.NewImage(c.heat.cells, c.X.Min, c.Y.Min, c.X.Max, c.Y.Max))
	}
	for _, shape := range drawingOrder {
		for _, s := range c.series {
			if s.shape == shape {
				c.addSeries(p, s, width)
			}
		}
	}
	p.X, p.Y = xAxis, yAxis // adding a plotter has widened them to its data, even where the range is fixed
	return p
}

// mostTicks returns how many labels fit side by side below a chart of that width.
func (c *Chart) mostTicks(width vg.Length) float64 {
	labelWidth := vg.Length(42)
	if c.X.Time || c.rows != nil { // dates are long, and the names of bars take half of the width
		labelWidth = 80
	}
	return min(float64(width/labelWidth), maxTicks)
}

// shorten cuts the middle out of a name until it fits, since long names differ at both ends.
func shorten(name string, width vg.Length) string {
	runes := []rune(delimited.Printable(name))
	short := string(runes)
	for keep := min(len(runes)/2, 60); keep > 0 && labelStyle.Width(short) > width; keep-- {
		short = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return short
}

// legendKey is one entry of a legend. The page shows the legend above the chart, where it can wrap
// and hides no data.
type legendKey struct {
	Name  string
	Shape shape
	Color string
}

func (c *Chart) legend() (keys []legendKey) {
	for _, s := range c.series {
		if s.name != "" {
			keys = append(keys, legendKey{s.name, s.shape, fmt.Sprintf("#%02x%02x%02x%02x", s.color.R, s.color.G, s.color.B, s.color.A)})
		}
	}
	return keys
}
