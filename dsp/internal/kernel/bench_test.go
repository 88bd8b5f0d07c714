package kernel

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkWindowSTFT takes the power of the 293 frames of one window of 150,000 samples.
func BenchmarkWindowSTFT(b *testing.B) {
	const frames, hop = 293, 512
	rng := rand.New(rand.NewPCG(1, 2))
	padded := make([]float32, (frames-1)*hop+FrameSize)
	for i := range padded {
		padded[i] = float32(rng.NormFloat64())
	}
	var fft FrameFFT
	for b.Loop() {
		for frame := range frames {
			fft.Power(padded[frame*hop:])
		}
	}
}
