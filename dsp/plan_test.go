package dsp

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// The sizes are the paper's.
func TestFeatureLists(t *testing.T) {
	paper := must(FeatureSet("paper"))
	for size, names := range map[int][]string{33: paper, 30: NetworkFeatures(), 18: append(TreeFeatures(), MelFeatures()...)} {
		if len(names) != size || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(paper, name) }) {
			t.Errorf("want %d of the paper's features, got %v", size, names)
		}
	}
	if _, err := FeatureSet("Core"); err == nil || !strings.Contains(err.Error(), "paper, core or all") {
		t.Errorf("unknown set: %v", err)
	}
}

func TestNewPlanNamesTheFault(t *testing.T) {
	for name, want := range map[string]string{
		"":                    `unknown window feature ""`,
		"mfcc_mean":           `unknown window feature "mfcc_mean"`,
		"mfcc_mean04":         "unknown",
		"4":                   "unknown",
		"num_peaks_2_simple":  "unknown",
		"mels_mean128":        `"mels_mean128": the number must be from 0 to 127`,
		"spectral_contrast-1": "from 0 to 6",
		"num_peaks_0":         "from 1 to 100",
	} {
		if _, err := NewPlan([]string{"std", name}, Settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", name, err, want)
		}
	}
	if _, err := NewPlan(nil, Settings{Deviation: "mad"}); err == nil || !strings.Contains(err.Error(), `"mad"`) {
		t.Errorf("bad deviation: %v", err)
	}
}

// Every name that a plan accepts can be computed.
func FuzzFeatureName(f *testing.F) {
	for _, family := range families {
		f.Add(family.name(family.lowest))
		f.Add(family.name(family.highest))
	}
	w, window := NewWorkspace(), simulated(0)
	f.Fuzz(func(t *testing.T, name string) {
		if _, err := NewPlan([]string{name}, Settings{}); err != nil {
			return
		}
		if v := extract(w, []string{name}, Settings{}, window)[0]; math.IsNaN(v) || math.IsInf(v, 0) {
			t.Errorf("%s = %v", name, v)
		}
	})
}
