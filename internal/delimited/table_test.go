package delimited_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/labquake/streamd/internal/delimited"
)

// numbers reads a table of numbers, and prints its header and its rows.
func numbers(r io.Reader) (string, error) {
	text, err := delimited.Text(r, 4<<20)
	if err != nil {
		return "", err
	}
	t, err := delimited.NewTable(text, nil)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprint(&out, t.Header)
	for {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		} else if err != nil {
			return out.String(), err
		}
		values := make([]float64, len(row))
		for i, field := range row {
			if values[i], err = t.Number(field); err != nil {
				return out.String(), fmt.Errorf("line %d: %w", t.Line(), err)
			}
		}
		fmt.Fprint(&out, values)
	}
}

var layouts = map[string]string{
	"a,b\n-,-\n1,2\n3,4\n":                     "[a b][1 2][3 4]",
	"a\ninf\n1\n3\n":                           "[a][+Inf][1][3]",
	"title\nsensor 2\n1\n3\n":                  "[sensor 2][1][3]",
	",0\n0,5\n1,7\n":                           "[ 0][0 5][1 7]",
	"a,b\n1.5,2\n3,4\n":                        "[a b][1.5 2][3 4]",
	"\ufeffa, b\r\n1.5, 2\r\n\r\n3, 4":         "[a b][1.5 2][3 4]",
	"a;b\r1,5;2\r3;4\r":                        "[a b][1.5 2][3 4]",
	"a\tb\n1,5\t2\n3\t4\n":                     "[a b][1.5 2][3 4]",
	"# a  b\n 1.5   2\n# note\n 3 4\n":         "[a b][1.5 2][3 4]",
	"Run 7\nRate,4\n\na,b,c\n1,2,3\n4,5,6\n":   "[a b c][1 2 3][4 5 6]",
	"sep=;\na;b\ns;V\n1,5;2\n3;4\n;\n":         "[a b][1.5 2][3 4]",
	"1.5,2\n3,4\n":                             "[][1.5 2][3 4]",
	"1,,\n3,4,5\n6,7,8\n":                      "[][1 NaN NaN][3 4 5][6 7 8]",
	"acoustic data\n12\n-6\n":                  "[acoustic data][12][-6]",
	"volts\n1,5\n2\n-0,25\n":                   "[volts][1.5][2][-0.25]",
	"\"a,x\" , 5\" b\n\"1\" ,\"2\" \n":         "[a,x 5\" b][1 2]",
	"7\n":                                      "[][7]",
	"a,b\n":                                    "[a b]",
	"a,b\n\"1,5\",n/a\n\"−3\",4\na,b\n5,6e0\n": "[a b][1.5 NaN][-3 4][5 6]",
}

func TestLayouts(t *testing.T) {
	for text, want := range layouts {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := numbers(r); got != want || err != nil {
				t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n,\n":                                 "empty",
		"\x00\x01":                              "not text",
		"\x1f\x8b\x08":                          "damaged gzip",
		"a,b\n1,#DIV/0!\n3,4\n5,6\n":            `line 2: "#DIV/0!" is not a number`,
		"a\nabout 1.5\n3\n5\n":                  `line 2: "about 1.5" is not a number`,
		"a,b\n1,2\n\n3,x\n5,6\n":                `line 4: "x" is not a number`,
		"a,b\n\"1,234\",2\n":                    "ambiguous",
		"a;b\n1.234;2,5\n":                      "ambiguous",
		"1\r\n2\r" + strings.Repeat("3", 2<<20): "line 3: longer",
		strings.Repeat("1"+strings.Repeat(" ", 1000)+"\n", 5000): "the limit is 4 MiB",
	} {
		if _, err := numbers(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestCutOffGzipGivesItsWholeLines(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, "a\n11\n22\n3")
	_ = w.Flush()
	if got, err := numbers(&packed); got != "[a][11][22]" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBufferedAndNextShareTheirPlace(t *testing.T) {
	table, err := delimited.NewTable(strings.NewReader("Depth (km)\n1\n2\n3"), nil)
	if err != nil || table.Column("x", "DEPTH") != 0 || string(table.Buffered()) != "1\n2\n" {
		t.Fatalf("%+v, %v", table, err)
	}
	table.Advance(4, 2)
	if rest := table.Buffered(); len(rest) > 0 {
		t.Errorf("a line with no end is offered: %q", rest)
	}
	if row, err := table.Next(); err != nil || row[0] != "3" || table.Line() != 4 {
		t.Errorf("line %d is %v, %v", table.Line(), row, err)
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field := rapid.StringMatching(`x[a-c ,;|"\t\n]{0,4}y`)
		rows := rapid.SliceOfN(rapid.SliceOfN(field, 3, 3), 1, 10).Draw(t, "rows")
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;|\t")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		header := []string{"a", "b", "c"}
		_ = w.WriteAll(slices.Concat([][]string{header, {"1", "2", "3"}}, rows))
		table, err := delimited.NewTable(&text, func(names []string) bool { return slices.Equal(names, header) })
		if err != nil {
			t.Fatal(err)
		}
		_, _ = table.Next()
		for _, want := range rows {
			if got, err := table.Next(); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func FuzzTable(f *testing.F) {
	for text := range layouts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, err := numbers(bytes.NewReader(data))
		if pieces, _ := numbers(iotest.OneByteReader(bytes.NewReader(data))); err == nil && whole != pieces {
			t.Errorf("%s, but read in pieces %s", whole, pieces)
		}
	})
}

func TestQuotedLineBreaksDoNotHideTheLayout(t *testing.T) {
	for _, delimiter := range []string{",", ";", "\t"} {
		text := "\"stray title\nnote,\"time\n(ms)\",b\n" + strings.Repeat("\"two\nlines\",1,2\n", 30)
		table, err := delimited.NewTable(strings.NewReader(strings.ReplaceAll(text, ",", delimiter)), nil)
		if err != nil {
			t.Fatal(err)
		}
		row, err := table.Next()
		if err != nil || !slices.Equal(row, []string{"two\nlines", "1", "2"}) || table.Line() != 4 || table.Unit(table.Column("time")) != "ms" {
			t.Errorf("%q: under %q, line %d is %q, %v", delimiter, table.Header, table.Line(), row, err)
		}
	}
}

func TestPrintableBlanksControls(t *testing.T) {
	if got := delimited.Printable("µs\x1b[2J\n\u202e!"); got != "µs [2J  !" {
		t.Errorf("%q", got)
	}
}
