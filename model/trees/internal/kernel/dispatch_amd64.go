//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

var hasKernels = cpu.HasAVX2()

// accumulate may read one row of ahead for every len(t.Starts)-1 of rows, rounded up.
func (t *Table) accumulate(hist []Pair, group int, rows, ahead []uint32, pairs []Pair) {
	if !hasKernels {
		t.accumulatePlain(hist, group, rows, pairs)
		return
	}
	accumulateRows(first(hist), &t.Cells[0], &t.Cells[group*Lanes], 2*t.Features, t.width(group), &rows[0], len(rows), first(pairs), &ahead[0])
}

// Scan finds each lane's best cut, the first of equals.
func Scan(dst *Cuts, hist []Pair, q *Query) {
	if !hasKernels || len(hist) == 0 {
		scanPlain(dst, hist, q)
		return
	}
	scanBins(&dst.Score, &dst.Bin, first(hist), len(hist)/Lanes, q.Gradient, q.Hessian, q.MinHessian, q.Lambda)
}

func first(pairs []Pair) *int64 { return (*int64)(&pairs[0]) }
