package recording

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// lines returns n rows.
func lines(n int, row func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func sample(i int) int { return i*i*31%201 - 100 }

func TestCSVLayouts(t *testing.T) {
	// In a row, A and B stand for samples, T for the time at 2 MHz, L for the label, and N for the row's number.
	for name, c := range map[string]struct {
		head, row, channels string
		rate                float64
		pick                []string
	}{
		"contest test":       {head: "acoustic_data", row: "A", channels: "acoustic_data"},
		"contest training":   {head: "acoustic_data,time_to_failure", row: "A,L", channels: "acoustic_data"},
		"bare":               {row: "A", channels: "ch1"},
		"bare pair":          {row: "A\tB", channels: "ch1,ch2"},
		"bare contest":       {row: "A,L", channels: "ch1"},
		"bare with time":     {row: "T A B", channels: "ch1,ch2", rate: 2e6},
		"pandas index":       {head: ",acoustic_data,TTF", row: "N,A,L", channels: "acoustic_data"},
		"sample counter":     {head: "Sample,PZT 1 (V),PZT 2 (V)", row: "N,A,B", channels: "PZT_1_V,PZT_2_V"},
		"counter named time": {head: "time,x", row: "N,A", channels: "x"},
		"oscilloscope":       {head: "Model,XY-1\nRun 7\n\nTIME,CH1,CH2\ns,V,V", row: "T, A, B\r", channels: "CH1,CH2", rate: 2e6},
		"spreadsheet":        {head: "\ufeffTime;a;Time To Failure;", row: "T;A;L;", channels: "a", rate: 2e6},
		"quoted":             {head: `"a","ttf"`, row: `"A","L"`, channels: "a"},
		"remarks":            {head: "who,a,cycle,normal_stress", row: "me,A,3,5", channels: "a"},
		"picked":             {head: "b,other,a", row: "B,7,A", channels: "a,b", pick: []string{"A", "b"}},
		"renamed":            {head: "p,q", row: "A,B", channels: "x,y", pick: []string{"x", "y"}},
		"combining accents":  {head: "pie\u0301zo,ध्वनि", row: "A,B", channels: "pi\u00e9zo,ध्वनि"},
		"same heading twice": {head: "v,v", row: "A,B", channels: "v,v_2"},
	} {
		t.Run(name, func(t *testing.T) {
			const rows = batchRows + 100
			var want []float32
			format := strings.NewReplacer("A", "%[1]d", "B", "%[2]d", "N", "%[3]d", "T", "%.7[4]f", "L", "%.9[5]f").Replace(c.row)
			text := c.head + "\n" + lines(rows, func(i int) string {
				if want = append(want, float32(sample(i))); strings.Contains(c.row, "B") {
					want = append(want, float32(sample(i+5)))
				}
				row := fmt.Sprintf(format, sample(i), sample(i+5), i, float64(i)/2e6, 1.5-float64(i)*1e-6)
				if strings.Contains(row, ";") {
					return strings.ReplaceAll(row, ".", ",")
				}
				return row
			})
			got := mustRead(t, save(t, "x.csv", text), Options{Channels: c.pick})
			got.wantSamples(t, want...)
			if strings.Join(got.Channels, ",") != c.channels || got.Rate != c.rate || got.HasLabels != strings.Contains(c.row, "L") || got.cutOff() {
				t.Errorf("got %+v with notes %q", got.Info, got.notes)
			}
			if got.HasLabels && got.labels[rows-1] != 1.483517 {
				t.Errorf("the last label is %v", got.labels[rows-1])
			}
			if last := got.chunks[len(got.chunks)-1]; last.Index+int64(last.Frames()) != rows || len(got.runs) != 1 {
				t.Errorf("it ends at %d, after %d runs", last.Index+int64(last.Frames()), len(got.runs))
			}
		})
	}
}

func TestScannerAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var want []float64
	text := "x,ttf\n" + lines(30_000, func(int) string {
		field := strconv.FormatFloat(random.NormFloat64()*math.Pow(10, float64(random.IntN(24)-10)), "ffeEg"[random.IntN(5)], random.IntN(21)-1, 64)
		v, _ := strconv.ParseFloat(field, 64)
		want = append(want, v)
		return "0," + field
	})
	if got := mustRead(t, save(t, "x.csv", text), Options{}); !slices.Equal(got.labels, want) {
		t.Error("the numbers differ from strconv's")
	}
}

