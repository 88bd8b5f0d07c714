package kernel

import (
	"math/bits"
	"sync"

	"github.com/tphakala/simd/f32"
)

// A frame is transformed as half as many complex points, each made of two neighbouring samples.
const framePoints, hopPoints = FrameSize / 2, FrameHop / 2

// stagedFFT is the portable short-time transform, on the library's radix-4 stages. They need the points
// in bit-reversed order, which no vector call gives. Each hop is put in that order once, for the four frames that hold it.
type stagedFFT struct {
	re, im         [framePoints]float32
	hopsRe, hopsIm [frameHops][hopPoints]float32
	added          uint
}

// add moves the frame on by a hop.
func (t *stagedFFT) add(hop []float32) {
	reverseBits(&t.hopsRe[t.added%frameHops], &t.hopsIm[t.added%frameHops], (*[FrameHop]float32)(hop))
	t.added++
}

var reversedBytes = func() (all [hopPoints]uint8) {
	for i := range all {
		all[i] = bits.Reverse8(uint8(i))
	}
	return all
}()

func reverseBits(re, im *[hopPoints]float32, hop *[FrameHop]float32) {
	for i := 0; i < hopPoints-1; i += 2 {
		from := 2 * int(reversedBytes[i]%(hopPoints/2))
		re[i], im[i], re[i+1], im[i+1] = hop[from], hop[from+1], hop[from+hopPoints], hop[from+hopPoints+1]
	}
}

// join lays out the last four hops as the frame's points, in bit-reversed order.
func (t *stagedFFT) join() {
	interleave := func(dst []float32, hops *[frameHops][hopPoints]float32) {
		hop := func(i uint) []float32 { return hops[(t.added+i)%frameHops][:] }
		f32.InterleaveN(dst, [][]float32{hop(0), hop(2), hop(1), hop(3)})
	}
	interleave(t.re[:], &t.hopsRe)
	interleave(t.im[:], &t.hopsIm)
}

// power sets dst to the spectrum of the last four hops.
func (t *stagedFFT) power(dst *Spectrum) {
	tables, re, im := sharedStageTables(), t.re[:], t.im[:]
	t.join()
	f32.Mul(re, re, tables.taper.re)
	f32.Mul(im, im, tables.taper.im)
	for _, w := range tables.stages {
		f32.ButterflyComplexStage4(re, im, len(w[0].re), w[0].re, w[0].im, w[1].re, w[1].im, w[2].re, w[2].im)
	}
	f32.RealFFTPower(dst[:], re, im, tables.unpack.re, tables.unpack.im)
	dst[0], dst[framePoints] = (re[0]+im[0])*(re[0]+im[0]), (re[0]-im[0])*(re[0]-im[0])
}

type stageTables struct {
	taper, unpack series
	stages        [][3]series
}

var sharedStageTables = sync.OnceValue(func() *stageTables {
	taper := new(stagedFFT)
	for at := 0; at < FrameSize; at += FrameHop {
		taper.add(hann()[at:])
	}
	taper.join()
	t := &stageTables{taper: series{taper.re[:], taper.im[:]}, unpack: rootSeries(FrameSize, 1, 1, framePoints)}
	for span := 1; span < framePoints; span *= 4 {
		roots := func(step int) series { return rootSeries(4*span, step, 0, span) }
		t.stages = append(t.stages, [3]series{roots(2), roots(1), roots(3)})
	}
	return t
})
