package dsp

import "testing"

func benchmarkSet(b *testing.B, set string) {
	plan, w := must(NewPlan(must(FeatureSet(set)), Settings{})), NewWorkspace()
	values := make([]float64, plan.Len())
	run := func(name string, window []float32) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			w.Extract(values, plan, window)
			for b.Loop() {
				w.Extract(values, plan, window)
			}
		})
	}
	run("quiet", simulated(0))
	run("burst", simulated(3000))
}

func BenchmarkCore(b *testing.B)  { benchmarkSet(b, "core") }
func BenchmarkPaper(b *testing.B) { benchmarkSet(b, "paper") }

// BenchmarkTransforms is the floor under the paper set: one wavelet decomposition, two
// reconstructions, three short-time transforms and one long one.
func BenchmarkTransforms(b *testing.B) {
	w, window := NewWorkspace(), simulated(0)
	denoised, scratch := w.denoised.sized(WindowSize), w.scratch()
	w.long.run(window, window, scratch)
	for b.Loop() {
		w.decompose(window)
		w.shortTimeStages(window, stages{})
		for range 2 {
			w.reconstruct(denoised, fixedThreshold)
			w.shortTimeStages(denoised, stages{})
		}
		w.long.fft.Transform(scratch, scratch[WindowSize:], window, denoised)
	}
}

func BenchmarkInspect(b *testing.B) {
	window := simulated(0)
	for b.Loop() {
		Inspect(window)
	}
}
