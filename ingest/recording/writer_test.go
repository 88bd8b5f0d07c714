package recording

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 5, time.UTC)

func pairs(index int64, samples ...int16) ingest.Chunk {
	c := ingest.Chunk{Channels: []string{"a", "b"}, Index: index, HasIndex: true, Run: "r", Rate: 2e6}
	c.Data, c.Format = ingest.Encode(samples)
	return c
}

func native(t testing.TB, features []string, blocks ...Block) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, features)
	for _, b := range blocks {
		if err := w.Write(&b); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestNativeKeepsEverything(t *testing.T) {
	first, second := pairs(0, 1, 2, 3, 4), pairs(900, 5, 6)
	second.Scale, second.Time, second.Received, second.Ordered, second.Run = 0.5, noon, noon.Add(time.Hour), true, "s"
	marks, readings := []wire.Failure{{Run: "r", Index: 7, HasIndex: true}, {Time: noon}}, []wire.StressSample{{Time: noon, Value: 2.5}}
	path := save(t, "x.srec", native(t, nil, Block{Chunk: first, Marks: marks}, Block{Chunk: second, Readings: readings}))
	got := mustRead(t, path, Options{})
	if !reflect.DeepEqual(got.chunks, []ingest.Chunk{first, second}) || !slices.Equal(got.marks, marks) || !slices.Equal(got.readings, readings) || got.notes != "" {
		t.Errorf("got %+v", got)
	}
	mustRead(t, path, Options{Channels: []string{"b"}}).wantSamples(t, 2, 4, 3)
	_, err := readAll(path, Options{Channels: []string{"c"}})
	wantError(t, err, "c was asked for", "a,b")
}

func TestNativeFeatures(t *testing.T) {
	row := Row{Channel: "a", Run: "r", Index: 150_000, Time: noon, Rate: 2e6, Scale: 0.05, Values: []float64{1, 2}, Deviation: "median", Clipped: true, UnclippedStd: 9}
	got := mustRead(t, save(t, "x.srec", native(t, []string{"p", "q"}, Block{Rows: []Row{row}})), Options{})
	if text := fmt.Sprint(got.Features, got.rows); text != "[p q] [{a r  150000 2026-03-01 12:00:00.000000005 +0000 UTC 2e+06 0.05 NaN NaN [1 2] [] median true 9}]" {
		t.Error(text)
	}
}

// A kill leaves a prefix of the file, and a power cut may leave zeros after it.
func TestEveryPrefixOfARecordingIsReadable(t *testing.T) {
	blocks := []Block{{Chunk: pairs(0, 1, 2)}, {Chunk: pairs(1, 3, 4)}}
	file, endRecord := native(t, nil, blocks...), recordHead+recordTail
	ends := []int{len(native(t, nil, blocks[0])) - endRecord, len(file) - endRecord}
	for size := len(nativeMagic) + 1; size < len(file); size++ {
		whole, _ := slices.BinarySearch(ends, size+1)
		for _, zeros := range []int{0, 4096} {
			got := mustRead(t, "-", Options{Stdin: bytes.NewReader(slices.Concat(file[:size], make([]byte, zeros)))})
			if got.wantSamples(t, []float32{1, 2, 3, 4}[:2*whole]...); !got.cutOff() {
				t.Fatalf("%d bytes: the notes are %q", size, got.notes)
			}
		}
	}
	file[ends[0]+20]++
	_, err := readAll(save(t, "x.srec", file), Options{})
	wantError(t, err, fmt.Sprint("byte ", ends[0], " is damaged"))
}

func TestCSVWriter(t *testing.T) {
	var text bytes.Buffer
	w := newCSVWriter(&text)
	b := Block{Chunk: pairs(1, 1, -2, 3, 4), Labels: []float64{1.5, 0.000000002}, Stress: []float64{2.25, 3}}
	b.Chunk.Channels, b.Chunk.Scale = []string{"=cmd()", "-b,c"}, 0.5
	if err := errors.Join(w.Write(&b), w.Close()); err != nil {
		t.Fatal(err)
	}
	want := "time,cmd,b_c,time_to_failure,shear_stress\n0.000000500,0.5,-1,1.500000000,2.25\n0.000001000,1.5,2,0.000000002,3\n"
	if text.String() != want {
		t.Errorf("got\n%swant\n%s", &text, want)
	}
	wantError(t, w.Write(&Block{Chunk: pairs(3, 1, 2)}), "same columns")
}

func TestCreateChoosesByExtension(t *testing.T) {
	for _, name := range []string{"x.csv", "x.CSV.gz", "x.srec", "x.srec.gz"} {
		path := filepath.Join(t.TempDir(), name)
		w, err := Create(path)
		if err == nil {
			err = errors.Join(w.Write(&Block{Chunk: pairs(0, 1, 2, 3, 4)}), w.Flush(), w.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
		got := mustRead(t, path, Options{})
		if got.wantSamples(t, 1, 2, 3, 4); got.chunks[0].Rate != 2e6 || got.notes != "" {
			t.Errorf("%s: rate %g, notes %q", name, got.chunks[0].Rate, got.notes)
		}
	}
	_, err := Create(filepath.Join(t.TempDir(), "x.mp3"))
	wantError(t, err, ".csv")
}
