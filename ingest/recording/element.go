package recording

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/tphakala/simd/f16"

	"github.com/labquake/streamd/ingest"
)

// element is how a binary file stores one sample.
type element struct {
	kind      byte // 'i', 'u' or 'f', as in NumPy
	size      int
	bigEndian bool
}

func elementOf(format ingest.Format) element {
	name := format.String()
	return element{kind: name[0], size: format.Size(), bigEndian: strings.HasSuffix(name, "be")}
}

func (e element) wireFormat() (format ingest.Format, found bool) {
	for format := range ingest.Float64BE + 1 {
		if elementOf(format) == e {
			return format, true
		}
	}
	return 0, false
}

func (e element) valid() bool {
	if e.kind == 'f' {
		return e.size == 2 || e.size == 4 || e.size == 8
	}
	return e.size >= 1 && e.size <= 4 || e.size == 8
}

// converter turns elements into samples of a wire format.
type converter struct {
	element
	floats []float32
}

// convert returns data itself if it is in a wire format, and otherwise float32 samples.
func (c *converter) convert(data []byte) ([]byte, ingest.Format) {
	if format, ok := c.wireFormat(); ok {
		return data, format
	}
	n := len(data) / c.size
	c.floats = slices.Grow(c.floats[:0], n)[:n]
	data = slices.Grow(data, 8) // each element is read as the first bytes of a uint64
	unused := 64 - 8*c.size
	for i := range c.floats {
		word := binary.LittleEndian.Uint64(data[i*c.size:][:8]) << unused
		if c.bigEndian {
			word = bits.ReverseBytes64(word) << unused
		}
		c.floats[i] = c.value(word >> unused)
	}
	return ingest.Encode(c.floats)
}

func (e element) value(word uint64) float32 {
	switch {
	case e.kind == 'u':
		return float32(word)
	case e.kind == 'f':
		return f16.ToFloat32(f16.Float16(word & math.MaxUint16))
	case e.size == 3:
		return float32(int32(word << 8)) // in the top of an int32, as SciPy reads 24-bit WAV
	}
	return float32(int64(word))
}

func (e element) String() string {
	name := map[byte]string{'i': "int", 'u': "uint", 'f': "float"}[e.kind] + strconv.Itoa(8*e.size)
	if e.bigEndian && e.size > 1 {
		return name + ", big-endian"
	}
	return name
}
