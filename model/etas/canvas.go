package etas

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mathext"
)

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
	blurKm        float64 // what is left of it after the split between blocks
	block         int     // cells along a block's side
	perCell       float64 // 1/block
	sharpness     float64 // over 1 if the spread is well under a block
	rows, columns int
	mass          []float64
}

const (
	// reach is how many standard deviations a blur extends.
	reach = 4
	// margin is how many blocks a layer has beyond each edge of the grid.
	margin = 2*reach + 1
)

func newCanvas(g Grid) *canvas {
	c := &canvas{Grid: g, weights: map[kernel][]float64{}}
	cellKm := g.Step * kmPerDegree
	for spread := 0.125; len(c.layers) < 4 || spread*cellKm < 2000; spread *= 2 {
		l := layer{km: spread * cellKm, block: max(int(spread/2), 1), sharpness: max(0.4/spread, 1)}
		l.perCell, l.blurKm = 1/float64(l.block), cellKm*math.Sqrt(max(spread*spread-float64(l.block*l.block)/6, 0.01))
		l.rows, l.columns = g.Rows/l.block+1+2*margin, g.Columns/l.block+1+2*margin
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

// add shares a mass among the layers. In each it is split between the four blocks
// round the point, as far as the layer's spread reaches them.
func (c *canvas) add(latitude, longitude, mass float64, weights []float64) {
	row, column := c.locate(latitude, longitude)
	for i, weight := range weights {
		l := &c.layers[i]
		y, x := row*l.perCell+margin-0.5, column*l.perCell+margin-0.5
		if !(y >= 0 && y < float64(l.rows-1) && x >= 0 && x < float64(l.columns-1)) {
			continue
		}
		south, west := int(y), int(x)
		northward, east := y-float64(south), x-float64(west)
		if l.sharpness != 1 {
			northward, east = l.sharpen(northward), l.sharpen(east)
		}
		north := mass * weight * northward
		at := south*l.columns + west
		lower, upper := (*[2]float64)(l.mass[at:]), (*[2]float64)(l.mass[at+l.columns:])
		lower[0] += (mass*weight - north) * (1 - east)
		lower[1] += (mass*weight - north) * east
		upper[0] += north * (1 - east)
		upper[1] += north * east
	}
}

// addSources adds the given mass for each unit of their weights.
func (c *canvas) addSources(sources []Source, mass float64) {
	for _, s := range sources {
		// Rounding the width to a power of two lets sources share their layers' weights.
		_, exponent := math.Frexp(s.Km * s.Km * math.Sqrt2)
		c.add(s.Latitude, s.Longitude, mass*s.Weight, c.layerWeights(kernel{math.Ldexp(0.5, exponent), 1}))
	}
}

// paint adds a mass straight to the cells. It is slower than add, and places it exactly.
func (c *canvas) paint(cells []float64, latitude, longitude, mass float64, weights []float64) {
	row, column := c.locate(latitude, longitude)
	across, along := make([]float64, c.Rows), make([]float64, c.Columns)
	for i, weight := range weights {
		normalShares(across, row, c.layers[i].km/(c.Step*kmPerDegree))
		normalShares(along, column, c.layers[i].km/(c.Step*kmPerDegreeEast(latitude)))
		for y, share := range across {
			f64.AddScaled(cells[y*c.Columns:][:c.Columns], mass*weight*share, along)
		}
	}
}

// normalShares sets dst[i] to the mass of a normal distribution from i to i+1.
func normalShares(dst []float64, mean, spread float64) {
	below := math.Erf(-mean / (spread * math.Sqrt2))
	for i := range dst {
		next := math.Erf((float64(i+1) - mean) / (spread * math.Sqrt2))
		dst[i], below = max(next-below, 0)/2, next
	}
}

// locate returns a point in units of cells.
func (g Grid) locate(latitude, longitude float64) (row, column float64) {
	return (latitude - g.South) / g.Step, eastOf(g.West, float64(g.Columns)*g.Step, longitude) / g.Step
}

// sharpen returns the share that goes to the next block, from a point that is the given
// part of the way from one block's middle to the next's.
func (l *layer) sharpen(part float64) float64 {
	return clamp(0.5+(part-0.5)*l.sharpness, 0, 1)
}

// render blurs each row of blocks along itself, and then across the rows of cells. It
// leaves the canvas empty.
func (c *canvas) render() []float64 {
	cells, line := make([]float64, c.Rows*c.Columns), make([]float64, c.Columns)
	var across, along blur
	for _, l := range c.layers {
		across.set(l.blurKm/(c.Step*kmPerDegree), l.block, c.Rows+l.block*(margin+1))
		for y := range l.rows {
			blocks := l.mass[y*l.columns:][:l.columns]
			if f64.Sum(blocks) == 0 {
				continue
			}
			firstRow := (y - margin) * l.block
			latitude := clamp(c.South+(float64(firstRow)+float64(l.block)/2)*c.Step, c.South, c.South+float64(c.Rows)*c.Step)
			along.set(l.blurKm/(c.Step*kmPerDegreeEast(latitude)), l.block, c.Columns+l.block*(margin+1))
			clear(line)
			for x, mass := range blocks {
				if first, shares := along.within((x-margin)*l.block, c.Columns); mass > 0 {
					f64.AddScaled(line[first:][:len(shares)], mass, shares)
				}
			}
			clear(blocks)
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
	b.before = min(int(reach*spread)+1, furthest)
	b.shares = slices.Grow(b.shares[:0], block+2*b.before)[:block+2*b.before]
	normalShares(b.shares, float64(b.before)+float64(block)/2, spread)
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
