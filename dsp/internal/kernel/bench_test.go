package kernel

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkWindowSTFT takes the power of the 293 frames of one window of 150,000 samples.
func BenchmarkWindowSTFT(b *testing.B) {
	const frames = 293
	rng := rand.New(rand.NewPCG(1, 2))
	padded := make([]float32, frames*FrameHop+FrameSize)
	for i := range padded {
		padded[i] = float32(rng.NormFloat64())
	}
	var fft FrameFFT
	for b.Loop() {
		for frame := 0; frame < frames; frame += 2 {
			fft.Power(padded[frame*FrameHop:], frame > 0)
		}
	}
}
