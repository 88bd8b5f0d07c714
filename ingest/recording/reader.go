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

	text    *delimited.Table // from rows
	textErr error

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
	r := &Reader{info: Info{Name: in.name, Kind: KindRecording}, options: options, in: in, run: runName(path), span: spanCutter{Span: options.Span}}
	if err := r.start(); err != nil {
		in.close()
		if errors.Is(err, io.EOF) || errors.Is(err, errCutOff) {
			err = errors.New("the file is empty, or cut off before its first sample")
		}
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if options.Rate != 0 {
		r.info.Rate, r.info.RateSource = options.Rate, "as given"
	}
	return r, nil
}

func (r *Reader) start() error {
	if rate := r.options.Rate; (ingest.Chunk{Rate: rate}).Check() != nil {
		return fmt.Errorf("%w, not %g", ErrInvalidRate, rate)
	}
	head, err := r.in.Peek(sniffBytes)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errCutOff) {
		return err
	}
	head = bytes.Clone(head) // a text format reads on to sniff
	i := slices.IndexFunc(formats, func(f format) bool { return f.sniff(r, head) })
	if i < 0 {
		return ErrUnknownFormat
	}
	r.info.Format = formats[i].name
	switch err := formats[i].open(r); {
	case err != nil:
		return err
	case r.options.Group != "" && r.info.Groups == nil:
		return fmt.Errorf("only a TDMS file has groups, and this one is %s", r.info.Format)
	case len(r.options.Inputs) > 0 && r.info.Kind != KindInputs:
		return errInputsNeedText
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
