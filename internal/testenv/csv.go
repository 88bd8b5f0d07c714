package testenv

import (
	"encoding/csv"
	"os"
	"testing"
)

// ReadCSV returns the header and the rows of a CSV file, which must have both.
func ReadCSV(t testing.TB, path string) (header []string, rows [][]string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, err := csv.NewReader(file).ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatalf("%s has %d lines (%v), want a header and rows", path, len(lines), err)
	}
	return lines[0], lines[1:]
}
