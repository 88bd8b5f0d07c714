package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"
)

// sizes cover every remainder of the widest kernel, several times over, and the ends of the portable forms' blocks.
var sizes = func() (all []int) {
	for n := range 140 {
		all = append(all, n)
	}
	return append(all, portableBlock-1, portableBlock, portableBlock+1, portableBlock+2, 2*portableBlock+77)
}()

var nan = float32(math.NaN())

// fences hands out slices with NaN on both sides. Reading past an end poisons the
// result, and writing past one is found by check.
type fences struct {
	random *rand.Rand
	guards [][]float32
}

func newFences(seed int) *fences { return &fences{random: rand.New(rand.NewPCG(uint64(seed), 0))} }

func (f *fences) noise(n int) []float32 {
	const guard = 67 // odd, so that nothing is aligned
	all := slices.Repeat([]float32{nan}, n+2*guard)
	f.guards = append(f.guards, all[:guard], all[guard+n:])
	x := all[guard : guard+n : guard+n]
	for i := range x {
		x[i] = float32(f.random.NormFloat64())
	}
	return x
}

// counts returns small whole numbers, which tie with each other and with limits.
func (f *fences) counts(n int) []float32 {
	x := f.noise(n)
	for i, v := range x {
		x[i] = float32(math.Round(2 * float64(v)))
	}
	return x
}

func (f *fences) check(t *testing.T) {
	t.Helper()
	for _, guard := range f.guards {
		if slices.ContainsFunc(guard, func(v float32) bool { return !math.IsNaN(float64(v)) }) {
			t.Fatal("wrote outside a slice")
		}
	}
}

func onBothPaths(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if Vectorised() {
		t.Run("vector", test)
	}
	defer UsePortable()()
	t.Run("portable", test)
}

// kernelCases run each primitive at size n, and return everything that it gives.
var kernelCases = map[string]func(f *fences, n int) []float32{
	"Moments": func(f *fences, n int) []float32 {
		lo, hi, sum, squares := Moments(f.noise(n+1), 0.25)
		return []float32{lo, hi, float32(sum), float32(squares)}
	},
	"Between": func(f *fences, n int) []float32 {
		dst, x := f.noise(n), f.counts(n)
		if n%3 == 1 {
			x[n/2] = nan
		}
		var all []float32
		inf := float32(math.Inf(1))
		for _, limits := range [][2]float32{{-1, 2}, {0, 0}, {3, 3}, {-inf, 1}, {1, inf}, {-inf, inf}, {-inf, -99}, {1e-6, 1.000001}, {-3e38, 3e38}} {
			below, kept := Between(dst, x, limits[0], limits[1])
			all = append(append(all, dst[:kept]...), float32(below))
		}
		return all
	},
	"CountPeaks": func(f *fences, n int) []float32 {
		x := f.counts(n)
		return []float32{float32(new(Scratch).CountPeaks(x, 1)), float32(new(Scratch).CountPeaks(x, 2)), float32(new(Scratch).CountPeaks(x, 3))}
	},
	"CountCrossings": func(f *fences, n int) []float32 {
		x := f.counts(n)
		return []float32{float32(CountCrossings(x, 0, 0)), float32(CountCrossings(x, -1, 2))}
	},
	"ShiftAdd": func(f *fences, n int) []float32 {
		dst := f.noise(n)
		ShiftAdd(dst, f.noise(n), f.noise(n), 3)
		return dst
	},
	"RollingVariance": func(f *fences, n int) (all []float32) {
		for _, width := range []int{2, 5, 20, MaxWidth} {
			size := width + n*(1+width/3)
			dst := f.noise(size)
			RollingVariance(dst, f.noise(size), width)
			all = append(all, slices.Sorted(slices.Values(dst[:size-width+1]))...)
		}
		return all
	},
	"Analyse": func(f *fences, n int) []float32 {
		approx, detail := f.noise(n), f.noise(n)
		new(Scratch).Analyse(approx, detail, f.noise(2*n+Taps-2), (*[Taps]float32)(f.noise(Taps)))
		return slices.Concat(approx, detail)
	},
	"Synthesise": func(f *fences, n int) (all []float32) {
		for _, threshold := range []float32{0, 2, 4} {
			dst := f.noise(2 * n)
			new(Scratch).Synthesise(dst, f.noise(n+3), f.counts(n+3), (*[Taps]float32)(f.noise(Taps)), threshold)
			all = append(all, dst...)
		}
		return all
	},
	"Bank": func(f *fences, n int) []float32 {
		bands := make([]Band, (1+n%20)*lanes)
		// The first and last bands touch the ends of the spectrum.
		edge := func(i int) int { return FrameBins * i * i / ((len(bands) + 1) * (len(bands) + 1)) }
		for i := range bands {
			bands[i] = Band{edge(i), f.noise(edge(i+2) - edge(i))}
		}
		dst := f.noise(2 * len(bands))
		var spectra SpectrumPair
		for i := range spectra {
			spectra[i] = Spectrum(slices.Concat(f.noise(FrameBins), slices.Repeat([]float32{nan}, len(spectra[i]))))
		}
		NewBank(bands).Apply(dst, &spectra)
		return dst
	},
}

func TestKernelsMatchPlainLoops(t *testing.T) {
	if !Vectorised() {
		t.Skip("no vector kernels in this build or on this CPU")
	}
	for name, run := range kernelCases {
		t.Run(name, func(t *testing.T) {
			for _, n := range sizes {
				f := newFences(n)
				got := run(f, n)
				f.check(t)
				restore := UsePortable()
				want := run(newFences(n), n)
				restore()
				if !slices.EqualFunc(got, want, func(a, b float32) bool { return near(float64(a), float64(b), 1e-5) }) {
					t.Fatalf("size %d:\n got %v\nwant %v", n, got, want)
				}
			}
		})
	}
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

// When it runs out of registers avo silently takes those of AVX-512, which would pass
// every other test on a CPU that has them.
func TestNarrowKernelsNeedOnlyAVX2(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	source = regexp.MustCompile(`(?s)// func framePowerAVX512.*?\bRET\b`).ReplaceAll(source, nil)
	if found := regexp.MustCompile(`AVX512|\b[XY](1[6-9]|[23]\d)\b`).Find(source); found != nil {
		t.Errorf("the kernels use %s", found)
	}
}
