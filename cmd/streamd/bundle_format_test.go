package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// The expected messages are those of the build that wrote the bundles: see scripts/fixtures/bundle_format1.py.
func TestBundlesOfFormat1KeepTheirMeaning(t *testing.T) {
	for _, kind := range []string{"lab", "catalog"} {
		base := "testdata/bundle_format1/" + kind
		stored, err := os.ReadFile(base + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		got, want := flatMessages(t, mustRun(t, "predict", kind, base+".csv", "--model", base+".zip")), flatMessages(t, string(stored))
		if len(got) != len(want) || len(want) < 10 {
			t.Fatalf("%s: %d messages, want %d", kind, len(got), len(want))
		}
		for i := range want {
			for key, value := range want[i] {
				if key != "hint" && (kind != "catalog" || !isFromTheRateModel(key)) && !nearlySame(got[i][key], value) {
					t.Errorf("%s, message %d: %s is %v, want %v", kind, i, key, got[i][key], value)
				}
			}
		}
	}
}

// isFromTheRateModel is true of the keys that generic ETAS now gives a bundle of format 1.
func isFromTheRateModel(key string) bool {
	return strings.HasPrefix(key, "p_m") || slices.Contains([]string{"status", "status_code", "probability", "rate_probability", "b_value"}, key)
}

// nearlySame allows for the networks' float32 sums, whose order depends on the CPU.
func nearlySame(got, want any) bool {
	a, isNumber := got.(float64)
	b, wantsNumber := want.(float64)
	return got == want || isNumber && wantsNumber && math.Abs(a-b) <= 1e-4*math.Abs(b)+1e-6
}
