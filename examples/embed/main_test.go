package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
)

func TestRunsInAnotherModuleWithoutNATS(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: it builds a program")
	}
	dir := t.TempDir()
	for _, path := range []string{"main.go", "../../go.mod", "../../go.sum"} {
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), text, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	goCommand := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		return string(out)
	}
	const streamd = "github.com/labquake/streamd"
	goCommand("mod", "edit", "-module=example.com/embed", "-require="+streamd+"@v0.0.0", "-replace="+streamd+"="+testenv.Root())

	if packages := goCommand("list", "-deps"); strings.Contains(packages, "nats-io") {
		t.Errorf("the program links NATS:\n%s", packages)
	}
	out := goCommand("run", ".")
	if seconds := numbersAfter("ok, failure in ", out); len(seconds) != 6 || seconds[5] >= seconds[0] {
		t.Errorf("want six countdowns that fall as the load rises:\n%s", out)
	}
	if chances := numbersAfter("probability ", out); len(chances) != 2 || chances[1] <= chances[0] {
		t.Errorf("want two forecasts, the higher after the M7.5:\n%s", out)
	}
}

func numbersAfter(words, text string) (numbers []float64) {
	for _, match := range regexp.MustCompile(words+`(\d+\.\d+)`).FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		numbers = append(numbers, number)
	}
	return numbers
}
