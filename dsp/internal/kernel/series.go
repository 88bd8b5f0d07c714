package kernel

import "github.com/tphakala/simd/f32"

// A series is complex numbers, with their parts apart.
type series struct{ re, im []float32 }

func newSeries(n int) series { return series{make([]float32, n), make([]float32, n)} }

func (s *series) part(at, n int) series { return series{s.re[at:][:n], s.im[at:][:n]} }

func (s *series) set(x *series) {
	copy(s.re, x.re)
	copy(s.im, x.im)
}

func (s *series) setScaled(scale float32, x *series) {
	f32.Scale(s.re, x.re, scale)
	f32.Scale(s.im, x.im, scale)
}

func (s *series) addScaled(scale float32, x *series) {
	f32.AddScaled(s.re, scale, x.re)
	f32.AddScaled(s.im, scale, x.im)
}

func (s *series) setProduct(x *series, w complex64) {
	s.setScaled(real(w), x)
	f32.AddScaled(s.re, -imag(w), x.im)
	f32.AddScaled(s.im, imag(w), x.re)
}

func addSub(sum, difference, a, b *series) {
	f32.AddSub(sum.re, difference.re, a.re, b.re)
	f32.AddSub(sum.im, difference.im, a.im, b.im)
}

// addSubOverI gives a + b/i and a - b/i.
func addSubOverI(sum, difference, a, b *series) {
	f32.AddSub(sum.re, difference.re, a.re, b.im)
	f32.AddSub(difference.im, sum.im, a.im, b.re)
}

// A stage is the twiddles of one of the library's radix-4 steps.
type stage [3]series

// newStages returns the steps that transform columns of that many rows, a power of four, in bit-reversed order.
func newStages(rows, width int) (stages []stage) {
	for span := 1; span < rows; span *= 4 {
		var s stage
		for i, step := range [...]int{2, 1, 3} {
			s[i] = newSeries(span * width)
			for at := range span * width {
				w := root(4*span, step*(at/width))
				s[i].re[at], s[i].im[at] = real(w), imag(w)
			}
		}
		stages = append(stages, s)
	}
	return stages
}

func (s *series) transform(stages []stage) {
	for _, w := range stages {
		f32.ButterflyComplexStage4(s.re, s.im, len(w[0].re), w[0].re, w[0].im, w[1].re, w[1].im, w[2].re, w[2].im)
	}
}
