package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/labtrain"
)

// checkOutputs fails, before a long run, if --out or --held-out cannot be written or would replace
// a file of the user's. An earlier bundle or held-out table is replaced.
func checkOutputs(bundle, heldOut string) error {
	if bundle != "" && filepath.Clean(bundle) == filepath.Clean(heldOut) {
		return fmt.Errorf("--out and --held-out are both %s: choose another name for one", bundle)
	}
	for _, path := range []string{bundle, heldOut} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	if info, err := os.Stat(bundle); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isBundle(bundle)) {
		return fmt.Errorf("--out names a file to write, but %s exists and is not a model: choose another name", bundle)
	}
	if isTaken(heldOut) && !isHeldOutTable(heldOut) {
		return fmt.Errorf("--held-out names a file to write, but %s exists and is not a table of predictions: choose another name", heldOut)
	}
	return nil
}

// modelName returns --name, or else the name of the file --out, if there is one.
func modelName(name, out string) string {
	if name != "" || out == "" {
		return name
	}
	return strings.TrimSuffix(filepath.Base(out), filepath.Ext(out))
}

func isBundle(path string) bool {
	_, err := model.ReadFile(path)
	return err == nil
}

// isHeldOutTable reports whether a file's columns are exactly those that --held-out writes.
func isHeldOutTable(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header, _ := csv.NewReader(io.LimitReader(file, 4096)).Read() // after an error it matches nothing
	return slices.Equal(header, labtrain.HeldOutColumns) || slices.Equal(header, heldOutForecastColumns)
}

// isTaken reports whether path is a directory or a file with content. A pipe, a device or an
// empty file, such as mktemp makes, is there to be written to.
func isTaken(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || info.Mode().IsRegular() && info.Size() > 0)
}

// forceFlag is embedded in the commands that write simulated data.
type forceFlag struct {
	Force bool `help:"Replace the file if it exists."`
}

// checkNewFile fails unless --out is a new or empty file, a pipe or a device. Simulated data
// cannot be told from real, so replacing even an earlier simulation needs --force.
func (f forceFlag) checkNewFile(path string) error {
	if isTaken(path) && !f.Force {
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
	switch html, err := os.ReadFile(page); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("--report names a directory to write in: %w: choose another name", err)
	case !report.IsPage(html):
		return fmt.Errorf("--report would replace %s, which is not marked as a report of streamd: choose another name, or delete the file", page)
	}
	return nil
}
