package kernel

import "github.com/tphakala/simd/f32"

func (m *multiplier) multiplyPortable(p *product) {
	m.rightRows = nonZeroRows(m.rightRows, p.b)
	for _, r := range p.rows {
		dst := p.dst.Row(r)
		if !p.add {
			clear(dst)
		}
		for _, k := range m.rightRows {
			f32.AddScaled(dst, p.a[r*p.aStride+k*p.aStep], p.b.Row(k))
		}
	}
}

func dotsPortable(dst, a, b Matrix, aRows, bRows []int) {
	for _, i := range aRows {
		for _, j := range bRows {
			dst.Row(i)[j] = f32.DotProduct(a.Row(i), b.Row(j))
		}
	}
}

func addRowsPortable(dst []float32, a Matrix, weights []float32, rows []int) {
	for _, r := range rows {
		f32.AddScaled(dst, weights[r], a.Row(r))
	}
}
