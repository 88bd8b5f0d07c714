package kernel

import (
	"crypto/subtle"
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f32"
)

// Moments returns the extremes of x and the float64 sums of x-centre and of its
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
// and counts those below lo. NaN is neither. All of dst[:len(x)] may be overwritten.
func Between(dst, x []float32, lo, hi float32) (below, kept int) {
	dst = dst[:len(x)]
	n := vectorPart(len(x), 2*lanes)
	if n > 0 {
		below, kept = betweenAVX2(dst, x[:n], lo, hi)
	} else if n = len(x) / 64 * 64; n > 0 {
		below, kept = betweenPortable(dst, x[:n], lo, hi)
	}
	for _, v := range x[n:] {
		dst[kept] = v
		below += bit(v < lo)
		kept += bit(v >= lo) & bit(v <= hi)
	}
	return below, kept
}

// betweenPortable takes 64 values at a time, and looks singly only at those that no mark rules out.
func betweenPortable(dst, x []float32, lo, hi float32) (below, kept int) {
	var low, high marks
	isLow, isHigh := under(lo), above(hi)
	for block := range slices.Chunk(x, portableBlock) {
		isLow.mark(&low, block)
		isHigh.mark(&high, block)
		below += low.count(len(block))
		subtle.XORBytes(high[:], high[:], low[:])
		for at := 0; at < len(block); at += 64 {
			values := (*[64]float32)(block[at:])
			for open := ^high.packed(at); open != 0; open &= open - 1 {
				if v := values[bits.TrailingZeros64(open)%64]; v < lo {
					below++
				} else if v <= hi {
					dst[kept] = v
					kept++
				}
			}
		}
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

func (s *Scratch) countPeaksPortable(x []float32, support int) (count int) {
	// A fall is marked 2, no change 1 and a rise 0, so one pass serves both sides of a peak.
	const lowBits = 0x0101010101010101
	var peaks, signs marks
	size := (portableBlock - support) / wordSize * wordSize
	for at := support; at < len(x)-support; at += size {
		n := min(size, len(x)-support-at)
		for step := 1; step <= support; step++ {
			falls := s[0][:n+step]
			f32.Sub(falls, x[at-step:], x[at:])
			f32.Float32ToUint8Bucket(signs[:], falls, 0x1p127, 1, 3)
			fresh := uint64(bit(step == 1)) * lowBits
			for i := 0; i < n; i += wordSize {
				before, after := signs.word(i), signs.word(i+step)
				peaks.setWord(i, (peaks.word(i)|fresh)&(after>>1)&^(before|before>>1)&lowBits)
			}
		}
		count += peaks.count(n)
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
		count += low.count(len(block) - 1)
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
