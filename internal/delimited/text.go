// Package delimited opens text as people save it, and reads the tables,
// numbers and times in it. Every text reader in streamd goes through it.
package delimited

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is the cause when text is longer than its limit.
var ErrTooLarge = errors.New("too large")

// Text returns r's text, through [Unpack], [Limit] and [Decode].
func Text(r io.Reader, limit int64) (io.Reader, error) {
	unpacked, _, err := Unpack(r)
	if err != nil {
		return nil, err
	}
	return Decode(Limit(unpacked, limit)), nil
}

// Unpack returns r's bytes, unpacked if they are gzip. A cut-off gzip ends in
// [io.ErrUnexpectedEOF].
func Unpack(r io.Reader) (unpacked *bufio.Reader, packed bool, err error) {
	const readSize = 32 << 10
	plain := bufio.NewReaderSize(r, readSize)
	if !startsGzip(plain) {
		return plain, false, nil
	}
	unpacker, err := gzip.NewReader(plain)
	if err != nil {
		return nil, true, fmt.Errorf("damaged gzip: %w", err)
	}
	if unpacked = bufio.NewReader(unpacker); startsGzip(unpacked) {
		return nil, true, errors.New("the file is gzipped twice: unpack it once")
	}
	return unpacked, true, nil
}

func startsGzip(r *bufio.Reader) bool {
	magic, _ := r.Peek(3) // an error comes again with the next read
	return string(magic) == "\x1f\x8b\x08"
}

// Decode returns r as UTF-8, according to its byte-order mark if it has one.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Limit returns a reader that fails with [ErrTooLarge] after so many of r's bytes.
func Limit(r io.Reader, bytes int64) io.Reader { return &limited{r: r, limit: bytes} }

type limited struct {
	r           io.Reader
	read, limit int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.read += int64(n); l.read > l.limit {
		return 0, fmt.Errorf("%w: the limit is %d MiB, unpacked", ErrTooLarge, l.limit>>20)
	}
	return n, err
}
