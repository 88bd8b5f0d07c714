package recording

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
)

// NumPy saves the values i % 101, in the order that a reader should give them, in each layout.
const saveArrays = `
import sys, numpy as np
def save(name, a): np.save(f"{sys.argv[1]}/{name}.npy", a)
def values(*shape): return (np.arange(np.prod(shape)) % 101).reshape(shape)
for i, t in enumerate("i1 u1 <i2 >i2 <u2 >u2 <i4 >i4 <u4 <i8 >i8 <u8 <f2 >f2 <f4 >f4 <f8 >f8".split()):
    save(f"1-1-1000-type{i}", values(1000).astype(t))
for order in "CF":
    save(f"1-3-210000-frames{order}", values(70000, 3).astype(">i2", order=order))
    save(f"1-3-210000-channels{order}", values(70000, 3).T.astype("<i8", order=order))
    save(f"3-1-450000-windows{order}", values(3, 150000).astype("<f4", order=order))
save("1-1-150000-row", values(1, 150000))
save("2-1-300000-keras", values(2, 150000, 1).astype("i2"))
with open(f"{sys.argv[1]}/1-1-10-version3.npy", "wb") as f: np.lib.format.write_array(f, values(10), version=(3, 0))
`

func TestNPYAsNumPyWritesIt(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Python(t, "numpy"), "-c", saveArrays, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, err := Expand([]string{dir})
	if err != nil || len(paths) != 27 {
		t.Fatalf("%d files, %v", len(paths), err)
	}
	for _, path := range paths {
		var runs, channels, samples int
		_, _ = fmt.Sscanf(filepath.Base(path), "%d-%d-%d", &runs, &channels, &samples)
		c := mustRead(t, path, Options{})
		if len(c.runs) != runs || len(c.Channels) != channels || len(c.samples) != samples || c.notes != "" {
			t.Errorf("%s: %d runs, %d channels, %d samples, notes %q", path, len(c.runs), len(c.Channels), len(c.samples), c.notes)
		}
		for i, v := range c.samples {
			if v != float32(i%101) {
				t.Fatalf("%s: sample %d is %g", path, i, v)
			}
		}
	}
}

func npy(header string, data ...byte) []byte {
	return slices.Concat([]byte(npyMagic+"\x01\x00"), binary.LittleEndian.AppendUint16(nil, uint16(len(header))), []byte(header), data)
}

func npyOf(dtype, shape string, data ...byte) []byte {
	return npy("{'descr': '"+dtype+"', 'fortran_order': False, 'shape': ("+shape+"), }\n", data...)
}

// wav is a file of 16-bit integers whose data chunk claims a size, after a chunk of odd length.
func wav(channels uint16, size uint32, data ...byte) []byte {
	head, _ := binary.Append([]byte("RIFF\x00\x00\x00\x00WAVELIST\x01\x00\x00\x00x\x00fmt \x10\x00\x00\x00"), binary.LittleEndian, struct {
		Tag, Channels   uint16
		Rate, ByteRate  uint32
		FrameSize, Bits uint16
		Name            [4]byte
		Size            uint32
	}{1, channels, 4e6, 0, 2 * channels, 16, [4]byte([]byte("data")), size})
	return append(head, data...)
}

