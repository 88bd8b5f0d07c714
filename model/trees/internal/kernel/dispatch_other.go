//go:build !amd64 || noasm

package kernel

func (t *Table) accumulate(hist []Pair, group int, rows, _ []uint32, pairs []Pair) {
	t.accumulatePlain(hist, group, rows, pairs)
}

// Scan finds each lane's best cut, the first of equals.
func Scan(dst *Cuts, hist []Pair, q *Query) { scanPlain(dst, hist, q) }
