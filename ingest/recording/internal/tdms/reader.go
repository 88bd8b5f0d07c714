package tdms

import (
	"fmt"
	"io"
	"slices"

	"github.com/labquake/streamd/ingest/recording/internal/kernel"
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

// Batch is the memory that a [Reader] fills.
type Batch struct {
	Rows int // the most that fit

	// Columns has a slice for each of the reader's channels, or nil for those in Lanes.
	Columns [][]float64

	// Lanes are positions among the reader's channels. Their values are interleaved in Frames if
	// that is not nil, for which all must have one Stored type, and otherwise in Floats.
	Lanes  []int
	Frames []byte
	Floats []float32
}

// Read fills a batch with scaled values. It returns [io.EOF] once any of the channels has ended.
func (r *Reader) Read(b *Batch) (rows int, err error) {
	for rows < b.Rows {
		n, err := r.nextPiece(int64(b.Rows - rows))
		if err == nil {
			err = r.readPiece(b, rows, n)
		}
		if err != nil {
			return rows, err
		}
		for _, c := range r.cursors {
			r.advance(c, n)
		}
		rows += n
	}
	return rows, nil
}

// readPiece puts each channel's next n values, which lie in one chunk, in the batch from a row on.
func (r *Reader) readPiece(b *Batch, row, n int) error {
	for i, c := range r.cursors {
		if c != nil && b.Columns[i] != nil {
			if err := readScaled(r, c, b.Columns[i][row:row+n], 1, n); err != nil {
				return err
			}
		}
	}
	step := len(b.Lanes)
	for lane, i := range b.Lanes {
		c := r.cursors[i]
		if b.Frames == nil {
			if err := readScaled(r, c, b.Floats[row*step+lane:(row+n)*step], step, n); err != nil {
				return err
			}
			continue
		}
		data, err := r.values(c, n)
		if err != nil {
			return err
		}
		size := c.channel.Stored.Size
		dst := b.Frames[(row*step+lane)*size : (row+n)*step*size]
		if lane == 0 && r.holdsFrames(b.Lanes) {
			copy(dst, data)
			return nil
		}
		kernel.CopyStrided(dst, step*size, data, int(c.extents[0].stride), size, n)
	}
	return nil
}

// holdsFrames reports whether the file's next rows are just the channels, in their order.
func (r *Reader) holdsFrames(lanes []int) bool {
	first := r.cursors[lanes[0]]
	for lane, i := range lanes {
		c := r.cursors[i]
		e := &c.extents[0]
		if e.offset != first.extents[0].offset || c.taken != first.taken || e.field.offset != int64(lane)*e.field.size || e.stride != int64(len(lanes))*e.field.size {
			return false
		}
	}
	return true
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

// values returns the bytes from the cursor's next value to the end of its n-th.
func (r *Reader) values(c *cursor, n int) ([]byte, error) {
	e := &c.extents[0]
	from := e.offset + c.taken*e.stride
	if e.stride > maxPieceBytes {
		return r.data.view(from+e.field.offset, e.field.size) // n is 1
	}
	rows, err := r.data.view(from, int64(n)*e.stride) // whole rows, which interleaved channels share
	if err != nil {
		return nil, err
	}
	return rows[e.field.offset:], nil
}

// readScaled puts the cursor's next n values in every step-th place of dst.
func readScaled[D Float](r *Reader, c *cursor, dst []D, step, n int) error {
	data, err := r.values(c, n)
	if err != nil {
		return err
	}
	e, scaling := &c.extents[0], &c.channel.scaling
	decode(dst, step, data, int(e.stride), e.field, e.bigEndian, scaling.first)
	for _, coefficients := range scaling.rest {
		applyPolynomial(dst, step, coefficients)
	}
	return nil
}

func (r *Reader) advance(c *cursor, n int) {
	if c == nil {
		return
	}
	e := &c.extents[0]
	if c.taken += int64(n); c.taken == e.count {
		c.taken, e.offset, e.chunks = 0, e.offset+e.chunkSize, e.chunks-1
	}
	if e.chunks == 0 {
		if len(c.extents) == 1 {
			c.extents = c.extents[:0] // keeps the memory
		} else {
			c.extents = c.extents[1:]
		}
		r.waiting--
	}
}
