package kernel

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tphakala/simd/f32"
)

// marks holds a comparison's result, 0 or 1, for each value of a block, and a word to spare.
// The library has no comparisons, but its buckets serve, and eight of them are then read as one word.
type marks [portableBlock + 2*wordSize]uint8

const wordSize = 8

func (m *marks) word(at int) uint64 { return binary.LittleEndian.Uint64(m[at : at+wordSize]) }

func (m *marks) setWord(at int, word uint64) { binary.LittleEndian.PutUint64(m[at:at+wordSize], word) }

// count returns how many of the first n are set.
func (m *marks) count(n int) int { return bytes.Count(m[:n], []byte{1}) }

// packed returns the 64 marks from at on as the bits of a word.
func (m *marks) packed(at int) uint64 {
	all := (*[64]uint8)(m[at:])
	// The product moves each byte's lowest bit to a place of its own in the top byte.
	eight := func(i int) uint64 { return binary.LittleEndian.Uint64(all[i:]) * 0x0102040810204080 >> 56 << i }
	return eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56)
}

// A comparison marks the values that are beyond a limit. It misses those that are not finite, and may
// miss those within 1e-38 of the limit.
type comparison struct{ scale, offset float32 }

// above scales by a power of two, which is exact, so that the next value after limit is at least 1 further.
func above(limit float32) comparison {
	scale := float32(0x1p127)
	if _, exponent := math.Frexp(float64(limit)); limit != 0 {
		scale = float32(math.Ldexp(1, min(26-exponent, 127)))
	}
	return comparison{scale, -limit * scale}
}

func under(limit float32) comparison {
	mirrored := above(-limit)
	return comparison{-mirrored.scale, mirrored.offset}
}

func (c comparison) mark(m *marks, x []float32) {
	f32.Float32ToUint8Bucket(m[:], x, c.scale, c.offset, 2)
}
