package lab

import "github.com/labquake/streamd/ingest"

// Progress returns a number that grows whenever the channel takes a new sample or row.
// Empty chunks and repeated ones leave it as it is.
func (c *Channel) Progress() int64 { return c.stream.Counters().Samples + c.windows }

// HeldBytes returns the memory of the chunks that wait because they came out of order.
func (c *Channel) HeldBytes() int64 { return c.stream.HeldBytes() }

// Shed is Flush for a program that is short of memory. See [ingest.Stream.Shed].
func (c *Channel) Shed(w *Worker) {
	c.stream.Shed(func(window ingest.Window) { c.predict(w, window) })
}
