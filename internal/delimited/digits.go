package delimited

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// appendRounded appends v to 12 significant digits, give or take one in the last. With
// [strconv.AppendFloat] in its place, `features catalog` took a quarter longer.
func appendRounded(dst []byte, v float64) []byte {
	const digits, room = 12, 24
	size := math.Abs(v)
	if !(size >= 1e-4 && size < 1e11) {
		return strconv.AppendFloat(dst, v, 'g', digits, 64)
	}
	const log10Of2 = 1233 // over 4096
	exponent := int(math.Float64bits(size)>>52) - 1023
	whole := exponent*log10Of2>>12 + 1 // digits before the point, or one fewer
	if size*math.Pow10(digits-whole) >= 1e12-0.5 {
		whole++
	}
	n := int64(size*math.Pow10(digits-whole) + 0.5)

	// The first eight digits and the last four, a byte each, stay in registers.
	const zeros = 0x3030303030303030
	head, tail := uint64(fourDigits[n/1e8])|uint64(fourDigits[n/1e4%1e4])<<32, uint64(fourDigits[n%1e4])
	significant := (bits.Len64(head) + 7) / 8
	if tail != 0 {
		significant = 8 + (bits.Len64(tail)+7)/8
	}
	head, tail = head|zeros, tail|zeros

	dst = append(slices.Grow(dst, 1+room), '-')
	start := len(dst) - 1 + int(math.Float64bits(v)>>63)
	text := dst[start : start+room]
	if whole <= 0 {
		copy(text, "0.000")
		put(text[2-whole:], head)
		put(text[10-whole:], tail)
		return dst[:start+2-whole+significant]
	}
	put(text, head)
	if whole < 8 {
		put(text[whole+1:], head>>(8*whole))
		put(text[9:], tail)
	} else {
		put(text[8:], tail)
		put(text[whole+1:], tail>>(8*(whole-8)))
	}
	if text[whole] = '.'; significant <= whole {
		return dst[:start+whole]
	}
	return dst[:start+significant+1]
}

func put(dst []byte, word uint64) { binary.LittleEndian.PutUint64(dst, word) }

// fourDigits holds each number's digits, the first in the lowest byte.
var fourDigits = func() (table [10_000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()
