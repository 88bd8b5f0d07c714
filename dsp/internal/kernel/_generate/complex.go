package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A point is eight complex numbers in two registers.
type point struct{ re, im vec }

func loadRow(m Mem) point { return point{load(m), load(m.Offset(vectorSize))} }

func (a point) store(m Mem) {
	VMOVUPS(a.re, m)
	VMOVUPS(a.im, m.Offset(vectorSize))
}

func (a point) times(w point) point {
	p := point{mul(a.re, w.re), mul(a.re, w.im)}
	VFNMADD231PS(a.im, w.im, p.re)
	VFMADD231PS(a.im, w.re, p.im)
	return p
}

// sumAndDifference returns a+b and a-b.
func sumAndDifference(a, b point) (sum, difference point) {
	sum.re, difference.re = add(a.re, b.re), sub(a.re, b.re)
	sum.im, difference.im = add(a.im, b.im), sub(a.im, b.im)
	return sum, difference
}

// quarterTurns returns a-ib and a+ib.
func quarterTurns(a, b point) (minus, plus point) {
	minus.re, plus.re = add(a.re, b.im), sub(a.re, b.im)
	minus.im, plus.im = sub(a.im, b.re), add(a.im, b.re)
	return minus, plus
}

// plusScaled returns a + scale·b.
func (a point) plusScaled(b point, scale float64) point {
	p := point{load(constant(scale)), load(constant(scale))}
	VFMADD213PS(a.re, b.re, p.re)
	VFMADD213PS(a.im, b.im, p.im)
	return p
}

func (a point) scaled(scale float64) point {
	return point{mul(a.re, constant(scale)), mul(a.im, constant(scale))}
}

// A dft emits a small forward transform. It asks for each input as late, and hands
// over each output as early, as it can, since there are only sixteen registers.
type dft func(in func(j int) point, out func(k int, v point))

func dft3(in func(int) point, out func(int, point)) {
	sum, difference := sumAndDifference(in(1), in(2))
	x0 := in(0)
	out(0, point{add(x0.re, sum.re), add(x0.im, sum.im)})
	y1, y2 := quarterTurns(x0.plusScaled(sum, -0.5), difference.scaled(math.Sin(2*math.Pi/3)))
	out(1, y1)
	out(2, y2)
}

func dft4(in func(int) point, out func(int, point)) {
	a, b := sumAndDifference(in(0), in(2))
	c, d := sumAndDifference(in(1), in(3))
	y0, y2 := sumAndDifference(a, c)
	out(0, y0)
	out(2, y2)
	y1, y3 := quarterTurns(b, d)
	out(1, y1)
	out(3, y3)
}

func dft5(in func(int) point, out func(int, point)) {
	s1, d1 := sumAndDifference(in(1), in(4))
	s2, d2 := sumAndDifference(in(2), in(3))
	x0 := in(0)
	out(0, point{add(add(x0.re, s1.re), s2.re), add(add(x0.im, s1.im), s2.im)})
	for k := 1; k <= 2; k++ {
		sin1, cos1 := math.Sincos(2 * math.Pi * float64(k) / 5)
		sin2, cos2 := math.Sincos(4 * math.Pi * float64(k) / 5)
		mid, side := x0.plusScaled(s1, cos1), d1.scaled(sin1)
		accumulate(mid.re, s2.re, constant(cos2))
		accumulate(mid.im, s2.im, constant(cos2))
		accumulate(side.re, d2.re, constant(sin2))
		accumulate(side.im, d2.im, constant(sin2))
		low, high := quarterTurns(mid, side)
		out(k, low)
		out(5-k, high)
	}
}

// dft8 asks for inputs 0, 4, 1 and 5 before the rest, and parks two rows at spill.
func dft8(spill Mem, in func(int) point, out func(int, point)) {
	var sums, differences [4]point
	for j := range sums {
		sums[j], differences[j] = sumAndDifference(in(j), in(j+4))
		if j < 2 {
			differences[j].store(spill.Offset(j * rowSize))
		}
	}
	dft4(func(j int) point { return sums[j] }, func(k int, v point) { out(2*k, v) })

	// Outputs k and k+4 are e ± (1-i)·o/√2 for k = 1, and e ∓ (1+i)·o/√2 for k = 3.
	e1, e3 := quarterTurns(loadRow(spill), differences[2])
	o1, o3 := quarterTurns(loadRow(spill.Offset(rowSize)), differences[3])
	join := func(plus, minus int, e, o point) {
		out(plus, e.plusScaled(o, math.Sqrt2/2))
		VFNMADD231PS(constant(math.Sqrt2/2), o.re, e.re)
		VFNMADD231PS(constant(math.Sqrt2/2), o.im, e.im)
		out(minus, e)
	}
	join(1, 5, e1, point{add(o1.re, o1.im), sub(o1.im, o1.re)})
	join(7, 3, e3, point{sub(o3.re, o3.im), add(o3.re, o3.im)})
}

// transposeHalf reads four floats at each of eight rows, and returns vector i with
// the ith of each.
func transposeHalf(at func(row int) Mem) (columns [4]vec) {
	pair := func(row int) vec {
		v := YMM()
		VBROADCASTF128(at(row), v)
		VINSERTF128(U8(1), at(row+4), v, v)
		return v
	}
	var even, odd [2]vec
	for i := range even {
		a, b := pair(2*i), pair(2*i+1)
		even[i], odd[i] = shuffle(evens, a, b), shuffle(odds, a, b)
	}
	columns[0], columns[2] = shuffle(evens, even[0], even[1]), shuffle(odds, even[0], even[1])
	columns[1], columns[3] = shuffle(evens, odd[0], odd[1]), shuffle(odds, odd[0], odd[1])
	return columns
}
