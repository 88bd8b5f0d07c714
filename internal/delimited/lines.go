package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// MaxLine is the longest line, in bytes.
const MaxLine = 1 << 20

// ErrLongLine is the cause when a line is longer than [MaxLine].
var ErrLongLine = errors.New("longer than the limit of 1 MiB; is this a text table?")

// lines cuts text at LF, CRLF or CR, and can look ahead.
type lines struct {
	blocks *bufio.Scanner // each token is some whole lines
	unread []byte         // the rest of the last token, or of held
	held   []byte         // a copy of the text that is looked past, which the next token may overwrite
	taken  int            // lines so far
}

func newLines(r io.Reader) *lines {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(make([]byte, 32<<10), MaxLine+len("\r\n"))
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1 // LF may follow a last CR
		if atEOF && blocks.Err() == nil {
			end = len(data) // a last line needs no line end, unless an error cut it short
		}
		if end == 0 {
			return 0, nil, nil
		}
		if bytes.IndexByte(data, '\n') < 0 { // lines that end in CR alone are found faster as LF
			return end, bytes.ReplaceAll(data[:end], []byte("\r"), []byte("\n")), nil
		}
		return end, data[:end], nil
	})
	return &lines{blocks: blocks}
}

// peek returns the line that starts offset bytes into the unread text, without its line end, and
// the offset of the next line.
func (l *lines) peek(offset int) (line []byte, next int, err error) {
	if offset == len(l.unread) {
		l.held = append(l.held[:0], l.unread...)
		l.unread = l.held
		switch scanned := l.blocks.Scan(); {
		case scanned && offset == 0:
			l.unread = l.blocks.Bytes()
		case scanned:
			l.held = append(l.held, l.blocks.Bytes()...)
			l.unread = l.held
		case errors.Is(l.blocks.Err(), bufio.ErrTooLong):
			return nil, 0, fmt.Errorf("line %d: %w", l.taken+1, ErrLongLine)
		default:
			return nil, 0, cmp.Or(l.blocks.Err(), io.EOF)
		}
	}
	size, line, _ := bufio.ScanLines(l.unread[offset:], true)
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		size, line = cr+1, line[:cr]
	}
	return line, offset + size, nil
}

func (l *lines) advance(size, count int) {
	l.unread = l.unread[size:]
	l.taken += count
}
