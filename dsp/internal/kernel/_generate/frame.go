package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A frame of 2,048 samples is 256 vectors. Each lane is transformed by itself, in two steps of
// 16, and a last step of 8 joins the lanes. The samples are real, so only half of the bins are kept
// at each step. The work area is 16 blocks of 9 rows: 9 KB, which stays in the first-level cache.
const (
	frameSize   = 2048
	frameRadix  = 16
	laneBins    = frameSize / lanes
	blockSize   = (frameRadix/2 + 1) * rowSize
	twiddleSize = 2 * floatSize
)

func framePower() {
	reversed := GLOBL("reversed", RODATA|NOPTR)
	for lane := range lanes {
		DATA(lane*floatSize, U32(lanes-1-lane))
	}
	kernel("framePowerAVX2", "func(dst, frame, taper []float32, twiddles []complex64, laneTwiddles, work []float32)",
		"gives every bin but the multiples of 256, and leaves the sum of each lane at the start of work.")
	spill := spillArea()
	taperPass(spill)
	realRowsPass(spill)
	complexRowsPass(spill)
	lanePass(spill, reversed)
	finish()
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
func taperPass(spill Mem) {
	Comment("Taper and radix 16")
	frame, taper, block := base("frame"), base("taper"), base("work")
	next := address(frame.Offset(frameSize * floatSize))
	repeat(frameRadix, func() {
		// The next frame adds a quarter of a frame of samples.
		PREFETCHT0(next)
		PREFETCHT0(next.Offset(cacheLine))
		advance(next, 2*cacheLine)
		emit(spill, func(g *graph) {
			const half = frameRadix / 2
			var tapered [frameRadix]term
			bins := g.realDFT(frameRadix, func(j int) point {
				if j < half { // weights that are half a frame apart sum to 1
					at := j * frameRadix * vectorSize
					weight, later := read(taper.Offset(j*vectorSize)), read(frame.Offset(at+frameSize/2*floatSize))
					tapered[j], tapered[j+half] = g.mul(weight, read(frame.Offset(at))), g.mulAdd(weight.times(-1), later, later)
				}
				return point{re: tapered[j]}
			})
			for k, bin := range bins {
				g.store(bin.re, block.Offset(k*rowSize))
				if k%half != 0 {
					g.store(bin.im, block.Offset(k*rowSize+vectorSize))
				}
			}
		})
		advance(frame, vectorSize)
		advance(taper, frameRadix/2*vectorSize)
		advance(block, blockSize)
	})
}

// realRowsPass is complexRowsPass for rows 0 and 8, which are real. Row 0 is filled in the last
// eight blocks and row 8 in the first eight, so that each block has eight neighbouring bins.
func realRowsPass(spill Mem) {
	Comment("Radix 16 on the real rows")
	work := base("work")
	emit(spill, func(g *graph) {
		bins := g.realDFT(frameRadix, func(b int) point { return point{re: read(work.Offset(b * blockSize))} })
		g.store(bins[0].re, work)
		g.store(bins[frameRadix/2].re, work.Offset(frameRadix/2*blockSize))
		for b := 1; b < frameRadix/2; b++ {
			g.storeRow(bins[b].conjugate(), work.Offset((frameRadix-b)*blockSize))
		}
	})
	last := work.Offset(frameRadix / 2 * rowSize)
	emit(spill, func(g *graph) {
		for b, bin := range g.realDFT(frameRadix-1, func(b int) point {
			return g.turned(point{re: read(last.Offset(b * blockSize))}, 2*frameRadix, b)
		}) {
			g.storeRow(bin, last.Offset(b*blockSize))
		}
	})
}

// complexRowsPass transforms across the blocks, in place. Row k of block b becomes bin 16b+k of each lane.
func complexRowsPass(spill Mem) {
	Comment("Radix 16 on the complex rows")
	row, twiddles := address(base("work").Offset(rowSize)), base("twiddles")
	repeat(frameRadix/2-1, func() {
		emit(spill, func(g *graph) {
			at := func(b int) Mem { return row.Offset(b * blockSize) }
			for b, bin := range g.dft(frameRadix, g.twiddled(at, twiddles)) {
				g.storeRow(bin, at(b))
			}
		})
		advance(row, rowSize)
		advance(twiddles, (frameRadix-1)*twiddleSize)
	})
}

// twiddled returns a dft's input: each row but the first is multiplied by its complex64.
func (g *graph) twiddled(row func(j int) Mem, twiddles Mem) func(int) point {
	return func(j int) point {
		if j == 0 {
			return readRow(row(0))
		}
		return g.times(readRow(row(j)), g.broadcastPoint(twiddles.Offset((j-1)*twiddleSize)))
	}
}

// lanePass transposes a block, and turns bin k of the eight lanes into bins k, k+256 and so on of the
// frame. Those past 1024 are the mirror images of bins that are not otherwise computed.
func lanePass(spill, reversed Mem) {
	Comment("Transpose, radix 8 and power")
	twiddles, rows := base("laneTwiddles"), address(base("work").Offset(rowSize))
	up, down := address(base("dst").Offset(floatSize)), address(base("dst").Offset(-lanes*floatSize))
	repeat(2, func() {
		repeat(frameRadix/2, func() {
			emit(spill, func(g *graph) {
				var inputs [lanes]point
				order := read(reversed)
				for j, bin := range g.dft(lanes, func(l int) point {
					if first := l / 4 * 4; inputs[l].re.node == nil {
						half := func(offset int) [4]term {
							return g.transposeHalf(func(row int) Mem { return rows.Offset(row*rowSize + first*floatSize + offset) })
						}
						re, im := half(0), half(vectorSize)
						for i := range re {
							inputs[first+i] = point{re[i], im[i]}
						}
					}
					if l == 0 {
						return inputs[0]
					}
					return g.times(inputs[l], readRow(twiddles.Offset((l-1)*rowSize)))
				}) {
					power := g.mulAdd(bin.im, bin.im, g.mul(bin.re, bin.re))
					if j < lanes/2 {
						g.store(power, up.Offset(j*laneBins*floatSize))
					} else {
						g.store(g.apply(VPERMPS, order, power), down.Offset((lanes-j)*laneBins*floatSize))
					}
				}
			})
			advance(rows, blockSize)
			advance(twiddles, (lanes-1)*rowSize)
			advance(up, frameRadix*floatSize)
			advance(down, -frameRadix*floatSize)
		})
		// The later blocks start at row 0.
		advance(rows, -rowSize)
		advance(up, -floatSize)
		advance(down, floatSize)
	})
}
