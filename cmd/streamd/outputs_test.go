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
	if err := errors.Join(checkOutputs("../../model/builtin/chile.zip", heldOut), checkReport(dir), checkNewFile(os.DevNull)); err != nil {
		t.Error(err)
	}
}
