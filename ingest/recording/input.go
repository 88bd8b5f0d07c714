package recording

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/labquake/streamd/internal/delimited"
)

// A gzip file may unpack to freeUnpacked bytes plus maxPackingRatio times its own size.
// Recordings pack about tenfold.
const (
	freeUnpacked    = 256 << 20
	maxPackingRatio = 200
)

// input is a file's bytes, unpacked.
type input struct {
	*bufio.Reader
	name      string
	file      *os.File // nil for standard input
	size      int64    // 0 unless it is a regular file
	packed    bool
	counted   counter
	temporary bool // file is to be removed
}

func openInput(path string, stdin io.Reader) (*input, error) {
	in := &input{name: "standard input", counted: counter{r: cmp.Or[io.Reader](stdin, os.Stdin)}}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in.name, in.file, in.counted.r = path, file, file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.size = info.Size()
		}
	}
	var err error
	if in.Reader, in.packed, err = delimited.Unpack(&in.counted); err != nil {
		in.close()
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if in.packed {
		in.Reader = bufio.NewReader(&counter{r: in.Reader, packed: &in.counted})
	}
	return in, nil
}

func (in *input) checkSeekable() error {
	if in.size == 0 || in.packed {
		return errors.New("the samples are not stored in time order, so they must be read from a plain file, not through a pipe or gzip")
	}
	return nil
}

// makeSeekable copies a pipe, or what a gzip file unpacks to, into a temporary file.
func (in *input) makeSeekable() error {
	if in.size > 0 && !in.packed {
		return nil
	}
	file, err := os.CreateTemp("", "streamd-*")
	if err != nil {
		return err
	}
	// Where an open file can be removed, even a killed process leaves nothing behind.
	removed := os.Remove(file.Name()) == nil
	size, err := io.Copy(file, in.Reader)
	in.close()
	in.file, in.size, in.temporary = file, size, !removed
	if errors.Is(err, errCutOff) {
		return nil // the format's reader sees the cut
	}
	return err
}

func (in *input) close() {
	if in.file != nil {
		_ = in.file.Close() // it was only read
	}
	if in.temporary {
		_ = os.Remove(in.file.Name())
	}
}

// counter counts the bytes that are read.
type counter struct {
	r      io.Reader
	n      int64
	packed *counter // if not nil, the gzip data that r unpacks
}

func (c *counter) Read(p []byte) (int, error) {
	if c.packed != nil && c.n > freeUnpacked+maxPackingRatio*c.packed.n {
		return 0, fmt.Errorf("the gzip data unpacks to over %d times its size, which is the limit; if the file is genuine, unpack it first", maxPackingRatio)
	}
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// readFull is io.ReadFull for a place where the file must not end.
func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) {
		return errCutOff
	}
	return err
}
