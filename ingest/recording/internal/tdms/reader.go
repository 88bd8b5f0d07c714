package tdms

import (
	"fmt"
	"io"
	"slices"

	"github.com/labquake/streamd/ingest/recording/internal/kernel"
)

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

	frames  []byte   // the memory of a batch's
	planes  [][]byte // of readPlanes
	scratch []byte
}

// cursor is a channel's place in the file.
type cursor struct {
	channel *Channel
	extents []extent // found and not yet read
	taken   int64    // values of the first extent's first chunk
}

// NewReader returns a reader of distinct channels, none of which is Unreadable.
func (f *File) NewReader(channels []*Channel) *Reader {
	r := &Reader{walker: newWalker(f, 2*maxPieceBytes), data: window{file: f, readAhead: 16 << 10}, byPath: map[string]*cursor{}}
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

	// Columns has a slice of scaled values for each of the reader's channels, or nil for those in Lanes.
	Columns [][]float64

	// Lanes are positions among the reader's channels, which must have one Stored type. Their values
	// are interleaved in Frames as they are stored, with no scaling.
	Lanes  []int
	Frames []byte // set by each read, and valid until the next
}

// Read fills a batch. It returns [io.EOF] once any of the channels has ended.
func (r *Reader) Read(b *Batch) (rows int, err error) {
	for inPlace := false; rows < b.Rows && !inPlace; {
		n, err := r.nextPiece(int64(b.Rows - rows))
		if err == nil {
			err = r.readColumns(b.Columns, rows, n)
		}
		if err == nil && len(b.Lanes) > 0 {
			inPlace, err = r.readLanes(b, rows, n)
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

// readColumns puts each channel's next n values, which lie in one chunk, in its column from a row on.
func (r *Reader) readColumns(columns [][]float64, row, n int) error {
	for i, c := range r.cursors {
		if c != nil && columns[i] != nil {
			data, err := r.values(c, n)
			if err != nil {
				return err
			}
			e, values := &c.extents[0], columns[i][row:row+n]
			decode(values, data, int(e.stride), e.field, e.bigEndian)
			c.channel.scaling.apply(values)
		}
	}
	return nil
}

// readLanes is readColumns for the frames. Many that the walker has read ahead are a whole batch
// where they lie, which saves a copy.
func (r *Reader) readLanes(b *Batch, row, n int) (inPlace bool, err error) {
	first := r.cursors[b.Lanes[0]]
	size := first.channel.Stored.Size
	step := len(b.Lanes) * size
	if row == 0 && n >= b.Rows/8 && r.holdsFrames(b.Lanes) {
		if b.Frames = r.walker.lookUp(first.position(), int64(n*step)); b.Frames != nil {
			return true, nil
		}
	}
	r.frames = slices.Grow(r.frames[:0], b.Rows*step)
	b.Frames = r.frames[:(row+n)*step]
	return false, r.readFrames(b.Frames[row*step:], b.Lanes, size, n)
}

// readFrames interleaves the next n values of some channels.
func (r *Reader) readFrames(dst []byte, lanes []int, size, n int) error {
	if r.holdsFrames(lanes) {
		frames, err := r.heldOrRead(dst, r.cursors[lanes[0]].position())
		copy(dst, frames) // nothing moves if they are the same
		return err
	}
	isContiguous := !slices.ContainsFunc(lanes, func(i int) bool { return r.cursors[i].extents[0].stride != int64(size) })
	if isContiguous {
		return r.readPlanes(dst, lanes, size, n)
	}
	for lane, i := range lanes {
		data, err := r.values(r.cursors[i], n)
		if err != nil {
			return err
		}
		kernel.CopyStrided(dst[lane*size:], len(lanes)*size, data, int(r.cursors[i].extents[0].stride), size, n)
	}
	return nil
}

// readPlanes is readFrames for channels whose values are stored together.
func (r *Reader) readPlanes(dst []byte, lanes []int, size, n int) error {
	r.planes, r.scratch = r.planes[:0], slices.Grow(r.scratch[:0], len(dst))[:len(dst)]
	for lane, i := range lanes {
		plane, err := r.heldOrRead(r.scratch[lane*n*size:][:n*size], r.cursors[i].position())
		if err != nil {
			return err
		}
		r.planes = append(r.planes, plane)
	}
	kernel.Interleave(dst, r.planes, size)
	return nil
}

// heldOrRead returns as many of the file's bytes as fit dst: from the walker if it has read them
// ahead, and otherwise in dst.
func (r *Reader) heldOrRead(dst []byte, offset int64) ([]byte, error) {
	if held := r.walker.lookUp(offset, int64(len(dst))); held != nil {
		return held, nil
	}
	if !r.data.isSmall(int64(len(dst))) {
		return dst, r.data.file.readAt(dst, offset)
	}
	data, err := r.data.view(offset, int64(len(dst)))
	copy(dst, data)
	return dst, err
}

// position returns where in the file the row of the cursor's next value starts.
func (c *cursor) position() int64 { return c.extents[0].offset + c.taken*c.extents[0].stride }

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
	e, from := &c.extents[0], c.position()
	if e.stride > maxPieceBytes {
		return r.data.view(from+e.field.offset, e.field.size) // n is 1
	}
	size := int64(n) * e.stride // whole rows, which interleaved channels share
	if rows := r.walker.lookUp(from, size); rows != nil {
		return rows[e.field.offset:], nil
	}
	rows, err := r.data.view(from, size)
	if err != nil {
		return nil, err
	}
	return rows[e.field.offset:], nil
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
