package tdms

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
)

// The flags in a segment's table of contents.
const (
	hasMetadata   = 1 << 1
	newObjectList = 1 << 2
	hasRawData    = 1 << 3
	interleaved   = 1 << 5
	bigEndian     = 1 << 6
)

const leadInSize = 28

// walker reads the segments in turn, and keeps what each inherits from those before it.
type walker struct {
	window
	position int64 // of the next segment
	cutOff   bool
	// smallSegment is the size below which one read of several whole segments beats a read of each part.
	smallSegment uint64

	objects map[string]*object
	ordered []*object // all, in the order of their first mention
	list    []*object // those of the present segment
	lists   int       // how many times the list has been started anew

	properties map[string]properties // by path; nil if they are not wanted
	keptBytes  int
	steps      int64 // objects that have been laid out

	active  []*object // scratch for layOut
	buffers []buffer
}

func newWalker(f *File, smallSegment uint64) *walker {
	return &walker{window: window{file: f}, smallSegment: smallSegment, objects: map[string]*object{}, lists: 1}
}

// extent is where a channel's values lie in one segment: in chunks that each have count of them.
type extent struct {
	offset        int64 // of the first chunk's rows in the file
	count, stride int64 // stride is the bytes from one value to the next
	chunks        int64
	chunkSize     int64
	field         field
	bigEndian     bool
}

// next reads one segment, and calls visit for each stretch of values in it. At the end it
// returns [io.EOF].
func (w *walker) next(visit func(*object, extent)) error {
	start := w.position
	err := w.readSegment(visit)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("the segment at byte %d cannot be read: %w", start, err)
	}
	return err
}

func (w *walker) readSegment(visit func(*object, extent)) error {
	start, left := w.position+leadInSize, w.file.size-w.position-leadInSize
	if left < 0 {
		w.cutOff = w.cutOff || w.position < w.file.size
		return io.EOF
	}
	leadIn, err := w.view(w.position, leadInSize)
	if err != nil {
		return err
	}
	if tag := string(leadIn[:len(Magic)]); tag == "\x00\x00\x00\x00" { // space that was reserved and never written
		w.cutOff = true
		return io.EOF
	} else if tag != Magic {
		return fmt.Errorf("it does not start with %s; `head -c %d` keeps what is before it", Magic, w.position)
	}
	flags := binary.LittleEndian.Uint32(leadIn[4:])
	d := decoder{data: leadIn[8:], bigEndian: flags&bigEndian != 0}
	version, size, metadataSize := d.uint32(), d.uint64(), d.uint64()
	switch {
	case version != 4712 && version != 4713:
		return fmt.Errorf("it has version %d, and versions 4712 and 4713 are read", version)
	case metadataSize > size:
		return errors.New("its metadata is longer than the segment")
	case metadataSize > uint64(left):
		w.cutOff = true
		return io.EOF
	case metadataSize > MaxMetadataBytes:
		return fmt.Errorf("its metadata is over the limit of %d MiB", MaxMetadataBytes>>20)
	case size > uint64(left): // after a crash, all of its bits are set
		size, w.cutOff = uint64(left), true
	}
	if w.position, w.readAhead = start+int64(size), 1<<10; size < w.smallSegment {
		length := leadInSize + int64(size)
		w.readAhead = max(1, maxPieceBytes/length) * length // the next are likely to be as long
	}
	if flags&hasMetadata != 0 {
		if d.data, err = w.view(start, int64(metadataSize)); err != nil {
			return err
		}
		if err := w.readMetadata(&d, flags&newObjectList != 0); err != nil {
			return err
		}
	}
	if flags&hasRawData == 0 || size == metadataSize {
		return nil
	}
	return w.layOut(rawData{start + int64(metadataSize), int64(size - metadataSize), flags}, visit)
}

// rawData is the part of a segment that holds values.
type rawData struct {
	offset, size int64
	flags        uint32
}

