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
// body, the body, and a CRC-32C of those three. Numbers are little-endian. Nothing is ever
// rewritten, so any prefix of a recording is a recording.
const (
	nativeMagic   = "\x89STREAMD"
	nativeVersion = 1

	recordHead    = 5
	recordTail    = 4
	maxRecordSize = 65 << 20 // over the largest message that NATS allows
)

// The kinds of record.
const (
	kindFeatures = 'N' // the names of the rows' values; if present, the first record
	kindChunk    = 'S'
	kindRow      = 'F'
	kindMark     = 'M'
	kindReading  = 'R'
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

// take returns the next n bytes of a body that is being read.
func (c *codec) take(n int) []byte {
	if n > len(c.data) {
		c.bad, c.data = true, nil
		return make([]byte, 8)
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *codec) uint64(v *uint64) {
	if c.reading {
		*v = binary.LittleEndian.Uint64(c.take(8))
	} else {
		c.data = binary.LittleEndian.AppendUint64(c.data, *v)
	}
}

func (c *codec) count(n int) int {
	if c.reading {
		return int(binary.LittleEndian.Uint16(c.take(2)))
	}
	c.bad = c.bad || n > math.MaxUint16
	c.data = binary.LittleEndian.AppendUint16(c.data, uint16(n))
	return n
}

func (c *codec) int64(v *int64) {
	bits := uint64(*v)
	c.uint64(&bits)
	*v = int64(bits)
}

func (c *codec) float(v *float64) {
	bits := math.Float64bits(*v)
	c.uint64(&bits)
	*v = math.Float64frombits(bits)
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
	c.int64(&seconds)
	c.int64(&nanoseconds)
	*t = time.Unix(seconds, nanoseconds).UTC()
}

func (c *codec) text(s *string) {
	if n := c.count(len(*s)); c.reading {
		*s = string(c.take(n))
	} else {
		c.data = append(c.data, *s...)
	}
}

func list[T any](c *codec, items *[]T, move func(*T)) {
	if n := c.count(len(*items)); c.reading {
		*items = make([]T, min(n, len(c.data)))
		c.bad = c.bad || len(*items) < n
	}
	for i := range *items {
		if item := (*items)[i]; c.reading {
			move(&(*items)[i])
		} else {
			move(&item) // the caller's slice may be shared
		}
	}
}

func (c *codec) chunk(chunk *ingest.Chunk) {
	format := c.count(int(chunk.Format))
	c.bad = c.bad || format > int(ingest.Float64BE)
	chunk.Format = ingest.Format(format)
	c.flag(&chunk.HasIndex)
	c.flag(&chunk.Ordered)
	c.int64(&chunk.Index)
	c.float(&chunk.Rate)
	c.float(&chunk.Scale)
	c.time(&chunk.Time)
	c.time(&chunk.Received)
	c.text(&chunk.Run)
	list(c, &chunk.Channels, c.text)
	if c.reading {
		chunk.Data = c.take(len(c.data))
	} else {
		c.data = append(c.data, chunk.Data...)
	}
}

func (c *codec) row(row *Row) {
	c.int64(&row.Index)
	c.float(&row.Rate)
	c.float(&row.Scale)
	c.time(&row.Time)
	c.text(&row.Run)
	c.text(&row.Channel)
	list(c, &row.Values, c.float)
}

func (c *codec) mark(mark *wire.Failure) {
	c.flag(&mark.HasIndex)
	c.int64(&mark.Index)
	c.time(&mark.Time)
	c.text(&mark.Run)
}

func (c *codec) stress(reading *wire.StressSample) {
	c.time(&reading.Time)
	c.float(&reading.Value)
}
