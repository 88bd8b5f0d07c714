package tdms

import (
	"fmt"
	"slices"
)

// window reads parts of a file, and reads ahead for those that are small.
type window struct {
	file      *File
	readAhead int64
	offset    int64
	held      []byte
}

// lookUp returns a part of the file if it is held, and otherwise nil.
func (w *window) lookUp(offset, size int64) []byte {
	if offset < w.offset || offset+size > w.offset+int64(len(w.held)) {
		return nil
	}
	return w.held[offset-w.offset:][:size]
}

// view returns bytes that lie within the file, and that are valid until the next call.
func (w *window) view(offset, size int64) ([]byte, error) {
	if data := w.lookUp(offset, size); data != nil {
		return data, nil
	}
	n := size
	if w.isSmall(size) {
		n = max(size, min(w.readAhead, w.file.size-offset))
	}
	w.offset, w.held = offset, slices.Grow(w.held[:0], int(n))[:n]
	if err := w.file.readAt(w.held, offset); err != nil {
		w.held = nil
		return nil, err
	}
	return w.held[:size], nil
}

func (w *window) isSmall(size int64) bool { return size < w.readAhead/4 }

func (f *File) readAt(dst []byte, offset int64) error {
	if got, err := f.data.ReadAt(dst, offset); got < len(dst) {
		return fmt.Errorf("the file has become shorter, or cannot be read: %v", err) //nolint:errorlint // an io.EOF here is not the file's proper end
	}
	return nil
}
