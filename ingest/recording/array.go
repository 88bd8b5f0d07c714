package recording

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording/internal/kernel"
	"github.com/labquake/streamd/internal/delimited"
)

const (
	blockBytes     = 256 << 10 // read at a time from a binary file
	transposeBytes = 32 << 20  // held at a time of windows that are stored column by column
	unknownLength  = -1
)

// array streams the samples of a binary file.
type array struct {
	converter
	r        *Reader
	channels int   // in the file
	picked   []int // of those
	stress   int   // the channel of shear stress, or -1
	frames   int64 // in each run, or unknownLength
	runs     int64 // more than one: unrelated windows

	// read fills buffer with the run's next frames, interleaved, and returns the bytes it got.
	read   func(buffer []byte) (int, error)
	run    int64
	index  int64
	buffer []byte
	err    error // to be returned once the frames before it have been

	kept         []byte    // scratch for pick
	decoded      []float32 // and for stressIn
	stressValues []float64
}

// startArray prepares to read one run of interleaved frames from where the input stands.
func (r *Reader) startArray(e element, channels int, frames int64) (*array, error) {
	picked, err := r.pickChannels(numberedChannels(channels))
	if err != nil {
		return nil, err
	}
	t := &table{Table: &delimited.Table{Header: numberedChannels(channels)}, width: channels}
	for lane, channel := range picked {
		t.Header[channel] = r.info.Channels[lane]
		t.assign(channel, roleChannel, e.String())
	}
	a := &array{converter: converter{element: e}, r: r, channels: channels, picked: picked, stress: -1, frames: frames, runs: 1}
	if name := r.options.StressColumn; name != "" {
		if a.stress, err = t.usableColumn(name, ErrStressChoice); err != nil {
			return nil, err
		}
		t.assign(a.stress, roleStress, e.String())
		if lane := slices.Index(picked, a.stress); lane >= 0 {
			a.picked, r.info.Channels = slices.Delete(picked, lane, lane+1), slices.Delete(slices.Clone(r.info.Channels), lane, lane+1)
		}
		if r.info.HasStress = true; len(a.picked) == 0 {
			return nil, noSamples(t)
		}
	}
	r.info.Columns = t.uses(notChosen)
	a.buffer = make([]byte, blockBytes, blockBytes+8) // with room for convert to read past the end
	a.read = a.readInOrder
	r.fill = a.fill
	return a, nil
}

func (r *Reader) openRaw() error {
	format, err := ingest.ParseFormat(r.options.Format)
	if err != nil {
		return err
	}
	_, err = r.startArray(elementOf(format), max(1, len(r.options.wantedChannels())), unknownLength)
	return err
}

func (a *array) fill(b *Block) error {
	if a.index == a.frames {
		a.run, a.index = a.run+1, 0
	}
	switch {
	case a.run >= a.runs:
		return a.finish()
	case a.err != nil:
		return a.err
	}
	frameSize := a.channels * a.size
	frames := int64(len(a.buffer) / frameSize)
	if a.frames != unknownLength {
		frames = min(frames, a.frames-a.index)
	}
	n, err := a.read(a.buffer[:int(frames)*frameSize])
	if a.err = err; errors.Is(err, io.EOF) && (a.frames != unknownLength || n%frameSize != 0) {
		a.err = errCutOff
	}
	if n < frameSize {
		return a.err
	}
	b.Chunk = ingest.Chunk{Channels: a.r.info.Channels, Index: a.index, HasIndex: true, Ordered: true, Run: a.r.run, Rate: a.r.info.Rate}
	data := a.buffer[:n-n%frameSize]
	if a.stress >= 0 {
		b.Stress = a.stressIn(data)
	}
	b.Chunk.Data, b.Chunk.Format = a.convert(a.pick(data, a.picked...))
	if a.r.info.Unrelated {
		b.Chunk.Run += "-" + strconv.FormatInt(a.run, 10)
	}
	a.index += int64(n / frameSize)
	return nil
}

// finish looks past the samples: for another array, and for the checksum of a packed file.
func (a *array) finish() error {
	if next, _ := a.r.in.Peek(len(npyMagic)); string(next) == npyMagic {
		return errors.New("the file holds more than one array: join them with numpy.concatenate, or save each to a file of its own")
	}
	if a.r.in.packed {
		if _, err := io.Copy(io.Discard, a.r.in); err != nil {
			return err
		}
	}
	return io.EOF
}

// pick returns some channels of whole frames. The result is valid until the next call.
func (a *array) pick(data []byte, channels ...int) []byte {
	if len(channels) == a.channels && slices.IsSorted(channels) {
		return data
	}
	frames, step := len(data)/(a.channels*a.size), len(channels)*a.size
	a.kept = slices.Grow(a.kept[:0], frames*step)[:frames*step]
	for lane, channel := range channels {
		kernel.CopyStrided(a.kept[lane*a.size:], step, data[channel*a.size:], a.channels*a.size, a.size, frames)
	}
	return a.kept
}

// stressIn returns the stress channel of whole frames.
func (a *array) stressIn(data []byte) []float64 {
	c := ingest.Chunk{}
	c.Data, c.Format = a.convert(a.pick(data, a.stress))
	a.decoded, a.stressValues = slices.Grow(a.decoded[:0], c.Frames())[:c.Frames()], a.stressValues[:0]
	c.Decode(a.decoded, 0)
	for _, v := range a.decoded {
		a.stressValues = append(a.stressValues, float64(v))
	}
	return a.stressValues
}

// readInOrder reads frames that are stored in order. Unlike io.ReadFull it tells a plain end from a
// cut-off gzip.
func (a *array) readInOrder(buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var got int
		got, err = a.r.in.Read(buffer[n:])
		n += got
	}
	if n == len(buffer) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// readPlanes returns a read function for channels that are stored one after another from start.
func (a *array) readPlanes(start int64) func([]byte) (int, error) {
	memory, planes := make([]byte, len(a.buffer)), make([][]byte, a.channels)
	return func(buffer []byte) (int, error) {
		room, length := len(buffer)/a.channels, len(buffer)/a.channels
		var end error
		for channel := range planes {
			n, err := a.r.in.file.ReadAt(memory[channel*room:][:length], start+(int64(channel)*a.frames+a.index)*int64(a.size))
			if err != nil {
				length, end = n-n%a.size, err
			}
		}
		for channel := range planes {
			planes[channel] = memory[channel*room:][:length]
		}
		kernel.Interleave(buffer[:length*a.channels], planes, a.size)
		return length * a.channels, end
	}
}

// readColumns returns a read function for runs that are interleaved with each other from start.
// It gathers a batch of runs in each pass over the file.
func (a *array) readColumns(start int64) func([]byte) (int, error) {
	size := int64(a.size)
	runBytes := a.frames * size
	batch := min(a.runs, transposeBytes/runBytes)
	held, across := make([]byte, batch*runBytes), make([]byte, batch*size)
	return func(buffer []byte) (int, error) {
		if a.run%batch == 0 && a.index == 0 {
			across = across[:min(batch, a.runs-a.run)*size]
			for i := range a.frames {
				if _, err := a.r.in.file.ReadAt(across, start+(i*a.runs+a.run)*size); err != nil {
					return 0, err
				}
				kernel.CopyStrided(held[i*size:], int(runBytes), across, a.size, a.size, len(across)/a.size)
			}
		}
		return copy(buffer, held[a.run%batch*runBytes+a.index*size:]), nil
	}
}