func TestUnitsOfTimeAreHonoured(t *testing.T) {
	for _, head := range []string{
		"Time,Channel A,TTF\n(us),(mV),(ms)\n", "time,a,time_to_failure\nμs,V,msec", "time (microseconds),a,time_to_failure [ms]", "t_us,a,ttf_ms",
	} {
		got := mustRead(t, save(t, "x.csv", head+"\n"+lines(50, func(i int) string { return fmt.Sprintf("%g,%d,1500", float64(i)/4, sample(i)) })), Options{})
		if got.Rate != 4e6 || len(got.Channels) != 1 || len(got.labels) != 50 || got.labels[49] != 1.5 {
			t.Errorf("%q: got %+v and the labels %v", head, got.Info, got.labels)
		}
	}
	if got := mustRead(t, save(t, "x.csv", "window,std,ttf (ms)\n0,3,1500\n"), Options{}); got.rows[0].Label != 1.5 {
		t.Errorf("a feature table gave %+v", got.rows)
	}
}

// Python's csv module and pandas write "" for an empty cell in a table of one column.
func TestALoneEmptyCellIsAMissingSample(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "a\n1.5\n\"\"\n\n3\n4\n"), Options{})
	if text := fmt.Sprint(got.samples); text != "[1.5 NaN 3 4]" {
		t.Error(text)
	}
}

func TestRateFromTimes(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		heading string
		time    func(i int) string
		start   time.Time
	}{
		"microseconds":     {"Time (µs)", func(i int) string { return fmt.Sprint(float64(i) / 4) }, Epoch},
		"nanoseconds":      {"t_ns", func(i int) string { return fmt.Sprint(i * 250) }, Epoch},
		"rounded to 1 µs":  {"time", func(i int) string { return fmt.Sprintf("%.6f", float64(i)/4e6) }, Epoch},
		"rounded to 1 ms":  {"time", func(i int) string { return fmt.Sprintf("%.3f", float64(i)/4e6) }, Epoch},
		"before a trigger": {"time", func(i int) string { return fmt.Sprintf("%e", float64(i-4000)/4e6) }, Epoch.Add(-time.Millisecond)},
		"with dead time":   {"time", func(i int) string { return fmt.Sprint(float64(i+i/4096*48) / 4e6) }, Epoch},
		"Unix":             {"time", func(i int) string { return fmt.Sprintf("%d.%09d", noon.Unix(), i*250) }, noon},
		"dates":            {"time", func(i int) string { return noon.Add(time.Duration(i * 250)).Format(time.RFC3339Nano) }, noon},
	} {
		const rows = 2 * batchRows
		got := mustRead(t, save(t, "x.csv", c.heading+",a\n"+lines(rows, func(i int) string { return c.time(i) + ",1" })), Options{})
		if last := got.chunks[len(got.chunks)-1]; got.Rate != 4e6 || !got.chunks[0].Time.Equal(c.start) || last.Index+int64(last.Frames()) != rows {
			t.Errorf("%s: rate %v, start %v, last chunk at %d", name, got.Rate, got.chunks[0].Time, last.Index)
		}
	}
}

func TestBreaksInTimes(t *testing.T) {
	ticks := func(from, n int) string {
		return lines(n, func(i int) string { return fmt.Sprintf("%d,1", (from+i)*250) })
	}
	got := mustRead(t, save(t, "x.csv", "time_ns,a\n"+ticks(0, 1000)+ticks(41_000, 1000)+ticks(30_000, 10)+ticks(0, 50)), Options{})
	var places []string
	for _, c := range got.chunks {
		places = append(places, fmt.Sprint(c.Run, "@", c.Index, "+", c.Frames(), "=", c.Time.Sub(Epoch)))
	}
	if want := []string{"x@0+1000=0s", "x@41000+1000=10.25ms", "x@42000+10=7.5ms", "x-1@0+50=0s"}; !slices.Equal(places, want) {
		t.Errorf("got %q, want %q", places, want)
	}
}

