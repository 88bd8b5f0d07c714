package report

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	heatShades            = 64
	heatColumns, heatRows = 600, 256 // the most pixels
)

type heatMap struct {
	label   string
	values  [][]float64
	columns int
	lo, hi  float64
}

func newHeatMap(label string, values [][]float64) *heatMap {
	h := &heatMap{label: label, values: values}
	var (
		scale Axis
		seen  extent
	)
	for _, row := range values {
		h.columns = max(h.columns, len(row))
		seen.cover(&scale, row...)
	}
	h.lo, h.hi = scale.limits(seen, 0)
	return h
}

// Plot implements plot.Plotter. A pixel shows the greatest of the cells that it covers.
func (h *heatMap) Plot(area draw.Canvas, _ *plot.Plot) {
	if h.columns == 0 {
		return
	}
	shades := moreland.ExtendedBlackBody()
	shades.SetMax(1)
	palette := append(color.Palette{color.Transparent}, shades.Palette(heatShades).Colors()...)
	width, height := min(h.columns, heatColumns), min(len(h.values), heatRows)
	bitmap := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	for r, row := range h.values {
		y := height - 1 - r*height/len(h.values)
		for c, v := range row {
			if v >= h.lo && v <= h.hi {
				x, shade := c*width/h.columns, uint8(1.5+(heatShades-1)*(v-h.lo)/(h.hi-h.lo))
				bitmap.SetColorIndex(x, y, max(shade, bitmap.ColorIndexAt(x, y)))
			}
		}
	}
	area.DrawImage(area.Rectangle, bitmap)
}

// drawScale draws the colour scale down the right side, and returns the width it took.
func (h *heatMap) drawScale(area draw.Canvas) vg.Length {
	const width, gap, axisHeight = 58, 10, 30
	ramp := make([][]float64, heatShades)
	for i := range ramp {
		ramp[i] = []float64{float64(i)}
	}
	p := plot.New()
	setAxis(&p.Y, &Axis{Label: h.label, Min: h.lo, Max: h.hi}, extent{}, 0, 6)
	p.HideX()
	p.Add(newHeatMap("", ramp))
	p.Draw(draw.Crop(area, area.Size().X-width, 0, axisHeight, 0))
	return width + gap
}
