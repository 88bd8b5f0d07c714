package dsp

import (
	"fmt"
	"strconv"
	"strings"
)

// A source is a signal that features are measured on. They are made in this order.
type source int

const (
	raw       source = iota
	centred          // dithered, minus its median
	simple           // centred, denoised at the fixed threshold
	universal        // centred, denoised at the universal threshold
	sources
)

// stages names the shared work that must be done on a source before it is measured.
type stages struct {
	mel      bool
	contrast octaveSet
	long     bool
}

// A feature is one measurement of one source.
type feature struct {
	source  source
	stages  stages
	width   int // of the rolling variance that it reads, if any
	measure func(w *Workspace, y []float32) float64
}

var singleFeatures = map[string]feature{
	"std":                              {source: raw, measure: func(_ *Workspace, y []float32) float64 { return Inspect(y).Std }},
	"zero_crossings_denoise":           {source: universal, measure: func(_ *Workspace, y []float32) float64 { return signChanges(y) }},
	"zero_cross_rate_denoise_simple":   {source: simple, measure: func(_ *Workspace, y []float32) float64 { return crossingRate(y) }},
	"median_roll50_std_denoise_simple": rollingStd(simple, 50, 50),
	"fftr_sum":                         longFeature(centred, func(l *longStage) float64 { return l.centredSum }),
	"fftr_max_denoise":                 longFeature(universal, func(l *longStage) float64 { return l.denoisedMax }),
	"fftrhann20000_diff_rate":          longFeature(universal, (*longStage).hannLossRate),
}

// A family is the features whose names differ by one whole number.
type family struct {
	prefix, suffix  string
	lowest, highest int
	member          func(k int) feature
}

func (f family) name(k int) string { return f.prefix + strconv.Itoa(k) + f.suffix }

var families = []family{
	cepstra("mfcc_mean", centred),
	cepstra("mfcc_mean_denoise", universal),
	cepstra("mfcc_mean_denoise_simple", simple),
	melBands("mels_mean", centred),
	melBands("mels_mean_denoise_", universal),
	melBands("mels_mean_denoise_simple", simple),
	contrasts("spectral_contrast", centred),
	contrasts("spectral_contrast_denoise", universal),
	contrasts("spectral_contrast_denoise_simple", simple),
	peaks("", centred),
	peaks("_denoise", universal),
	peaks("_denoise_simple", simple),
	{"percentile_roll20_std_", "", 0, 100, func(k int) feature { return rollingStd(centred, 20, k) }},
	{"percentile_roll50_std_", "", 0, 100, func(k int) feature { return rollingStd(centred, 50, k) }},
	{"q", "_roll20_std", 0, 100, func(k int) feature { return rollingStd(centred, 20, k) }},
	statistics("quant", 0, 100, (*Workspace).percentile),
	statistics("absquant", 0, 100, (*Workspace).absPercentile),
	statistics("abssumgreater", 0, 1<<24, (*Workspace).sumAbove),
	statistics("autocorr", 1, WindowSize-1, func(_ *Workspace, y []float32, lag int) float64 { return autocorrelation(y, lag) }),
}

func cepstra(prefix string, s source) family {
	return family{prefix, "", 0, MelBands - 1, func(k int) feature {
		basis := cosineBasis(k)
		return feature{source: s, stages: stages{mel: true}, measure: func(w *Workspace, _ []float32) float64 {
			return dot(basis, w.mel.means)
		}}
	}}
}

func melBands(prefix string, s source) family {
	return family{prefix, "", 0, MelBands - 1, func(k int) feature {
		return feature{source: s, stages: stages{mel: true}, measure: func(w *Workspace, _ []float32) float64 {
			return float64(w.mel.means[k])
		}}
	}}
}

func contrasts(prefix string, s source) family {
	return family{prefix, "", 0, octaveCount - 1, func(k int) feature {
		return feature{source: s, stages: stages{contrast: 1 << k}, measure: func(w *Workspace, _ []float32) float64 {
			return w.contrast.mean(k)
		}}
	}}
}

func peaks(suffix string, s source) family {
	return family{"num_peaks_", suffix, 1, 100, func(support int) feature {
		return feature{source: s, measure: func(w *Workspace, y []float32) float64 {
			return float64(w.blocks.CountPeaks(y, support))
		}}
	}}
}

func statistics(prefix string, lowest, highest int, measure func(*Workspace, []float32, int) float64) family {
	return family{prefix, "", lowest, highest, func(k int) feature {
		return feature{source: centred, measure: func(w *Workspace, y []float32) float64 { return measure(w, y, k) }}
	}}
}

func rollingStd(s source, width, percent int) feature {
	return feature{source: s, width: width, measure: func(w *Workspace, _ []float32) float64 {
		return w.rollingStdPercentile(width, percent)
	}}
}

func longFeature(s source, read func(*longStage) float64) feature {
	return feature{source: s, stages: stages{long: true}, measure: func(w *Workspace, _ []float32) float64 { return read(&w.long) }}
}

func lookUp(name string) (feature, error) {
	if f, ok := singleFeatures[name]; ok {
		return f, nil
	}
	for _, f := range families {
		digits := strings.TrimSuffix(strings.TrimPrefix(name, f.prefix), f.suffix)
		k, err := strconv.Atoi(digits)
		if err != nil || name != f.name(k) {
			continue
		}
		if k < f.lowest || k > f.highest {
			return feature{}, fmt.Errorf("window feature %q: the number must be from %d to %d", name, f.lowest, f.highest)
		}
		return f.member(k), nil
	}
	return feature{}, fmt.Errorf("unknown window feature %q: use names like those in the paper and core sets, such as mfcc_mean4", name)
}
