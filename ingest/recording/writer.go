package recording

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// Writer writes blocks to a recording.
//
// Streamd's own format keeps each chunk as it is, with marks, stress samples and feature rows, and
// leaves out Labels and Stress. CSV keeps the samples of consecutive chunks, with Labels and
// Stress, and has a time column unless the rate is the default; it leaves out the rest.
type Writer struct {
	out     *bufio.Writer
	packer  *gzip.Writer // nil unless the name ends in .gz
	file    *os.File     // nil unless Create opened it
	csv     *csvWriter   // nil in streamd's own format
	header  io.WriterAt  // nil if the version cannot be raised
	codec   codec
	version byte
}

// Create starts a file in the format of its extension: [Extension] or .csv, with or without .gz.
func Create(path string) (*Writer, error) {
	ext := extension(path)
	if ext != Extension && ext != ".csv" {
		return nil, fmt.Errorf("%s: the name must end in .csv, .csv.gz or %s", path, Extension)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	var out io.Writer = file
	var packer *gzip.Writer
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		packer, _ = gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
		out = packer
	}
	w := newCSVWriter(out)
	if ext == Extension {
		w = NewWriter(out, nil)
	}
	w.file, w.packer = file, packer
	return w, nil
}

// NewWriter writes streamd's own format. With feature names, it is a table of rows that have them.
func NewWriter(out io.Writer, features []string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, blockBytes), version: nativeVersion}
	w.header, _ = out.(io.WriterAt)
	if features != nil {
		w.version = featuresVersion
	}
	// A bufio.Writer repeats its first error, so the next call reports any from here.
	_, _ = w.out.Write(append([]byte(nativeMagic), w.version))
	if features != nil {
		_ = w.record(kindFeatures, func(c *codec) { c.texts(&features) })
	}
	return w
}

// newCSVWriter writes CSV. Its columns are those of the first block.
func newCSVWriter(out io.Writer) *Writer {
	buffered := bufio.NewWriterSize(out, blockBytes)
	return &Writer{out: buffered, csv: &csvWriter{out: delimited.NewWriter(buffered)}}
}

// Write adds a block.
func (w *Writer) Write(b *Block) error {
	if err := b.Chunk.Check(); err != nil {
		return err
	}
	if w.csv != nil {
		return w.csv.write(b)
	}
	var err error
	if len(b.Chunk.Data) > 0 || b.Chunk.Ordered {
		chunk := b.Chunk.Compact()
		err = w.record(kindChunk, func(c *codec) { c.chunk(&chunk) })
	}
	for _, row := range b.Rows {
		err = errors.Join(err, w.record(kindRow, func(c *codec) { c.row(&row, w.version) }))
	}
	for _, mark := range b.Marks {
		err = errors.Join(err, w.record(kindMark, func(c *codec) { c.mark(&mark) }))
	}
	for _, reading := range b.Readings {
		err = errors.Join(err, w.record(kindStress, func(c *codec) { c.stress(&reading) }))
	}
	return err
}

// WriteInputs adds a row of a channel's inputs, and its stress if it has any. The first raises the
// version in the file's header, so the writer must be [NewWriter]'s, at the start of an [io.WriterAt].
func (w *Writer) WriteInputs(channel string, row wire.InputRow) error {
	if w.header == nil || len(row.Names) != len(row.Values) {
		return errors.New("a row of inputs needs a value for each name, and a plain " + Extension + " file")
	}
	if w.version < inputsVersion {
		if err := w.out.Flush(); err != nil {
			return err
		}
		if _, err := w.header.WriteAt([]byte{inputsVersion}, int64(len(nativeMagic))); err != nil {
			return err
		}
		w.version = inputsVersion
	}
	var err error
	if !math.IsNaN(row.Stress) {
		err = w.Write(&Block{Readings: []wire.StressSample{{Time: row.Time, Value: row.Stress}}})
	}
	return errors.Join(err, w.record(kindInputs, func(c *codec) { c.inputs(&channel, &row) }))
}

func (w *Writer) record(kind byte, body func(*codec)) error {
	c := &w.codec
	*c = codec{data: append(c.data[:0], kind, 0, 0, 0, 0)}
	body(c)
	size := len(c.data) - recordHead
	if c.bad || size > maxRecordSize {
		return fmt.Errorf("a record of %d bytes is too large: write smaller blocks", size)
	}
	binary.LittleEndian.PutUint32(c.data[1:], uint32(size))
	c.data = binary.LittleEndian.AppendUint32(c.data, crc32.Checksum(c.data, castagnoli))
	_, err := w.out.Write(c.data)
	return err
}

// Flush hands what has been written to the operating system, where it outlives this process.
func (w *Writer) Flush() error {
	if err := w.out.Flush(); err != nil || w.packer == nil {
		return err
	}
	return w.packer.Flush()
}

// Close ends the recording, and closes the file if [Create] opened it.
func (w *Writer) Close() error {
	if w.csv == nil {
		_ = w.record(kindEnd, func(*codec) {}) // Flush repeats the error
	}
	err := w.out.Flush()
	if w.packer != nil {
		err = errors.Join(err, w.packer.Close())
	}
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	return err
}
