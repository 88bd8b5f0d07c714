// Package kernel holds the inner loops of the boosting trainer.
//
// A histogram covers Lanes features side by side: the cell of a feature's bin
// is at bin*Lanes + lane. A cell is a pair of fixed-point sums, so the order of
// addition never matters, and the vector and portable paths give the same bits.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"unsafe"

	"github.com/tphakala/simd/i32"
)

// Lanes is the number of features in one histogram.
const Lanes = 8

// Pair holds a gradient in its high half and a hessian, which is never
// negative, in its low half. Pairs add and subtract as plain integers while
// both sums fit 31 bits.
type Pair int64

// NewPair packs a gradient and a hessian.
func NewPair(gradient, hessian int32) Pair { return Pair(gradient)<<32 | Pair(hessian) }

// Gradient returns the high half.
func (p Pair) Gradient() int32 { return int32(p >> 32) }

// Hessian returns the low half.
func (p Pair) Hessian() int32 { return int32(p) }

// Query describes the node that Scan is to cut, in the units of its pairs.
type Query struct {
	Gradient, Hessian int32   // the node's sums
	MinHessian        int32   // the least on each side; at least 1
	Lambda            float32 // the L2 penalty
}

// Cuts gives each lane's best cut: bins up to Bin go left. Score is
// G²/(H+Lambda) summed over both sides, or 0 where no cut is allowed.
type Cuts struct {
	Score [Lanes]float32
	Bin   [Lanes]int32
}

// Table holds binned rows. Its features are taken Lanes at a time, as groups.
type Table struct {
	Features int
	Cells    []uint16 // row after row, each feature's cell in its group's histogram
	Starts   []int    // where each group's histogram starts, and the last one ends
}

// Accumulate adds pairs[row], for each of rows, to the row's cells in the
// histograms of all groups. It does not check the indices.
func (t *Table) Accumulate(hists []Pair, rows []uint32, pairs []Pair) {
	// A block of rows stays in the cache while each group is accumulated. Each group also
	// prefetches its share of the next block, so that the loop does not wait for memory.
	const blockCells = 32 << 10
	groups := len(t.Starts) - 1
	size := min(max(blockCells/t.Features, 512), 2048)
	for len(rows) > 0 {
		block := rows[:min(size, len(rows))]
		share := (len(block) + groups - 1) / groups
		for group := range groups {
			ahead := rows[min(len(block)+group*share, len(rows)-share):]
			t.accumulate(hists[t.Starts[group]:t.Starts[group+1]], group, block, ahead, pairs)
		}
		rows = rows[len(block):]
	}
}

func (t *Table) width(group int) int { return min(Lanes, t.Features-group*Lanes) }

func (t *Table) accumulatePlain(hist []Pair, group int, rows []uint32, pairs []Pair) {
	cells, width := t.Cells[group*Lanes:], t.width(group)
	for _, row := range rows {
		pair := pairs[row]
		for _, cell := range cells[int(row)*t.Features:][:width] {
			hist[cell] += pair
		}
	}
}

// Subtract takes src from dst. No hessian in src may exceed the one in dst, so that the two
// halves of a pair can be subtracted separately.
func Subtract(dst, src []Pair) { i32.Sub(halves(dst), halves(dst), halves(src)) }

func halves(pairs []Pair) []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(pairs))), 2*len(pairs))
}

func scanPlain(dst *Cuts, hist []Pair, q *Query) {
	*dst = Cuts{}
	for lane := range Lanes {
		var left Pair
		for i := lane; i < len(hist); i += Lanes {
			left += hist[i]
			if hist[i] == 0 || left.Hessian() < q.MinHessian {
				continue
			}
			if q.Hessian-left.Hessian() < q.MinHessian {
				break
			}
			if score := q.score(left); score > dst.Score[lane] {
				dst.Score[lane], dst.Bin[lane] = score, int32(i/Lanes)
			}
		}
	}
}

// score converts each product, which stops the compiler from fusing it with
// the addition and rounding differently from the vector path.
func (q *Query) score(left Pair) float32 {
	gl, gr := float32(left.Gradient()), float32(q.Gradient-left.Gradient())
	hl, hr := float32(left.Hessian())+q.Lambda, float32(q.Hessian-left.Hessian())+q.Lambda
	return (float32(gl*gl*hr) + float32(gr*gr*hl)) / (hl * hr)
}

// Partition packs the rows with bins[row]-wrap <= last at the start of rows and
// the others at the start of rest, both in order, and returns how many it kept.
func Partition(rows, rest []uint32, bins []uint16, wrap, last uint16) (kept int) {
	for i, row := range rows {
		rows[kept], rest[i-kept] = row, row
		kept += int((uint32(bins[row]-wrap) - uint32(last) - 1) >> 31)
	}
	return kept
}
