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
	reversed       [FrameHop]float32
	added          uint
}

// add moves the frame on by a hop.
func (t *stagedFFT) add(hop []float32) {
	from, to := (*[FrameHop]float32)(hop), &t.reversed
	for i, at := range &reversedQuarters {
		move := func(k, quarter int) {
			*(*[2]float32)(to[8*i+2*k:]) = *(*[2]float32)(from[int(at&(quarterHop-2))+quarter*quarterHop:])
		}
		move(0, 0)
		move(1, 2)
		move(2, 1)
		move(3, 3)
	}
	f32.Deinterleave2(t.hopsRe[t.added%frameHops][:], t.hopsIm[t.added%frameHops][:], to[:])
	t.added++
}

const quarterHop = FrameHop / 4

var reversedQuarters = func() (all [hopPoints / 4]uint8) {
	for i := range all {
		all[i] = 2 * bits.Reverse8(uint8(4*i))
	}
	return all
}()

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
	(&series{re, im}).transform(tables.stages)
	f32.RealFFTPower(dst[:], re, im, tables.unpack.re, tables.unpack.im)
	dst[0], dst[framePoints] = (re[0]+im[0])*(re[0]+im[0]), (re[0]-im[0])*(re[0]-im[0])
}

type stageTables struct {
	taper, unpack series
	stages        []stage
}

var sharedStageTables = sync.OnceValue(func() *stageTables {
	taper := new(stagedFFT)
	for at := 0; at < FrameSize; at += FrameHop {
		taper.add(hann()[at:])
	}
	taper.join()
	return &stageTables{series{taper.re[:], taper.im[:]}, rootSeries(FrameSize, 1, 1, framePoints), newStages(framePoints, 1)}
})
