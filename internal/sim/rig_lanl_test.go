package sim

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/testenv"
)

// featureTable holds columns by name.
type featureTable map[string][]float64

func readLANLFeatures(t *testing.T, name string) featureTable {
	t.Helper()
	header, rows := testenv.ReadCSV(t, testenv.Shared(t, name))
	table := featureTable{}
	for _, row := range rows {
		for j := 1; j < len(row); j++ { // the first column names the window
			value, err := strconv.ParseFloat(row[j], 64)
			if err != nil {
				t.Fatal(err)
			}
			table[header[j]] = append(table[header[j]], value)
		}
	}
	return table
}

// simulatedFeatures returns every feature of windows taken evenly through many cycles.
func simulatedFeatures(t *testing.T, windows int) featureTable {
	t.Helper()
	names, err := dsp.FeatureSet("all")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := dsp.NewPlan(names, dsp.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	const phases = 10
	table, workspace := featureTable{}, dsp.NewWorkspace()
	window, values := make([]float32, dsp.WindowSize), make([]float64, len(names))
	r := mustRig(t, RigConfig{Seed: 1})
	for i := range windows {
		c := r.truth.current
		r.made, r.unread = c.start+(c.end-c.start)*int64(2*(i%phases)+1)/(2*phases), nil
		for j, sample := range readRig(r, len(window)) {
			window[j] = float32(sample)
		}
		workspace.Extract(values, plan, window)
		for j, name := range names {
			table[name] = append(table[name], values[j])
		}
		table["time_to_failure"] = append(table["time_to_failure"], r.Truth(r.Index()).TTF)
		if i%phases == phases-1 {
			r.Truth(c.end)
		}
	}
	return table
}

func (f featureTable) between(name, key string, low, high float64) (values []float64) {
	for i, x := range f[key] {
		if x >= low && x < high {
			values = append(values, f[name][i])
		}
	}
	slices.Sort(values)
	return values
}

// wantTypical checks that the simulated median lies in the middle share of the measured values.
func wantTypical(t *testing.T, what string, share float64, simulated, measured []float64) {
	t.Helper()
	quantile := func(p float64, sorted []float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	if median, low, high := quantile(0.5, simulated), quantile(0.5-share/2, measured), quantile(0.5+share/2, measured); median < low || median > high {
		t.Errorf("%s: the median is %.4g, and the middle %v%% of LANL's windows span %.4g to %.4g", what, median, 100*share, low, high)
	}
}

func TestRigResemblesLANL(t *testing.T) {
	if testing.Short() {
		t.Skip("computes every feature of 300 windows")
	}
	labelled, unlabelled := readLANLFeatures(t, "data/lab/train_features.csv"), readLANLFeatures(t, "data/lab/test_features.csv")
	simulated := simulatedFeatures(t, 300)
	compare := func(measured featureTable, share float64, key string, edges ...float64) {
		for name := range measured {
			for i, low := range edges[:len(edges)-1] {
				what := name + " at " + key + " from " + strconv.Itoa(int(low))
				wantTypical(t, what, share, simulated.between(name, key, low, edges[i+1]), measured.between(name, key, low, edges[i+1]))
			}
		}
	}
	compare(labelled, 0.6, "time_to_failure", 0, 3, 6, 9, math.Inf(1))
	// The unlabelled windows have all the features. Their count of peaks places them in the cycle.
	compare(unlabelled, 0.98, "num_peaks_2_denoise_simple", 0, 4500, 6500, math.Inf(1))
}