func TestBinaryFilesWholeAndCutOff(t *testing.T) {
	raw := Options{Format: "int16be", Channels: []string{"2"}}
	for name, c := range map[string]struct {
		data    []byte
		options Options
		want    []float32
		cut     bool
	}{
		"raw":                 {[]byte{0, 1, 255, 254}, raw, []float32{1, -2}, false},
		"raw, cut in a frame": {[]byte{0, 1, 255, 254, 0, 3}, raw, []float32{1, -2}, true},
		"raw that looks text": {[]byte("12"), Options{Format: "int8"}, []float32{'1', '2'}, false},
		"npy, cut":            {npyOf("<i2", "3,", 1, 0, 2, 0, 3), Options{}, []float32{1, 2}, true},
		"npy, cut evenly":     {npyOf("<i2", "3,", 1, 0, 2, 0), Options{}, []float32{1, 2}, true},
		"npy, picked":         {npyOf("|i1", "3, 3", 1, 2, 3, 4, 5, 6, 7, 8, 9), Options{Channels: []string{"ch3", "ch1"}}, []float32{3, 1, 6, 4, 9, 7}, false},
		"wav, then a chunk":   {wav(1, 4, 1, 0, 2, 0, 'L', 'I'), Options{}, []float32{1, 2}, false},
		"wav, cut":            {wav(2, 12, 1, 0, 2, 0, 3, 0), Options{}, []float32{1, 2}, true},
		"wav, size 0":         {wav(1, 0, 1, 0, 2, 0), Options{}, []float32{1, 2}, false},
		"wav from SoX":        {wav(3, 0x7ffff000/6*6, 1, 0, 2, 0, 3, 0), Options{}, []float32{1, 2, 3}, false},
		"wav from a pipe":     {wav(1, 1<<32-1, 1, 0, 2, 0), Options{}, []float32{1, 2}, false},
	} {
		t.Run(name, func(t *testing.T) {
			piped, packed := c.options, c.options
			piped.Stdin, packed.Stdin = bytes.NewReader(c.data), bytes.NewReader(pack(c.data))
			for _, got := range []*contents{mustRead(t, save(t, "x.bin", c.data), c.options), mustRead(t, "-", piped), mustRead(t, "-", packed)} {
				if got.wantSamples(t, c.want...); got.cutOff() != c.cut {
					t.Errorf("the notes are %q", got.notes)
				}
			}
		})
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for cause, data := range map[string][]byte{
		"empty":                  nil,
		ErrUnknownFormat.Error(): {1, 0, 2, 0},
		"TDMS index":             []byte("TDSh\x0e\x00"),
		"HDF5":                   []byte("\x89HDF\r\n\x1a\n"),
		"integers or flo":        npyOf("<c8", "3,"),
		"[300 400]":              npyOf("<i2", "300, 400"),
		"array is empty":         npyOf("<i2", "0,"),
		"too large":              npyOf("<i2", "99999999999999, 150000"),
		"cut off before":         npyOf("<i2", "3,")[:20],
		"time order":             pack(npyOf("<i2", "2, 500")),
		"300 channels":           wav(300, 0),
		"fits no sample":         wav(0, 0),
		"format version 9":       []byte(nativeMagic + "\x09"),
		"gzipped twice":          pack(pack([]byte("1\n2\n"))),
		"than one array":         bytes.Repeat(npyOf("|i1", "2,", 1, 2), 2),
		"more follows":           bytes.Repeat(native(t, nil), 2),
		"damaged gzip":           {0x1f, 0x8b, 8},
	} {
		_, err := readAll(save(t, "name.dat", data), Options{})
		wantError(t, err, "name.dat", cause)
	}
}

func TestDamagedGzipIsAnError(t *testing.T) {
	packed := pack(npyOf("|i1", "100000,", make([]byte, 100_000)...))
	packed[len(packed)-6]++ // in the checksum
	_, err := readAll(save(t, "x.npy.gz", packed), Options{})
	wantError(t, err, "checksum")
}

func TestGzipBombIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks 300 MB")
	}
	r, err := Open(save(t, "x.gz", bytes.Repeat(pack(make([]byte, 16<<20)), 100)), Options{Format: "int8"})
	for err == nil {
		_, err = r.Next()
	}
	r.Close()
	wantError(t, err, "the limit")
}

func TestExpand(t *testing.T) {
	dir := t.TempDir()
	_, err := Expand([]string{dir})
	wantError(t, err, "no recording")
	for _, name := range []string{"b.srec", "a.CSV.gz", "notes.md", ".a.csv"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Expand([]string{"-", dir})
	if list := strings.ReplaceAll(strings.Join(got, " "), dir+string(filepath.Separator), ""); err != nil || list != "- a.CSV.gz b.srec" {
		t.Errorf("got %q, %v", list, err)
	}
}
