package trees

import (
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model/trees/internal/kernel"
)

const (
	lanes = kernel.Lanes
	// binLimit keeps a histogram's cell numbers within 16 bits.
	binLimit = 4096
)

// Dataset is a binned table. It never changes, so any number of goroutines may
// train on it at once.
type Dataset struct {
	table
	names []string
	edges []edges
	byRow kernel.Table
}

// table holds labelled rows as bins, feature by feature.
type table struct {
	columns         [][]uint16
	labels, weights []float64
}

// Bin sorts each feature's values into at most p.MaxBins bins. It reads only
// that setting and p.Threads, and keeps no reference to d.
func Bin(d Data, p Params) (*Dataset, error) {
	if p.MaxBins < 2 || p.MaxBins > binLimit {
		return nil, fmt.Errorf("MaxBins is %d: it must be 2 to %d", p.MaxBins, binLimit)
	}
	features := 0
	if len(d.X) > 0 {
		features = len(d.X[0])
	}
	if err := d.check(features); err != nil {
		return nil, fmt.Errorf("training data: %w", err)
	}
	threads := newThreadCount(p.Threads)
	s := &Dataset{names: slices.Clone(d.Names), edges: make([]edges, features)}
	if s.names == nil {
		s.names = defaultNames(features)
	}
	threads.forEachSpan(features, 1, func(_, lo, hi int) { s.findEdges(d.X, lo, hi, p.MaxBins) })
	starts := []int{0}
	for group := range slices.Chunk(s.edges, lanes) {
		bins := 0
		for _, e := range group {
			bins = max(bins, len(e)+1)
		}
		starts = append(starts, starts[len(starts)-1]+bins*lanes)
	}
	s.byRow = kernel.Table{Features: features, Cells: make([]uint16, len(d.X)*features), Starts: starts}
	s.table = s.binTable(&d, s.byRow.Cells, threads)
	return s, nil
}

// findEdges chooses the edges of features lo to hi, reading a cache line's worth at a time.
func (s *Dataset) findEdges(x [][]float64, lo, hi, maxBins int) {
	n := min(len(x), edgeSample)
	spare := make([]uint64, n)
	keys := make([][]uint64, min(lanes, hi-lo))
	for ; lo < hi; lo += lanes {
		keys = keys[:min(lanes, hi-lo)]
		for k := range keys {
			keys[k] = slices.Grow(keys[k][:0], n)
		}
		for i := range n {
			// One row at random from each stretch: a fixed stride could fall in step with a cycle in the data.
			from, to := span(len(x), n, i)
			for k, v := range x[from+int(mix(uint64(i))%uint64(to-from))][lo:][:len(keys)] {
				if !math.IsNaN(v) {
					keys[k] = append(keys[k], sortKey(v))
				}
			}
		}
		for k, column := range keys {
			radixSort(column, spare[:len(column)])
			s.edges[lo+k] = chooseEdges(column, maxBins)
		}
	}
}

// binTable bins d by the dataset's edges, and fills cells unless it is nil.
func (s *Dataset) binTable(d *Data, cells []uint16, threads threadCount) table {
	t := table{columns: make([][]uint16, len(s.edges)), labels: slices.Clone(d.Y), weights: slices.Clone(d.Weight)}
	for f := range t.columns {
		t.columns[f] = make([]uint16, len(d.X))
	}
	const block = 256 // rows that stay in the cache while all features are binned
	threads.forEachSpan(len(d.X), block, func(_, lo, hi int) {
		for ; lo < hi; lo += block {
			rows := d.X[lo:min(lo+block, hi)]
			for f, e := range s.edges {
				bins := t.columns[f][lo:][:len(rows)]
				e.binColumn(bins, rows, f)
				if cells == nil {
					continue
				}
				for i, bin := range bins {
					cells[(lo+i)*len(s.edges)+f] = bin*lanes + uint16(f%lanes)
				}
			}
		}
	})
	return t
}

func (e edges) binColumn(dst []uint16, rows [][]float64, feature int) {
	last := len(rows) - 1
	for i := 0; i <= last; i += 4 {
		b, c, d := min(i+1, last), min(i+2, last), min(i+3, last)
		bins := e.bin4(&[4]float64{rows[i][feature], rows[b][feature], rows[c][feature], rows[d][feature]})
		dst[i], dst[b], dst[c], dst[d] = bins[0], bins[1], bins[2], bins[3]
	}
}
