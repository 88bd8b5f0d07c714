package delimited_test

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/internal/delimited"
)

func TestWrittenTextStaysOneCellOfText(t *testing.T) {
	for text, want := range map[string]string{"a-1": "a-1", "": "", "a,\"b\"\nc\n": "a,\"b\"\nc\n", "=1,2": "'=1,2", "-1": "'-1", "@a": "'@a"} {
		var out strings.Builder
		if err := delimited.NewWriter(&out, "first", text).Flush(); err != nil {
			t.Fatal(err)
		}
		if row, err := csv.NewReader(strings.NewReader(out.String())).Read(); err != nil || len(row) != 2 || row[1] != want {
			t.Errorf("%q reads back as %q, %v", text, row, err)
		}
	}
}

func TestWriterFormatsEachKindOfCell(t *testing.T) {
	var out strings.Builder
	w := delimited.NewWriter(&out)
	w.Int(-3).Float(0.1, math.NaN()).Rounded(2.0/3).Rounded(math.NaN()).Formatted(4e6, 'f', -1, 64)
	w.Time(time.Unix(1, 5e8).In(time.FixedZone("", 3600))).EndRow()
	if want := "-3,0.1,,0.666666666667,,4000000,1970-01-01T00:00:01.5Z\n"; w.Flush() != nil || out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestWriterKeepsItsFirstError(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	w := delimited.NewWriter(closed, strings.Repeat("x", 1<<20))
	if !errors.Is(w.Err(), io.ErrClosedPipe) || !errors.Is(w.Flush(), io.ErrClosedPipe) {
		t.Errorf("Err is %v and Flush %v", w.Err(), w.Flush())
	}
}
