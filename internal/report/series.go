package report

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// addSeries adds the plotters that draw s to p, whose axes must be set. The plot is about width points wide.
func (c *Chart) addSeries(p *plot.Plot, s series, width vg.Length) {
	column := func(at plotter.XY) float64 { return math.Floor(p.X.Norm(at.X) * float64(width)) }
	style := draw.LineStyle{Color: s.color, Width: 1.2}
	switch s.shape {
	case bars:
		p.Add(&plotter.BarChart{Values: s.x, Width: 0.7 * barHeight, Color: s.color, Horizontal: true})
	case dots:
		p.Add(newScatter(s, slices.Concat(c.runs(s, s.y, column)...)))
	case events:
		drawn := map[float64]bool{}
		for _, x := range s.x {
			if from := (plotter.XY{X: x, Y: p.Y.Min}); c.X.shows(x) && !drawn[column(from)] {
				drawn[column(from)] = true
				p.Add(&plotter.Line{XYs: plotter.XYs{from, {X: x, Y: p.Y.Max}}, LineStyle: style})
			}
		}
	case band:
		highs := c.runs(s, s.high, column)
		for i, lows := range c.runs(s, s.y, column) {
			slices.Reverse(lows)
			p.Add(&plotter.Polygon{XYs: []plotter.XYs{slices.Concat(thin(lows, column), thin(highs[i], column))}, Color: s.color})
		}
	case guide, line:
		if s.shape == guide {
			style.Dashes = []vg.Length{4, 2.5}
		}
		for _, run := range c.runs(s, s.y, column) {
			if run = thin(run, column); len(run) == 1 {
				p.Add(newScatter(s, run))
			} else {
				p.Add(&plotter.Line{XYs: run, LineStyle: style})
			}
		}
	}
}

// runs pairs s.x with y, and splits the points wherever some cannot be shown. A gap within one
// column is too small to see, and does not split them.
func (c *Chart) runs(s series, y []float64, column func(plotter.XY) float64) (all []plotter.XYs) {
	gap, previous := true, plotter.XY{}
	for i, x := range s.x {
		if !c.X.shows(x) || !c.Y.shows(s.y[i]) || s.high != nil && !c.Y.shows(s.high[i]) {
			gap = true
			continue
		}
		at := plotter.XY{X: x, Y: y[i]}
		if gap && (all == nil || column(at) != column(previous)) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], at)
		gap, previous = false, at
	}
	return all
}

// thin keeps the lowest and the highest point of each column, in their order. That bounds the size
// of the page, and loses no spike.
func thin(points plotter.XYs, column func(plotter.XY) float64) (kept plotter.XYs) {
	byHeight := func(a, b plotter.XY) int { return cmp.Compare(a.Y, b.Y) }
	for len(points) > 0 {
		n := 1
		for n < len(points) && column(points[n]) == column(points[0]) {
			n++
		}
		a, b := slices.MinFunc(points[:n], byHeight), slices.MaxFunc(points[:n], byHeight)
		if slices.Index(points, a) > slices.Index(points, b) {
			a, b = b, a
		}
		kept, points = append(kept, a, b), points[n:]
	}
	return slices.Compact(kept)
}

func newScatter(s series, points plotter.XYs) plot.Plotter {
	const maxGlyphs = 200
	if len(points) > maxGlyphs {
		return density{points, s.color}
	}
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: s.color, Radius: 2.3, Shape: draw.CircleGlyph{}}}
}

// density draws a large scatter as one bitmap, darker where more points overlap. As glyphs, each
// point would add over 100 bytes to the page.
type density struct {
	points plotter.XYs
	color  color.NRGBA
}

// Plot implements plot.Plotter.
func (d density) Plot(area draw.Canvas, p *plot.Plot) {
	const pixelsPerPoint, side, shades = 1.5, 4, 8
	palette := make(color.Palette, shades) // by the number of points on a pixel
	for n := range palette {
		palette[n] = faded(d.color, 1-math.Pow(0.68, float64(n)))
	}
	size := area.Size().Scale(pixelsPerPoint)
	bitmap := image.NewPaletted(image.Rect(0, 0, max(1, int(size.X)), max(1, int(size.Y))), palette)
	for _, at := range d.points {
		left, top := int(p.X.Norm(at.X)*float64(size.X))-side/2, int((1-p.Y.Norm(at.Y))*float64(size.Y))-side/2
		for i := range side * side {
			x, y := left+i%side, top+i/side
			bitmap.SetColorIndex(x, y, min(bitmap.ColorIndexAt(x, y)+1, shades-1))
		}
	}
	area.DrawImage(area.Rectangle, bitmap)
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}
