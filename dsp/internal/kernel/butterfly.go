package kernel

import "math"

// A row is one complex point of eight transforms that run side by side.
type row = struct{ re, im [lanes]float32 }

// A point is a complex number. Go would multiply complex64 in float64.
type point struct{ re, im float32 }

func (a point) plus(b point) point    { return point{a.re + b.re, a.im + b.im} }
func (a point) minus(b point) point   { return point{a.re - b.re, a.im - b.im} }
func (a point) scale(s float32) point { return point{a.re * s, a.im * s} }
func (a point) overI() point          { return point{a.im, -a.re} }
func (a point) turned(w complex64) point {
	return point{a.re*real(w) - a.im*imag(w), a.re*imag(w) + a.im*real(w)}
}

func at(r *row, lane int) point     { return point{r.re[lane], r.im[lane]} }
func set(r *row, lane int, v point) { r.re[lane], r.im[lane] = v.re, v.im }

// root returns exp(-2πi·power/size).
func root(size, power int) complex64 {
	sin, cos := math.Sincos(-2 * math.Pi * float64(power) / float64(size))
	return complex(float32(cos), float32(sin))
}

func rootRow(size int, power func(lane int) int) (r row) {
	for lane := range lanes {
		w := root(size, power(lane))
		r.re[lane], r.im[lane] = real(w), imag(w)
	}
	return r
}

// A pass joins each radix neighbouring transforms of span points into one, in
// place, by decimation in time.
type pass struct {
	radix, span int
	twiddles    []complex64 // radix-1 for each point of the span
}

func newPass(radix, span int) pass {
	p := pass{radix: radix, span: span}
	for j := range span {
		for q := 1; q < radix; q++ {
			p.twiddles = append(p.twiddles, root(radix*span, j*q))
		}
	}
	return p
}

func (p pass) apply(rows []row) {
	kernel, butterfly := radix3AVX2, butterfly3
	switch p.radix {
	case 4:
		kernel, butterfly = radix4AVX2, butterfly4
	case 5:
		kernel, butterfly = radix5AVX2, butterfly5
	}
	if vector {
		kernel(rows, p.span, p.twiddles)
		return
	}
	for ; len(rows) > 0; rows = rows[p.radix*p.span:] {
		for j := range p.span {
			butterfly(rows[j:], p.span, p.twiddles[j*(p.radix-1):])
		}
	}
}

func butterfly3(rows []row, span int, w []complex64) {
	const sin = 0.8660254037844386 // of a third of a turn
	r0, r1, r2 := &rows[0], &rows[span], &rows[2*span]
	for l := range lanes {
		x0, x1, x2 := at(r0, l), at(r1, l).turned(w[0]), at(r2, l).turned(w[1])
		sum, side := x1.plus(x2), x1.minus(x2).scale(sin).overI()
		mid := x0.minus(sum.scale(0.5))
		set(r0, l, x0.plus(sum))
		set(r1, l, mid.plus(side))
		set(r2, l, mid.minus(side))
	}
}

func butterfly4(rows []row, span int, w []complex64) {
	r0, r1, r2, r3 := &rows[0], &rows[span], &rows[2*span], &rows[3*span]
	for l := range lanes {
		x0, x2 := at(r0, l), at(r2, l).turned(w[1])
		a, b := x0.plus(x2), x0.minus(x2)
		x1, x3 := at(r1, l).turned(w[0]), at(r3, l).turned(w[2])
		c, d := x1.plus(x3), x1.minus(x3).overI()
		set(r0, l, a.plus(c))
		set(r1, l, b.plus(d))
		set(r2, l, a.minus(c))
		set(r3, l, b.minus(d))
	}
}

func butterfly5(rows []row, span int, w []complex64) {
	const (
		cos1, sin1 = 0.30901699437494745, 0.9510565162951535 // of a fifth of a turn
		cos2, sin2 = -0.8090169943749475, 0.5877852522924731 // of two fifths
	)
	r0, r1, r2, r3, r4 := &rows[0], &rows[span], &rows[2*span], &rows[3*span], &rows[4*span]
	for l := range lanes {
		x1, x4 := at(r1, l).turned(w[0]), at(r4, l).turned(w[3])
		s1, d1 := x1.plus(x4), x1.minus(x4)
		x2, x3 := at(r2, l).turned(w[1]), at(r3, l).turned(w[2])
		s2, d2 := x2.plus(x3), x2.minus(x3)
		x0 := at(r0, l)
		set(r0, l, x0.plus(s1).plus(s2))
		mid, side := x0.plus(s1.scale(cos1)).plus(s2.scale(cos2)), d1.scale(sin1).plus(d2.scale(sin2)).overI()
		set(r1, l, mid.plus(side))
		set(r4, l, mid.minus(side))
		mid, side = x0.plus(s1.scale(cos2)).plus(s2.scale(cos1)), d1.scale(sin2).minus(d2.scale(sin1)).overI()
		set(r2, l, mid.plus(side))
		set(r3, l, mid.minus(side))
	}
}

// turn multiplies rows by twiddles and transposes them: lane l of row k goes to
// element l·stride+k of re and im. The number of rows is a multiple of eight.
// They may be overwritten.
func turn(re, im []float32, stride int, rows, twiddles []row) {
	end := (lanes-1)*stride + len(rows)
	re, im, twiddles = re[:end], im[:end], twiddles[:len(rows)]
	if vector {
		turnAVX2(re, im, stride, rows, twiddles)
		return
	}
	for k := range rows {
		for l := range lanes {
			v := at(&rows[k], l).turned(complex(twiddles[k].re[l], twiddles[k].im[l]))
			re[l*stride+k], im[l*stride+k] = v.re, v.im
		}
	}
}
