package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	format1, format2 = "testdata/bundle_format1/", "testdata/bundle_format2/"

	// rounding allows for the networks' float32 sums, whose order depends on the CPU.
	rounding = 1e-4
	// refitting allows for better methods, where a bundle stores data or parameters and not the predictor itself.
	refitting = 0.15
)

// storedBundles were written by the builds of their formats, each with its messages for an input:
// see bundle_format1.py and stored_formats.py in scripts/fixtures.
var storedBundles = []struct {
	path, input string
	tolerance   float64
	changed     []string // keys of the manifest and the messages
}{
	{format1 + "lab", "lab " + format1 + "lab.csv", rounding, nil},
	{format1 + "catalog", "catalog " + format1 + "catalog.csv", rounding, []string{
		// Generic ETAS takes the place of this format's rate model.
		"rate", "stack", "rate_stack", "scaling", "status", "status_code", "probability", "rate_probability", "b_value",
		"p_m5_1d", "p_m5_7d", "p_m5_15d", "p_m5_30d", "p_m6_1d", "p_m6_7d", "p_m6_15d", "p_m6_30d",
	}},
	{format2 + "lab", "lab " + format1 + "lab.csv", rounding, nil},
	{format2 + "learned", "lab " + format2 + "inputs.csv --inputs energy,speed", refitting, nil},
	{format2 + "catalog", "catalog " + format1 + "catalog.csv", refitting, []string{"expected_low", "expected_high"}}, // whole numbers
}

func TestStoredManifestsAreReadWhole(t *testing.T) {
	for _, bundle := range storedBundles {
		archive, err := zip.OpenReader(bundle.path + ".zip")
		check(t, err)
		manifest, err := fs.ReadFile(archive, "manifest.json")
		check(t, err)
		check(t, archive.Close())
		var got, want any
		check(t, json.Unmarshal(manifest, &want))
		check(t, json.Unmarshal([]byte(mustRun(t, "model", "show", "--json", bundle.path+".zip")), &got))
		wantStored(t, bundle.path, got, want, 0, bundle.changed)
	}
}

func TestStoredBundlesKeepTheirMeaning(t *testing.T) {
	for _, bundle := range storedBundles {
		stored, err := os.ReadFile(bundle.path + ".jsonl")
		check(t, err)
		got := flatMessages(t, mustRun(t, strings.Fields("predict "+bundle.input+" --model "+bundle.path+".zip")...))
		want := flatMessages(t, string(stored))
		if len(got) != len(want) || len(want) < 10 {
			t.Fatalf("%s: %d messages, want %d", bundle.path, len(got), len(want))
		}
		for i := range want {
			wantStored(t, fmt.Sprint(bundle.path, ", message ", i), got[i], want[i],
				bundle.tolerance, append([]string{"hint", "model_id"}, bundle.changed...))
		}
	}
}

// wantStored checks that got holds all of the stored JSON but the changed keys. It may hold more.
func wantStored(t *testing.T, path string, got, stored any, tolerance float64, changed []string) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		values, _ := got.(map[string]any)
		for key, value := range stored {
			if !slices.Contains(changed, key) {
				wantStored(t, path+"."+key, values[key], value, tolerance, changed)
			}
		}
		return
	case []any:
		if items, _ := got.([]any); len(items) == len(stored) {
			for i, item := range stored {
				wantStored(t, fmt.Sprintf("%s[%d]", path, i), items[i], item, tolerance, changed)
			}
			return
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-stored) <= tolerance*(math.Abs(stored)+0.25) {
			return
		}
	default:
		if got == stored {
			return
		}
	}
	t.Errorf("%s is %v, want %v", path, got, stored)
}
