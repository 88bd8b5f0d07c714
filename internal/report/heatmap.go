package report

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
)

type heatMap struct {
	label  string
	colors palette.ColorMap
	cells  image.Image // plotter.HeatMap would add a polygon to the page for each cell
}

// NewHeatMap makes a picture of values[row][column], with row 0 at the bottom, and a colour
// scale. The picture fills the range of each axis. An axis without a range counts cells.
func NewHeatMap(title string, x, y Axis, valueLabel string, values [][]float64) *Chart {
	const shades = 64
	colors := moreland.ExtendedBlackBody()
	lo, hi := new(Axis).limits(values...)
	colors.SetMax(1)
	columns, rows := 1, max(len(values), 1)
	for _, row := range values {
		columns = max(columns, len(row))
	}
	cells := image.NewPaletted(image.Rect(0, 0, columns, rows), append(color.Palette{color.Transparent}, colors.Palette(shades).Colors()...))
	for r, row := range values {
		for c, v := range row {
			if v >= lo && v <= hi {
				cells.SetColorIndex(c, rows-1-r, uint8(1.5+(shades-1)*(v-lo)/(hi-lo)))
			}
		}
	}
	colors.SetMin(lo)
	colors.SetMax(hi)
	if !x.fixed() {
		x.Min, x.Max = 0, float64(columns)
	}
	if !y.fixed() {
		y.Min, y.Max = 0, float64(rows)
	}
	return &Chart{Title: title, X: x, Y: y, heat: &heatMap{valueLabel, colors, cells}}
}

// scale returns the plot of the colour scale.
func (h *heatMap) scale() *plot.Plot {
	p := plot.New()
	(&Axis{Label: h.label, Min: h.colors.Min(), Max: h.colors.Max()}).apply(&p.Y, maxTicks)
	p.HideX()
	p.Add(&plotter.ColorBar{ColorMap: h.colors, Vertical: true})
	return p
}
