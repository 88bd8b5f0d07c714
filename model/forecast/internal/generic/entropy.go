package generic

import (
	"math"
	"math/bits"
	"slices"
)

// maxOrderings is the number of ways to order seven values.
const maxOrderings = 5040

// entropy returns the Shannon entropy, in nats, of codes below maxOrderings.
func (e *Extractor) entropy(codes []int) float64 {
	for _, code := range codes {
		e.tallies[code]++
	}
	sum := 0.0
	for _, code := range codes {
		n := e.tallies[code]
		sum += float64(n) * (e.logs[len(codes)] - e.logs[n])
		e.tallies[code] = 0
	}
	return sum / float64(len(codes))
}

// grid cuts a range into equal bins. Its edges round as NumPy's do, since magnitudes often lie on them.
type grid struct {
	lo, width float64
	bins      int
}

func newGrid(lo, hi float64, bins int) grid { return grid{lo, (hi - lo) / float64(bins), bins} }

func (g grid) edge(i int) float64 { return float64(float64(i)*g.width) + g.lo }

// bin returns the last bin whose lower edge is at or below v.
func (g grid) bin(v float64) int {
	if g.width == 0 {
		return 0
	}
	i := min(int((v-g.lo)/g.width)+1, g.bins-1)
	for i > 0 && v < g.edge(i) {
		i--
	}
	return i
}

func (e *Extractor) binnedEntropy(values []float64, bins int) float64 {
	g := newGrid(slices.Min(values), slices.Max(values), bins)
	for i, v := range values {
		e.codes[i] = g.bin(v)
	}
	return e.entropy(e.codes[:len(values)])
}

// lempelZiv counts the phrases of an LZ78 parse of the binned values, divided by the number of values.
func (e *Extractor) lempelZiv(bins int) float64 {
	g := newGrid(e.lo, e.hi, bins)
	phrases, prefix := e.codes[:0], 0 // a phrase is the number of its prefix, and one more symbol
	for _, v := range e.x {
		symbol := g.bin(v)
		if symbol > 0 && v == g.edge(symbol) { // here an edge belongs to the bin below
			symbol--
		}
		phrase := prefix*bins + symbol
		if prefix = slices.Index(phrases, phrase) + 1; prefix == 0 {
			phrases = append(phrases, phrase)
		}
	}
	return float64(len(phrases)) / e.n
}

// permutationEntropy is the entropy of the orderings of runs of values.
func (e *Extractor) permutationEntropy(length int) float64 {
	if len(e.x) < length {
		return math.NaN()
	}
	codes := e.codes[:len(e.x)-length+1]
	for i := range codes {
		codes[i] = ordering(e.ranks[i : i+length])
	}
	return e.entropy(codes)
}

// bitonic is the sorting network for up to eight values. It settles the order
// of equal magnitudes, which are common, as NumPy's argsort does with AVX-512.
// (tsfresh's own result depends on the processor.)
var bitonic = func() (pairs [8][][2]uint8) {
	for n := range pairs {
		for _, mask := range []uint8{1, 3, 1, 7, 2, 1} {
			for i := range uint8(n) {
				if j := i ^ mask; i < j && int(j) < n {
					pairs[n] = append(pairs[n], [2]uint8{i, j})
				}
			}
		}
	}
	return pairs
}()

// ordering numbers the permutation that sorts up to seven ranks.
func ordering(ranks []int) (code int) {
	var items [8]int // a rank, then three bits for its place
	for i, rank := range ranks {
		items[i] = rank<<3 | i
	}
	for _, pair := range bitonic[len(ranks)] {
		a, b := &items[pair[0]&7], &items[pair[1]&7]
		swap := (*a ^ *b) & -oneIf(*a > *b|7)
		*a, *b = *a^swap, *b^swap
	}
	var seen uint8
	for k, item := range items[:len(ranks)] {
		code = code*(k+1) + bits.OnesCount8(seen>>(item&7))
		seen |= 1 << (item & 7)
	}
	return code
}

// sampleEntropy compares how many runs of two values, and of three, match within 0.2 standard deviations.
func (e *Extractor) sampleEntropy() float64 {
	radius := 0.2 * e.std
	var twos, threes int
	for lag := 1; lag < len(e.x); lag++ {
		matches := 0 // a bit for each pair of values so far
		for i, v := range e.x[lag:] {
			matches = matches<<1 | oneIf(math.Abs(v-e.x[i]) <= radius)
			twos, threes = twos+oneIf(matches&3 == 3), threes+oneIf(matches&7 == 7)
		}
	}
	return math.Log(float64(twos) / float64(threes))
}

// radii are the approximate entropy's tolerances, in standard deviations.
var radii = [...]float64{0.1, 0.3, 0.5, 0.7, 0.9}

// neighbours counts the runs of two values, and of three, that match the run
// that ends at some place. The index is how many of the radii their distance exceeds.
type neighbours [2][len(radii) + 1]int32

func (e *Extractor) approximateEntropy(dst []float64) {
	clear(dst)
	if len(e.x) <= 3 {
		return
	}
	e.countNeighbours()
	for extra, sign := range []float64{1, -1} {
		runs := e.neighbours[1+extra:]
		for i := range runs {
			within := int32(1) // the run itself
			for r := range dst {
				within += runs[i][extra][r]
				dst[r] += sign * (e.logs[within] - e.logs[len(runs)]) / float64(len(runs))
			}
		}
	}
	for r, v := range dst {
		dst[r] = math.Abs(v)
	}
}

func (e *Extractor) countNeighbours() {
	clear(e.neighbours)
	var r [len(radii)]float64
	for i, radius := range radii {
		r[i] = radius * e.std
	}
	for lag := 1; lag < len(e.x); lag++ {
		previous, previousTwo := len(radii), len(radii)
		for i, v := range e.x[lag:] {
			d := math.Abs(v - e.x[i])
			far := oneIf(d > r[0]) + oneIf(d > r[1]) + oneIf(d > r[2]) + oneIf(d > r[3]) + oneIf(d > r[4])
			two, three := max(far, previous), max(far, previousTwo)
			a, b := &e.neighbours[i], &e.neighbours[i+lag]
			a[0][two]++
			b[0][two]++
			a[1][three]++
			b[1][three]++
			previous, previousTwo = far, two
		}
	}
}
