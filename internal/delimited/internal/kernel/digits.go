// Package kernel writes decimal numbers. On amd64 it uses AVX2, unless the build has the tag noasm.
package kernel

//go:generate go run -C _generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"encoding/binary"
	"math"
)

// Room is the room that each number needs. Whole words are written, which reach past its text.
const Room = 32

// PutRounded writes each value to 12 significant digits, and a comma after it. It stops at the first
// that is too small or too large for the table of binades, and returns the bytes and values written.
func PutRounded(dst []byte, values []float64) (written, done int) {
	return putVector(dst[:Room*len(values)], values)
}

// putPlain is PutRounded without the kernel. It calls nothing, so that its variables stay in registers.
func putPlain(dst []byte, values []float64) (written, done int) {
	for i, v := range values {
		size := math.Float64bits(v) &^ (1 << 63)
		binade := size>>52 - firstBinade
		if binade >= uint64(len(binades)) {
			return written, i
		}
		if v < 0 {
			dst[written] = '-'
			written++
		}
		b := &binades[binade]
		upper := (b.lastLower - size) >> 63
		whole, n := b.whole+int(upper), uint64(int64(float64(math.Float64frombits(size)*b.scales[upper])+0.5))
		first, eight := n/1e8, n/1e4
		head, tail := uint64(fourDigits[first])|uint64(fourDigits[eight-first*1e4])<<32, uint64(fourDigits[n-eight*1e4])

		text, end := (*[Room - 1]byte)(dst[written:]), len("1.23456789012")
		switch {
		case whole <= 0:
			start := (2 - whole) & 7
			*(*[8]byte)(text[:]) = [8]byte{'0', '.', '0', '0', '0'}
			put(text[start:], head)
			put(text[start+8:], tail)
			end = start + 12
		case whole < 8:
			put(text[:], head)
			put(text[whole+1:], head>>(8*whole))
			put(text[9:], tail)
			text[whole] = '.'
		default:
			put(text[:], head)
			put(text[8:], tail)
			put(text[whole+1:], tail>>(8*(whole-8)))
			text[whole] = '.'
		}
		if tail>>24 == '0' {
			for text[end-1] == '0' {
				end--
			}
			if text[end-1] == '.' {
				end--
			}
		}
		text[end] = ','
		written += end + 1
	}
	return written, len(values)
}

func put(dst []byte, word uint64) { binary.LittleEndian.PutUint64(dst, word) }

// firstBinade is the biased exponent of 2^-13, the first power of two that is written without an exponent.
const firstBinade = 1023 - 13

// A binade is the numbers from one power of two to the next. It holds at most one power of ten.
type binade struct {
	whole     int        // digits before the point, of those that round to under that power
	lastLower uint64     // the bits of the largest of those
	scales    [2]float64 // bring 12 digits before the point, under that power and from it on
}

// binades end at 2^36, under 10^11.
var binades = func() (table [13 + 36]binade) {
	for i := range table {
		whole := int(math.Floor(float64(i-13)*math.Ln2*math.Log10E)) + 1
		scale := math.Pow10(12 - whole)
		table[i] = binade{whole, math.Float64bits((1e12 - 0.501) / scale), [2]float64{scale, scale / 10}}
	}
	return table
}()

// fourDigits holds each number's digits as text, the first in the lowest byte.
var fourDigits = func() (table [10_000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24 | 0x30303030
	}
	return table
}()
