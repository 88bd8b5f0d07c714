package kernel

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tphakala/simd/f32"
)

// marks holds a comparison's result, 0, 1 or 2, for each value of a block, and a word to spare.
// The library has no comparisons, but its buckets serve, and eight of them are then read as one word.
type marks [portableBlock + 2*wordSize]uint8

const wordSize = 8

func (m *marks) word(at int) uint64 { return binary.LittleEndian.Uint64(m[at : at+wordSize]) }

func (m *marks) setWord(at int, word uint64) { binary.LittleEndian.PutUint64(m[at:at+wordSize], word) }

// count returns how many of the first n are that mark.
func (m *marks) count(n int, mark uint8) int { return bytes.Count(m[:n], []byte{mark}) }

// pick copies to dst the values of x that are marked 1, and counts them. x is a multiple of 64 long, and dst is no shorter.
func (m *marks) pick(dst, x []float32) (count int) {
	for at := 0; at < len(x); at += 64 {
		from, to, open := (*[64]float32)(x[at:]), (*[64]float32)(dst[count:]), m.packed(at)
		count += bits.OnesCount64(open)
		// Eight are copied whether or not so many are left, since a CPU could not guess when to stop.
		for i := 0; open != 0; i += 8 {
			eight := (*[8]float32)(to[i&56:])
			next := func(k int) { eight[k], open = from[bits.TrailingZeros64(open)&63], open&(open-1) }
			next(0)
			next(1)
			next(2)
			next(3)
			next(4)
			next(5)
			next(6)
			next(7)
		}
	}
	return count
}

// packed returns a word whose bits say which of the 64 marks from at on are 1.
func (m *marks) packed(at int) uint64 {
	all := (*[64]uint8)(m[at:])
	// The product moves each byte's lowest bit to a place of its own in the top byte.
	eight := func(i int) uint64 {
		return binary.LittleEndian.Uint64(all[i:]) & 0x0101010101010101 * 0x0102040810204080 >> 56 << i
	}
	return eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56)
}

// A comparison marks the values that are beyond a limit. It misses those that are not finite, and may
// miss those within 1e-38 of the limit.
type comparison struct {
	scale, offset float32
	buckets       int
}

// above scales by a power of two, which is exact, so that the next value after limit is at least 1 further.
func above(limit float32) comparison {
	scale := float32(0x1p127)
	if _, exponent := math.Frexp(float64(limit)); limit != 0 {
		scale = float32(math.Ldexp(1, min(26-exponent, 127)))
	}
	return comparison{scale, -limit * scale, 2}
}

func under(limit float32) comparison {
	mirrored := above(-limit)
	return comparison{-mirrored.scale, mirrored.offset, 2}
}

// zonesOf returns a comparison that marks the values of x from lo to hi, and a few near them, with 1. It marks those under
// them with 2. There is none if rounding would spoil it, or if an end has no finite value.
func zonesOf(x []float32, lo, hi float32) (c comparison, ok bool) {
	if lo < -math.MaxFloat32 {
		lo = min(f32.Min(x), hi)
	}
	if hi > math.MaxFloat32 {
		hi = max(f32.Max(x), lo)
	}
	margin := (max(lo, -lo)+max(hi, -hi))*0x1p-19 + 0x1p-100 // well over the rounding errors
	scale := -1 / (hi - lo + 2*margin)
	c = comparison{scale, 2 - (lo-margin)*scale, 3}
	return c, float32(lo*scale)+c.offset < 2 && float32(hi*scale)+c.offset >= 1 && scale < 0
}

func (c comparison) mark(m *marks, x []float32) {
	if c.offset < -math.MaxFloat32 { // nothing is beyond an infinite limit
		clear(m[:])
		return
	}
	f32.Float32ToUint8Bucket(m[:], x, c.scale, c.offset, c.buckets)
}