func TestEmptyCellsAreNaN(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "a,shear stress (MPa)\n1,2.5\n2,\nNaN,3\n"), Options{})
	if !got.HasStress || fmt.Sprint(got.samples, got.stress) != "[1 2 NaN] [2.5 NaN 3]" {
		t.Errorf("got %v and %v", got.samples, got.stress)
	}
}

func TestARowOfEmptyCellsIsNoSample(t *testing.T) {
	for _, head := range []string{"a,stress,b", "a,b,note", "note,a,b"} {
		got := mustRead(t, save(t, "x.csv", head+"\n"+strings.Repeat("1,2,3\n,,\n, ,\r\n,4,\n", 100)), Options{Channels: []string{"a", "b"}})
		if len(got.samples) != 400 || !math.IsNaN(float64(got.samples[398]+got.samples[399])) {
			t.Errorf("%s: %d samples, ending %v", head, len(got.samples), got.samples[len(got.samples)-2:])
		}
	}
}

func TestCutOffCSV(t *testing.T) {
	whole := "a,ttf\n" + lines(50_000, func(i int) string { return fmt.Sprintf("%d,1.5", sample(i)) })
	for _, tail := range []string{"12", "-", "1,2e"} {
		if got := mustRead(t, save(t, "x.csv", whole+tail), Options{}); len(got.samples) != 50_000 || !got.cutOff() {
			t.Errorf("with the tail %q: %d samples, notes %q", tail, len(got.samples), got.notes)
		}
	}
	if got := mustRead(t, save(t, "x.csv", whole+"1,2"), Options{}); len(got.samples) != 50_001 || got.cutOff() {
		t.Errorf("with no last line end: %d samples, notes %q", len(got.samples), got.notes)
	}
	packed := pack([]byte(whole))
	got := mustRead(t, save(t, "x.csv.gz", packed[:len(packed)*3/4]), Options{})
	if n := len(got.samples); n < 10_000 || n >= 50_000 || got.samples[n-1] != float32(sample(n-1)) || got.labels[n-1] != 1.5 || !got.cutOff() {
		t.Errorf("from a cut gzip: %d samples, notes %q", n, got.notes)
	}
}

func TestBadCSVNamesTheLine(t *testing.T) {
	good := lines(20_000, func(i int) string { return fmt.Sprintf("%d,%d", sample(i), sample(i+1)) })
	for bad, cause := range map[string]string{"1,x7": `column "b": "x7" is not a number`, "1": "1 values", "1,2,5": "3 values", "1.2.3,4": "1.2.3"} {
		got, err := readAll(save(t, "x.csv", "a,b\n"+good+bad+"\n"+good), Options{})
		if wantError(t, err, "x.csv: line 20002", cause); len(got.samples) != 40_000 {
			t.Errorf("%d samples came before the error", len(got.samples))
		}
	}
	for text, cause := range map[string]string{
		"a,b\n":                             "no rows",
		"time,lat,lon,mag\n0,1,2,3\n":       "an earthquake catalogue",
		"ttf\n1\n2\n":                       "no column of samples",
		"time,a\n3,1\n2,1\n1,1\n":           "oldest row first",
		"time,a\n0,1\n250,1\n500,1\n":       ErrUnknownRate.Error(),
		strings.Repeat("1,", 150_000) + "1": "a row for each sample",
	} {
		_, err := readAll(save(t, "x.csv", text), Options{})
		wantError(t, err, cause)
	}
	_, err := readAll(save(t, "x.csv", "a,b\n1,2\n"), Options{Channels: []string{"b", "c"}})
	wantError(t, err, "the channels are a,b")
}

