package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/wire"
)

func labMessages(t *testing.T, args ...string) (messages []wire.LabPrediction) {
	t.Helper()
	for line := range strings.Lines(mustRun(t, append([]string{"predict", "lab"}, args...)...)) {
		var p wire.LabPrediction
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		messages = append(messages, p)
	}
	return messages
}

func labScores(t *testing.T, args ...string) []model.LabScores {
	t.Helper()
	var out struct{ Channels []model.LabScores }
	if err := json.Unmarshal([]byte(mustRun(t, append(args, "--json")...)), &out); err != nil {
		t.Fatal(err)
	}
	return out.Channels
}

func saveLabFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// labColumn returns a CSV's column, with NaN for empty cells.
func labColumn(t *testing.T, text, name string) (values []float64) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !slices.Contains(rows[0], name) {
		t.Fatalf("no column %s: %v", name, err)
	}
	for _, row := range rows[1:] {
		value, err := strconv.ParseFloat(row[slices.Index(rows[0], name)], 64)
		if err != nil {
			value = math.NaN()
		}
		values = append(values, value)
	}
	return values
}

func simulatedLabFile(t *testing.T, name string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	mustRun(t, append([]string{"simulate", "lab", "--out", path}, flags...)...)
	return path
}

func TestPredictLabIgnoresLabelsAndTheFuture(t *testing.T) {
	// Two short cycles, so that the cut falls after a burst and a failure.
	text, err := os.ReadFile(simulatedLabFile(t, "rig.csv", "--cycles", "2", "--cycle-length", "0.15"))
	if err != nil {
		t.Fatal(err)
	}
	var bare strings.Builder
	for line := range strings.Lines(string(text)) {
		sample, _, _ := strings.Cut(line, ",")
		bare.WriteString(sample + "\n")
	}
	want := mustRun(t, "predict", "lab", saveLabFile(t, "rig.csv", string(text)))
	if !strings.HasPrefix(string(text), "ch1,time_to_failure") || strings.Count(want, `"ttf_s"`) < 3 {
		t.Fatalf("too little to compare:\n%s", want)
	}
	if got := mustRun(t, "predict", "lab", saveLabFile(t, "rig.csv", bare.String())); got != want {
		t.Errorf("without the labels:\n%s\nwith them:\n%s", got, want)
	}
	got := mustRun(t, "predict", "lab", saveLabFile(t, "rig.csv", bare.String()[:bare.Len()*2/3]))
	if got == "" || got == want || !strings.HasPrefix(want, got) {
		t.Errorf("cut short:\n%s\nwhole:\n%s", got, want)
	}
}

func TestFeaturesLabMatchesTheReference(t *testing.T) {
	expected, err := os.ReadFile(testenv.Shared(t, "data/lab/train_windows.expected.csv"))
	if err != nil {
		t.Fatal(err)
	}
	got := mustRun(t, "features", "lab", testenv.Shared(t, "data/lab/train_across_failure.csv.gz"), "--set", "core")
	for _, name := range []string{"time_to_failure", "percentile_roll50_std_20", "mfcc_mean4", "std"} {
		values, want := labColumn(t, got, name), labColumn(t, string(expected), name)[:2]
		if !slices.EqualFunc(values, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			t.Errorf("%s is %v, want %v", name, values, want)
		}
	}
}

func TestFeaturesLabLeavesOutADeadSensor(t *testing.T) {
	// In a table, nothing would tell training that the row is flat.
	dead := saveLabFile(t, "dead.bin", string(make([]byte, 2*150_000)))
	table, notes, err := streamd(t, "features", "lab", dead, "--format", "int16le")
	if err != nil || strings.Count(table, "\n") != 1 || !strings.Contains(notes, "stuck") {
		t.Errorf("got %v, %q and\n%s", err, notes, table)
	}
}

func TestBuiltInLabModelMeetsItsTargets(t *testing.T) {
	bundle, _, err := openLabModel("lanl")
	if err != nil {
		t.Fatal(err)
	}
	scores := bundle.Lab.Channels[0].Scores
	stack, _ := scores.Find("stack")
	tracked, _ := scores.Find("tracked")
	if !strings.Contains(scores.Protocol, "15 folds") || stack.MAE > 2.17 || tracked.MAE > 1.95 || tracked.LateMAE > 1.15 || math.Abs(*scores.Coverage-0.8) > 0.05 {
		t.Errorf("%+v", scores)
	}
}

