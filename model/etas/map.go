package etas

import (
	"fmt"
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mathext"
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
// grid must cover the area, and the cells then sum to [Outlook.Expected]. Later
// generations of aftershocks are spread like the first.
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
	for i, q := range s.sequences[:s.active] {
		triggered[q.index] = o.weights.sequences[i] * q.mean() * o.records[q.index].productivity * p.law.envelope(o.Day-q.day, days)
	}
	c := newCanvas(g)
	for i := range o.records {
		r := &o.records[i]
		c.add(r.Latitude, r.Longitude, triggered[i], kernel{p.widths[m.class(r.Mag)], m.Rho})
	}
	u, steady := p.background(), o.weights.background*m.Mu*s.background.mean()*days+adjusted*unseen
	for _, source := range u.sources {
		// Rounding the width to a power of two lets sources share their layers' weights.
		_, exponent := math.Frexp(source.Km * source.Km * math.Sqrt2)
		c.add(source.Latitude, source.Longitude, steady*u.scale*source.Weight, kernel{math.Ldexp(0.5, exponent), 1})
	}
	cells := c.render()
	for row := range g.Rows {
		even := steady * u.even * g.Step * g.Step * kmPerDegree * kmPerDegreeEast(g.South+(float64(row)+0.5)*g.Step)
		for column := range g.Columns {
			cell := &cells[row*g.Columns+column]
			*cell = (*cell + even) * p.area.partOf(g, row, column)
		}
	}
	if sum := f64.Sum(cells); sum > 0 {
		f64.Scale(cells, cells, o.Expected(mag, days)/sum)
	}
	return cells, nil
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

// canvas sums many kernels f over a grid. Such a kernel is a mixture of normal
// distributions, so each is shared among layers of doubling spread, and each layer is
// blurred once.
type canvas struct {
	Grid
	layers  []layer
	weights map[kernel][]float64
}

type kernel struct{ width, rho float64 }

// layer holds the mass that has one spread, in blocks of cells that reach past the grid.
type layer struct {
	km            float64 // the standard deviation
	block         int     // cells along a block's side
	margin        int     // blocks beyond each edge
	rows, columns int
	mass          []float64
}

// reach is how many standard deviations a blur extends.
const reach = 4

func newCanvas(g Grid) *canvas {
	c := &canvas{Grid: g, weights: map[kernel][]float64{}}
	cellKm := g.Step * kmPerDegree
	for spread := 0.125; len(c.layers) < 4 || spread*cellKm < 2000; spread *= 2 {
		l := layer{km: spread * cellKm, block: max(int(spread/2), 1), margin: 4 * reach}
		l.rows, l.columns = g.Rows/l.block+1+2*l.margin, g.Columns/l.block+1+2*l.margin
		l.mass = make([]float64, l.rows*l.columns)
		c.layers = append(c.layers, l)
	}
	return c
}

// layerWeights returns the share of a kernel in each layer. The kernel is a normal
// distribution of variance width/(2 x), where x has a gamma distribution of shape rho.
func (c *canvas) layerWeights(k kernel) []float64 {
	weights := c.weights[k]
	if weights == nil {
		wider := 1.0
		for _, l := range c.layers {
			next := mathext.GammaIncReg(k.rho, k.width/(4*l.km*l.km))
			weights, wider = append(weights, wider-next), next
		}
		c.weights[k] = weights
	}
	return weights
}

func (c *canvas) add(latitude, longitude, mass float64, k kernel) {
	row, column := (latitude-c.South)/c.Step, eastOf(c.West, float64(c.Columns)*c.Step, longitude)/c.Step
	for i, weight := range c.layerWeights(k) {
		l := &c.layers[i]
		y, x := row/float64(l.block)+float64(l.margin), column/float64(l.block)+float64(l.margin)
		if y >= 0 && y < float64(l.rows) && x >= 0 && x < float64(l.columns) {
			l.mass[int(y)*l.columns+int(x)] += mass * weight
		}
	}
}

// render blurs each row of blocks along itself, and then across the rows of cells.
func (c *canvas) render() []float64 {
	cells, line := make([]float64, c.Rows*c.Columns), make([]float64, c.Columns)
	var across, along blur
	for _, l := range c.layers {
		across.set(l.km/(c.Step*kmPerDegree), l.block, c.Rows+l.block*(l.margin+1))
		for y := range l.rows {
			blocks := l.mass[y*l.columns:][:l.columns]
			if f64.Sum(blocks) == 0 {
				continue
			}
			firstRow := (y - l.margin) * l.block
			latitude := clamp(c.South+(float64(firstRow)+float64(l.block)/2)*c.Step, c.South, c.South+float64(c.Rows)*c.Step)
			along.set(l.km/(c.Step*kmPerDegreeEast(latitude)), l.block, c.Columns+l.block*(l.margin+1))
			clear(line)
			for x, mass := range blocks {
				if first, shares := along.within((x-l.margin)*l.block, c.Columns); mass > 0 {
					f64.AddScaled(line[first:][:len(shares)], mass, shares)
				}
			}
			first, shares := across.within(firstRow, c.Rows)
			for i, share := range shares {
				f64.AddScaled(cells[(first+i)*c.Columns:][:c.Columns], share, line)
			}
		}
	}
	return cells
}

// blur is the share of a block's mass in each cell of a line.
type blur struct {
	shares []float64
	before int // the cells that precede the block's first
}

// set takes a standard deviation in cells, and the most cells that can matter on either side.
func (b *blur) set(spread float64, block, furthest int) {
	b.before, b.shares = min(int(reach*spread)+1, furthest), b.shares[:0]
	below := func(cell int) float64 { return math.Erf((float64(cell)-float64(block)/2)/(spread*math.Sqrt2)) / 2 }
	last := below(-b.before)
	for cell := -b.before; cell < block+b.before; cell++ {
		next := below(cell + 1)
		b.shares, last = append(b.shares, next-last), next
	}
}

// within returns the shares that fall on a line of cells from a block that starts at
// the given cell, and the first cell that they fall on.
func (b *blur) within(start, cells int) (first int, shares []float64) {
	start -= b.before
	first, end := max(start, 0), min(start+len(b.shares), cells)
	if first >= end {
		return 0, nil
	}
	return first, b.shares[first-start : end-start]
}
