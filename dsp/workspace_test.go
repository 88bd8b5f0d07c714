package dsp

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
)

var allNames = must(FeatureSet("all"))

func TestExtractAllocatesNothingOnceWarm(t *testing.T) {
	quiet, burst := simulated(0), simulated(3000)
	plan := must(NewPlan(append(slices.Clone(allNames), "spectral_contrast6"), Settings{Deviation: "median"}))
	values := make([]float64, plan.Len())
	onBothPaths(t, func(t *testing.T) {
		w := NewWorkspace()
		w.Extract(values, plan, quiet)
		if n := testing.AllocsPerRun(10, func() { w.Extract(values, plan, burst) }); n != 0 {
			t.Errorf("%v allocations a window", n)
		}
	})
}

// Stages share buffers, so a result could depend on what else is asked for or came before.
func TestFeatureDoesNotDependOnItsCompany(t *testing.T) {
	window := simulated(300)
	before := slices.Clone(window)
	w := NewWorkspace()
	extract(w, allNames, Settings{}, simulated(0))
	together := extract(w, allNames, Settings{}, window)
	for i, name := range allNames {
		// fftr_sum shares one transform with the denoised signal, and so its rounding.
		if alone := extract(NewWorkspace(), []string{name}, Settings{}, window)[0]; alone != together[i] &&
			(name != "fftr_sum" || math.Abs(alone/together[i]-1) > 1e-6) {
			t.Errorf("%s is %v alone and %v with the rest", name, alone, together[i])
		}
	}
	reversed := slices.Clone(allNames)
	slices.Reverse(reversed)
	slices.Reverse(together)
	if got := extract(w, reversed, Settings{}, window); !slices.Equal(got, together) {
		t.Errorf("in reverse order:\n got %v\nwant %v", got, together)
	}
	if !slices.Equal(window, before) {
		t.Error("the window was changed")
	}
}

func TestOnlyNeededStagesRun(t *testing.T) {
	window := simulated(0)
	for name, want := range map[string]string{
		"std":                        "",
		"quant99":                    "centre",
		"mfcc_mean4":                 "centre mel",
		"spectral_contrast0":         "centre contrast",
		"num_peaks_2_denoise_simple": "centre wavelets",
	} {
		w := NewWorkspace()
		extract(w, []string{name}, Settings{}, window)
		var ran []string
		for i, b := range []buffer{w.centred, w.bands, w.mel.power, w.contrast.peaks} {
			if b != nil {
				ran = append(ran, []string{"centre", "wavelets", "mel", "contrast"}[i])
			}
		}
		if got := strings.Join(ran, " "); got != want {
			t.Errorf("%s ran %q, want %q", name, got, want)
		}
	}
}

func TestGoroutinesSharePlan(t *testing.T) {
	plan, window := must(NewPlan(allNames, Settings{})), simulated(0)
	results := [2][]float64{make([]float64, plan.Len()), make([]float64, plan.Len())}
	var group sync.WaitGroup
	for _, values := range results {
		group.Go(func() { NewWorkspace().Extract(values, plan, window) })
	}
	group.Wait()
	if !slices.Equal(results[0], results[1]) {
		t.Errorf("results differ:\n%v\n%v", results[0], results[1])
	}
}

// A 24-bit converter's mid-scale leaves float32 no room for the dither.
func TestOffsetChangesNothing(t *testing.T) {
	window, w := simulated(0), NewWorkspace()
	want := extract(w, allNames, Settings{}, window)
	for i := range window {
		window[i] += 1 << 23
	}
	got, std := extract(w, allNames, Settings{}, window), slices.Index(allNames, "std")
	if math.Abs(got[std]/want[std]-1) < 1e-7 { // the portable form sums in float32 only near zero
		got[std] = want[std]
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func TestDegenerateWindows(t *testing.T) {
	normal := simulated(0)
	once := func(value float64) func(int) float32 {
		return func(i int) float32 {
			if i == 70_000 {
				return float32(value)
			}
			return normal[i]
		}
	}
	cases := []struct {
		name   string
		sample func(i int) float32
		finite bool
	}{
		{"zero", func(int) float32 { return 0 }, true},
		{"constant", func(int) float32 { return math.MaxFloat32 }, true},
		{"denormal", func(i int) float32 { return normal[i] * 1e-42 }, true},
		{"full scale", func(i int) float32 { return float32(i/10%2) * (1 << 32) }, true},
		{"ramp", func(i int) float32 { return float32(i) }, true},
		{"spike", once(1e9), true},
		{"huge", func(i int) float32 { return normal[i] * 1e30 }, false},
		{"extremes", func(i int) float32 { return float32(i%2*2-1) * math.MaxFloat32 }, false},
		{"one infinity", once(math.Inf(1)), false},
		{"one NaN", once(math.NaN()), false},
		{"all NaN", func(int) float32 { return float32(math.NaN()) }, false},
	}
	onBothPaths(t, func(t *testing.T) {
		w, window := NewWorkspace(), make([]float32, WindowSize)
		want := extract(w, allNames, Settings{}, normal)
		for n, c := range cases {
			if testing.Short() && n%5 != 0 {
				continue
			}
			for i := range window {
				window[i] = c.sample(i)
			}
			for i, v := range extract(w, allNames, Settings{}, window) {
				if c.finite && (math.IsNaN(v) || math.IsInf(v, 0)) {
					t.Errorf("%s window: %s = %v", c.name, allNames[i], v)
				}
			}
		}
		if got := extract(w, allNames, Settings{}, normal); !slices.Equal(got, want) {
			t.Errorf("the workspace was left damaged:\n got %v\nwant %v", got, want)
		}
	})
}

func TestDenoiseAndMelSpectrogramAgreeWithFeatures(t *testing.T) {
	w, window := NewWorkspace(), simulated(3000)
	want := extract(w, []string{"zero_crossings_denoise", "mels_mean9"}, Settings{Deviation: "median"}, window)

	denoised, mel := make([]float32, WindowSize), make([]float32, Frames*MelBands)
	w.Denoise(denoised, window, Settings{Deviation: "median"})
	w.MelSpectrogram(mel, window)
	got := []float64{signChanges(denoised), 0}
	for frame := range Frames {
		got[1] += float64(mel[frame*MelBands+9]) / Frames
	}
	if !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}
