package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// Reader streams one file. Its errors start with the file's name.
type Reader struct {
	info    Info
	options Options
	in      *input
	run     string // the file's name as the name of a run
	notes   []string
	tally   tally
	span    spanCutter

	onlyStress bool // the file is read as a stress log

	text    *delimited.Table // from rows
	textErr error

	fill  func(*Block) error // the format's own part of Next
	block Block
	err   error
}

// Open reads the start of a file, or of standard input for the path "-", and finds its format.
func Open(path string, options Options) (*Reader, error) {
	r, f, err := findFormat(path, options)
	if err != nil {
		return nil, err
	}
	if err := r.start(f); err != nil {
		return nil, r.abandon(err)
	}
	if options.Rate != 0 {
		r.info.Rate, r.info.RateSource = options.Rate, "as given"
	}
	return r, nil
}

// findFormat opens a file, and returns a reader that has yet to be started.
func findFormat(path string, options Options) (*Reader, *format, error) {
	in, err := openInput(path, options.Stdin)
	if err != nil {
		return nil, nil, err
	}
	r := &Reader{info: Info{Name: in.name, Kind: KindRecording}, options: options, in: in, run: runName(path), span: spanCutter{Span: options.Span}}
	head, err := in.Peek(sniffBytes)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errCutOff) {
		return nil, nil, r.abandon(err)
	}
	head = bytes.Clone(head) // a text format reads on to sniff
	f := &formats[slices.IndexFunc(formats, func(f format) bool { return f.sniff(r, head) })]
	r.info.Format = f.name
	return r, f, nil
}

// abandon closes a file that could not be started, and names it in the error.
func (r *Reader) abandon(err error) error {
	r.Close()
	if errors.Is(err, io.EOF) || errors.Is(err, errCutOff) {
		err = errors.New("the file is empty, or cut off before its first sample")
	}
	return fmt.Errorf("%s: %w", r.info.Name, err)
}

func (r *Reader) start(f *format) error {
	if rate := r.options.Rate; (ingest.Chunk{Rate: rate}).Check() != nil {
		return fmt.Errorf("%w, not %g", ErrInvalidRate, rate)
	}
	switch err := f.open(r); {
	case err != nil:
		return err
	case r.options.Group != "" && r.info.Groups == nil:
		return fmt.Errorf("only a TDMS file has groups, and this one is %s", r.info.Format)
	case r.options.StressColumn != "" && !r.info.HasStress:
		return fmt.Errorf("%w: the format %s has no columns to choose from", ErrStressChoice, r.info.Format)
	case r.wantsRows() && r.info.Kind != KindInputs:
		return fmt.Errorf("the format %s has no named columns with times: export the measurements as CSV", r.info.Format)
	}
	return nil
}

// Info returns what is known about the file.
func (r *Reader) Info() Info { return r.info }

// Rate returns the file's samples a second, or else [Options.DefaultRate], or else [ingest.DefaultRate].
// It is for chunks and rows that have no rate of their own.
func (r *Reader) Rate() float64 {
	return cmp.Or(r.info.Rate, r.options.DefaultRate, ingest.DefaultRate)
}

// Start returns [Options.Start], or else [Epoch]. It is for chunks and rows that have no time of their own.
func (r *Reader) Start() time.Time { return cmp.Or(r.options.Start, Epoch) }

// Next returns the next block, which is valid until the next call, or [io.EOF].
// A file that is cut off ends normally, after its whole samples, and says so in [Reader.Notes].
func (r *Reader) Next() (*Block, error) {
	for r.err == nil {
		if err := r.readBlock(&r.block); err != nil {
			r.err = r.end(err)
		} else if r.options.Span == (Span{}) || r.cut(&r.block) {
			return &r.block, nil
		}
	}
	return nil, r.err
}

func (r *Reader) readBlock(b *Block) error {
	*b = Block{}
	if err := r.fill(b); err != nil {
		return err
	}
	b.Chunk.Rate = cmp.Or(r.options.Rate, b.Chunk.Rate)
	for i, row := range b.Rows {
		if want := r.options.Deviation; want != "" && row.Deviation != "" && row.Deviation != want {
			return fmt.Errorf("%w: the %s, where the %s is needed", ErrDeviation, row.Deviation, want)
		}
		b.Rows[i].Rate = cmp.Or(r.options.Rate, row.Rate)
	}
	r.tally.add(b)
	return nil
}

// end returns what Next says from now on, once the format's reader has stopped with err.
func (r *Reader) end(err error) error {
	if errors.Is(err, errCutOff) {
		r.note("the file is cut off: everything before the cut has been read")
	}
	if errors.Is(err, errCutOff) || errors.Is(err, io.EOF) {
		if err = r.span.check(); err == nil {
			return io.EOF
		}
	}
	return fmt.Errorf("%s: %w", r.info.Name, err)
}

// Notes returns what the user should be told about the part read so far, such as a cut-off end
// or a column that was left out. Each starts with the file's name.
func (r *Reader) Notes() []string { return r.notes }

func (r *Reader) note(format string, args ...any) {
	r.notes = append(r.notes, r.info.Name+": "+fmt.Sprintf(format, args...))
}

// Close closes the file.
func (r *Reader) Close() { r.in.close() }

// extension returns the path's extension in lower case, ignoring a final ".gz".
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
	var files, extensions []string
	for _, f := range formats {
		extensions = append(extensions, f.extensions...)
	}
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
			if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains(extensions, extension(name)) {
				files = append(files, filepath.Join(path, name))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: the directory holds no recording (%s)", path, strings.Join(extensions, ", "))
		}
	}
	return files, nil
}