// buffer is a part of a chunk: rows of one size, which hold a value of each of its channels.
type buffer struct{ offset, rows, width int64 }

// layOut finds each channel's values. The raw data is a series of chunks of one layout, and the
// last may be short.
func (w *walker) layOut(raw rawData, visit func(*object, extent)) error {
	// Real files spend bytes on each channel of a segment, so their cost grows with their size.
	if w.steps += int64(len(w.list)); w.steps > 10*MaxObjects+8*w.position {
		return errors.New("the segments list far more channels than they hold values")
	}
	active := w.active[:0]
	for _, o := range w.list {
		if o.hasData && o.count > 0 {
			active = append(active, o)
		}
	}
	buffers, err := chunkLayout(w.buffers[:0], active, raw.flags&interleaved != 0)
	w.active, w.buffers = active, buffers
	if err != nil {
		return err
	}
	w.steps += int64(len(buffers))
	chunkSize := placeBuffers(buffers)
	if chunkSize <= 0 {
		return errors.New("it has raw data, but its channels have no possible size")
	}
	emit := func(start, chunks, size int64) {
		for _, o := range active {
			b := buffers[o.buffer]
			count := min(o.count, b.rows, max(0, size-b.offset)/b.width)
			if count > 0 && chunks > 0 {
				visit(o, extent{start + b.offset, count, b.width, chunks, chunkSize, field{offset: o.offset}, raw.flags&bigEndian != 0})
			}
		}
	}
	emit(raw.offset, raw.size/chunkSize, chunkSize)
	rest := raw.size % chunkSize
	if !w.cutOff && rest > 0 {
		// A writer that closes a segment early shortens every buffer in proportion.
		for i, b := range buffers {
			high, low := bits.Mul64(uint64(b.rows), uint64(rest))
			rows, _ := bits.Div64(high, low, uint64(chunkSize))
			buffers[i].rows = int64(rows)
		}
		placeBuffers(buffers)
	}
	emit(raw.offset+raw.size-rest, 1, rest)
	return nil
}

// chunkLayout appends the buffers of a chunk, without their offsets, and tells each object its own.
func chunkLayout(buffers []buffer, active []*object, isInterleaved bool) ([]buffer, error) {
	for _, o := range active {
		switch isDAQmx := o.widths != nil; {
		case isDAQmx != (active[0].widths != nil) || isDAQmx && !slices.Equal(o.widths, active[0].widths):
			return nil, errors.New("its channels disagree on the layout of DAQmx data")
		case isDAQmx:
			for _, width := range o.widths[len(buffers):] {
				buffers = append(buffers, buffer{width: width})
			}
			o.buffer, o.offset = o.fields[0].buffer, 0
			buffers[o.buffer].rows = max(buffers[o.buffer].rows, o.count)
		case o.textBytes > 0 && isInterleaved && len(active) > 1:
			return nil, errors.New("it interleaves text with other channels")
		case o.textBytes > 0:
			o.buffer, o.offset, buffers = len(buffers), 0, append(buffers, buffer{rows: 1, width: o.textBytes})
		case isInterleaved && len(buffers) > 0:
			o.buffer, o.offset = 0, buffers[0].width
			buffers[0].width += o.fields[0].size
			if o.count != buffers[0].rows {
				return nil, errors.New("it interleaves channels of different lengths")
			}
		default:
			o.buffer, o.offset, buffers = len(buffers), 0, append(buffers, buffer{rows: o.count, width: o.fields[0].size})
		}
	}
	return buffers, nil
}

// placeBuffers puts the buffers one after another, and returns their size, or -1 if that is too large.
func placeBuffers(buffers []buffer) (size int64) {
	const maxSize = 1 << 60
	for i, b := range buffers {
		if b.width > 0 && b.rows > (maxSize-size)/b.width {
			return -1
		}
		buffers[i].offset = size
		size += b.rows * b.width
	}
	return size
}
