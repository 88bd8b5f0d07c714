package kernel

import "github.com/tphakala/simd/f32"

// ShiftAdd sets dst[i] to (x[i] + offset) + y[i], rounded in that order. Two library calls in its place
// make the core features about 3% slower.
func ShiftAdd(dst, x, y []float32, offset float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	n := vectorPart(len(dst), 2*lanes)
	if n > 0 {
		shiftAddAVX2(dst[:n], x, y, offset)
	}
	for ; n < len(dst); n += portableBlock {
		block := dst[n:min(n+portableBlock, len(dst))]
		f32.AddScalar(block, x[n:], offset)
		f32.Add(block, block, y[n:])
	}
}
