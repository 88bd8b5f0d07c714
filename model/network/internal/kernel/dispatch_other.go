//go:build !amd64 || noasm

package kernel

func (m *multiplier) multiply(p *product) { m.multiplyPortable(p) }

func dots(dst, a, b Matrix, aRows, bRows []int) { dotsPortable(dst, a, b, aRows, bRows) }
