//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

var hasKernels, hasWideKernels = cpu.HasAVX2() && cpu.HasFMA(), cpu.HasAVX512VL()

var zeros [2 * Lanes]float32

func (m *multiplier) multiply(p *product) {
	if !hasKernels || p.b.Cols%Lanes != 0 {
		m.multiplyPortable(p)
		return
	}
	const tileRows = 6
	m.panel, m.offsets = resize(m.panel, p.b.Rows*2*Lanes), resize(m.offsets, p.b.Rows)
	rows := wholeTiles(p.rows, tileRows)
	for col := 0; col < p.b.Cols; {
		pack, multiply, width := packPanel, productTile, Lanes
		if hasWideKernels && col+2*Lanes <= p.b.Cols {
			pack, multiply, width = packPanelWide, productTileWide, 2*Lanes
		}
		depth := pack(&m.panel[0], &m.offsets[0], &p.b.Data[col], p.b.Cols, p.b.Rows, p.aStep)
		start, startStride := &zeros[0], 0
		if p.add {
			start, startStride = &p.dst.Data[col], p.dst.Cols
		}
		for i := 0; i < len(rows); i += tileRows {
			multiply(&p.dst.Data[col], p.dst.Cols, &p.a[0], p.aStride, (*[tileRows]int)(rows[i:]),
				&m.panel[0], &m.offsets[0], depth, start, startStride)
		}
		col += width
	}
}

func dots(dst, a, b Matrix, aRows, bRows []int) {
	if !hasKernels || a.Cols%Lanes != 0 {
		dotsPortable(dst, a, b, aRows, bRows)
		return
	}
	var tile [3][4]float32
	aRows, bRows = wholeTiles(aRows, len(tile)), wholeTiles(bRows, len(tile[0]))
	for j := 0; j < len(bRows); j += len(tile[0]) {
		right := (*[4]int)(bRows[j:])
		for i := 0; i < len(aRows); i += len(tile) {
			left := (*[3]int)(aRows[i:])
			dotTile(&tile, &a.Data[0], left, &b.Data[0], right, a.Cols)
			for r := range left {
				row, t := dst.Data[left[r]*dst.Cols:], &tile[r]
				row[right[0]], row[right[1]], row[right[2]], row[right[3]] = t[0], t[1], t[2], t[3]
			}
		}
	}
}

// wholeTiles repeats the last row up to a multiple of size, so that no kernel is needed for remainders.
func wholeTiles(rows []int, size int) []int {
	for len(rows)%size != 0 {
		rows = append(rows, rows[len(rows)-1])
	}
	return rows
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
