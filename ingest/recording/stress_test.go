package recording

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// stressByFrame lists the values that are not NaN, each after its frame.
func (c *contents) stressByFrame() (found []string) {
	for frame, value := range c.stress {
		if !math.IsNaN(value) {
			found = append(found, fmt.Sprint(frame, ":", value))
		}
	}
	return found
}

// startsAt is the TDMS property for so many seconds after 2026-03-01T12:00:00Z.
func startsAt(seconds int64) []any {
	return []any{"wf_start_time", []any{0x44, uint64(0), 3_855_211_200 + seconds}}
}

// biaxExample has two segments, each with a second of a piezo sensor and two readings of the stress.
func biaxExample(stressGroup string, rate int, piezo, stress []any) []byte {
	objects := []any{
		tdmsObject("/'AE'/'PZT'", tdmsIndex(1, rate), append(piezo, "wf_increment", 1/float64(rate))...),
		tdmsObject("/'"+stressGroup+"'/'Shear load'", tdmsIndex(10, 2), append(stress, "wf_increment", 0.5)...),
	}
	samples := make([]int8, rate)
	for i := range samples {
		samples[i] = int8(sample(i))
	}
	return append(tdmsSegment(tocWhole, objects, samples, []float64{1, 2}), tdmsSegment(tocRaw, nil, samples, []float64{3, 4})...)
}

func TestTDMSStressAtItsOwnRate(t *testing.T) {
	const rate, together = 50_000, "[0:1 25000:2 50000:3 75000:4]"
	for name, c := range map[string]struct {
		group         string
		piezo, stress []any
		want          string
	}{
		"in the same group":   {"AE", nil, nil, together},
		"in another group":    {"Mech", startsAt(0), startsAt(0), together},
		"begun earlier":       {"Mech", startsAt(1), startsAt(0), "[0:3 25000:4]"},
		"begun later":         {"Mech", startsAt(0), startsAt(1), "[50000:1 75000:2]"},
		"only it has a date":  {"Mech", nil, startsAt(5), together},
		"only it has no date": {"Mech", startsAt(5), nil, together},
	} {
		got := mustRead(t, save(t, "x.tdms", biaxExample(c.group, rate, c.piezo, c.stress)), Options{})
		if text := fmt.Sprint(got.stressByFrame()); text != c.want || len(got.samples) != 2*rate || len(got.stress) != 2*rate || got.Columns[1].Role != roleStress {
			t.Errorf("%s: got %s in %d samples, and %+v", name, text, len(got.samples), got.Info)
		}
	}
}

func TestTDMSStressIsNotGuessed(t *testing.T) {
	channel := func(path string, n int) any { return tdmsObject(path, tdmsIndex(1, n), "wf_increment", 1/float64(n)) }
	samples := []int8{4, -2, 7, 1, -3}
	two := save(t, "x.tdms", tdmsSegment(tocWhole, []any{channel("/'AE'/'a'", 5), channel("/'one'/'stress'", 1), channel("/'two'/'stress'", 1)}, samples, int8(8), int8(9)))
	if got := mustRead(t, two, Options{}); got.HasStress || !strings.Contains(got.notes, "one/stress, two/stress") {
		t.Errorf("of two: %+v, with the notes %q", got.Info, got.notes)
	}
	if got := mustRead(t, two, Options{StressColumn: "two/stress"}).stressByFrame(); !slices.Equal(got, []string{"0:9"}) {
		t.Errorf("by its path: %v", got)
	}
	if _, err := ReadStress(two); !errors.Is(err, ErrStressChoice) {
		t.Errorf("as a log: %v", err)
	}
	runs := tdmsSegment(tocWhole, []any{channel("/'run 1'/'a'", 5), channel("/'run 2'/'a'", 1), channel("/'run 2'/'stress'", 1)}, samples, int8(8), int8(9))
	if got := mustRead(t, save(t, "x.tdms", runs), Options{}); got.HasStress {
		t.Errorf("another run's stress was taken: %+v", got.Info)
	}
	untimed := tdmsSegment(tocWhole, []any{channel("/'AE'/'a'", 5), tdmsObject("/'Mech'/'stress'", tdmsIndex(1, 1))}, samples, int8(8))
	if got := mustRead(t, save(t, "x.tdms", untimed), Options{}); got.HasStress || !strings.Contains(got.notes, "Mech/stress is left out") {
		t.Errorf("with no times: %+v, with the notes %q", got.Info, got.notes)
	}
}

func TestLVMStressAtItsOwnRate(t *testing.T) {
	block := func(first int) string {
		return lines(100, func(i int) string {
			if i < 2 {
				return fmt.Sprintf("\t%d\t%d", sample(i), first+i)
			}
			return fmt.Sprintf("\t%d\t", sample(i))
		})
	}
	header := func(x0 string) string {
		return "Channels\t2\nSamples\t100\t2\nX0\t" + x0 + "\t" + x0 + "\nDelta_X\t0.01\t0.5\n***End_of_Header***\nX_Value\tv\tShear stress\tComment\n"
	}
	for _, second := range []string{"", header("1")} {
		path := save(t, "x.lvm", lvmHead+header("0")+block(1)+second+block(3))
		if got := mustRead(t, path, Options{}); fmt.Sprint(got.Channels, got.stressByFrame()) != "[v] [0:1 50:2 100:3 150:4]" {
			t.Errorf("got %v and %v", got.Channels, got.stressByFrame())
		}
		if log, err := ReadStress(path); err != nil || len(log) != 4 || log[3].Time.Sub(Epoch) != 1500*time.Millisecond {
			t.Errorf("as a log: %v, %v", log, err)
		}
	}
}

