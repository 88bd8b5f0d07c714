//go:build linux

package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

func TestTimesStreamdAloneWithoutPeersOrData(t *testing.T) {
	t.Setenv("STREAMD_PYTHON", "no-such-python")
	t.Setenv("STREAMD_SHARED", t.TempDir())
	var out strings.Builder
	if err := run(t.Context(), options{rows: "^ensemble$", quick: true}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"all input is simulated",
		"only streamd is timed",
		`\| the ensemble of .lanl., a window \| [\d.]+ [mµ]s \| LightGBM and PyTorch: – \| – \|`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no %s in:\n%s", want, &out)
		}
	}
}
