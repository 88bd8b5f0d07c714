package dsp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// The values are those of NumPy's RandomState(1337).normal(0, 0.5, 150000).
func TestDither(t *testing.T) {
	noise := dither()
	if len(noise) != WindowSize || noise[0] != -0.35159365493120526 || noise[1] != -0.24514118139385732 {
		t.Errorf("%d values, starting %v", len(noise), noise[:2])
	}
	if total := sum(noise); math.Abs(total-154.3099992896137) > 1e-3 {
		t.Errorf("sum = %v", total)
	}
}

func TestWaveletsInvert(t *testing.T) {
	window := simulated(0)
	onBothPaths(t, func(t *testing.T) {
		w, got := NewWorkspace(), make([]float32, WindowSize)
		w.decompose(window)
		w.reconstruct(got, 0)
		for i := range window {
			if math.Abs(float64(got[i]-window[i])) > 1e-4 {
				t.Fatalf("sample %d came back as %v, not %v", i, got[i], window[i])
			}
		}
	})
}

func TestPercentileMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := map[string]func(i int) float32{
		"noise":      func(int) float32 { return float32(random.NormFloat64()) },
		"rising":     func(i int) float32 { return float32(i) },
		"constant":   func(int) float32 { return 7 },
		"two values": func(i int) float32 { return float32(i % 2) },
		"few values": func(int) float32 { return float32(random.IntN(9)) },
		"sparse":     func(int) float32 { return float32(max(random.NormFloat64()-1, 0)) },
	}
	onBothPaths(t, func(t *testing.T) {
		w := NewWorkspace()
		for name, shape := range shapes {
			for _, n := range []int{2, 3, 97, 512, 513, 5001} {
				x := make([]float32, n)
				for i := range x {
					x[i] = shape(i)
				}
				sorted, mixed := slices.Sorted(slices.Values(x)), slices.Clone(x)
				for i := 0; i < n; i += 3 {
					mixed[i] = -mixed[i]
				}
				for percent := range 101 {
					whole, part := math.Modf(float64(percent*(n-1)) / 100)
					want := (1-part)*float64(sorted[int(whole)]) + part*float64(sorted[min(int(whole)+1, n-1)])
					if got := w.percentile(x, percent); math.Abs(got-want) > 1e-9 {
						t.Fatalf("%s, %d values: percentile %d = %v, want %v", name, n, percent, got, want)
					}
					if got := w.absPercentile(mixed, percent); sorted[0] >= 0 && math.Abs(got-want) > 1e-9 {
						t.Fatalf("%s, %d values: absolute percentile %d = %v, want %v", name, n, percent, got, want)
					}
				}
			}
		}
	})
}

// The mean and deviation are gonum's.
func TestInspect(t *testing.T) {
	clipped := simulated(3000)
	for i, v := range clipped {
		clipped[i] = min(max(v, -500), 700)
	}
	onBothPaths(t, func(t *testing.T) {
		for _, n := range []int{2, 63, 64, 65, 8192, 8193, WindowSize} {
			for _, scale := range []float32{1e-30, 1, 1e30} {
				x, wide := make([]float32, n), make([]float64, n)
				for i := range x {
					x[i] = clipped[i] * scale
					wide[i] = float64(x[i])
				}
				want := Summary{Finite: true, Min: slices.Min(wide), Max: slices.Max(wide)}
				want.AtMin, want.AtMax = countEqual(x, slices.Min(x)), countEqual(x, slices.Max(x))
				got := Inspect(x)
				mean, std := stat.MeanStdDev(wide, nil)
				want.Mean, want.Std = got.Mean, got.Std
				if got != want || math.Abs(got.Mean-mean) > 1e-6*std || math.Abs(got.Std-std) > 1e-6*std {
					t.Errorf("%d samples times %v: got %+v, want %+v with mean %v and std %v", n, scale, got, want, mean, std)
				}
			}
		}
		for _, at := range []int{0, 77, WindowSize - 1} {
			for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
				x := slices.Clone(clipped)
				x[at] = float32(bad)
				if got := Inspect(x); got != (Summary{}) {
					t.Errorf("%v at %d: got %+v", bad, at, got)
				}
			}
		}
	})
}
