package tdms

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"unsafe"
)

// Float is the type of a value once it is scaled.
type Float interface{ float32 | float64 }

// maxPieceBytes bounds what is read from the file at once, unless one row is longer.
const maxPieceBytes = 256 << 10

// Reader reads some channels side by side, wherever in the file their values lie.
type Reader struct {
	walker  *walker
	data    window
	cursors []*cursor
	byPath  map[string]*cursor
	waiting int // extents in the cursors
	err     error
}

// cursor is a channel's place in the file.
type cursor struct {
	channel *Channel
	extents []extent // found and not yet read
	taken   int64    // values of the first extent's first chunk
}

// NewReader returns a reader of distinct channels, none of which is Unreadable.
func (f *File) NewReader(channels []*Channel) *Reader {
	r := &Reader{walker: newWalker(f), data: window{file: f, readAhead: 64 << 10}, byPath: map[string]*cursor{}}
	for _, channel := range channels {
		c := &cursor{channel: channel}
		r.cursors, r.byPath[channel.path] = append(r.cursors, c), c
	}
	return r
}

// Skip stops reading the i-th channel.
func (r *Reader) Skip(i int) {
	if c := r.cursors[i]; c != nil {
		r.waiting -= len(c.extents)
		delete(r.byPath, c.channel.path)
		r.cursors[i] = nil
	}
}

// Read puts up to n scaled values of each channel in its column. It returns [io.EOF] once any of
// the channels has ended.
func (r *Reader) Read(columns [][]float64, n int) (rows int, err error) {
	for rows < n {
		piece, err := r.nextPiece(int64(n - rows))
		if err != nil {
			return rows, err
		}
		for i, c := range r.cursors {
			if c == nil {
				continue
			}
			if err := read(r, c, columns[i][rows:rows+piece], 1, piece); err != nil {
				return rows, err
			}
		}
		rows += piece
	}
	return rows, nil
}

// nextPiece returns how many values, up to limit, every channel has in one stretch of the file.
func (r *Reader) nextPiece(limit int64) (int, error) {
	if len(r.byPath) == 0 {
		return 0, io.EOF
	}
	for _, c := range r.cursors {
		if c == nil {
			continue
		}
		for len(c.extents) == 0 {
			if r.err == nil {
				r.err = r.walker.next(r.add)
			}
			if r.waiting > MaxWaitingSegments {
				r.err = fmt.Errorf("the channels lie over %d segments apart, which is the limit: read them one at a time", MaxWaitingSegments)
			}
			if r.err != nil {
				return 0, r.err
			}
		}
		e := &c.extents[0]
		limit = min(limit, e.count-c.taken, max(1, maxPieceBytes/e.stride))
	}
	return int(limit), nil
}

func (r *Reader) add(o *object, e extent) {
	c := r.byPath[o.path]
	if c == nil {
		return
	}
	// A channel with one scaler has no choice of them, whatever its scales say.
	i := max(0, slices.IndexFunc(o.fields, func(f field) bool { return f.scaleID == c.channel.scaling.scaleID }))
	offset := e.field.offset
	e.field = o.fields[i]
	e.field.offset += offset
	c.extents = append(c.extents, e)
	r.waiting++
}

// read puts the cursor's next n values, which lie in one chunk, in every step-th place of dst.
func read[D Float](r *Reader, c *cursor, dst []D, step, n int) error {
	e, scaling := &c.extents[0], &c.channel.scaling
	// Whole rows are read, so that interleaved channels share them.
	from, size := e.offset+c.taken*e.stride, int64(n)*e.stride
	skip := e.field.offset
	if e.stride > maxPieceBytes {
		from, size, skip = from+skip, e.field.size, 0
	}
	data, err := r.data.view(from, size)
	if err != nil {
		return err
	}
	decode(dst, step, data[skip:], int(e.stride), e.field, e.bigEndian, scaling.first)
	for _, coefficients := range scaling.rest {
		applyPolynomial(dst, step, coefficients)
	}
	if c.taken += int64(n); c.taken == e.count {
		c.taken, e.offset, e.chunks = 0, e.offset+e.chunkSize, e.chunks-1
	}
	if e.chunks == 0 {
		c.extents = c.extents[1:]
		r.waiting--
	}
	return nil
}

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// decode fills every step-th place of dst from every stride bytes of data.
func decode[D Float](dst []D, step int, data []byte, stride int, f field, bigEndian bool, scale linear) {
	if f.bit > 0 {
		if bigEndian {
			data = data[f.size-1:]
		}
		for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
			dst[i] = D(float64(data[at]>>(f.bit-1)&1)*scale.slope + scale.intercept)
		}
		return
	}
	swap := bigEndian != hostIsBigEndian
	switch (field{kind: f.kind, size: f.size}) {
	case field{kind: 'i', size: 1}:
		convert[int8](dst, step, data, stride, swap, scale)
	case field{kind: 'i', size: 2}:
		convert[int16](dst, step, data, stride, swap, scale)
	case field{kind: 'i', size: 4}:
		convert[int32](dst, step, data, stride, swap, scale)
	case field{kind: 'i', size: 8}:
		convert[int64](dst, step, data, stride, swap, scale)
	case field{kind: 'u', size: 1}:
		convert[uint8](dst, step, data, stride, swap, scale)
	case field{kind: 'u', size: 2}:
		convert[uint16](dst, step, data, stride, swap, scale)
	case field{kind: 'u', size: 4}:
		convert[uint32](dst, step, data, stride, swap, scale)
	case field{kind: 'u', size: 8}:
		convert[uint64](dst, step, data, stride, swap, scale)
	case field{kind: 'f', size: 4}:
		convert[float32](dst, step, data, stride, swap, scale)
	case field{kind: 'f', size: 8}:
		convert[float64](dst, step, data, stride, swap, scale)
	}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// convert loads values that may be unaligned, as package ingest does.
func convert[S number, D Float](dst []D, step int, data []byte, stride int, swap bool, scale linear) {
	size := int(unsafe.Sizeof(S(0)))
	_ = data[(len(dst)-1)/step*stride+size-1]
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
		v := *(*S)(unsafe.Add(base, at))
		if swap {
			switch p := unsafe.Pointer(&v); size {
			case 2:
				*(*uint16)(p) = bits.ReverseBytes16(*(*uint16)(p))
			case 4:
				*(*uint32)(p) = bits.ReverseBytes32(*(*uint32)(p))
			case 8:
				*(*uint64)(p) = bits.ReverseBytes64(*(*uint64)(p))
			}
		}
		dst[i] = D(float64(v)*scale.slope + scale.intercept)
	}
}
