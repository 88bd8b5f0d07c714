package recording

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/labquake/streamd/internal/delimited"
)

// sniffBytes is how much of a file's start tells its format.
const sniffBytes = 512

// format is one kind of file.
type format struct {
	name       string
	extensions []string // by which [Expand] finds such files in a directory
	sniff      func(r *Reader, head []byte) bool
	open       func(r *Reader) error // reads the header, and sets the reader's info and fill
}

// formats are tried in order, so those with a signature come first.
var formats = []format{
	{"streamd recording", []string{Extension}, startsWith(nativeMagic), (*Reader).openNative},
	{"NumPy array", []string{".npy"}, startsWith(npyMagic), (*Reader).openNPY},
	{"WAV", []string{".wav"}, isWAV, (*Reader).openWAV},
	unsupported("TDMS", "send it with the Python publisher, or export it as CSV or WAV", "TDSm"),
	unsupported("HDF5", "send it with the Python publisher, or save the array as .npy", "\x89HDF\r\n"),
	unsupported("MATLAB", "send it with the Python publisher, or export it as CSV", "MATLAB 7.3 MAT", "MATLAB 5.0 MAT"),
	unsupported("zip (or .npz or .xlsx)", "unpack it, or save it as CSV", "PK\x03\x04"),
	unsupported("Parquet", "save it as CSV or .npy", "PAR1\x15"),
	unsupported("FLAC", "decode it to WAV", "fLaC"),
	unsupported("zstd", "unpack it into standard input", "\x28\xb5/\xfd"),
	{"raw samples", []string{".bin", ".raw"}, isRaw, (*Reader).openRaw},
	{"CSV", []string{".csv", ".tsv"}, isText, (*Reader).openText},
}

// unsupported is a format that people bring, and that must be converted first.
func unsupported(name, advice string, signatures ...string) format {
	refuse := func(*Reader) error { return fmt.Errorf("%s files cannot be read: %s", name, advice) }
	return format{name: name, sniff: startsWith(signatures...), open: refuse}
}

func startsWith(signatures ...string) func(*Reader, []byte) bool {
	return func(_ *Reader, head []byte) bool {
		return slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(head, []byte(s)) })
	}
}

// isRaw is true when a sample format is given, unless both the name and the content are a table's.
func isRaw(r *Reader, head []byte) bool {
	namedAsText := slices.Contains([]string{".csv", ".tsv", ".txt"}, extension(r.info.Name))
	return r.options.Format != "" && (!namedAsText || !isText(r, head))
}

func isText(_ *Reader, head []byte) bool {
	text, _ := io.ReadAll(delimited.Decode(bytes.NewReader(head))) // neither can fail
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '\t' })
}
