package recording

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// Extension ends the name of a recording in streamd's own format.
const Extension = ".srec"

// The format is nativeMagic, a version byte, and then records: a kind byte, the length of the
// body, the body, and a CRC-32C of those three. Numbers are little-endian. No record is ever
// rewritten, so any prefix of a recording is a recording. A file has the lowest version that can
// hold it, so that an older streamd reads as many as it can.
const (
	nativeMagic   = "\x89STREAMD"
	nativeVersion = 1
	// featuresVersion adds the deviation and the clipping to each row of features.
	featuresVersion = 2
	// inputsVersion adds rows of inputs.
	inputsVersion = 3

	recordHead    = 5
	recordTail    = 4
	maxRecordSize = 65 << 20 // over the largest message that NATS allows
)

// The kinds of record.
const (
	kindFeatures = 'N' // the names of the rows' values; if present, the first record
	kindChunk    = 'S'
	kindRow      = 'F'
	kindInputs   = 'I'
	kindMark     = 'M'
	kindStress   = 'R'
	kindEnd      = 'E' // the writer closed the file
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// codec moves the fields of a record's body to or from bytes. One function for each kind of
// record serves both ways, so that they cannot disagree.
type codec struct {
	data    []byte
	reading bool
	bad     bool // the body was shorter than its fields
}

// take returns the next n bytes of a body that is being read, or as many as are left.
func (c *codec) take(n int) []byte {
	c.bad = c.bad || n > len(c.data)
	taken := c.data[:min(n, len(c.data))]
	c.data = c.data[len(taken):]
	return taken
}

// numbers moves each number, given by a pointer, or slice of numbers.
func (c *codec) numbers(values ...any) {
	for _, p := range values {
		if c.reading {
			_, _ = binary.Decode(c.take(binary.Size(p)), binary.LittleEndian, p) // take notices a short body
		} else {
			c.data, _ = binary.Append(c.data, binary.LittleEndian, p) // every number has a fixed size
		}
	}
}

func (c *codec) count(n int) int {
	c.bad = c.bad || n > math.MaxUint16
	stored := uint16(n)
	c.numbers(&stored)
	return int(stored)
}

func (c *codec) flag(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	*v = c.count(n) != 0
}

func (c *codec) time(t *time.Time) {
	seconds, nanoseconds := t.Unix(), int64(t.Nanosecond())
	c.numbers(&seconds, &nanoseconds)
	*t = time.Unix(seconds, nanoseconds).UTC()
}

func (c *codec) text(s *string) {
	if n := c.count(len(*s)); c.reading {
		*s = string(c.take(n))
	} else {
		c.data = append(c.data, *s...)
	}
}

func (c *codec) texts(list *[]string) {
	n := c.count(len(*list))
	if c.reading {
		*list = make([]string, n)
	}
	for i := range n {
		c.text(&(*list)[i])
	}
}

func (c *codec) chunk(chunk *ingest.Chunk) {
	format := c.count(int(chunk.Format))
	c.bad = c.bad || format > int(ingest.Float64BE)
	chunk.Format = ingest.Format(format)
	c.flag(&chunk.HasIndex)
	c.flag(&chunk.Ordered)
	c.numbers(&chunk.Index, &chunk.Rate, &chunk.Scale)
	c.time(&chunk.Time)
	c.time(&chunk.Received)
	c.text(&chunk.Run)
	c.texts(&chunk.Channels)
	if c.reading {
		chunk.Data = c.take(len(c.data))
	} else {
		c.data = append(c.data, chunk.Data...)
	}
}

func (c *codec) row(row *Row, version byte) {
	c.numbers(&row.Index, &row.Rate, &row.Scale)
	c.time(&row.Time)
	c.text(&row.Run)
	c.text(&row.Channel)
	if n := c.count(len(row.Values)); c.reading {
		row.Values = make([]float64, n)
	}
	c.numbers(row.Values)
	if version < featuresVersion {
		row.Deviation = "mean" // the recorder knew no other
		return
	}
	c.text(&row.Deviation)
	c.flag(&row.Clipped)
	c.numbers(&row.UnclippedStd)
}

func (c *codec) inputs(channel *string, row *wire.InputRow) {
	c.time(&row.Time)
	c.text(&row.Run)
	c.text(channel)
	if c.texts(&row.Names); c.reading {
		row.Values = make([]float64, len(row.Names))
	}
	c.numbers(row.Values)
}

func (c *codec) mark(mark *wire.Failure) {
	c.flag(&mark.HasIndex)
	c.numbers(&mark.Index)
	c.time(&mark.Time)
	c.text(&mark.Run)
}

func (c *codec) stress(sample *wire.StressSample) {
	c.time(&sample.Time)
	c.numbers(&sample.Value)
}
