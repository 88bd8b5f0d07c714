package client

import (
	"cmp"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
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
	// The run before this one, and the index that it reached.
	lastRun  string
	lastEnd  int64
	rate     float64
	rejected int64 // of the stream's count, those already reported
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
	run, end := ch.stream.Run(), ch.stream.Index()
	if err := ch.stream.Push(c, ch.emit); err != nil {
		ch.rejected++
		return c, err
	}
	ch.run, ch.nextIndex, ch.breaks, ch.refused = c.Run, c.Index+int64(c.Frames()), breaks, false
	ch.skipped += skipped
	if ch.rate = cmp.Or(c.Rate, ingest.DefaultRate); run != "" && run != ch.stream.Run() {
		ch.lastRun, ch.lastEnd = run, end
	}
	return c, nil
}

// runOf returns the run of a mark that gives an index and no run.
func (ch *recordedChannel) runOf(index int64) string {
	seconds := func(frames int64) float64 { return float64(frames) / ch.rate }
	reached := ch.stream.Index()
	if ch.lastRun != "" && wire.EndsPreviousRun(seconds(index-reached), seconds(index-ch.lastEnd), seconds(reached)) {
		return ch.lastRun
	}
	return ch.stream.Run()
}
