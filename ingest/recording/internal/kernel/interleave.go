package kernel

import (
	"unsafe"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
	"github.com/tphakala/simd/i16"
)

// Interleave fills dst with frames from planes of one length, each of which has one channel's
// values of a size.
func Interleave(dst []byte, planes [][]byte, size int) {
	switch {
	case size == 2 && len(planes) == 2:
		i16.Interleave2(view[int16](dst), view[int16](planes[0]), view[int16](planes[1]))
	case size == 2 && len(planes)%2 == 0:
		interleavePairs(dst, planes)
	case size == 4:
		f32.InterleaveN(view[float32](dst), views[float32](planes))
	case size == 8:
		f64.InterleaveN(view[float64](dst), views[float64](planes))
	default:
		for channel, plane := range planes {
			CopyStrided(dst[channel*size:], len(planes)*size, plane, size, size, len(plane)/size)
		}
	}
}

// interleavePairs takes an even number of int16 channels. Each pair makes one channel of twice the size.
func interleavePairs(dst []byte, planes [][]byte) {
	const blockBytes = 16 << 10
	step := max(2, blockBytes/len(planes)&^1) // bytes of each plane
	block, pairs := make([]byte, step*len(planes)), make([][]float32, len(planes)/2)
	for at := 0; at < len(planes[0]); at += step {
		n := min(step, len(planes[0])-at)
		for i := range pairs {
			pair := block[2*i*n:][:2*n]
			i16.Interleave2(view[int16](pair), view[int16](planes[2*i][at:at+n]), view[int16](planes[2*i+1][at:at+n]))
			pairs[i] = view[float32](pair)
		}
		f32.InterleaveN(view[float32](dst[at*len(planes):][:n*len(planes)]), pairs)
	}
}

// view returns values that may be unaligned, as in package ingest.
func view[T any](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}

func views[T any](planes [][]byte) [][]T {
	all := make([][]T, len(planes))
	for i, plane := range planes {
		all[i] = view[T](plane)
	}
	return all
}
