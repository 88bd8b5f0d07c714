package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
)

// inspected returns the keys of `inspect --json` as "key=value" with spaces between them.
func inspected(t *testing.T, keys string, args ...string) string {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(mustRun(t, append([]string{"inspect", "--json"}, args...)...)), &object); err != nil {
		t.Fatal(err)
	}
	var found []string
	for key := range strings.FieldsSeq(keys) {
		if value, ok := object[key]; ok {
			found = append(found, fmt.Sprint(key, "=", value))
		}
	}
	return strings.Join(found, " ")
}

func TestInspectTellsTheKindOfALabFile(t *testing.T) {
	for text, want := range map[string]string{
		"X,CH1,Start,Increment,\nSequence,Volt,0,5e-07,\n0,4,\n1,1,\n": "kind=recording channels=[CH1] samples=2 rate=2e+06",
		"a,b\n1,2\n":                                "kind=recording channels=[a b] samples=1",
		"window,std,rate\n0,3,1e6\n":                "kind=feature table channels=[ch1] rate=1e+06 rows=1",
		"time,shear_stress\n0,1\n0.1,2\n":           "kind=stress log stress_samples=2",
		"index\n1500000\n2900000\n":                 "kind=failure log failures=2",
		"time,peak_time,drop\n10.5,10,1\n19,18,2\n": "kind=failure log failures=2",
		`{"index":1500000}`:                         "kind=failure log failures=1",
		`{"time":"2026-03-01T12:00:00Z","value":2}`: "kind=stress log stress_samples=1",
	} {
		if got := inspected(t, "kind channels samples rate rows failures stress_samples", saveLabFile(t, "x.csv", text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestInspectTakesNoBadRecordingForALog(t *testing.T) {
	for text, want := range map[string]string{
		"time,LPDisp\n0,1\n1,2\n": "no column of samples", "time,a\n0,1\n250,2\n": "--rate", "time,shear_stress\n0,1\n,2\n1,3\n": "line 3",
	} {
		if _, _, err := streamd(t, "inspect", saveLabFile(t, "x.csv", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCommandsPrintTheFirstLineOfInspect(t *testing.T) {
	path := saveLabFile(t, "x.csv", "piezo,LPDisp\n"+strings.Repeat("1,5\n-2,5\n4,5\n", dsp.WindowSize/3))
	line, _, _ := strings.Cut(mustRun(t, "inspect", path), "\n")
	if want := path + ": CSV, 1 channel (piezo), 150000 samples (0.0375 s), 4 MHz ASSUMED, since the file gives no rate; left out: LPDisp"; line != want {
		t.Errorf("got  %s\nwant %s", line, want)
	}
	for _, args := range [][]string{{"features", "lab"}, {"predict", "lab"}, {"predict", "lab", "--learn"}, {"evaluate", "lab"}} {
		if _, log, _ := streamd(t, append(args, path)...); !strings.Contains(log, line+"\n") {
			t.Errorf("%q printed %q", args, log)
		}
	}
}

// oneChannelTDMS is a file whose group "g" has the int8 samples 4 and 7.
func oneChannelTDMS() string {
	metadata := "\x01\x00\x00\x00\x08\x00\x00\x00/'g'/'a'\x14\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	leadIn, _ := binary.Append([]byte("TDSm\x0e\x00\x00\x00\x69\x12\x00\x00"), binary.LittleEndian, []uint64{uint64(len(metadata) + 2), uint64(len(metadata))})
	return string(leadIn) + metadata + "\x04\x07"
}

// Each error is followed as a user would follow it, and the file must then be read right.
func TestTheFlagThatAReadingErrorAdvisesWorks(t *testing.T) {
	const keys = "kind channels samples rate rows events last"
	tested := []error{recording.ErrDeviation, recording.ErrOutsideSpan} // with the commands that have their flags
	for _, c := range []struct {
		cause              error
		text               string
		flag, remedy, want string
	}{
		{recording.ErrInvalidRate, "a\n1\n-2\n", "--rate=0.5", "--rate=4e6", "kind=recording channels=[a] samples=2 rate=4e+06"},
		{recording.ErrUnknownRate, "time,a\n0,1\n250,-2\n500,4\n", "--kind=recording", "--rate=4", "kind=recording channels=[a] samples=3 rate=4 last=1970-01-01T00:00:00.5Z"},
		{recording.ErrUnknownFormat, "\x01\x00\x02\x00\x00\x00", "--kind=recording", "--format=int16le", "kind=recording channels=[ch1] samples=3"},
		{recording.ErrChannelChoice, "a,b\n1,2\n", "--channels=c", "--channels=b", "kind=recording channels=[b] samples=1"},
		{recording.ErrChannelChoice, "a,b\n1,2\n", "--channels=c", "--channels=c,d", "kind=recording channels=[c d] samples=1"},
		{recording.ErrGroupChoice, oneChannelTDMS(), "--group=h", "--group=g", "kind=recording channels=[a] samples=2"},
		{recording.ErrGroupChoice, oneChannelTDMS(), "--group=h", "--group=1", "kind=recording channels=[a] samples=2"},
		{recording.ErrNoSamples, "strain,load\n1,2\n", "--kind=recording", "--channels=strain", "kind=recording channels=[strain] samples=1"},
		{recording.ErrNoSamples, "time,load\n1,2\n", "--kind=recording", "--inputs=load", "kind=table of inputs channels=[ch1] rows=1 last=1970-01-01T00:00:01Z"},
		{recording.ErrStressChoice, "a,b\n1,2\n", "--stress-column=c", "--stress-column=2", "kind=recording channels=[a] samples=1"},
		{recording.ErrCatalog, "time,lat,lon,mag\n2021-01-01,1,2,3\n", "--kind=recording", "--kind=catalog", "kind=catalog events=1 last=2021-01-01T00:00:00Z"},
	} {
		path := saveLabFile(t, "x.dat", c.text)
		name, value, _ := strings.Cut(c.remedy, "=")
		if name == "--kind" {
			name = value
		}
		if _, _, err := streamd(t, "inspect", path, c.flag); !errors.Is(err, c.cause) || !strings.Contains(err.Error(), name) {
			t.Errorf("%q with %s: got %v, want %q and advice of %s", c.text, c.flag, err, c.cause, name)
		}
		if got := inspected(t, keys, path, c.remedy); got != c.want {
			t.Errorf("%q with %s: got %s, want %s", c.text, c.remedy, got, c.want)
		}
		tested = append(tested, c.cause)
	}
	for cause := range recordingAdvice {
		if !slices.Contains(tested, cause) {
			t.Errorf("no test follows the advice for %q", cause)
		}
	}
}

// saveWindows writes a raw float32 file with a window of noise of each size, clipped to 10 bits.
func saveWindows(t *testing.T, sizes ...float64) string {
	random := rand.New(rand.NewPCG(1, 1))
	var samples []float32
	for _, size := range sizes {
		for range dsp.WindowSize {
			samples = append(samples, float32(min(max(math.Round(4+size*random.NormFloat64()), -512), 511)))
		}
	}
	data, _ := ingest.Encode(samples)
	return saveLabFile(t, "x.bin", string(data))
}

func TestAModelRefusesATableOfAnotherDeviation(t *testing.T) {
	raw := saveWindows(t, 3)
	median := saveLabFile(t, "median.csv", mustRun(t, "features", "lab", raw, "--format=float32le", "--deviation=median"))
	for _, args := range [][]string{{"predict", "lab", "--model=lanl-mel"}, {"predict", "lab", "--model=lanl-mel", "--learn"}, {"features", "lab"}} {
		if _, _, err := streamd(t, append(args, median)...); !errors.Is(err, recording.ErrDeviation) || !strings.Contains(err.Error(), "--deviation") {
			t.Errorf("%q: got %v", args, err)
		}
	}
	mustRun(t, "features", "lab", median, "--deviation=median")
	mean := saveLabFile(t, "x.csv", mustRun(t, "features", "lab", raw, "--format=float32le", "--deviation=mean"))
	if got, want := mustRun(t, "predict", "lab", mean, "--model=lanl-mel"), mustRun(t, "predict", "lab", raw, "--format=float32le", "--model=lanl-mel"); got != want {
		t.Errorf("the table gives %swant %s", got, want)
	}
}

func TestATableKeepsItsClipping(t *testing.T) {
	raw := saveWindows(t, 3, 800, 3)
	text := mustRun(t, "features", "lab", raw, "--format=float32le")
	if clipped, std := labColumn(t, text, "clipped"), labColumn(t, text, "unclipped_std"); !slices.Equal(clipped, []float64{0, 1, 0}) || math.Abs(std[1]/800-1) > 0.2 {
		t.Errorf("clipped is %v, and unclipped_std %v", clipped, std)
	}
	table := saveLabFile(t, "x.csv", text)
	if again := mustRun(t, "features", "lab", table); again != text {
		t.Errorf("read back, the table is\n%swant\n%s", again, text)
	}
	for _, args := range [][]string{{"predict", "lab"}, {"predict", "lab", "--learn", "--model=lanl"}} {
		if got := mustRun(t, append(args, table)...); strings.Count(got, `"status":"clipped"`) != 1 {
			t.Errorf("%q gives %s", args, got)
		}
	}
}
