//go:build !amd64 || noasm

package kernel

func (m *multiplier) multiply(p *product) { m.multiplyPortable(p) }

func dots(dst, a, b Matrix, aRows, bRows []int) { dotsPortable(dst, a, b, aRows, bRows) }

func addRows(dst []float32, a Matrix, weights []float32, rows []int) {
	addRowsPortable(dst, a, weights, rows)
}
