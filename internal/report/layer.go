package report

import (
	"cmp"
	"image"
	"image/color"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// manyDots is the number past which a scatter becomes a bitmap, whose size is bounded.
const manyDots = 200

// layer draws one series of a chart.
type layer struct {
	series
	chart *Chart
}

// Plot implements plot.Plotter.
func (l layer) Plot(area draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&area)
	place := func(x, y float64) (vg.Point, bool) {
		if !l.chart.X.shows(x) || !l.chart.Y.shows(y) {
			return vg.Point{}, false
		}
		return vg.Point{X: toX(x), Y: toY(y)}, true
	}
	point := func(i int) (vg.Point, bool) { return place(l.x[i], l.y[i]) }
	switch l.shape {
	case line, guide:
		l.plotLine(area, runs(len(l.x), point))
	case band:
		l.plotBand(area, place)
	case dots:
		l.plotDots(area, slices.Concat(runs(len(l.x), point)...))
	case events:
		drawn := map[int]bool{}
		for _, v := range l.x {
			if at, ok := place(v, p.Y.Min); ok && area.ContainsX(at.X) && !drawn[int(at.X)] {
				drawn[int(at.X)] = true
				l.stroke(area, []vg.Point{at, {X: at.X, Y: area.Max.Y}})
			}
		}
	case bars:
		for i, v := range l.x {
			if end, ok := place(v, l.y[i]); ok {
				area.FillPolygon(l.color, area.ClipPolygonXY(box(toX(0), end.X, end.Y, barHeight*0.35)))
			}
		}
	}
}

func box(left, right, y, half vg.Length) []vg.Point {
	return []vg.Point{{X: left, Y: y - half}, {X: right, Y: y - half}, {X: right, Y: y + half}, {X: left, Y: y + half}}
}

// runs returns the unbroken stretches of the points that have a place.
func runs(n int, point func(i int) (vg.Point, bool)) (all [][]vg.Point) {
	var run []vg.Point
	for i := range n {
		if at, ok := point(i); ok {
			run = append(run, at)
		} else if run != nil {
			all, run = append(all, run), nil
		}
	}
	if run != nil {
		all = append(all, run)
	}
	return all
}

// columns yields the stretches of neighbouring points that share a column one point wide.
func columns(points []vg.Point) iter.Seq[[]vg.Point] {
	return func(yield func([]vg.Point) bool) {
		for len(points) > 0 {
			n := 1
			for n < len(points) && int(points[n].X) == int(points[0].X) {
				n++
			}
			if !yield(points[:n]) {
				return
			}
			points = points[n:]
		}
	}
}

func byHeight(a, b vg.Point) int { return cmp.Compare(a.Y, b.Y) }

// thin keeps each column's lowest and highest point, in their order, so that no spike is lost.
func thin(points []vg.Point) (kept []vg.Point) {
	for column := range columns(points) {
		a, b := slices.MinFunc(column, byHeight), slices.MaxFunc(column, byHeight)
		if slices.Index(column, a) > slices.Index(column, b) {
			a, b = b, a
		}
		kept = append(kept, a, b)
	}
	return slices.Compact(kept)
}

func (l layer) plotLine(area draw.Canvas, stretches [][]vg.Point) {
	var (
		joined [][]vg.Point
		lone   []vg.Point
	)
	for _, run := range stretches {
		last := len(joined) - 1
		if last >= 0 && math.Abs(float64(run[0].X-joined[last][len(joined[last])-1].X)) < 1 { // a gap too small to see
			joined[last] = append(joined[last], run...)
		} else {
			joined = append(joined, run)
		}
	}
	for i, run := range joined {
		if joined[i] = thin(run); len(joined[i]) == 1 {
			lone = append(lone, run[0])
		}
	}
	l.stroke(area, area.ClipLinesXY(joined...)...)
	l.plotDots(area, lone)
}

func (l layer) plotBand(area draw.Canvas, place func(x, y float64) (vg.Point, bool)) {
	edge := func(y, other []float64) [][]vg.Point {
		return runs(len(l.x), func(i int) (vg.Point, bool) {
			at, ok := place(l.x[i], y[i])
			return at, ok && l.chart.Y.shows(other[i])
		})
	}
	highs := edge(l.high, l.y)
	for i, lows := range edge(l.y, l.high) {
		var outline []vg.Point
		for column := range columns(lows) {
			outline = append(outline, slices.MinFunc(column, byHeight))
		}
		slices.Reverse(outline)
		for column := range columns(highs[i]) {
			outline = append(outline, slices.MaxFunc(column, byHeight))
		}
		if len(outline) > 2 {
			area.FillPolygon(l.faded(bandAlpha), area.ClipPolygonXY(outline))
		}
	}
}

func (l layer) plotDots(area draw.Canvas, points []vg.Point) {
	if len(points) <= manyDots {
		for _, at := range points {
			area.DrawGlyph(l.dot(), at)
		}
		return
	}
	const pixelsAPoint, radius, shades = 1.5, 2, 8
	palette := make(color.Palette, shades) // by the number of dots on a pixel
	for n := range palette {
		palette[n] = l.faded(1 - math.Pow(0.68, float64(n)))
	}
	size := area.Size().Scale(pixelsAPoint)
	bitmap := image.NewPaletted(image.Rect(0, 0, max(1, int(size.X)), max(1, int(size.Y))), palette)
	for _, at := range points {
		if !area.Contains(at) {
			continue
		}
		x, y := int((at.X-area.Min.X)*pixelsAPoint), int((area.Max.Y-at.Y)*pixelsAPoint)
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				if dx*dx+dy*dy <= radius*radius+1 {
					bitmap.SetColorIndex(x+dx, y+dy, min(bitmap.ColorIndexAt(x+dx, y+dy)+1, shades-1))
				}
			}
		}
	}
	area.DrawImage(area.Rectangle, bitmap)
}

const bandAlpha = 0.22

func (s *series) faded(alpha float64) color.NRGBA {
	c := s.color
	c.A = uint8(255 * alpha)
	return c
}

func (s *series) dot() draw.GlyphStyle {
	return draw.GlyphStyle{Color: s.color, Radius: 2.3, Shape: draw.CircleGlyph{}}
}

// stroke draws lines as one path, which takes fewer bytes than one each.
func (s *series) stroke(area draw.Canvas, lines ...[]vg.Point) {
	style := draw.LineStyle{Color: s.color, Width: 1.2}
	switch s.shape {
	case guide:
		style.Width, style.Dashes = 1, []vg.Length{4, 2.5}
	case events:
		style.Width, style.Color = 0.7, s.faded(0.4)
	}
	var path vg.Path
	for _, points := range lines {
		if len(points) < 2 {
			continue
		}
		path.Move(points[0])
		for _, at := range points[1:] {
			path.Line(at)
		}
	}
	if len(path) > 0 {
		area.SetLineStyle(style)
		area.Stroke(path)
	}
}

// drawKey draws the series' sample for the legend, rightwards from a point.
func (s *series) drawKey(area draw.Canvas, from vg.Point, width vg.Length) {
	middle := from.Add(vg.Point{X: width / 2})
	switch s.shape {
	case band:
		area.FillPolygon(s.faded(bandAlpha), box(from.X, from.X+width, from.Y, 4))
	case dots:
		area.DrawGlyphNoClip(s.dot(), middle)
	case events:
		s.stroke(area, []vg.Point{middle.Sub(vg.Point{Y: 5}), middle.Add(vg.Point{Y: 5})})
	default:
		s.stroke(area, []vg.Point{from, from.Add(vg.Point{X: width})})
	}
}