func TestLineWithoutNamesIsNoHeader(t *testing.T) {
	for text, want := range map[string][]float32{"%\n1,5\n2,5\n": {1.5, 2.5}, "#\n1\n\f\n\f\n\f\n": {1}} {
		if got := mustRead(t, save(t, "x.csv", text), Options{}); !slices.Equal(got.samples, want) {
			t.Errorf("%q gives %v, want %v", text, got.samples, want)
		}
	}
}

func TestFeatureTable(t *testing.T) {
	options := Options{Features: []string{"std", "mfcc_mean4"}}
	got := mustRead(t, save(t, "x.csv", "run;channel;index;STD;remark;MFCC mean4;rate;scale;ttf\nr1;a;300000;1,5;hi;;2e6;0,05;7\n"), options)
	if text := fmt.Sprint(got.Features, got.rows); text != "[std mfcc_mean4] [{a r1  300000 0001-01-01 00:00:00 +0000 UTC 2e+06 0.05 7 NaN [1.5 NaN] []  false 0}]" {
		t.Error(text)
	}
	for text, want := range map[string]int64{
		"std\n1\n2\n": 300_000, "window,std\n4,1\n9,2\n": 1_500_000, "index,std\n0,1\n2,2\n": 450_000,
		"channel,std\na,1\nb,2\n": 150_000, "segment,std\na,1\nb,2\n": 150_000,
	} {
		if rows := mustRead(t, save(t, "x.csv", text), options).rows; len(rows) != 2 || rows[1].Index != want {
			t.Errorf("%q: got %+v, want the second to end at %d", text, rows, want)
		}
	}
	_, err := readAll(save(t, "x.csv", "window,std\n0,1\n1.5,2\n"), options)
	wantError(t, err, "line 3", "1.5")
	_, err = readAll(save(t, "x.csv", "window,loudness\n0,1\n"), options)
	wantError(t, err, "no column is named")
}

// contestRows has the format and the mix of lengths of the contest's training file.
func contestRows(n int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	return []byte("acoustic_data,time_to_failure\n" + lines(n, func(i int) string {
		return fmt.Sprintf("%d,%.10f", int(4.5+5*random.NormFloat64()), 11.5-float64(i)*1.1e-9)
	}))
}

func drain(t testing.TB, data []byte) {
	r, err := Open("-", Options{Stdin: io.MultiReader(bytes.NewReader(data))})
	for err == nil {
		_, err = r.Next()
	}
	if err != io.EOF { //nolint:errorlint // the end must be this very value
		t.Fatal(err)
	}
}

// What opening allocates is not counted, because it varies: regexp keeps its scratch in a
// sync.Pool, which the garbage collector empties, and the race detector at random.
func TestCSVMemoryIsConstant(t *testing.T) {
	const rows, row = 500_000, "-12,1.4690999832\n"
	file := strings.NewReader("a,ttf\n" + strings.Repeat(row, rows))
	r, err := Open("-", Options{Stdin: file})
	if err != nil {
		t.Fatal(err)
	}
	block, err := r.Next()
	if taken := file.Size() - int64(file.Len()); taken > 2*batchRows*int64(len(row)) {
		t.Errorf("%d bytes were read for the first block", taken)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	frames := 0
	for ; err == nil; block, err = r.Next() {
		frames += block.Chunk.Frames()
	}
	runtime.ReadMemStats(&after)
	// It allocates nothing. The margin, a fifth of a byte a row, is for the runtime's own goroutines.
	if allocated := after.TotalAlloc - before.TotalAlloc; frames != rows || allocated > rows/5 {
		t.Errorf("%d rows were read, ending in %v, and those after the first block allocated %d bytes", frames, err, allocated)
	}
}

func BenchmarkContestCSV(b *testing.B) {
	const rows = 1_000_000
	data := contestRows(rows)
	b.ReportAllocs()
	for b.Loop() {
		drain(b, data)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
}
