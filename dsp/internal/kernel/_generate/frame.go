package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A frame of 2,048 samples is 256 vectors. Each lane is transformed by itself, in two steps of
// 16, and a last step of 8 joins the lanes. The samples are real, so only half of the bins are kept
// at each step. The work area is 16 blocks of 9 rows: 9 KB a frame, which stays in the first-level cache.
const (
	frameSize   = 2048
	frameRadix  = 16
	laneBins    = frameSize / lanes
	blockRows   = frameRadix/2 + 1
	twiddleSize = 2 * floatSize

	// The bytes from one frame of a pair to the other, and from one spectrum to the other.
	hopSize      = frameSize / 4 * floatSize
	spectrumSize = (frameSize/2 + 2*lanes) * floatSize
)

// A frameKernel writes the passes of one kernel.
type frameKernel struct {
	target
	rowSize, blockSize int
}

func framePower() {
	reversed := GLOBL("reversed", RODATA|NOPTR)
	for lane := range 2 * lanes {
		DATA(lane*floatSize, U32(lane^(lanes-1)))
	}
	write := func(wide bool, name, doc string) {
		kernel(name, "func(dst, frame, taper []float32, twiddles []complex64, laneTwiddles, work []float32)", doc)
		t := newTarget(wide)
		f := frameKernel{t, 2 * t.size(), blockRows * 2 * t.size()}
		f.taperPass()
		f.realRowsPass()
		f.complexRowsPass()
		f.lanePass(reversed)
		finish()
	}
	write(false, "framePowerAVX2", "gives every bin but the multiples of 256, and leaves the sum of each lane at the start of work.")
	write(true, "framePowerAVX512", "does the same for two frames that are a hop apart.")
}

// realDFT returns the first half of a transform whose bins k and mirror-k are conjugates. It takes
// each from the side that is the less work.
func (g *graph) realDFT(mirror int, in func(j int) point) []point {
	bins := g.dft(frameRadix, in)
	for k := range mirror/2 + 1 {
		if k%4 > (mirror-k)%4 {
			bins[k] = bins[mirror-k].conjugate()
		}
	}
	return bins[:mirror/2+1]
}

// taperPass tapers vectors b, b+16, b+32 and so on, and writes bins 0 to 8 of their transform to block b.
func (f frameKernel) taperPass() {
	Comment("Taper and radix 16")
	frame, taper, block := base("frame"), base("taper"), base("work")
	frames := f.size() / vectorSize
	next := address(frame.Offset(frameSize*floatSize + (frames-1)*hopSize))
	repeat(frameRadix, func() {
		ahead := frames * hopSize / frameRadix // this turn's share of the next call's new samples
		for at := 0; at < ahead; at += cacheLine {
			PREFETCHT0(next.Offset(at))
		}
		advance(next, ahead)
		f.emit(func(g *graph) {
			const half = frameRadix / 2
			var tapered [frameRadix]term
			bins := g.realDFT(frameRadix, func(j int) point {
				if j < half { // weights that are half a frame apart sum to 1
					at := j * frameRadix * vectorSize
					weight, later := g.readShared(taper.Offset(j*vectorSize)), g.readEach(frame.Offset(at+frameSize/2*floatSize), hopSize)
					tapered[j], tapered[j+half] = g.mul(weight, g.readEach(frame.Offset(at), hopSize)), g.mulAdd(weight.times(-1), later, later)
				}
				return point{re: tapered[j]}
			})
			for k, bin := range bins {
				g.store(bin.re, block.Offset(k*f.rowSize))
				if k%half != 0 {
					g.store(bin.im, block.Offset(k*f.rowSize+f.size()))
				}
			}
		})
		advance(frame, vectorSize)
		advance(taper, frameRadix/2*vectorSize)
		advance(block, f.blockSize)
	})
}

