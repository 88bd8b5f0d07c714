package kernel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
)

// Lanes is the number of examples that the kernels take at once. A batch whose size is not a
// multiple of it takes the slower portable loops.
const Lanes = 16

// Matrix is a dense matrix, stored row by row.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// Row returns row i, sharing its values.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// SetColumns copies column into each column of m.
func (m Matrix) SetColumns(column []float32) {
	if m.Cols == 1 {
		copy(m.Data, column)
		return
	}
	clear(m.Data)
	for i, value := range column {
		row := m.Data[i*m.Cols:][:m.Cols]
		f32.AddScalar(row, row, value)
	}
}

func (m Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || len(m.Data) != rows*cols || rows < 1 || cols < 1 {
		panic("kernel: the shapes of the operands do not match")
	}
}

// multiplier is the scratch space of one goroutine's matrix products.
type multiplier struct {
	panel               []float32
	offsets             []int
	leftRows, rightRows []int
}

// product describes the sum Σₖ a[r*aStride+k*aStep]·b[k] for each r in rows. The sum is added to
// row r of dst, or replaces it.
type product struct {
	dst, b         Matrix
	a              []float32
	aStride, aStep int
	rows           []int
	add            bool
}

// mul sets dst to a·b, or adds that to it.
func (m *multiplier) mul(dst, a, b Matrix, add bool) {
	a.mustBe(dst.Rows, b.Rows)
	b.mustBe(a.Cols, dst.Cols)
	m.leftRows = allRows(m.leftRows, dst)
	m.multiply(&product{dst, b, a.Data, a.Cols, 1, m.leftRows, add})
}

// mulMasked sets dst to a·b where mask is not zero, and to zero elsewhere.
func (m *multiplier) mulMasked(dst, a, b, mask Matrix) {
	a.mustBe(dst.Rows, b.Rows)
	b.mustBe(a.Cols, dst.Cols)
	mask.mustBe(dst.Rows, dst.Cols)
	m.leftRows = nonZeroRows(m.leftRows, mask)
	clear(dst.Data)
	m.multiply(&product{dst, b, a.Data, a.Cols, 1, m.leftRows, false})
	const smallestNormal = 0x1p-126
	m.panel = resize(m.panel, dst.Cols)
	for _, r := range m.leftRows {
		f32.Abs(m.panel, mask.Row(r))
		f32.ClampScale(m.panel, m.panel, 0, smallestNormal, 1/smallestNormal) // 0 or 1
		f32.Mul(dst.Row(r), dst.Row(r), m.panel)
	}
}

// mulLeftTransposed sets dst to aᵀ·b, or adds that to it.
func (m *multiplier) mulLeftTransposed(dst, a, b Matrix, add bool) {
	a.mustBe(b.Rows, dst.Rows)
	b.mustBe(a.Rows, dst.Cols)
	if b.Cols == 1 && add { // a single prediction
		m.rightRows = nonZeroValues(m.rightRows, b.Data)
		addRows(dst.Data, a, b.Data, m.rightRows)
		return
	}
	m.leftRows = allRows(m.leftRows, dst)
	m.multiply(&product{dst, b, a.Data, 1, a.Cols, m.leftRows, add})
}

// mulRightTransposed sets dst to a·bᵀ.
func (m *multiplier) mulRightTransposed(dst, a, b Matrix) {
	a.mustBe(dst.Rows, b.Cols)
	b.mustBe(dst.Cols, a.Cols)
	clear(dst.Data)
	m.leftRows, m.rightRows = nonZeroRows(m.leftRows, a), nonZeroRows(m.rightRows, b)
	dots(dst, a, b, m.leftRows, m.rightRows)
}

func allRows(dst []int, m Matrix) []int {
	dst = resize(dst, m.Rows)
	for i := range dst {
		dst[i] = i
	}
	return dst
}

func nonZeroRows(dst []int, m Matrix) []int {
	dst = resize(dst, m.Rows)[:0]
	for i := range m.Rows {
		if row := m.Row(i); row[0] != 0 || f32.MaxAbs(row) != 0 {
			dst = append(dst, i)
		}
	}
	return dst
}

// nonZeroValues compiles to a loop without a branch, since a CPU cannot guess which units are zero.
func nonZeroValues(dst []int, x []float32) []int {
	dst, count := resize(dst, len(x)), 0
	for i, value := range x {
		dst[count] = i
		if math.Float32bits(value)<<1 != 0 {
			count++
		}
	}
	return dst[:count]
}

// resize leaves room for a list of rows to be padded to whole tiles.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n+Lanes)[:n] }
