package kernel

import (
	"math"

	"github.com/tphakala/simd/f32"
)

// Taps is the length of a wavelet filter.
const Taps = 8

// Analyse takes one step of an orthogonal wavelet transform with scaling filter h:
//
//	approx[i] = Σ h[m]·x[2i+m]    detail[i] = Σ (-1)^m·h[7-m]·x[2i+m]
//
// It reads 2·len(approx)+6 values of x.
func (s *Scratch) Analyse(approx, detail, x []float32, h *[Taps]float32) {
	detail, x = detail[:len(approx)], x[:2*len(approx)+Taps-2]
	n := vectorPart(len(approx), lanes)
	if n > 0 {
		analyseAVX2(approx[:n], detail, x, h)
	} else if len(approx) >= lanes {
		s.analysePortable(approx, detail, x, h)
		return
	}
	for i := n; i < len(approx); i++ {
		v := (*[Taps]float32)(x[2*i:])
		approx[i] = h[0]*v[0] + h[1]*v[1] + h[2]*v[2] + h[3]*v[3] + h[4]*v[4] + h[5]*v[5] + h[6]*v[6] + h[7]*v[7]
		detail[i] = h[7]*v[0] - h[6]*v[1] + h[5]*v[2] - h[4]*v[3] + h[3]*v[4] - h[2]*v[5] + h[1]*v[6] - h[0]*v[7]
	}
}

// filter sets dst[i] to Σ taps[j]·x[i+j], or adds that to it.
func filter(dst, x []float32, add bool, taps ...float32) {
	for j, tap := range taps {
		if j == 0 && !add {
			f32.Scale(dst, x, tap)
		} else {
			f32.AddScaled(dst, tap, x[j:])
		}
	}
}

func (s *Scratch) analysePortable(approx, detail, x []float32, h *[Taps]float32) {
	even, odd := &s[0], &s[1]
	for at := 0; at < len(approx); at += portableBlock {
		n := min(portableBlock, len(approx)-at)
		a, d := approx[at:][:n], detail[at:][:n]
		f32.Deinterleave2(even[:], odd[:], x[2*at:][:2*n+Taps-2])
		filter(a, even[:], false, h[0], h[2], h[4], h[6])
		filter(a, odd[:], true, h[1], h[3], h[5], h[7])
		filter(d, even[:], false, h[7], h[5], h[3], h[1])
		filter(d, odd[:], true, -h[6], -h[4], -h[2], -h[0])
	}
}

// Synthesise inverts Analyse, taking details whose absolute value is under threshold as
// zero. The pair dst[2i], dst[2i+1] comes from coefficients i to i+3, and is
// Analyse's x[2i+6], x[2i+7]. The length of dst is even.
func (s *Scratch) Synthesise(dst, approx, detail []float32, h *[Taps]float32, threshold float32) {
	pairs := len(dst) / 2
	approx, detail = approx[:pairs+Taps/2-1], detail[:pairs+Taps/2-1]
	n := vectorPart(pairs-1, lanes)
	if n > 0 {
		synthesiseAVX2(dst[:2*n], approx, detail, h, threshold)
	} else if pairs >= lanes {
		s.synthesisePortable(dst, approx, detail, h, threshold)
		return
	}
	d0, d1, d2 := keep(detail[n], threshold), keep(detail[n+1], threshold), keep(detail[n+2], threshold)
	for i := n; i < pairs; i++ {
		a, d3 := (*[Taps / 2]float32)(approx[i:]), keep(detail[i+3], threshold)
		dst[2*i] = h[6]*a[0] + h[4]*a[1] + h[2]*a[2] + h[0]*a[3] + (h[1]*d0 + h[3]*d1 + h[5]*d2 + h[7]*d3)
		dst[2*i+1] = h[7]*a[0] + h[5]*a[1] + h[3]*a[2] + h[1]*a[3] - (h[0]*d0 + h[2]*d1 + h[4]*d2 + h[6]*d3)
		d0, d1, d2 = d1, d2, d3
	}
}

func (s *Scratch) synthesisePortable(dst, approx, detail []float32, h *[Taps]float32, threshold float32) {
	even, odd, large := &s[0], &s[1], &s[2]
	for at := 0; at < len(dst)/2; at += portableBlock {
		n := min(portableBlock, len(dst)/2-at)
		filter(even[:n], approx[at:], false, h[6], h[4], h[2], h[0])
		filter(odd[:n], approx[at:], false, h[7], h[5], h[3], h[1])
		if d := detail[at:][:n+Taps/2-1]; !(f32.MaxAbs(d) < threshold) {
			keepAll(large[:len(d)], d, threshold)
			filter(even[:n], large[:], true, h[1], h[3], h[5], h[7])
			filter(odd[:n], large[:], true, -h[0], -h[2], -h[4], -h[6])
		}
		f32.Interleave2(dst[2*at:], even[:n], odd[:n])
	}
}

// keepAll is keep for each value.
func keepAll(dst, x []float32, threshold float32) {
	below := math.Nextafter32(threshold, 0)
	if threshold-below < 0x1p-126 { // too small to invert, and as good as no threshold
		copy(dst, x)
		return
	}
	f32.Abs(dst, x)
	f32.ClampScale(dst, dst, below, threshold, 1/(threshold-below)) // exactly 0 or 1
	f32.Mul(dst, dst, x)
}

func keep(v, threshold float32) float32 {
	if math.Abs(float64(v)) < float64(threshold) {
		return 0
	}
	return v
}
