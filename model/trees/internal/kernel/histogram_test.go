package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomPairs(r *rand.Rand, n int) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		if r.IntN(3) > 0 {
			pairs[i] = NewPair(r.Int32N(1<<23)-1<<22, 1+r.Int32N(1<<22))
		}
	}
	return pairs
}

func TestAccumulateAndSubtractByDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const tableRows, size = 100, 9 * Lanes
	for features := 1; features <= 3*Lanes; features++ {
		table := Table{Features: features, Cells: make([]uint16, tableRows*features), Starts: []int{0}}
		for first := 0; first < features; first += Lanes {
			table.Starts = append(table.Starts, len(table.Starts)*size)
		}
		for i := range table.Cells {
			table.Cells[i] = uint16(r.IntN(size))
		}
		for _, n := range []int{0, 1, 2, 3, 50, 2048, 2049, 5000} {
			pairs, rows, other := randomPairs(r, tableRows), make([]uint32, n), randomPairs(r, slices.Max(table.Starts))
			got, want := slices.Clone(other), make([]Pair, len(other))
			for i := range rows {
				rows[i] = r.Uint32N(tableRows)
				for f, cell := range table.Cells[int(rows[i])*features:][:features] {
					want[f/Lanes*size+int(cell)] += pairs[rows[i]]
				}
			}
			table.Accumulate(got, rows, pairs)
			Subtract(got, other)
			if !slices.Equal(got, want) {
				t.Fatalf("%d features, %d rows: got %v, want %v", features, n, got, want)
			}
		}
	}
}

func TestScanMatchesThePlainLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for trial := range 2000 {
		// Every lane holds the same node, so the same pairs in another order.
		pairs := randomPairs(r, trial%70)
		hist := make([]Pair, len(pairs)*Lanes)
		var total Pair
		for lane := range Lanes {
			total = 0
			for bin, i := range r.Perm(len(pairs)) {
				hist[bin*Lanes+lane] = pairs[i]
				total += pairs[i]
			}
		}
		q := Query{total.Gradient(), total.Hessian(), 1 + r.Int32N(1<<r.IntN(26)), float32(r.IntN(2) * r.IntN(1<<23))}
		var got, want Cuts
		Scan(&got, hist, &q)
		scanPlain(&want, hist, &q)
		if got != want {
			t.Fatalf("%d bins, %+v: got %v, want %v", len(pairs), q, got, want)
		}
	}
}

func TestScanByHand(t *testing.T) {
	hist := make([]Pair, 3*Lanes)
	hist[2], hist[Lanes+2], hist[2*Lanes+2] = NewPair(-3, 1), NewPair(-4, 2), NewPair(9, 1)
	var got Cuts
	Scan(&got, hist, &Query{Gradient: 2, Hessian: 4, MinHessian: 1, Lambda: 1})
	if want := (Cuts{[Lanes]float32{2: 7*7/4.0 + 9*9/2.0}, [Lanes]int32{2: 1}}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPartitionKeepsOrder(t *testing.T) {
	bins := []uint16{3, 0, 1, 2, 4096}
	for wrap, want := range [][]uint32{{1, 2, 3, 0, 4}, {2, 3, 0, 1, 4}} {
		rows, rest := []uint32{0, 1, 2, 3, 4}, make([]uint32, 5)
		kept := Partition(rows, rest, bins, uint16(wrap), uint16(2-wrap))
		if got := slices.Concat(rows[:kept], rest[:5-kept]); kept != 3-wrap || !slices.Equal(got, want) {
			t.Errorf("wrap %d: kept %d of %v, want %v", wrap, kept, got, want)
		}
	}
}
