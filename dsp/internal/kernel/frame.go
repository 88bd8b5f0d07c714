package kernel

import (
	"math"
	"sync"
)

const (
	// FrameSize is the length of a short-time transform.
	FrameSize = 2048
	// FrameBins counts its bins, from zero frequency to Nyquist.
	FrameBins = FrameSize/2 + 1
	// FrameHop is the distance from one frame to the next.
	FrameHop = FrameSize / frameHops
	// PairSize is the number of samples that two neighbouring frames cover.
	PairSize = FrameSize + FrameHop

	frameHops = 4

	// The kernel's steps are of 16, 16 and 8 points. _generate/frame.go describes its work area.
	frameRadix = 16
	frameWork  = frameRadix * (frameRadix/2 + 1) * rowLength
)

// A Spectrum is FrameBins values, and padding up to a whole cache line.
type Spectrum [FrameSize/2 + 2*lanes]float32

// A SpectrumPair is the spectra of two neighbouring frames.
type SpectrumPair [2]Spectrum

// FrameFFT gives the power spectra of frames. It owns its scratch, so it serves one
// goroutine. The zero value is ready to use.
type FrameFFT struct {
	work     []float32
	spectra  *SpectrumPair
	portable *stagedFFT
}

// Power returns the squared magnitudes of the unnormalised DFTs of the two frames in x[:PairSize], under a
// periodic Hann taper. They are valid until the next call. If follows is true, x must be
// the last call's signal, two hops further on.
func (t *FrameFFT) Power(x []float32, follows bool) *SpectrumPair {
	if t.work == nil {
		t.work, t.spectra, t.portable = make([]float32, 2*frameWork), new(SpectrumPair), new(stagedFFT)
	}
	x = x[:PairSize]
	switch tables := sharedFrameTables(); {
	case !vector:
		for at := 0; !follows && at < FrameSize-FrameHop; at += FrameHop {
			t.portable.add(x[at:])
		}
		for i := range t.spectra {
			t.portable.add(x[FrameSize+(i-1)*FrameHop:])
			t.portable.power(&t.spectra[i])
		}
	case wide:
		framePowerAVX512(t.spectra[0][:], x, tables.halfTaper, tables.twiddles, tables.laneTwiddles, t.work)
		for i := range t.spectra {
			setEighths(&t.spectra[i], (*[lanes]float32)(t.work[i*lanes:]))
		}
	default:
		for i := range t.spectra {
			framePowerAVX2(t.spectra[i][:], x[i*FrameHop:], tables.halfTaper, tables.twiddles, tables.laneTwiddles, t.work)
			setEighths(&t.spectra[i], (*[lanes]float32)(t.work))
		}
	}
	return t.spectra
}

// setEighths sets the bins at each eighth of the sample rate, which are the DFT of the lanes' sums.
func setEighths(power *Spectrum, sums *[lanes]float32) {
	const eighth = FrameSize / lanes
	square := func(re, im float32) float32 { return re*re + im*im }
	s0, s1, s2, s3 := sums[0]+sums[4], sums[1]+sums[5], sums[2]+sums[6], sums[3]+sums[7]
	d0, d1, d2, d3 := sums[0]-sums[4], sums[1]-sums[5], sums[2]-sums[6], sums[3]-sums[7]
	re, im := (d1-d3)*(math.Sqrt2/2), (d1+d3)*(math.Sqrt2/2)
	power[0], power[4*eighth] = square(s0+s2+s1+s3, 0), square(s0+s2-s1-s3, 0)
	power[eighth], power[2*eighth], power[3*eighth] = square(d0+re, d2+im), square(s0-s2, s1-s3), square(d0-re, d2-im)
}

var hann = sync.OnceValue(func() []float32 {
	taper := make([]float32, FrameSize)
	for i := range taper {
		taper[i] = float32(0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/FrameSize))
	}
	return taper
})

// These are in the order that the kernel reads them.
type frameTables struct {
	halfTaper    []float32
	twiddles     []complex64
	laneTwiddles []float32
}

var sharedFrameTables = sync.OnceValue(func() *frameTables {
	t := &frameTables{twiddles: stepTwiddles(frameRadix, frameRadix)[frameRadix-1:]}
	for block := range frameRadix {
		for at := block * lanes; at < FrameSize/2; at += frameRadix * lanes {
			t.halfTaper = append(t.halfTaper, hann()[at:at+lanes]...)
		}
		firstBin := block*frameRadix + bit(block < frameRadix/2)
		for lane := 1; lane < lanes; lane++ {
			t.laneTwiddles = appendRoots(t.laneTwiddles, FrameSize, lane, firstBin, lanes)
		}
	}
	return t
})
