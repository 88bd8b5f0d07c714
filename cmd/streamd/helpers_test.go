package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv"
)

// These work on every system. Those that need Unix are in process_test.go.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func repositoryFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	check(t, err)
	return string(text)
}

func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

type flatMessage = map[string]any

func flatMessages(t *testing.T, lines string) (messages []flatMessage) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var message flatMessage
		check(t, json.Unmarshal([]byte(line), &message))
		messages = append(messages, message)
	}
	return messages
}

func wantSameMessages(t *testing.T, got, want []flatMessage, ignored ...string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d messages, want %d", len(got), len(want))
	}
	for i := range want {
		for _, key := range ignored {
			delete(got[i], key)
			delete(want[i], key)
		}
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("message %d is\n%v\nwant\n%v", i, got[i], want[i])
		}
	}
}

func simulatedEvents(t *testing.T, years int) (events []catalog.Event, path string) {
	t.Helper()
	end := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	events, err := sim.Catalog(sim.DefaultCatalogConfig(end.AddDate(-years, 0, 0), end))
	check(t, err)
	path = filepath.Join(t.TempDir(), "events.jsonl")
	check(t, os.WriteFile(path, format.Marshal(catalog.Batch{Events: events}), 0o600))
	return events, path
}

func simulatedSamples(t *testing.T, windows int) []byte {
	t.Helper()
	rig, err := sim.NewRig(sim.RigConfig{Seed: 2, Start: 0.4})
	check(t, err)
	samples := make([]int16, windows*dsp.WindowSize)
	rig.Read(samples)
	data, _ := ingest.Encode(samples)
	return data
}
