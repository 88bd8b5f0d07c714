//go:build !amd64 || noasm

package kernel

func supported() (avx2, avx512 bool) { return false, false }

// These are never called. They let the callers compile without build tags.

func momentsAVX2([]float32, float64) (lo, hi float32, sum, squares float64) { panic(noKernel) }
func betweenAVX2(_, _ []float32, _, _ float32) (below, kept int)            { panic(noKernel) }
func countPeaksAVX2([]float32, int) int                                     { panic(noKernel) }
func countCrossingsAVX2(_ []float32, _, _ float32) int                      { panic(noKernel) }
func shiftAddAVX2(_, _, _ []float32, _ float32)                             { panic(noKernel) }
func interleaveAVX2(_, _ []float32, _ int)                                  { panic(noKernel) }
func rollingVarianceAVX2(_ []float32, _ [][2][stretches]float32, _, _ float32) {
	panic(noKernel)
}
func analyseAVX2(_, _, _ []float32, _ *[Taps]float32)                   { panic(noKernel) }
func synthesiseAVX2(_, _, _ []float32, _ *[Taps]float32, _ float32)     { panic(noKernel) }
func bandSumsAVX2(_, _, _ []float32, _ []int32)                         { panic(noKernel) }
func framePowerAVX2(_, _, _ []float32, _ []complex64, _, _ []float32)   { panic(noKernel) }
func framePowerAVX512(_, _, _ []float32, _ []complex64, _, _ []float32) { panic(noKernel) }
func firstColumnsAVX2(_, _, _, _ []float32, _ []complex64, _ []float32) { panic(noKernel) }
func secondColumnsAVX2(_, _ []float32, _ []complex64, _, _ []float32)   { panic(noKernel) }

const noKernel = "kernel: this build has no vector kernels"
