package recording

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// nativeReader streams a recording in streamd's own format, a record to a block.
type nativeReader struct {
	r         *Reader
	version   byte
	filter    channelFilter
	record    []byte
	offset    int64 // of the record last read
	next      int64
	queued    []ingest.Chunk // the wanted lanes of the last chunk
	inputs    storedInputs
	hasSignal bool // a chunk or a row of features has come
}

func (r *Reader) openNative() error {
	var head [len(nativeMagic) + 1]byte
	if err := readFull(r.in, head[:]); err != nil {
		return err
	}
	version := head[len(nativeMagic)]
	if version < nativeVersion || version > inputsVersion {
		return fmt.Errorf("the recording has format version %d, and this streamd reads versions up to %d", version, inputsVersion)
	}
	n := &nativeReader{r: r, version: version, filter: channelFilter{want: r.options.wantedChannels()}, next: int64(len(head)), inputs: storedInputs{last: map[string]Row{}}}
	r.fill, r.info.AsArrived = n.fill, true
	if r.wantsRows() {
		r.info.Kind, r.info.Features = KindInputs, r.options.Inputs
	}
	if kind, _ := r.in.Peek(1); len(kind) == 0 || kind[0] != kindFeatures {
		return nil
	}
	_, body, err := n.readRecord()
	if err != nil {
		return err
	}
	var features []string
	if body.texts(&features); body.bad {
		return n.damaged()
	}
	if !r.wantsRows() {
		r.info.Kind, r.info.Features = KindFeatures, features
	}
	return nil
}

func (n *nativeReader) damaged() error {
	return fmt.Errorf("the record at byte %d is damaged; `head -c %[1]d` keeps what is before it", n.offset)
}

func (n *nativeReader) readRecord() (kind byte, body *codec, err error) {
	n.offset = n.next
	n.record = slices.Grow(n.record[:0], recordHead)[:recordHead]
	if err := readFull(n.r.in, n.record); err != nil {
		return 0, nil, err
	}
	size := binary.LittleEndian.Uint32(n.record[1:])
	if size > maxRecordSize {
		return 0, nil, n.damaged()
	}
	end := recordHead + int(size)
	n.record = slices.Grow(n.record, int(size)+recordTail)[:end+recordTail]
	if err := readFull(n.r.in, n.record[recordHead:]); err != nil {
		return 0, nil, err
	}
	n.next += int64(len(n.record))
	if crc32.Checksum(n.record[:end], castagnoli) != binary.LittleEndian.Uint32(n.record[end:]) {
		if n.restIsZero() {
			return 0, nil, errCutOff
		}
		return 0, nil, n.damaged()
	}
	return n.record[0], &codec{data: n.record[recordHead:end], reading: true}, nil
}

// end returns io.EOF unless something follows the last record, as when files are joined by cat.
func (n *nativeReader) end() error {
	if _, err := n.r.in.ReadByte(); err != nil {
		return err
	}
	return fmt.Errorf("more follows the recording's end at byte %d: give each recording as a file of its own", n.next)
}

// restIsZero reports whether the file ends as it may after a power cut: in blocks never written.
func (n *nativeReader) restIsZero() bool {
	for {
		if b, err := n.r.in.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF)
		}
	}
}

func (n *nativeReader) fill(b *Block) error {
	for len(n.queued) == 0 {
		kind, body, err := n.readRecord()
		if err == nil && kind == kindEnd {
			err = n.end()
		}
		if err != nil {
			return n.filter.explain(n.explainInputs(err))
		}
		if n.decode(b, kind, body); body.bad {
			return n.damaged()
		}
		if len(b.Rows)+len(b.Marks)+len(b.Readings) > 0 {
			return nil
		}
	}
	b.Chunk = n.queued[0]
	n.queued = slices.Delete(n.queued, 0, 1)
	return nil
}

func (n *nativeReader) decode(b *Block, kind byte, body *codec) {
	if kind == kindChunk || kind == kindRow {
		if n.hasSignal = true; n.r.wantsRows() {
			return
		}
	}
	switch kind {
	case kindChunk:
		var chunk ingest.Chunk
		body.chunk(&chunk)
		if body.bad = body.bad || chunk.Check() != nil; !body.bad {
			n.queue(chunk)
		}
	case kindRow:
		row := Row{Label: math.NaN(), Stress: math.NaN()}
		body.row(&row, n.version)
		body.bad = body.bad || len(row.Values) != len(n.r.info.Features)
		row.Run, row.Channel = cmp.Or(row.Run, n.r.run), cmp.Or(row.Channel, numberedChannel(0))
		if n.filter.keeps(row.Channel) {
			b.Rows = []Row{row}
		}
	case kindInputs:
		var channel string
		var row wire.InputRow
		if body.inputs(&channel, &row); !body.bad {
			n.takeInputs(b, cmp.Or(channel, numberedChannel(0)), row)
		}
	case kindMark:
		b.Marks = make([]wire.Failure, 1)
		body.mark(&b.Marks[0])
	case kindStress:
		b.Readings = make([]wire.StressSample, 1)
		body.stress(&b.Readings[0])
	default:
		body.bad = true
	}
}

func (n *nativeReader) queue(chunk ingest.Chunk) {
	chunk.Run = cmp.Or(chunk.Run, n.r.run)
	if len(chunk.Channels) == 0 {
		chunk.Channels = numberedChannels(1)
	}
	for i, name := range chunk.Channels {
		if n.filter.keeps(name) {
			n.queued = append(n.queued, chunk.Lane(i))
		}
	}
	if len(n.queued) == len(chunk.Channels) {
		n.queued = append(n.queued[:0], chunk)
	}
}
