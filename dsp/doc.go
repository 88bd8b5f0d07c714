// Package dsp turns a window of piezo samples into named features.
//
// A window is [WindowSize] samples in sensor counts. It is dithered and centred,
// then denoised with db4 wavelets: at the universal threshold ("denoise" in a
// feature's name) and at a fixed 10 counts ("denoise_simple"). Features are
// statistics and spectra of those three signals. bench/reference/lab_features.py
// defines each one in plain Python.
//
// A [Plan] says which features to compute and a [Workspace] computes them, running
// only the stages they need, each once. Arithmetic is float32, on AVX2 or NEON where
// the CPU has it. Samples that are not finite, or so large that their squares
// overflow (around 1e15), give features that are not finite or mean nothing;
// [Inspect] is the cheap way to screen a window first.
//
// Where a denoised signal is almost level, rounding shows. After a step of 1,000 counts
// or more, its peak counts are 2 to 50% over the reference's. With no noise but the
// dither, its spectral contrast is off by up to 0.2 dB.
package dsp
