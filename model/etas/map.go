package etas

import (
	"fmt"

	"github.com/tphakala/simd/f64"
)

// MaxMapCells is the most cells that a map may have.
const MaxMapCells = 8_000_000

// Grid is a set of cells, each Step degrees square, from a south-west corner.
type Grid struct {
	South, West, Step float64
	Rows, Columns     int
}

// Map returns the expected number of events of the magnitude or more within the days,
// row by row from the south-west, in the part of each cell that is in the area. The
// grid must cover the area, and the cells then sum to [Outlook.Expected]. All later
// generations of aftershocks are spread like the second.
func (o *Outlook) Map(g Grid, mag, days float64) ([]float64, error) {
	p, m, s := o.process, o.Model(), &o.state
	if p.area == nil {
		return nil, ErrNoPlaces
	}
	if !(g.Step > 0) || g.Rows < 1 || g.Columns < 1 || g.Rows > MaxMapCells/g.Columns {
		return nil, fmt.Errorf("a map has from 1 to %d cells of a positive size: this one has %d by %d of %g degrees", MaxMapCells, g.Rows, g.Columns, g.Step)
	}
	triggered, unseen := o.parents(days)
	adjusted := o.weights.triggered * s.triggered.mean()
	f64.Scale(triggered, triggered, adjusted)
	c := newCanvas(g)
	var byClass [classes][]float64 // spares each event a look-up by hash
	for i := range o.records {
		r := &o.records[i]
		class := m.class(r.Mag)
		if byClass[class] == nil {
			byClass[class] = c.layerWeights(kernel{p.widths[class], m.Rho})
		}
		c.add(r.Latitude, r.Longitude, triggered[i], byClass[class])
	}
	u, steady := p.background(), o.weights.background*m.Mu*s.background.mean()*days+adjusted*unseen
	c.addSources(u.sources, steady*u.scale)
	cells, parts := make([]float64, g.Rows*g.Columns), make([]float64, g.Rows*g.Columns)
	for i, q := range s.sequences[:s.active] {
		r := &o.records[q.index]
		count := o.weights.sequences[i] * q.mean() * r.productivity * p.law.envelope(o.Day-q.day, days)
		z := o.zone(&q)
		c.addSources(z.sources, count*z.share*r.inArea/p.area.mass(z.sources))
		c.paint(cells, r.Latitude, r.Longitude, count*(1-z.share), c.layerWeights(kernel{p.widths[m.class(r.Mag)], m.Rho}))
	}
	f64.Add(cells, cells, c.render())
	for i := range cells {
		row, column := i/g.Columns, i%g.Columns
		parts[i] = p.area.partOf(g, row, column)
		cells[i] = parts[i] * (cells[i] + steady*u.even*g.Step*g.Step*kmPerDegree*kmPerDegreeEast(g.South+(float64(row)+0.5)*g.Step))
	}
	later := p.spreadAgain(c, cells)
	f64.Mul(later, later, parts)
	if missing, sum := o.Expected(m.Mc, days)-f64.Sum(cells), f64.Sum(later); missing > 0 && sum > 0 {
		f64.AddScaled(cells, missing/sum, later)
	}
	if sum := f64.Sum(cells); sum > 0 {
		f64.Scale(cells, cells, o.Expected(mag, days)/sum)
	}
	return cells, nil
}

// spreadAgain returns where the aftershocks of the events in the cells will be, up to a factor.
func (p *Process) spreadAgain(c *canvas, cells []float64) []float64 {
	weights := make([]float64, len(c.layers))
	for class, future := range p.model.magnitudeClasses(1, 1) {
		width := p.widths[min(class, classes-1)]
		f64.AddScaled(weights, future.share*p.futureProductivity(future.productivity, 1), c.layerWeights(kernel{width, p.model.Rho}))
	}
	for i, count := range cells {
		c.add(c.South+(float64(i/c.Columns)+0.5)*c.Step, c.West+(float64(i%c.Columns)+0.5)*c.Step, count, weights)
	}
	return c.render()
}

// partOf returns the share of a cell that is in the area. It is never quite 0, since a
// sliver of the area may lie between the points that are tested.
func (a *Area) partOf(g Grid, row, column int) float64 {
	const side, sliver = 4, 0.01
	south, west := a.locate(g.South+(float64(row)+0.5)*g.Step, g.West+(float64(column)+0.5)*g.Step)
	height, width := g.Step/a.height*maskSide, g.Step/a.width*maskSide
	south, west = south-height/2, west-width/2
	// Only the part within the area's bounds is tested, in case the cell is far larger.
	north, east := min(south+height, maskSide), min(west+width, maskSide)
	south, west = max(south, 0), max(west, 0)
	if north <= south || east <= west {
		return 0
	}
	inside := sliver
	for i := range side {
		for j := range side {
			if a.covers(south+(float64(i)+0.5)/side*(north-south), west+(float64(j)+0.5)/side*(east-west)) {
				inside++
			}
		}
	}
	return inside / (side*side + sliver) * (north - south) * (east - west) / (height * width)
}
