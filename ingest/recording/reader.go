package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// errCutOff is how a source ends when its file stops short.
var errCutOff = io.ErrUnexpectedEOF

// Reader streams one file. Its errors start with the file's name.
type Reader struct {
	info    Info
	options Options
	in      *input
	run     string // the file's name as the name of a run
	notes   []string

	fill  func(*Block) error // the format's own part of Next
	block Block
	err   error
}

// Open reads the start of a file, or of standard input for the path "-", and finds its format.
func Open(path string, options Options) (*Reader, error) {
	in, err := openInput(path, options.Stdin)
	if err != nil {
		return nil, err
	}
	r := &Reader{info: Info{Name: in.name}, options: options, in: in, run: runName(path)}
	if err := r.start(); err != nil {
		in.close()
		if errors.Is(err, io.EOF) || errors.Is(err, errCutOff) {
			err = errors.New("it is empty, or cut off before its first sample")
		}
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if options.Rate != 0 {
		r.info.Rate = options.Rate
	}
	return r, nil
}

// foreignFormats are the starts of files that people bring and that need converting first.
var foreignFormats = map[string]string{
	"TDSm":           "a TDMS file: send it with the Python publisher, or export it as CSV or WAV",
	"\x89HDF\r\n":    "an HDF5 file: send it with the Python publisher, or save the array as .npy",
	"MATLAB 7.3 MAT": "a MATLAB file: send it with the Python publisher, or export it as CSV",
	"MATLAB 5.0 MAT": "a MATLAB file: send it with the Python publisher, or export it as CSV",
	"PK\x03\x04":     "a zip archive (or .npz or .xlsx): unpack it, or save it as CSV",
	"PAR1\x15":       "a Parquet file: save it as CSV or .npy",
	"fLaC":           "a FLAC file: decode it to WAV",
	"\x28\xb5/\xfd":  "packed with zstd: unpack it into standard input",
}

func (r *Reader) start() error {
	if rate := r.options.Rate; (ingest.Chunk{Rate: rate}).Check() != nil {
		return fmt.Errorf("--rate is %g: give the samples a second, such as 4e6", rate)
	}
	head, err := r.in.Peek(512)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errCutOff) {
		return err
	}
	switch {
	case bytes.HasPrefix(head, []byte(nativeMagic)):
		return r.startNative()
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return r.startNPY()
	case isWAV(head):
		return r.startWAV()
	}
	for magic, advice := range foreignFormats {
		if bytes.HasPrefix(head, []byte(magic)) {
			return errors.New("it is " + advice)
		}
	}
	switch text := isText(head); {
	case r.options.Format != "" && (!text || !slices.Contains(textExtensions, extension(r.info.Name))):
		return r.startRaw()
	case text:
		return r.startText()
	}
	return errors.New("it is not CSV, .npy or WAV; if it is raw samples, say which kind, as in --format int16le")
}

// isText tells a table from raw samples.
func isText(head []byte) bool {
	text, _ := io.ReadAll(delimited.Decode(bytes.NewReader(head))) // neither can fail
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '\t' })
}

// Info returns what is known about the file.
func (r *Reader) Info() Info { return r.info }

// Next returns the next block, which is valid until the next call, or [io.EOF].
// A file that is cut off ends normally, after its whole samples, and says so in [Reader.Notes].
func (r *Reader) Next() (*Block, error) {
	if r.err != nil {
		return nil, r.err
	}
	r.block = Block{}
	switch err := r.fill(&r.block); {
	case err == nil:
		r.overrideRate()
		return &r.block, nil
	case errors.Is(err, errCutOff):
		r.note("the file is cut off: what was whole has been read")
		r.err = io.EOF
	case errors.Is(err, io.EOF):
		r.err = io.EOF
	default:
		r.err = fmt.Errorf("%s: %w", r.info.Name, err)
	}
	return nil, r.err
}

func (r *Reader) overrideRate() {
	if rate := r.options.Rate; rate != 0 {
		r.block.Chunk.Rate = rate
		for i := range r.block.Rows {
			r.block.Rows[i].Rate = rate
		}
	}
}

// Notes returns what the user should be told about the part read so far, such as a cut-off end
// or a column that was left out. Each starts with the file's name.
func (r *Reader) Notes() []string { return r.notes }

func (r *Reader) note(format string, args ...any) {
	r.notes = append(r.notes, r.info.Name+": "+fmt.Sprintf(format, args...))
}

// Close closes the file.
func (r *Reader) Close() { r.in.close() }

var (
	textExtensions  = []string{".csv", ".tsv", ".txt"}
	knownExtensions = []string{Extension, ".csv", ".tsv", ".npy", ".wav", ".bin", ".raw"}
)

// extension is the path's, in lower case and looking past ".gz".
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func runName(path string) string {
	if path == "-" {
		return "stdin"
	}
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return token(strings.TrimSuffix(name, filepath.Ext(name)), "run")
}

// Expand replaces each directory among paths by the recordings in it, in order of name.
func Expand(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains(knownExtensions, extension(name)) {
				files = append(files, filepath.Join(path, name))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: the directory holds no recording (%s)", path, strings.Join(knownExtensions, ", "))
		}
	}
	return files, nil
}
