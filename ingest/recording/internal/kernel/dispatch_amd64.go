//go:build !noasm

package kernel

import (
	"math"

	"github.com/tphakala/simd/cpu"
	features "golang.org/x/sys/cpu"

	"github.com/labquake/streamd/internal/delimited"
)

var hasKernels = cpu.HasAVX2() && features.X86.HasBMI1

// margin is how many bytes the kernel may read from the start of a block.
const margin = 64 + 16

// layout says how to convert a number with one sign, length and place of the point.
type layout struct {
	shuffle [16]byte // puts the digits at the right of 16 zeros
	divisor float64
	_       [8]byte
}

var layouts = newLayouts()

func newLayouts() (all [2][delimited.MaxPlainLength + 1][delimited.MaxPlainLength + 1]layout) {
	const zeroed = 0x80
	for minus := range all {
		for length := range all[minus] {
			for point := range length + 1 {
				l, next := &all[minus][length][point], 15
				for i := length - 1; i >= minus; i-- {
					if i != point {
						l.shuffle[next], next = byte(i), next-1
					}
				}
				if next == 15 {
					l.shuffle[next], next = byte(length), next-1 // with no digit, the separator fails as one
				}
				for ; next >= 0; next-- {
					l.shuffle[next] = zeroed
				}
				l.divisor = float64(1-2*minus) * math.Pow10(max(0, length-point-1))
			}
		}
	}
	return all
}

// scanVector is Scan up to the first exponent, for all but the last bytes of text.
func (t *Table) scanVector(text []byte, at int) int {
	if !hasKernels || t.Row == t.Capacity || at > len(text)-margin {
		return at
	}
	values, stride := t.Values[:t.Width*t.Capacity], 8*t.Capacity
	at, left, rows := scanFields(&text[0], at, len(text)-margin, &values[t.Column*t.Capacity+t.Row], stride,
		t.Width-t.Column, t.Width, (t.Width-1)*stride-8, t.Capacity-t.Row, t.Delimiter, t.Point, &layouts[0][0][0].shuffle[0])
	t.Row, t.Column = t.Capacity-rows, t.Width-left
	return at
}
