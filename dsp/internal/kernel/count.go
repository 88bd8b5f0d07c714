package kernel

import "math"

// Moments returns the extremes of x and the float64 sums of x-centre and of its
// square. The sums are finite exactly when x is; otherwise the extremes mean nothing.
func Moments(x []float32, centre float64) (lo, hi float32, sum, squares float64) {
	lo, hi = float32(math.Inf(1)), float32(math.Inf(-1))
	n := vectorPart(len(x), 2*lanes)
	if n > 0 {
		lo, hi, sum, squares = momentsAVX2(x[:n], centre)
	}
	for _, v := range x[n:] {
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
		d := float64(v) - centre
		sum += d
		squares += d * d
	}
	return lo, hi, sum, squares
}

// Between copies the values of x from lo to hi inclusive to dst[:kept], in order,
// and counts those below lo. NaN is neither. All of dst[:len(x)] may be overwritten.
func Between(dst, x []float32, lo, hi float32) (below, kept int) {
	dst = dst[:len(x)]
	n := vectorPart(len(x), 2*lanes)
	if n > 0 {
		below, kept = betweenAVX2(dst, x[:n], lo, hi)
	}
	for _, v := range x[n:] {
		dst[kept] = v
		below += bit(v < lo)
		kept += bit(v >= lo) & bit(v <= hi)
	}
	return below, kept
}

// CountPeaks counts the values that are strictly above their nearest neighbours, taking
// support of those on each side. Support is at least 1.
func CountPeaks(x []float32, support int) int {
	count := 0
	n := vectorPart(len(x)-2*support, 4*lanes)
	if n > 0 {
		count = countPeaksAVX2(x[support:support+n], support)
	}
	for i := n + support; i < len(x)-support; i++ {
		peak := 1
		for step := 1; step <= support; step++ {
			peak &= bit(x[i] > x[i-step]) & bit(x[i] > x[i+step])
		}
		count += peak
	}
	return count
}

// CountCrossings counts the neighbouring pairs that lie in different zones of
// three: below lo, above hi, and between.
func CountCrossings(x []float32, lo, hi float32) int {
	count := 0
	n := vectorPart(len(x)-1, lanes)
	if n > 0 {
		count = countCrossingsAVX2(x[:n], lo, hi)
	}
	for i := n + 1; i < len(x); i++ {
		a, b := x[i-1], x[i]
		count += (bit(a < lo) ^ bit(b < lo)) | (bit(a > hi) ^ bit(b > hi))
	}
	return count
}

// bit compiles to no branch, which on noise would be mispredicted half the time.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
