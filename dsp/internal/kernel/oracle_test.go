package kernel

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"
)

// Expected values in this file are gonum's, in float64.

func TestFramePower(t *testing.T) {
	onBothPaths(t, func(t *testing.T) {
		var fft FrameFFT
		f := newFences(1)
		x := f.noise(PairSize + 6*FrameHop)
		for _, call := range []struct {
			hop     int
			follows bool
		}{{0, false}, {2, true}, {4, true}, {1, false}, {6, false}} {
			for i, got := range fft.Power(x[call.hop*FrameHop:], call.follows) {
				tapered := make([]float64, FrameSize)
				for n, v := range x[(call.hop+i)*FrameHop:][:FrameSize] {
					tapered[n] = float64(v) * math.Pow(math.Sin(math.Pi*float64(n)/FrameSize), 2)
				}
				for k, want := range fourier.NewFFT(FrameSize).Coefficients(nil, tapered) {
					if size := math.Sqrt(float64(got[k])); !near(size, cmplx.Abs(want), 2e-5) {
						t.Fatalf("bin %d of frame %d has size %v, want %v", k, call.hop+i, size, cmplx.Abs(want))
					}
				}
			}
		}
		f.check(t)
	})
}

// A bundle is then the same whether or not the CPU that trained it has AVX-512.
func TestFramePowerIsTheSameAtBothWidths(t *testing.T) {
	if !wide {
		t.Skip("no AVX-512 in this build or on this CPU")
	}
	x := newFences(1).noise(PairSize)
	got := new(FrameFFT).Power(x, false)
	wide = false
	defer func() { wide = true }()
	if *got != *new(FrameFFT).Power(x, false) {
		t.Error("the spectra differ")
	}
}

func TestLongTransform(t *testing.T) {
	f := newFences(2)
	re, im, x := f.noise(LongSize), f.noise(LongSize), make([]complex128, LongSize)
	for i := range x {
		x[i] = complex128(complex(re[i], im[i]))
	}
	want := fourier.NewCmplxFFT(LongSize).Coefficients(nil, x)
	onBothPaths(t, func(t *testing.T) {
		gotRe, gotIm := f.noise(LongSize), f.noise(LongSize)
		new(LongFFT).Transform(gotRe, gotIm, re, im)
		f.check(t)
		for k := range want {
			// A typical bin has size 550.
			if got := complex128(complex(gotRe[k], gotIm[k])); !(cmplx.Abs(got-want[k]) < 1e-3) {
				t.Fatalf("bin %d is %v, want %v", k, got, want[k])
			}
		}
	})
}

// Running sums in float32 would lose the quiet runs to the drift and the spikes.
func TestRollingVarianceBesideDriftAndSpikes(t *testing.T) {
	const size, width = 20_000, 50
	x, wide := newFences(3).noise(size), make([]float64, size)
	for i := range x {
		x[i] += float32(5000 * math.Sin(float64(i)/20_000))
		if i%700 == 0 {
			x[i] = 30_000
		}
		wide[i] = float64(x[i])
	}
	want := make([]float64, size-width+1)
	for i := range want {
		want[i] = stat.Variance(wide[i:i+width], nil)
	}
	slices.Sort(want)
	onBothPaths(t, func(t *testing.T) {
		got := make([]float32, size)
		RollingVariance(got, x, width)
		slices.Sort(got[:len(want)])
		for i := range want {
			if !near(float64(got[i]), want[i], 1e-4) {
				t.Fatalf("rank %d is %v, want %v", i, got[i], want[i])
			}
		}
	})
}
