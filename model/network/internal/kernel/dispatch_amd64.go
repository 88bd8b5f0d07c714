//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

var hasKernels = cpu.HasAVX2() && cpu.HasFMA()

var zeros [Lanes]float32

func (m *multiplier) multiply(p *product) {
	if !hasKernels || p.b.Cols%Lanes != 0 {
		m.multiplyPortable(p)
		return
	}
	m.panel, m.offsets = resize(m.panel, p.b.Rows*Lanes), resize(m.offsets, p.b.Rows)
	for col := 0; col < p.b.Cols; col += Lanes {
		depth := packPanel(&m.panel[0], &m.offsets[0], &p.b.Data[col], p.b.Cols, p.b.Rows, p.aStep)
		start, startStride := &zeros[0], 0
		if p.add {
			start, startStride = &p.dst.Data[col], p.dst.Cols
		}
		var rows [6]int
		for i := 0; i < len(p.rows); i += len(rows) {
			fillTile(rows[:], p.rows[i:])
			productTile(&p.dst.Data[col], p.dst.Cols, &p.a[0], p.aStride, &rows,
				&m.panel[0], &m.offsets[0], depth, start, startStride)
		}
	}
}

func dots(dst, a, b Matrix, aRows, bRows []int) {
	if !hasKernels || a.Cols%Lanes != 0 {
		dotsPortable(dst, a, b, aRows, bRows)
		return
	}
	var (
		left  [3]int
		right [4]int
		tile  [3][4]float32
	)
	for j := 0; j < len(bRows); j += len(right) {
		fillTile(right[:], bRows[j:])
		for i := 0; i < len(aRows); i += len(left) {
			fillTile(left[:], aRows[i:])
			dotTile(&tile, &a.Data[0], &left, &b.Data[0], &right, a.Cols)
			for r := range left {
				row, t := dst.Row(left[r]), &tile[r]
				row[right[0]], row[right[1]], row[right[2]], row[right[3]] = t[0], t[1], t[2], t[3]
			}
		}
	}
}

// fillTile takes a tile's rows from the front of rows. A short tile repeats the last one, so
// that no kernel is needed for remainders.
func fillTile(tile, rows []int) {
	for i := range tile {
		tile[i] = rows[min(i, len(rows)-1)]
	}
}

// addRows adds each listed row r of a, times weights[r], to dst.
func addRows(dst []float32, a Matrix, weights []float32, rows []int) {
	const tile = 64
	if !hasKernels || a.Cols%tile != 0 || len(rows) == 0 {
		addRowsPortable(dst, a, weights, rows)
		return
	}
	for col := 0; col < a.Cols; col += tile {
		addRowsTile((*[tile]float32)(dst[col:]), &a.Data[col], a.Cols, &weights[0], &rows[0], len(rows))
	}
}
