package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestInspectCountsTheEventsThatAreKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.csv")
	check(t, os.WriteFile(path, []byte("id,time,mag,type,rms\n"+
		"a,2021-03-01 10:00,-0.5,,1\nb,2021-03-02 10:00,3,,1\nb,2021-03-02 10:01,3.1,,1\n"+
		"c,2021-03-03 10:00,2,quarry blast,1\nd,2021-03-04 10:00,,,1\ne,soon,2,,1\n"), 0o600))
	var out bytes.Buffer
	check(t, (&inspectCmd{File: path, JSON: true}).Run(&app{ctx: t.Context(), stdout: &out}))
	var got catalogDescription
	check(t, json.Unmarshal(out.Bytes(), &got))
	if got.Events != 2 || got.First.Format(time.DateTime) != "2021-03-01 10:00:00" || got.Last.Format(time.DateTime) != "2021-03-02 10:01:00" {
		t.Error(out.String())
	}
	for _, want := range []string{"not earthquakes", "without a magnitude", "older versions", "line 7", `"left out"`, "UTC (assumed)", "no locations"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in\n%s", want, &out)
		}
	}
}

func TestCatalogCommandsSayHowTheFileWasRead(t *testing.T) {
	const file = "testdata/catalogs/cat_named_zone.csv"
	_, stderr, err := streamd(t, "features", "catalog", file, "--mc=3", "--zone=Asia/Shanghai")
	if want := file + ": table, 60 events from 2021-03-01T17:20:45Z to 2021-04-07T23:53:20Z, read in Asia/Shanghai\n"; err != nil || stderr != want {
		t.Errorf("got %q, %v; want %q", stderr, err, want)
	}
}
