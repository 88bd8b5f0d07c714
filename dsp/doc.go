// Package dsp turns a window of piezo samples into named features.
//
// A window is [WindowSize] samples in sensor counts. It is dithered and centred,
// then denoised with db4 wavelets: at the universal threshold ("denoise" in a
// feature's name) and at a fixed 10 counts ("denoise_simple"). Features are
// statistics and spectra of those three signals. bench/reference/lab_features.py
// defines each one in plain Python. Their units are:
//
//   - counts: std, the rolling standard deviations, quant, absquant and abssumgreater
//   - counts, through a DFT that is not normalised: fftr_sum and fftr_max_denoise
//   - decibels, averaged over frames: mels_mean, spectral_contrast and mfcc_mean, which is
//     the orthonormal DCT-II of the mel bands
//   - a number of events in the window: num_peaks and zero_crossings_denoise
//   - none: zero_cross_rate (crossings per sample), autocorr and fftrhann20000_diff_rate
//
// A [Plan] says which features to compute and a [Workspace] computes them, running
// only the stages they need, each once. Arithmetic is float32, on AVX2, AVX-512 or NEON where
// the CPU has it. Samples that are not finite, or so large that their squares
// overflow (around 1e15), give features that are not finite or mean nothing;
// [Inspect] is the cheap way to screen a window first.
//
// Where a denoised signal is almost constant, float32 rounding changes some features.
// After a step of 1,000 counts or more, its peak counts are 2 to 50% over the reference's.
// Where the dither is the only noise, its spectral contrast is off by up to 0.2 dB.
package dsp
