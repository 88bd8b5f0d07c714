package recording

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/labquake/streamd/wire"
)

func second(s float64) time.Time { return Epoch.Add(time.Duration(s * 1e9)) }

func TestSpanCutsAtTheFrame(t *testing.T) {
	const rows = 2*batchRows + 100 // at 1 kHz
	column := func(heading string, at func(i int) string) string {
		return heading + "a,ttf\n" + lines(rows, func(i int) string { return fmt.Sprintf("%s%d,%d", at(i), sample(i), rows-i) })
	}
	start := noon.Truncate(time.Second)
	bare := column("", func(int) string { return "" })
	plain := column("time,", func(i int) string { return fmt.Sprintf("%.3f,", 100+float64(i)/1000) })
	dated := column("time,", func(i int) string { return start.Add(time.Duration(i)*time.Millisecond).Format(time.RFC3339Nano) + "," })
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"the file's seconds":      {plain, Options{Span: Span{second(116.4), second(132.8)}}},
		"seconds in a dated file": {dated, Options{Span: Span{second(16.4), second(32.8)}}},
		"dates":                   {dated, Options{Span: Span{start.Add(16400 * time.Millisecond), start.Add(32800 * time.Millisecond)}}},
		"no times":                {bare, Options{DefaultRate: 1000, Span: Span{second(16.4), second(32.8)}}},
		"a given start":           {bare, Options{Rate: 1000, Start: start, Span: Span{start.Add(16400 * time.Millisecond), second(32.8)}}},
	} {
		got := mustRead(t, save(t, "x.csv", c.text), c.options)
		if n := len(got.samples); n != 16_400 || len(got.labels) != n || got.chunks[0].Index != 16_400 || got.samples[0] != float32(sample(16_400)) || got.labels[0] != rows-16_400 {
			t.Errorf("%s: %d samples and %d labels from index %d", name, n, len(got.labels), got.chunks[0].Index)
		}
	}
	for _, span := range []Span{{From: second(200)}, {To: second(100)}} {
		if _, err := readAll(save(t, "x.csv", plain), Options{Span: span}); !errors.Is(err, ErrOutsideSpan) {
			t.Errorf("%v: got %v", span, err)
		}
	}
	if got := mustRead(t, save(t, "x.csv", dated), Options{Span: Span{From: second(32.8)}}); len(got.samples) != rows-32_800 {
		t.Errorf("with no end, %d samples", len(got.samples))
	}
}

func TestSpanCutsRowsMarksAndStress(t *testing.T) {
	var blocks []Block
	for i := range int64(5) {
		at := noon.Add(time.Duration(i) * time.Second)
		blocks = append(blocks, Block{
			Rows: []Row{{Index: i + 1, Time: at, Values: []float64{0}}}, Readings: []wire.StressSample{{Time: at, Value: float64(i)}},
			Marks: []wire.Failure{{Index: i, HasIndex: true}, {Time: at}},
		})
	}
	got := mustRead(t, save(t, "x.srec", native(t, []string{"std"}, blocks...)), Options{Span: Span{second(2), second(3)}})
	if len(got.rows) != 1 || got.rows[0].Index != 3 || !slices.Equal(got.marks, blocks[2].Marks) || !slices.Equal(got.readings, blocks[2].Readings) {
		t.Errorf("got %+v, %v and %v", got.rows, got.marks, got.readings)
	}
}
