package kernel

import (
	"math"
	"sync"

	"github.com/tphakala/simd/f32"
)

const (
	// FrameSize is the length of a short-time transform.
	FrameSize = 2048
	// FrameBins counts its bins, from zero frequency to Nyquist.
	FrameBins = FrameSize/2 + 1

	// The kernel transforms a frame as half as many complex points. Its work area
	// holds them twice: in progress, with a little padding, and finished.
	framePoints   = FrameSize / 2
	frameFinished = FrameSize + 4*2*lanes
)

// FrameFFT gives the power spectra of frames. It owns its scratch, so it serves one
// goroutine. The zero value is ready to use.
type FrameFFT struct {
	work     []float32
	portable *f32.STFTPlan
}

// Power returns the squared magnitude of the unnormalised DFT of frame[:FrameSize] under a
// periodic Hann taper: FrameBins values, valid until the next call.
func (t *FrameFFT) Power(frame []float32) []float32 {
	if t.work == nil {
		t.work = make([]float32, frameFinished+FrameSize)
	}
	dst, frame := t.work[:FrameBins], frame[:FrameSize]
	tables := sharedFrameTables()
	if !vector {
		if t.portable == nil {
			t.portable, _ = f32.NewSTFTPlan(FrameSize) // fails only for a size that is not a power of two
		}
		t.portable.STFTPowerInto(dst, frame, tables.taper, FrameSize, f32.NoPad)
		return dst
	}
	framePowerAVX2(dst, frame, tables.halfTaper, tables.twiddles, t.work)
	even, odd := 2*t.work[frameFinished], 2*t.work[frameFinished+framePoints]
	dst[0], dst[framePoints] = (even+odd)*(even+odd), (even-odd)*(even-odd)
	return dst
}

type frameTables struct {
	taper     []float32
	halfTaper []float32 // its first half, with the halving that separates even from odd samples
	twiddles  []float32 // in the order that the kernel reads them
}

var sharedFrameTables = sync.OnceValue(func() *frameTables {
	t := &frameTables{taper: make([]float32, FrameSize), halfTaper: make([]float32, FrameSize/2)}
	for i := range t.taper {
		t.taper[i] = float32(0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/FrameSize))
	}
	f32.Scale(t.halfTaper, t.taper, 0.5)
	add := func(r row) { t.twiddles = append(append(t.twiddles, r.re[:]...), r.im[:]...) }

	// Splitting real from imaginary parts leaves a vector's points in this order.
	order := [lanes]int{0, 1, 4, 5, 2, 3, 6, 7}
	size := framePoints
	for _, radix := range []int{4, 4, 8} {
		for first := 0; first < size/radix; first += lanes {
			for q := 1; q < radix; q++ {
				add(rootRow(size, func(lane int) int { return q * (first + order[lane]) }))
			}
		}
		size /= radix
	}
	for first := 1; first <= framePoints/2; first += lanes {
		add(rootRow(FrameSize, func(lane int) int { return first + lane }))
	}
	return t
})
