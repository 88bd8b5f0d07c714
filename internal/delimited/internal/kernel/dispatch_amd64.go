//go:build !noasm

package kernel

import "github.com/tphakala/simd/cpu"

var hasKernels = cpu.HasAVX2() && cpu.HasFMA()

// layout says how to write the numbers of one binade that have so many digits before the point.
// The kernel knows where each field lies.
type layout struct {
	shuffle   [16]byte // takes each digit from four groups of three, which lie four bytes apart
	text      [16]byte // makes text of the digits, and adds the point
	scale     float64
	lastLower uint64
	start     uint64 // the length of any "0.000" before the digits
	kept      uint64 // a bit for the last digit before the point, which is written even if it is zero
}

var layouts = func() (all [len(binades)][2]layout) {
	const zeroed = 0x80
	for i, b := range binades {
		for upper, scale := range b.scales {
			l, whole := &all[i][upper], b.whole+upper
			if l.scale, l.lastLower = scale, b.lastLower; whole > 0 {
				l.kept = 1 << (whole - 1)
			} else {
				l.start = uint64(len("0.") - whole)
			}
			digit := 0
			for at := range l.shuffle {
				if digit == 12 || at == whole && whole > 0 {
					l.shuffle[at], l.text[at] = zeroed, '.'
					continue
				}
				l.shuffle[at], l.text[at] = byte(digit/3*4+digit%3), '0'
				digit++
			}
		}
	}
	return all
}()

func putVector(dst []byte, values []float64) (written, done int) {
	if !hasKernels {
		return putPlain(dst, values)
	}
	return putNumbers(dst, values, &layouts[0][0].shuffle[0], firstBinade, len(layouts))
}