func TestAnyChannelCanBeTheStress(t *testing.T) {
	const scope = "x-axis,1,2,3\nsecond,Volt,Volt,Volt\n0,4,9,7\n0.001,-2,8,1\n"
	frames := []byte{4, 9, 7, 0xfe, 8, 1}
	for _, c := range []struct {
		file, want string
		options    Options
	}{
		{scope, "[CH1 CH3] [4 7 -2 1]", Options{StressColumn: "ch2"}},
		{scope, "[left right] [4 7 -2 1]", Options{StressColumn: "CH2", Channels: []string{"left", "right"}}},
		{scope, "[CH3] [7 1]", Options{StressColumn: "CH2", Channels: []string{"CH3"}}},
		{"4,9,7\n-2,8,1\n", "[ch1 ch2] [4 7 -2 1]", Options{StressColumn: "2"}},
		{string(npyOf("|i1", "4, 3", append(frames, frames...)...)), "[ch1 ch3] [4 7 -2 1]", Options{StressColumn: "ch2"}},
		{string(npyOf("|i1", "4, 3", append(frames, frames...)...)), "[ch3 ch1] [7 4 1 -2]", Options{StressColumn: "2", Channels: []string{"ch3", "ch1"}}},
		{string(frames), "[a b] [4 7 -2 1]", Options{StressColumn: "load", Format: "int8", Channels: []string{"a", "load", "b"}}},
	} {
		got := mustRead(t, save(t, "x", c.file), c.options)
		if text := fmt.Sprint(got.Channels, got.samples[:2*len(got.Channels)]); text != c.want || !got.HasStress || !slices.Equal(got.stress[:2], []float64{9, 8}) {
			t.Errorf("%+v: got %s with the stress %v", c.options, text, got.stress)
		}
	}
	for _, name := range []string{"CH4", "x-axis"} {
		if _, err := readAll(save(t, "x", scope), Options{StressColumn: name}); !errors.Is(err, ErrStressChoice) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if log, _, err := ReadStressWithReport(save(t, "x", scope+"0.0015,0,5,0\n"), "CH2"); err != nil || len(log) != 2 || log[1].Value != 8 {
		t.Errorf("as a log: %v, %v", log, err)
	}
}

func TestInputsAndStressLogsComeFromInstruments(t *testing.T) {
	timed := func(path string) any { return tdmsObject(path, tdmsIndex(10, 3), "wf_increment", 10.0) }
	plain := func(path string) any { return tdmsObject(path, tdmsIndex(10, 3)) }
	piezo := tdmsObject("/'AE'/'PZT'", tdmsIndex(1, 9), "wf_increment", 1e-6)
	for name, file := range map[string]string{
		"TDMS waveforms":     string(tdmsSegment(tocWhole, []any{piezo, timed("/'log'/'Speed'"), timed("/'log'/'Stress'")}, make([]int8, 9), []float64{4, -2, 7, 1, 2, 3})),
		"TDMS with times":    string(tdmsSegment(tocWhole, []any{plain("/'log'/'Time'"), plain("/'log'/'Speed'"), plain("/'log'/'Stress'")}, []float64{0, 10, 20, 4, -2, 7, 1, 2, 3})),
		"TDMS in two groups": string(tdmsSegment(tocWhole, []any{timed("/'a'/'Speed'"), timed("/'b'/'Stress'")}, []float64{4, -2, 7, 1, 2, 3})),
		".lvm with no times": lvmHead + "Channels\t2\nDelta_X\t10\t10\n***End_of_Header***\nX_Value\tSpeed\tStress\tComment\n\t4\t1\n\t-2\t2\n\t7\t3\n",
	} {
		path := save(t, "x", file)
		var rows []string
		for _, row := range mustRead(t, path, Options{Inputs: []string{"speed"}}).rows {
			rows = append(rows, fmt.Sprint(row.Index, row.Time.Sub(Epoch), row.Values, row.Stress))
		}
		if want := []string{"1 0s [4] 1", "2 10s [-2] 2", "3 20s [7] 3"}; !slices.Equal(rows, want) {
			t.Errorf("%s: got %q", name, rows)
		}
		if log, err := ReadStress(path); err != nil || len(log) != 3 || log[2].Value != 3 || !log[2].Time.Equal(second(20)) {
			t.Errorf("%s as a log: %v, %v", name, log, err)
		}
	}
}

func TestARecordingGivesOtherColumnsAsTargets(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "piezo,Slip (um)\n4,0.5\n-2,0.25\n"), Options{Extra: []string{"slip"}})
	if text := fmt.Sprint(got.Channels, got.extra); text != "[piezo] [0.5 0.25]" {
		t.Error(text)
	}
}
