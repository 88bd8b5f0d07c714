package recording

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/labquake/streamd/ingest/recording/internal/tdms"
	"github.com/labquake/streamd/internal/delimited"
)

// sniffBytes is how much of a file's start tells its format.
const sniffBytes = 512

// The formats in which any log may be.
const formatCSV, formatJSON = "CSV", "JSON"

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
	{"TDMS", []string{".tdms"}, startsWith(tdms.Magic), (*Reader).openTDMS},
	unsupported("TDMS index", "give the .tdms file beside it", "TDSh"),
	unsupported("Keysight or Rigol binary waveform", saveAsCSV, "AG01", "AG03", "AG10", "RG01", "RG03"),
	unsupported("Tektronix binary waveform", saveAsCSV, "\x0f\x0f:WFM#", "\xf0\xf0:WFM#", ":WFMPRE:", ":WFMP:"),
	{name: "LeCroy .trc", sniff: isLeCroyTrace, open: refusal(saveAsCSV)},
	unsupported("HDF5", "send it with the Python publisher, or save the array as .npy", "\x89HDF\r\n"),
	unsupported("MATLAB", "send it with the Python publisher, or export it as CSV", "MATLAB 7.3 MAT", "MATLAB 5.0 MAT"),
	unsupported("zip (or .npz or .xlsx)", "unpack it, or save it as CSV", "PK\x03\x04"),
	unsupported("Parquet", "save it as CSV or .npy", "PAR1\x15"),
	unsupported("FLAC", "decode it to WAV", "fLaC"),
	unsupported("zstd", "unpack it into standard input", "\x28\xb5/\xfd"),
	{"raw samples", []string{".bin", ".raw"}, isRaw, (*Reader).openRaw},
	{name: formatJSON, sniff: isJSON, open: func(*Reader) error { return ErrMessages }},
	{"LabVIEW .lvm", []string{".lvm"}, hasTop(isLVM), (*Reader).openLVM},
	instrument("Rigol CSV", isRigol, readRigol),
	instrument("Siglent CSV", isSiglent, readSiglent),
	instrument("Keysight CSV", isKeysight, readKeysight),
	instrument("Tektronix CSV", isTektronix, readTektronix),
	instrument("LeCroy CSV", isLeCroy, readLeCroy),
	instrument("PicoScope CSV", isPicoScope, readPicoScope),
	{formatCSV, []string{".csv", ".tsv"}, isText, (*Reader).openText},
	{name: "unknown", sniff: startsWith(""), open: func(*Reader) error { return ErrUnknownFormat }},
}

// unsupported is a format that people bring, and that must be converted first.
func unsupported(name, advice string, signatures ...string) format {
	return format{name: name, sniff: startsWith(signatures...), open: refusal(advice)}
}

func refusal(advice string) func(*Reader) error {
	return func(r *Reader) error { return fmt.Errorf("%s files cannot be read: %s", r.info.Format, advice) }
}

const saveAsCSV = "save the waveform as CSV on the oscilloscope"

func isLeCroyTrace(_ *Reader, head []byte) bool {
	return bytes.Contains(head[:min(len(head), 32)], []byte("WAVEDESC"))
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

// decoded returns the start of a file as UTF-8.
func decoded(head []byte) []byte {
	text, _ := io.ReadAll(delimited.Decode(bytes.NewReader(head))) // neither can fail
	return text
}

func isText(_ *Reader, head []byte) bool {
	return !slices.ContainsFunc(decoded(head), func(b byte) bool { return b < '\t' })
}

func isJSON(_ *Reader, head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(decoded(head), " \t\r\n["), []byte("{"))
}
