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

	// The kernel's steps are of 16, 16 and 8 points. _generate/frame.go describes its work area.
	frameRadix = 16
	frameWork  = frameRadix * (frameRadix/2 + 1) * rowLength
)

// FrameFFT gives the power spectra of frames. It owns its scratch, so it serves one
// goroutine. The zero value is ready to use.
type FrameFFT struct {
	scratch  []float32
	tables   *frameTables
	portable *f32.STFTPlan
}

// Power returns the squared magnitude of the unnormalised DFT of frame[:FrameSize] under a
// periodic Hann taper: FrameBins values, valid until the next call.
func (t *FrameFFT) Power(frame []float32) []float32 {
	if t.scratch == nil {
		t.scratch, t.tables = make([]float32, frameWork+FrameBins), sharedFrameTables()
	}
	work, dst, frame := t.scratch[:frameWork], t.scratch[frameWork:][:FrameBins], frame[:FrameSize]
	if !vector {
		if t.portable == nil {
			t.portable, _ = f32.NewSTFTPlan(FrameSize) // fails only for a size that is not a power of two
		}
		t.portable.STFTPowerInto(dst, frame, t.tables.taper, FrameSize, f32.NoPad)
		return dst
	}
	framePowerAVX2(dst, frame, t.tables.halfTaper, t.tables.twiddles, t.tables.laneTwiddles, work)
	setEighths(dst, (*[lanes]float32)(work))
	return dst
}

// setEighths sets the bins at each eighth of the sample rate, which are the DFT of the lanes' sums.
func setEighths(power []float32, sums *[lanes]float32) {
	const eighth = FrameSize / lanes
	square := func(re, im float32) float32 { return re*re + im*im }
	s0, s1, s2, s3 := sums[0]+sums[4], sums[1]+sums[5], sums[2]+sums[6], sums[3]+sums[7]
	d0, d1, d2, d3 := sums[0]-sums[4], sums[1]-sums[5], sums[2]-sums[6], sums[3]-sums[7]
	re, im := (d1-d3)*(math.Sqrt2/2), (d1+d3)*(math.Sqrt2/2)
	power[0], power[4*eighth] = square(s0+s2+s1+s3, 0), square(s0+s2-s1-s3, 0)
	power[eighth], power[2*eighth], power[3*eighth] = square(d0+re, d2+im), square(s0-s2, s1-s3), square(d0-re, d2-im)
}

// All but the taper are in the order that the kernel reads them.
type frameTables struct {
	taper, halfTaper []float32
	twiddles         []complex64
	laneTwiddles     []float32
}

var sharedFrameTables = sync.OnceValue(func() *frameTables {
	t := &frameTables{taper: make([]float32, FrameSize), twiddles: stepTwiddles(frameRadix, frameRadix)[frameRadix-1:]}
	for i := range t.taper {
		t.taper[i] = float32(0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/FrameSize))
	}
	for block := range frameRadix {
		for at := block * lanes; at < FrameSize/2; at += frameRadix * lanes {
			t.halfTaper = append(t.halfTaper, t.taper[at:at+lanes]...)
		}
		firstBin := block*frameRadix + bit(block < frameRadix/2)
		for lane := 1; lane < lanes; lane++ {
			t.laneTwiddles = appendRoots(t.laneTwiddles, FrameSize, lane, firstBin, lanes)
		}
	}
	return t
})