func TestTrainLabOnAnotherRig(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on raw samples")
	}
	rig := []string{"--rate", "2e6", "--gain", "20", "--cycle-length", "2"}
	seen := simulatedLabFile(t, "seen.srec", append(rig, "--seed", "1", "--cycles", "8")...)
	unseen := simulatedLabFile(t, "unseen.srec", append(rig, "--seed", "2", "--cycles", "5")...)
	dir := t.TempDir()
	bundle, heldOut := filepath.Join(dir, "rig.zip"), filepath.Join(dir, "held-out.csv")

	if p := labMessages(t, unseen)[0]; p.Status != wire.Mismatch {
		t.Errorf("lanl gives %v on this rig", p.Status)
	}
	scores := labScores(t, "train", "lab", seen, "--out", bundle, "--quick", "--folds", "2", "--held-out", heldOut, "--report", dir)[0]
	text, err := os.ReadFile(heldOut)
	if err != nil {
		t.Fatal(err)
	}
	var sum, count float64
	truth := labColumn(t, string(text), "time_to_failure")
	for i, ttf := range labColumn(t, string(text), "ttf_s") {
		if !math.IsNaN(ttf) {
			sum, count = sum+math.Abs(ttf-truth[i]), count+1
		}
	}
	if tracked, _ := scores.Find("tracked"); !(math.Abs(sum/count-tracked.MAE) < 1e-9) {
		t.Errorf("the held-out file gives %v and the scores %v", sum/count, tracked.MAE)
	}
	if page, err := os.ReadFile(filepath.Join(dir, "index.html")); err != nil || !strings.Contains(string(page), "Its mel spectrogram") {
		t.Errorf("no spectrogram in the report: %v", err)
	}

	scores = labScores(t, "evaluate", "lab", unseen, "--model", bundle)[0]
	constant, _ := scores.Find("constant")
	tracked, _ := scores.Find("tracked")
	if !(tracked.MAE < 0.75*constant.MAE) || scores.Unanswered > scores.Windows/20 {
		t.Errorf("on unseen cycles: %+v", scores)
	}

	table := saveLabFile(t, "unseen.csv", mustRun(t, "features", "lab", unseen))
	if p := labMessages(t, table, "--model", bundle)[0]; p.Status != wire.Mismatch || !strings.Contains(p.Hint, "the model reads scale") {
		t.Errorf("a table at another scale: %v. %s", p.Status, p.Hint)
	}
}

const trainLightGBM = `
import csv, sys, lightgbm, numpy as np
rows = [r for r in csv.DictReader(open(sys.argv[1])) if r["time_to_failure"]]
names = ["mfcc_mean4", "num_peaks_2_denoise_simple", "std"]
x = np.array([[float(r[n]) for n in names] for r in rows])
y = [float(r["time_to_failure"]) for r in rows]
model = lightgbm.train({"objective": "l1", "verbose": -1, "min_data_in_leaf": 5, "num_threads": 1}, lightgbm.Dataset(x, np.array(y), feature_name=names), 30)
model.save_model(sys.argv[2])
print("ttf", *model.predict(x), sep="\n")
`

func TestImportLabPredictsAsLightGBMDoes(t *testing.T) {
	python := testenv.Python(t, "lightgbm")
	samples := simulatedLabFile(t, "rig.srec", "--cycles", "4", "--cycle-length", "1")
	table := saveLabFile(t, "rig.csv", mustRun(t, "features", "lab", samples, "--set", "core"))
	text, bundle := filepath.Join(t.TempDir(), "trees.txt"), filepath.Join(t.TempDir(), "mine.zip")
	out, err := exec.CommandContext(t.Context(), python, "-c", trainLightGBM, table, text).Output()
	if err != nil {
		t.Fatal(err)
	}
	want := labColumn(t, string(out), "ttf")
	if len(want) < 50 {
		t.Fatalf("only %d labelled windows", len(want))
	}
	for _, data := range [][]string{nil, {table}} {
		mustRun(t, append([]string{"model", "import", "lab", text, "--out", bundle}, data...)...)
		for i, p := range labMessages(t, samples, "--model", bundle)[:len(want)] {
			if p.Status != wire.OK || p.Model != "mine" || (p.TTFLow != nil) != (data != nil) || !(math.Abs(wire.Value(p.WindowTTF)-max(want[i], 0)) < 1e-9) {
				t.Fatalf("window %d: %+v, want %v", i, p, want[i])
			}
		}
		loud := simulatedLabFile(t, "loud.srec", "--cycles", "1", "--cycle-length", "0.2", "--gain", "20")
		if p := labMessages(t, loud, "--model", bundle)[1]; p.Status != wire.OutOfRange {
			t.Errorf("at 20 times the gain: %v", p.Status)
		}
	}
	if _, _, err := streamd(t, "model", "import", "lab", text, samples, "--out", bundle, "--scale", "20"); err == nil || !strings.Contains(err.Error(), "--scale") {
		t.Errorf("with cycles at another scale than the trees': %v", err)
	}
}

func TestLabCommandsNameWhatIsWrong(t *testing.T) {
	short := saveLabFile(t, "short.csv", "acoustic_data\n1\n2\n3\n")
	table := saveLabFile(t, "table.csv", "window,time_to_failure,mfcc_mean4,std\n0,1,2,5\n1,0.96,2,5\n")
	noAmplitude := saveLabFile(t, "four.csv", "num_peaks_2_denoise_simple,percentile_roll50_std_20,mfcc_mean4,mfcc_mean18\n1,2,3,4\n")
	out := filepath.Join(t.TempDir(), "out.zip")
	for cause, args := range map[string][]string{
		"shorter than one window":              {"predict", "lab", short},
		"a lab model is needed":                {"predict", "lab", short, "--model", "chile"},
		"no column num_peaks_2_denoise_simple": {"evaluate", "lab", table},
		"no column std":                        {"predict", "lab", noAmplitude},
		"neither the paper's 33":               {"train", "lab", table, "--out", out},
		"--out":                                {"train", "lab", table},
		"--hop":                                {"features", "lab", short, "--hop", "0"},
		"scale is -1":                          {"features", "lab", short, "--scale=-1"},
		"table.csv":                            {"model", "import", "lab", table, "--out", out},
	} {
		if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want an error with %q", args, err, cause)
		}
	}
}
