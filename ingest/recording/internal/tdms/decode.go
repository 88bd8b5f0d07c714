package tdms

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// decode fills dst from every stride bytes of data.
func decode(dst []float64, data []byte, stride int, f field, bigEndian bool) {
	if f.bit > 0 {
		if bigEndian {
			data = data[f.size-1:]
		}
		for i := range dst {
			dst[i] = float64(data[i*stride] >> (f.bit - 1) & 1)
		}
		return
	}
	swap := bigEndian != hostIsBigEndian
	switch (field{kind: f.kind, size: f.size}) {
	case field{kind: 't', size: 16}:
		for i := range dst {
			t := timestamp(data[i*stride:], bigEndian)
			dst[i] = float64(t.Unix()) + float64(t.Nanosecond())/1e9
		}
	case field{kind: 'i', size: 1}:
		convert[int8](dst, data, stride, swap)
	case field{kind: 'i', size: 2}:
		convert[int16](dst, data, stride, swap)
	case field{kind: 'i', size: 4}:
		convert[int32](dst, data, stride, swap)
	case field{kind: 'i', size: 8}:
		convert[int64](dst, data, stride, swap)
	case field{kind: 'u', size: 1}:
		convert[uint8](dst, data, stride, swap)
	case field{kind: 'u', size: 2}:
		convert[uint16](dst, data, stride, swap)
	case field{kind: 'u', size: 4}:
		convert[uint32](dst, data, stride, swap)
	case field{kind: 'u', size: 8}:
		convert[uint64](dst, data, stride, swap)
	case field{kind: 'f', size: 4}:
		convert[float32](dst, data, stride, swap)
	case field{kind: 'f', size: 8}:
		convert[float64](dst, data, stride, swap)
	}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// convert loads values that may be unaligned, as package ingest does.
func convert[S number](dst []float64, data []byte, stride int, swap bool) {
	size := int(unsafe.Sizeof(S(0)))
	_ = data[(len(dst)-1)*stride+size-1]
	base := unsafe.Pointer(unsafe.SliceData(data))
	if !swap {
		for i := range dst {
			dst[i] = float64(*(*S)(unsafe.Add(base, i*stride)))
		}
		return
	}
	for i := range dst {
		v := *(*S)(unsafe.Add(base, i*stride))
		switch p := unsafe.Pointer(&v); size {
		case 2:
			*(*uint16)(p) = bits.ReverseBytes16(*(*uint16)(p))
		case 4:
			*(*uint32)(p) = bits.ReverseBytes32(*(*uint32)(p))
		case 8:
			*(*uint64)(p) = bits.ReverseBytes64(*(*uint64)(p))
		}
		dst[i] = float64(v)
	}
}
