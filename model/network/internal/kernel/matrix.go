// Package kernel multiplies the float32 matrices of a small neural network.
//
// A batch has a row for each unit and a column for each example. Rectified units are often zero
// for a whole batch, so every product skips rows of zeros. Values must be finite.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
)

// Lanes is the number of columns that the kernels take at once. A batch whose width is not a
// multiple of it takes the slower portable loops.
const Lanes = 16

// Linear is the floor that leaves every value as it is.
const Linear = -math.MaxFloat32

// Matrix is a dense matrix, stored row by row.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// Resize gives m a new shape and undefined values. It allocates only to grow.
func (m *Matrix) Resize(rows, cols int) {
	*m = Matrix{rows, cols, resize(m.Data, rows*cols)}
}

// Row returns row i, sharing its values.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns n rows from row i on, sharing their values.
func (m Matrix) Slice(i, n int) Matrix {
	return Matrix{n, m.Cols, m.Data[i*m.Cols : (i+n)*m.Cols]}
}

func (m Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || len(m.Data) != rows*cols || rows < 1 || cols < 1 {
		panic("matrix: shapes do not match")
	}
}

// Multiplier is the scratch space of one goroutine's products. The zero value is ready to use.
// A result must not overlap an operand, and shapes that do not match cause a panic.
type Multiplier struct {
	panel, zeros       []float32
	offsets            []int
	leftRows, liveRows []int
}

// product describes dst[r] = max(floor, bias[r] + Σₖ a[r*aStride+k*aStep]·b[k]) for each r in rows.
type product struct {
	dst, b         Matrix
	a, bias        []float32
	aStride, aStep int
	rows           []int
	floor          float32
}

// Affine sets dst to max(floor, wᵀ·x + bias), with a bias for each row of dst.
func (m *Multiplier) Affine(dst, w, x Matrix, bias []float32, floor float32) {
	w.mustBe(x.Rows, len(bias))
	x.mustBe(w.Rows, dst.Cols)
	dst.mustBe(w.Cols, x.Cols)
	if x.Cols == 1 {
		affineVector(dst.Data, w, x.Data, bias, floor)
		return
	}
	m.leftRows = allRows(m.leftRows, dst)
	m.multiply(&product{dst, x, w.Data, bias, 1, w.Cols, m.leftRows, floor})
}

// Mul sets dst to a·b.
func (m *Multiplier) Mul(dst, a, b Matrix) {
	m.leftRows = allRows(m.leftRows, dst)
	m.mulRows(dst, a, b, m.leftRows)
}

// MulMasked sets dst to a·b where mask is not zero, and to zero elsewhere.
func (m *Multiplier) MulMasked(dst, a, b, mask Matrix) {
	mask.mustBe(dst.Rows, dst.Cols)
	m.leftRows = nonZeroRows(m.leftRows, mask)
	m.mulRows(dst, a, b, m.leftRows)
	applyMask(dst.Data, mask.Data)
}

// MulTransposed sets dst to a·bᵀ.
func (m *Multiplier) MulTransposed(dst, a, b Matrix) {
	a.mustBe(dst.Rows, b.Cols)
	b.mustBe(dst.Cols, a.Cols)
	dst.mustBe(a.Rows, b.Rows)
	clear(dst.Data)
	m.leftRows, m.liveRows = nonZeroRows(m.leftRows, a), nonZeroRows(m.liveRows, b)
	dots(dst, a, b, m.leftRows, m.liveRows)
}

func (m *Multiplier) mulRows(dst, a, b Matrix, rows []int) {
	a.mustBe(dst.Rows, b.Rows)
	b.mustBe(a.Cols, dst.Cols)
	dst.mustBe(a.Rows, b.Cols)
	m.zeros = resize(m.zeros, dst.Rows)
	m.multiply(&product{dst, b, a.Data, m.zeros, a.Cols, 1, rows, Linear})
}

func affineVector(dst []float32, w Matrix, x, bias []float32, floor float32) {
	copy(dst, bias)
	for k, value := range x {
		if value != 0 {
			f32.AddScaled(dst, value, w.Row(k))
		}
	}
	f32.Clamp(dst, dst, floor, math.MaxFloat32)
}

func allRows(dst []int, m Matrix) []int {
	dst = resize(dst, m.Rows)
	for i := range dst {
		dst[i] = i
	}
	return dst
}

func nonZeroRows(dst []int, m Matrix) []int {
	dst = dst[:0]
	for i := range m.Rows {
		if f32.MaxAbs(m.Row(i)) != 0 {
			dst = append(dst, i)
		}
	}
	return dst
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
