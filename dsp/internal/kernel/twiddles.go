package kernel

import "math"

// rowLength is the number of floats in one complex point of eight transforms that run side by side.
const rowLength = 2 * lanes

// root returns exp(-2πi·power/size).
func root(size, power int) complex64 {
	sin, cos := math.Sincos(-2 * math.Pi * float64(power) / float64(size))
	return complex(float32(cos), float32(sin))
}

// stepTwiddles returns the twiddles that join radix transforms of span points: radix-1 for each point.
func stepTwiddles(radix, span int) (twiddles []complex64) {
	for k := range span {
		for q := 1; q < radix; q++ {
			twiddles = append(twiddles, root(radix*span, k*q))
		}
	}
	return twiddles
}

// appendRoots appends the real parts, and then the imaginary ones, of root(size, step·k) for count values of k.
func appendRoots(dst []float32, size, step, first, count int) []float32 {
	at := len(dst)
	dst = append(dst, make([]float32, 2*count)...)
	for i := range count {
		w := root(size, step*(first+i))
		dst[at+i], dst[at+count+i] = real(w), imag(w)
	}
	return dst
}

func rootSeries(size, step, first, count int) series {
	roots := appendRoots(nil, size, step, first, count)
	return series{roots[:count], roots[count:]}
}
