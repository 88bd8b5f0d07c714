package kernel

import (
	"math"

	"github.com/tphakala/simd/f32"
)

func (m *Multiplier) multiplyPortable(p *product) {
	m.liveRows = nonZeroRows(m.liveRows, p.b)
	for _, r := range p.rows {
		dst := p.dst.Row(r)
		clear(dst)
		for _, k := range m.liveRows {
			f32.AddScaled(dst, p.a[r*p.aStride+k*p.aStep], p.b.Row(k))
		}
		f32.AddScalar(dst, dst, p.bias[r])
		f32.Clamp(dst, dst, p.floor, math.MaxFloat32)
	}
}

func dotsPortable(dst, a, b Matrix, aRows, bRows []int) {
	for _, i := range aRows {
		for _, j := range bRows {
			dst.Row(i)[j] = f32.DotProduct(a.Row(i), b.Row(j))
		}
	}
}

func maskPortable(dst, mask []float32) {
	for i, value := range mask {
		if value == 0 {
			dst[i] = 0
		}
	}
}
