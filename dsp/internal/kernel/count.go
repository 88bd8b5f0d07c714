package kernel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
)

// Moments returns the extremes of x and the sums of x-centre and of its
// square. The sums are finite exactly when x is; otherwise the extremes mean nothing.
func Moments(x []float32, centre float64) (lo, hi float32, sum, squares float64) {
	lo, hi = float32(math.Inf(1)), float32(math.Inf(-1))
	n := vectorPart(len(x), 2*lanes)
	if n > 0 {
		lo, hi, sum, squares = momentsAVX2(x[:n], centre)
	}
	if x = x[n:]; len(x) == 0 {
		return lo, hi, sum, squares
	}
	lo, hi = min(lo, f32.Min(x)), max(hi, f32.Max(x))
	if len(x) >= portableBlock {
		// Sums in float32 are good to a millionth of the deviation, unless x is far from zero, huge or tiny.
		mean, variance := float64(f32.Mean(x)), float64(f32.Variance(x))
		if count, offset := float64(len(x)), mean-centre; variance > 1e-20 && variance < 1e20 && mean*mean < 100*variance {
			return lo, hi, count * offset, count * (variance + offset*offset)
		}
	}
	for ; len(x) >= 4; x = x[4:] { // four at a time, so that each addition need not wait for the last
		a, b, c, d := float64(x[0])-centre, float64(x[1])-centre, float64(x[2])-centre, float64(x[3])-centre
		sum += (a + b) + (c + d)
		squares += (a*a + b*b) + (c*c + d*d)
	}
	for _, v := range x {
		d := float64(v) - centre
		sum, squares = sum+d, squares+d*d
	}
	return lo, hi, sum, squares
}

// Between copies the values of x from lo to hi inclusive to dst[:kept], in order,
// and counts those below lo. NaN is neither, and an infinite value may be taken for NaN. All of dst[:len(x)] may be overwritten.
func Between(dst, x []float32, lo, hi float32) (below, kept int) {
	dst = dst[:len(x)]
	n := vectorPart(len(x), 2*lanes)
	if n > 0 {
		below, kept = betweenAVX2(dst, x[:n], lo, hi)
	} else if zones, ok := zonesOf(x, lo, hi); ok {
		n = len(x) / 64 * 64
		below, kept = betweenPortable(dst, x[:n], lo, hi, zones)
	}
	under, within := betweenGo(dst[kept:], x[n:], lo, hi)
	return below + under, kept + within
}

func betweenGo(dst, x []float32, lo, hi float32) (below, kept int) {
	for _, v := range x {
		dst[kept] = v
		below += bit(v < lo)
		kept += bit(v >= lo) & bit(v <= hi)
	}
	return below, kept
}

// betweenPortable takes 64 values at a time, and copies those that no mark rules out.
func betweenPortable(dst, x []float32, lo, hi float32, zones comparison) (below, kept int) {
	var m marks
	for block := range slices.Chunk(x, portableBlock) {
		zones.mark(&m, block)
		below += m.count(len(block), 2)
		open := dst[kept:]
		open = open[:m.pick(open, block)]
		if len(open) > 0 && (f32.Min(open) < lo || f32.Max(open) > hi) {
			under, within := betweenGo(open, open, lo, hi)
			below, open = below+under, open[:within]
		}
		kept += len(open)
	}
	return below, kept
}

// CountPeaks counts the values that are strictly above their nearest neighbours, taking
// support of those on each side. Support is from 1 to 512.
func (s *Scratch) CountPeaks(x []float32, support int) int {
	count := 0
	n := vectorPart(len(x)-2*support, 4*lanes)
	if n > 0 {
		count = countPeaksAVX2(x[support:support+n], support)
	} else if len(x) > wordSize {
		return s.countPeaksPortable(x, support)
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

// countPeaksPortable gives a value a point for each neighbour under it, and takes one for each above it.
func (s *Scratch) countPeaksPortable(x []float32, support int) (count int) {
	const point = 0x1p-126 // a difference between normal numbers is hardly ever less
	size, full := portableBlock-(support+2*lanes-1)/(2*lanes)*2*lanes, 2*support
	for at := support; at < len(x)-support; at += size {
		scores := s[0][:min(size, len(x)-support-at)]
		for step := 1; step <= support; step++ {
			rises := s[1][:len(scores)+step]
			f32.Sub(rises, x[at:], x[at-step:])
			f32.Clamp(rises, rises, -point, point)
			if step == 1 {
				f32.Sub(scores, rises, rises[step:])
			} else {
				f32.Add(scores, scores, rises)
				f32.Sub(scores, scores, rises[step:])
			}
		}
		f32.ClampScale(scores, scores, float32(full-1)*point, float32(full)*point, 1/point)
		count += int(f32.Sum(scores))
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
	} else if len(x) > wordSize {
		return countCrossingsPortable(x, lo, hi)
	}
	for i := n + 1; i < len(x); i++ {
		a, b := x[i-1], x[i]
		count += (bit(a < lo) ^ bit(b < lo)) | (bit(a > hi) ^ bit(b > hi))
	}
	return count
}

func countCrossingsPortable(x []float32, lo, hi float32) (count int) {
	var low, high marks
	isLow, isHigh := under(lo), above(hi)
	for at := 0; at < len(x)-1; at += portableBlock {
		block := x[at:min(at+portableBlock+1, len(x))]
		isLow.mark(&low, block)
		isHigh.mark(&high, block)
		for i := 0; i < len(block)-1; i += wordSize {
			low.setWord(i, (low.word(i)^low.word(i+1))|(high.word(i)^high.word(i+1)))
		}
		count += low.count(len(block)-1, 1)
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
