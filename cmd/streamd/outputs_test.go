package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataIsNotReplacedByAnOutput(t *testing.T) {
	const events = "time,mag\n2020-01-01,4\n"
	dir := t.TempDir()
	data, bundle := filepath.Join(dir, "data.csv"), filepath.Join(dir, "m.zip")
	if err := os.WriteFile(data, []byte(events), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"train", "lab", bundle, "--out", data},
		{"train", "lab", data, "--out", dir},
		{"train", "catalog", data, "--out", data},
		{"train", "catalog", data, "--out", bundle, "--held-out", data},
		{"simulate", "lab", "--seconds", "0.001", "--out", data},
		{"train", "catalog", data, "--out", bundle, "--held-out", bundle},
		{"simulate", "catalog", "--out", data},
		{"evaluate", "lab", data, "--held-out", data},
		{"evaluate", "catalog", data, "--model", "chile", "--held-out", data},
		{"model", "import", "lab", data, "--out", data},
		{"model", "import", "catalog", data, data, "--out", data},
	} {
		if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), "choose another name") {
			t.Errorf("%v: got %v, want a refusal to replace the file", args, err)
		}
	}
	if text, _ := os.ReadFile(data); string(text) != events {
		t.Errorf("the data is now %q", text)
	}
}

func TestEarlierOutputsMayBeReplaced(t *testing.T) {
	dir := t.TempDir()
	heldOut := filepath.Join(dir, "held-out.csv")
	mustRun(t, "evaluate", "catalog", "testdata/import_catalog/simulated.csv", "--model", "chile", "--held-out", heldOut, "--report", dir)
	if err := errors.Join(checkOutputs("../../model/builtin/chile.zip", heldOut), checkReport(dir), forceFlag{}.checkNewFile(os.DevNull)); err != nil {
		t.Error(err)
	}
}

func TestAFileIsReplacedByForce(t *testing.T) {
	path := saveLabFile(t, "x.csv", "old\n")
	for _, c := range [][3]string{{"lab", "--seconds=0.001", "ch1,"}, {"catalog", "--from=2024", "time,latitude,"}} {
		mustRun(t, "simulate", c[0], c[1], "--out", path, "--force")
		if text, _ := os.ReadFile(path); !strings.HasPrefix(string(text), c[2]) {
			t.Errorf("simulate %s left %.40q", c[0], text)
		}
	}
}

func TestAPageIsNotReplacedByAReport(t *testing.T) {
	page := saveLabFile(t, "index.html", "<h1>Our lab</h1>")
	for _, dir := range []string{filepath.Dir(page), page} {
		if _, _, err := streamd(t, "evaluate", "lab", "x.csv", "--report", dir); err == nil || !strings.Contains(err.Error(), "choose another name") {
			t.Errorf("--report %s: got %v, want a refusal", dir, err)
		}
	}
}
