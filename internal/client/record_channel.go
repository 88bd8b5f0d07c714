package client

import (
	"cmp"

	"github.com/labquake/streamd/ingest"
)

// recordedChannel follows one channel's chunks, to place those that have no run or no index.
type recordedChannel struct {
	stream    *ingest.Stream
	emit      func(ingest.Window)
	run       string
	nextIndex int64 // where a chunk with no index goes
	breaks    int64 // the inbox's count at the last chunk
	refused   bool  // a chunk has been refused since the last
	skipped   int64 // indices skipped to show a loss of unknown size
	rejected  int64 // of the stream's count, those already reported
}

// push gives a chunk the run and the index that it implies, and hands it to the stream. Loss
// cannot be seen without an index, so after a break or a refusal it skips a window's worth.
func (ch *recordedChannel) push(c ingest.Chunk, breaks int64) (ingest.Chunk, error) {
	c.Run = cmp.Or(c.Run, ch.run)
	var skipped int64
	if !c.HasIndex {
		c.HasIndex, c.Ordered = true, true
		if c.Run == ch.run && ch.nextIndex > 0 {
			if ch.refused || breaks != ch.breaks {
				skipped = ingest.DefaultWindow
			}
			c.Index = ch.nextIndex + skipped
		}
	}
	if err := ch.stream.Push(c, ch.emit); err != nil {
		ch.rejected++
		return c, err
	}
	ch.run, ch.nextIndex, ch.breaks, ch.refused = c.Run, c.Index+int64(c.Frames()), breaks, false
	ch.skipped += skipped
	return c, nil
}
