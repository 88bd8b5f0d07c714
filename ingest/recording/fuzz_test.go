package recording

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/wire"
)

// checkFile reads a file to its end or its error. Every block must be one that a stream accepts.
func checkFile(t *testing.T, path string, options Options) {
	r, err := Open(path, options)
	if err != nil {
		return
	}
	defer r.Close()
	for b, err := r.Next(); err == nil; b, err = r.Next() {
		if err := b.Chunk.Check(); err != nil {
			t.Fatal(err)
		}
		if frames := b.Chunk.Frames(); b.Labels != nil && len(b.Labels) != frames || b.Stress != nil && len(b.Stress) != frames || frames > 0 && len(b.Chunk.Channels) == 0 {
			t.Fatalf("%d labels for %d frames of %q", len(b.Labels), frames, b.Chunk.Channels)
		}
		for _, row := range b.Rows {
			if len(row.Values) != len(r.Info().Features) {
				t.Fatalf("%d values for the features %q", len(row.Values), r.Info().Features)
			}
		}
	}
}

func checkBytes(t *testing.T, data []byte) {
	checkFile(t, "-", Options{Stdin: bytes.NewReader(data), Features: []string{"std"}})
	checkFile(t, "-", Options{Stdin: bytes.NewReader(data), Inputs: []string{"2"}})
	checkFile(t, "-", Options{Stdin: bytes.NewReader(data), StressColumn: "2", Span: Span{To: second(1)}})
}

func FuzzCSV(f *testing.F) {
	f.Add(contestRows(20))
	f.Add([]byte("title\nTime (ms);a;b;stress\n0,1;1;2;3\n0,2;4;5;\n90,3;6;7;8\n0,1;1e3;-2;3\n"))
	f.Add([]byte("date,time,a\n2026-03-01,12:00:00.1,1\n2026-03-01,12:00:00.2,2\n"))
	f.Add([]byte("window,channel,time,std,ttf\n0,a,1,2.5,3\n1,b,2,2.5,\n"))
	f.Fuzz(checkBytes)
}

func FuzzNPY(f *testing.F) {
	f.Add(npyOf("<i2", "2, 3", make([]byte, 12)...))
	f.Add(npyOf(">f2", "3, 2", make([]byte, 12)...))
	f.Add(npy("{'descr':'|u1','fortran_order':True,'shape':(2,150000)}", 1, 2))
	f.Fuzz(func(t *testing.T, data []byte) { checkFile(t, save(t, "x.npy", data), Options{}) })
}

func FuzzWAV(f *testing.F) {
	f.Add(wav(2, 8, make([]byte, 8)...))
	f.Fuzz(checkBytes)
}

// FuzzNative gives the fuzzer a record's body under a right checksum, and also raw bytes after it.
func FuzzNative(f *testing.F) {
	for _, b := range []Block{{Chunk: pairs(0, 1, 2)}, {Marks: []wire.Failure{{Run: "r"}}}, {Readings: []wire.StressSample{{}}}, {Rows: []Row{{}}}} {
		record := native(f, nil, b)[len(nativeMagic)+1:]
		f.Add(record[0], record[recordHead:len(record)-recordHead-2*recordTail], record)
	}
	var inputs codec
	inputs.inputs(new("c"), &wire.InputRow{Names: []string{"2"}, Values: []float64{1}})
	f.Add(byte(kindInputs), inputs.data, []byte(nil))
	f.Fuzz(func(t *testing.T, kind byte, body, rest []byte) {
		record := append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...)
		record = binary.LittleEndian.AppendUint32(record, crc32.Checksum(record, castagnoli))
		checkBytes(t, bytes.Join([][]byte{[]byte(nativeMagic), {nativeVersion}, record, rest}, nil))
	})
}

// FuzzScanner checks that any field that the fast path takes has the value that strconv gives it.
func FuzzScanner(f *testing.F) {
	for _, cell := range []string{"-12", "1.4690999832", "12345678", "1.5e-07", " +.5", "0.12345678901234567890"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		s := newScanner(',', false, 1, 1)
		text := cell + strings.Repeat("\n", 100)
		if size := s.scan([]byte(text)); s.Row == 1 {
			want, err := strconv.ParseFloat(strings.Trim(text[:size], " ,\r\n"), 64)
			if got := s.columns[0][0]; err != nil || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q gave %v, and strconv %v, %v", text[:size], got, want, err)
			}
		}
	})
}

func FuzzLogs(f *testing.F) {
	f.Add("index,time,run\n200000,1.5,a\n")
	f.Add("date;time;stress\n13.03.2026;12:00:01;2,5\n")
	f.Add(`[{"time":"2026-03-01T12:00:00Z","value":1,"index":5}]`)
	f.Fuzz(func(t *testing.T, text string) {
		path := save(t, "log", text)
		marks, _ := ReadMarks(path)
		for _, mark := range marks {
			if mark.Index < 0 || !mark.HasIndex && mark.Time.IsZero() {
				t.Fatalf("%+v is no place", mark)
			}
		}
		readings, _ := ReadStress(path)
		for i, reading := range readings {
			if math.IsNaN(reading.Value) || i > 0 && reading.Time.Before(readings[i-1].Time) {
				t.Fatalf("reading %d is %+v", i, reading)
			}
		}
	})
}