// realRowsPass is complexRowsPass for rows 0 and 8, which are real. Row 0 is filled in the last
// eight blocks and row 8 in the first eight, so that each block has eight neighbouring bins.
func (f frameKernel) realRowsPass() {
	Comment("Radix 16 on the real rows")
	work := base("work")
	f.emit(func(g *graph) {
		bins := g.realDFT(frameRadix, func(b int) point { return point{re: read(work.Offset(b * f.blockSize))} })
		g.store(bins[0].re, work)
		g.store(bins[frameRadix/2].re, work.Offset(frameRadix/2*f.blockSize))
		for b := 1; b < frameRadix/2; b++ {
			g.storeRow(bins[b].conjugate(), work.Offset((frameRadix-b)*f.blockSize))
		}
	})
	last := work.Offset(frameRadix / 2 * f.rowSize)
	f.emit(func(g *graph) {
		for b, bin := range g.realDFT(frameRadix-1, func(b int) point {
			return g.turned(point{re: read(last.Offset(b * f.blockSize))}, 2*frameRadix, b)
		}) {
			g.storeRow(bin, last.Offset(b*f.blockSize))
		}
	})
}

// complexRowsPass transforms across the blocks, in place. Row k of block b becomes bin 16b+k of each lane.
func (f frameKernel) complexRowsPass() {
	Comment("Radix 16 on the complex rows")
	row, twiddles := address(base("work").Offset(f.rowSize)), base("twiddles")
	repeat(frameRadix/2-1, func() {
		f.emit(func(g *graph) {
			at := func(b int) Mem { return row.Offset(b * f.blockSize) }
			for b, bin := range g.dft(frameRadix, g.twiddled(at, twiddles)) {
				g.storeRow(bin, at(b))
			}
		})
		advance(row, f.rowSize)
		advance(twiddles, (frameRadix-1)*twiddleSize)
	})
}

// twiddled returns a dft's input: each row but the first is multiplied by its complex64.
func (g *graph) twiddled(row func(j int) Mem, twiddles Mem) func(int) point {
	return func(j int) point {
		if j == 0 {
			return g.readRow(row(0))
		}
		return g.times(g.readRow(row(j)), g.broadcastPoint(twiddles.Offset((j-1)*twiddleSize)))
	}
}

// lanePass transposes a block, and turns bin k of the eight lanes into bins k, k+256 and so on of the
// frame. Those past 1024 are the mirror images of bins that are not otherwise computed.
func (f frameKernel) lanePass(reversed Mem) {
	Comment("Transpose, radix 8 and power")
	twiddles, rows := base("laneTwiddles"), address(base("work").Offset(f.rowSize))
	up, down := address(base("dst").Offset(floatSize)), address(base("dst").Offset(-lanes*floatSize))
	repeat(2, func() {
		repeat(frameRadix/2, func() {
			f.emit(func(g *graph) {
				var inputs [lanes]point
				order := read(reversed)
				for j, bin := range g.dft(lanes, func(l int) point {
					if first := l / 4 * 4; inputs[l].re.node == nil {
						half := func(offset int) [4]term {
							return g.transposeHalf(first, func(row int) Mem { return rows.Offset(row*f.rowSize + offset) })
						}
						re, im := half(0), half(f.size())
						for i := range re {
							inputs[first+i] = point{re[i], im[i]}
						}
					}
					if l == 0 {
						return inputs[0]
					}
					return g.times(inputs[l], g.readSharedRow(twiddles.Offset((l-1)*rowSize)))
				}) {
					power := g.mulAdd(bin.im, bin.im, g.mul(bin.re, bin.re))
					if j < lanes/2 {
						g.storeEach(power, up.Offset(j*laneBins*floatSize), spectrumSize)
					} else {
						g.storeEach(g.apply(VPERMPS, order, power), down.Offset((lanes-j)*laneBins*floatSize), spectrumSize)
					}
				}
			})
			advance(rows, f.blockSize)
			advance(twiddles, (lanes-1)*rowSize)
			advance(up, frameRadix*floatSize)
			advance(down, -frameRadix*floatSize)
		})
		// The later blocks start at row 0.
		advance(rows, -f.rowSize)
		advance(up, -floatSize)
		advance(down, floatSize)
	})
}
