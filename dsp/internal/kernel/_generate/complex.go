package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A point is eight complex numbers.
type point struct{ re, im term }

func (g *graph) readRow(m Mem) point { return point{read(m), read(m.Offset(g.size()))} }

func (g *graph) readSharedRow(m Mem) point {
	return point{g.readShared(m), g.readShared(m.Offset(vectorSize))}
}

func (g *graph) storeRow(a point, m Mem) {
	g.store(a.re, m)
	g.store(a.im, m.Offset(g.size()))
}

// broadcastPoint reads one complex64 into every lane.
func (g *graph) broadcastPoint(m Mem) point {
	return point{g.apply(VBROADCASTSS, term{}, read(m)), g.apply(VBROADCASTSS, term{}, read(m.Offset(floatSize)))}
}

func (a point) conjugate() point       { return point{a.re, a.im.times(-1)} }
func (a point) scaled(s float64) point { return point{a.re.times(s), a.im.times(s)} }
func (a point) overI() point           { return point{a.im, a.re.times(-1)} }

func (g *graph) plus(a, b point) point  { return point{g.add(a.re, b.re), g.add(a.im, b.im)} }
func (g *graph) minus(a, b point) point { return g.plus(a, b.scaled(-1)) }

func (g *graph) times(a, w point) point {
	re, im := g.mul(a.re, w.re), g.mul(a.re, w.im)
	return point{g.mulAdd(a.im.times(-1), w.im, re), g.mulAdd(a.im, w.re, im)}
}

// turned returns a·exp(-2πi·power/size).
func (g *graph) turned(a point, size, power int) point {
	sin, cos := math.Sincos(2 * math.Pi * float64(power) / float64(size))
	return g.plus(a.scaled(cos), a.overI().scaled(sin))
}

// dft returns the forward transform of n points, by decimation in time. It asks for each input
// once, as late as it can, so that few values are alive together.
func (g *graph) dft(n int, in func(j int) point) []point {
	radix := 2
	for n%radix != 0 {
		radix++
	}
	if radix == n {
		return g.primeDFT(n, in)
	}
	if n%4 == 0 && n > 4 {
		radix = 4
	}
	// Factors with no common divisor need no twiddles between them (Good, 1958).
	size, parts, out := n/radix, make([][]point, radix), make([]point, n)
	coprime := size%2 == 1 && size%radix != 0
	for q := range parts {
		parts[q] = g.dft(size, func(j int) point {
			if coprime {
				return in((j*radix + q*size) % n)
			}
			return in(j*radix + q)
		})
	}
	for k := range size {
		joined := g.dft(radix, func(q int) point {
			if coprime {
				return parts[q][k]
			}
			return g.turned(parts[q][k], n, q*k)
		})
		for q := range radix {
			if at := k + q*size; coprime {
				out[at] = joined[at%radix]
			} else {
				out[at] = joined[q]
			}
		}
	}
	return out
}

func (g *graph) primeDFT(n int, in func(j int) point) []point {
	if n == 2 {
		a, b := in(0), in(1)
		re, reLess := g.add(a.re, b.re), g.sub(a.re, b.re)
		return []point{{re, g.add(a.im, b.im)}, {reLess, g.sub(a.im, b.im)}}
	}
	var pairs [][]point // the sum and difference of inputs j and n-j
	for j := 1; j <= n/2; j++ {
		pairs = append(pairs, g.primeDFT(2, func(side int) point { return in([]int{j, n - j}[side]) }))
	}
	first, out := in(0), make([]point, n)
	out[0] = first
	for _, pair := range pairs {
		out[0] = g.plus(out[0], pair[0])
	}
	for k := 1; k <= n/2; k++ {
		middle, side := first, point{}
		for j, pair := range pairs {
			sin, cos := math.Sincos(2 * math.Pi * float64((j+1)*k) / float64(n))
			middle, side = g.plus(middle, pair[0].scaled(cos)), g.plus(side, pair[1].overI().scaled(sin))
		}
		out[k], out[n-k] = g.plus(middle, side), g.minus(middle, side)
	}
	return out
}

// transposeHalf reads the four lanes from first on of each of eight rows, and returns vector i with
// the ith of each.
func (g *graph) transposeHalf(first int, at func(row int) Mem) (columns [4]term) {
	pair := func(row int) term { return g.joinQuads(at(row), at(row+4), first) }
	var even, odd [2]term
	for i := range even {
		a, b := pair(2*i), pair(2*i+1)
		even[i], odd[i] = g.shuffle(evens, a, b), g.shuffle(odds, a, b)
	}
	columns[0], columns[2] = g.shuffle(evens, even[0], even[1]), g.shuffle(odds, even[0], even[1])
	columns[1], columns[3] = g.shuffle(evens, odd[0], odd[1]), g.shuffle(odds, odd[0], odd[1])
	return columns
}
