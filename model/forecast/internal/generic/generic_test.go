package generic

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
)

func extract(window []float64) []float64 {
	dst := make([]float64, Count)
	NewExtractor(len(window)).Extract(dst, window)
	return dst
}

func agree(got, want float64) bool {
	return got == want || math.Abs(got-want)/(1+math.Abs(want)) <= 1e-9 || math.IsNaN(got) && math.IsNaN(want)
}

// The table holds 40 real windows of 50 magnitudes, and tsfresh 0.21's features of each.
func TestFeaturesMatchTsfresh(t *testing.T) {
	header, rows := testenv.ReadCSV(t, testenv.Shared(t, "data/catalog/generic_features.expected.csv"))
	const window = 50
	names := Names()
	if !slices.Equal(names, header[window:]) {
		t.Fatalf("the names are %q", names)
	}
	e, got := NewExtractor(window), make([]float64, Count)
	for r, row := range rows {
		values := make([]float64, len(row))
		for i, cell := range row {
			var err error
			if values[i], err = strconv.ParseFloat(cell, 64); err != nil {
				t.Fatal(err)
			}
		}
		e.Extract(got, values[:window])
		for i, want := range values[window:] {
			if !agree(got[i], want) {
				t.Errorf("%s of window %d is %v, want %v", names[i], r, got[i], want)
			}
		}
	}
}

// magnitudes follow the Gutenberg-Richter law, in steps of 0.1.
func magnitudes(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Round(30+10*r.ExpFloat64()/math.Ln10) / 10
	}
	return x
}

func TestNamesAreDistinct(t *testing.T) {
	if names := slices.Compact(slices.Sorted(slices.Values(Names()))); len(names) != Count {
		t.Errorf("there are %d names", len(names))
	}
}

// The answers are those of SciPy, statsmodels, pandas and PyWavelets, which
// tsfresh calls, as stored by scripts/fixtures/generic.py.
func TestOtherLengthsMatchTheLibraries(t *testing.T) {
	data, err := os.ReadFile("testdata/simulated.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Window   []float64
		Features map[string]float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases (%v)", len(cases), err)
	}
	names := Names()
	for _, c := range cases {
		got := extract(c.Window)
		for name, want := range c.Features {
			if v := got[slices.Index(names, name)]; !agree(v, want) {
				t.Errorf("%s of %d values is %v, want %v", name, len(c.Window), v, want)
			}
		}
	}
}

func TestUndefinedFeaturesAreNaN(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		window []float64
		want   map[string]float64
	}{
		{slices.Repeat([]float64{4.7}, 50), map[string]float64{
			"mean": 4.7, "variance": 0, "skewness": 0, "count_above_mean": 0, "binned_entropy__max_bins_10": 0,
			"autocorrelation__lag_1": nan, "partial_autocorrelation__lag_1": nan, "ar_coefficient__coeff_1__k_10": nan,
			"fourier_entropy__bins_2": nan, `augmented_dickey_fuller__attr_"pvalue"__autolag_"AIC"`: nan,
		}},
		{[]float64{5}, map[string]float64{"median": 5, "mean_change": nan, "skewness": nan, "spkt_welch_density__coeff_2": nan}},
		{[]float64{-1, 0, 1}, map[string]float64{
			"variation_coefficient": nan, "kurtosis": nan, "skewness": 0, "number_crossing_m__m_0": 1, "value_count__value_-1": 1,
			"range_count__max_1__min_-1": 2, "count_below__t_0": 2.0 / 3, `fft_coefficient__attr_"abs"__coeff_2`: nan,
		}},
		{[]float64{4, nan, 5}, map[string]float64{"length": nan, "maximum": nan}},
	} {
		got := extract(c.window)
		for name, want := range c.want {
			if v := got[slices.Index(Names(), name)]; !agree(v, want) {
				t.Errorf("%s of %v is %v, want %v", name, c.window, v, want)
			}
		}
	}
}

func TestAnyWindowIsSafeAndLeavesNoTrace(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	odd := []float64{0, 0, 4.5, 4.5, -1.6, 5e-324, 1e-160, 1e50, -1e50, 1, 1 + 0x1p-52, math.Inf(1), math.NaN()}
	names, got := Names(), make([]float64, Count)
	for n := 1; n < 400; n += 1 + n/30*n/4 {
		e := NewExtractor(n)
		for trial := range 20 {
			window, choices := magnitudes(r, n), []float64{odd[r.IntN(len(odd))], odd[r.IntN(len(odd))], odd[r.IntN(len(odd))]}
			for i := range window {
				window[i] = []float64{window[i], choices[r.IntN(3)], choices[i%2], float64(i), choices[min(i, 1)]}[trial%5]
			}
			before := slices.Clone(window)
			e.Extract(got, window)
			if !slices.EqualFunc(got, extract(window), agree) || !slices.EqualFunc(window, before, agree) {
				t.Fatalf("%v changed, or its features depend on the window before", before)
			}
			for i, v := range got {
				if math.IsInf(v, 0) && names[i] != "sample_entropy" {
					t.Fatalf("%s of %v is %v", names[i], window, v)
				}
			}
		}
	}
}

func TestExtractDoesNotAllocate(t *testing.T) {
	window := magnitudes(rand.New(rand.NewPCG(5, 6)), 50)
	window[0] = 0.3
	e, dst := NewExtractor(50), make([]float64, Count)
	if n := testing.AllocsPerRun(10, func() { e.Extract(dst, window) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkExtract(b *testing.B) {
	for _, window := range []int{50, 500} {
		b.Run(strconv.Itoa(window), func(b *testing.B) {
			x := magnitudes(rand.New(rand.NewPCG(1, 2)), 10_000)
			e, dst := NewExtractor(window), make([]float64, Count)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				e.Extract(dst, x[i%9000:][:window])
			}
		})
	}
}
