package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/labquake/streamd/model"
)

// checkOutputs fails, before a long run, for an --out or --held-out file that cannot be written
// or that holds something else. Either flag is easily given a file of data by mistake.
func checkOutputs(bundle, heldOut string) error {
	if bundle != "" && filepath.Clean(bundle) == filepath.Clean(heldOut) {
		return fmt.Errorf("--out and --held-out are both %s: choose another name for one", bundle)
	}
	if err := checkOutput("--out", bundle, "a model", isBundle); err != nil {
		return err
	}
	return checkOutput("--held-out", heldOut, "a table of predictions", isPredictions)
}

func checkOutput(flag, path, kind string, isOfKind func(string, os.FileInfo) bool) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if info, err := os.Stat(path); err == nil && !isOfKind(path, info) {
		return fmt.Errorf("%s names a file to write, but %s exists and is not %s: choose another name", flag, path, kind)
	}
	return nil
}

// forceFlag is embedded in the commands that write simulated data.
type forceFlag struct {
	Force bool `help:"Replace the file if it exists."`
}

// checkNewFile fails unless --out is a new or empty file, a pipe or a device. Simulated data
// cannot be told from real, so even an earlier simulation takes --force.
func (f forceFlag) checkNewFile(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !f.Force {
		return fmt.Errorf("--out names a file to write, but %s exists: choose another name, or replace it with --force", path)
	}
	return nil
}

// checkReport fails, before a long run, unless --report is a directory, or can become one, whose
// index.html is absent or an earlier report.
func checkReport(dir string) error {
	if dir == "" {
		return nil
	}
	page := filepath.Join(dir, "index.html")
	switch _, err := os.Stat(page); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("--report names a directory to write in: %w: choose another name", err)
	case !startHolds(page, reportSignature):
		return fmt.Errorf("--report would replace %s, which is not a report: choose another name", page)
	}
	return nil
}

// reportSignature is the content security policy of a report's page.
const reportSignature = `"default-src 'none'; img-src data:; style-src 'unsafe-inline'"`

// isBundle admits an empty file too, such as mktemp makes.
func isBundle(path string, info os.FileInfo) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	_, err := model.ReadFile(path)
	return err == nil || info.Size() == 0
}

// isPredictions admits pipes and empty files too.
func isPredictions(path string, info os.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return !info.IsDir()
	}
	return startHolds(path, ",trees_probability,") || startHolds(path, ",trees_ttf_s,")
}

func startHolds(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512)) // a failed read matches nothing
	return bytes.Contains(start, []byte(text))
}
