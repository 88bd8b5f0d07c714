package kernel

import "unsafe"

// CopyStrided copies n values of a size, from every stride bytes of src to every step bytes of dst.
func CopyStrided(dst []byte, step int, src []byte, stride, size, n int) {
	if n == 0 {
		return
	}
	_, _ = dst[(n-1)*step+size-1], src[(n-1)*stride+size-1]
	switch {
	case step == size && stride == size:
		copy(dst, src[:n*size])
	case size == 1:
		move[uint8](dst, step, src, stride, n)
	case size == 2:
		move[uint16](dst, step, src, stride, n)
	case size == 4:
		move[uint32](dst, step, src, stride, n)
	case size == 8:
		move[uint64](dst, step, src, stride, n)
	default:
		for i := range n {
			copy(dst[i*step:], src[i*stride:][:size])
		}
	}
}

// move loads and stores values that may be unaligned, as package ingest does.
func move[T any](dst []byte, step int, src []byte, stride, n int) {
	to, from := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
	for i := range n {
		*(*T)(unsafe.Add(to, i*step)) = *(*T)(unsafe.Add(from, i*stride))
	}
}
