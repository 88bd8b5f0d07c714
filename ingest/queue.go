package ingest

import (
	"slices"
	"sort"
	"sync"
)

// heldChunk is a decoded copy of a chunk that is out of order.
type heldChunk struct {
	Chunk
	samples *[]float32 // the memory of Data, from heldSamples
	arrival int64
}

// heldSamples recycles the memory of held chunks, and frees it once the streams are in order again.
var heldSamples = sync.Pool{New: func() any { return new([]float32) }}

func hold(c *Chunk, arrival int64) heldChunk {
	samples, _ := heldSamples.Get().(*[]float32)
	*samples = slices.Grow((*samples)[:0], c.Frames())[:c.Frames()]
	c.Decode(*samples, 0)
	h := heldChunk{Chunk{Index: c.Index, Rate: c.Rate, Time: c.Time, Received: c.Received}, samples, arrival}
	h.Data, h.Format = Encode(*samples)
	return h
}

// queue is a few held chunks, in order of index.
type queue []heldChunk

func (q *queue) insert(h heldChunk) {
	i := sort.Search(len(*q), func(i int) bool { return (*q)[i].Index > h.Index })
	*q = slices.Insert(*q, i, h)
}

// remove takes out the i-th chunk and recycles its memory.
func (q *queue) remove(i int) {
	heldSamples.Put((*q)[i].samples)
	*q = slices.Delete(*q, i, i+1)
}

// covers reports whether one held chunk has all of c's indices.
func (q queue) covers(c *Chunk) bool {
	return slices.ContainsFunc(q, func(h heldChunk) bool { return h.Index <= c.Index && c.end() <= h.end() })
}

// oldest returns the position of the chunk that has waited longest.
func (q queue) oldest() int {
	oldest := 0
	for i := range q {
		if q[i].arrival < q[oldest].arrival {
			oldest = i
		}
	}
	return oldest
}

// full reports whether the queue is over its bound in samples. One chunk of any size may wait.
func (q queue) full() bool {
	total := 0
	for i := range q {
		total += q[i].Frames()
	}
	return len(q) > 1 && total > ReorderSamples
}

// chained reports whether the second chunk continues the first.
func (q queue) chained(joinGap int64) bool {
	return len(q) > 1 && continues(&q[0].Chunk, &q[1].Chunk, joinGap)
}

func continues(first, second *Chunk, joinGap int64) bool {
	return second.Index > first.Index && second.Index-first.end() <= joinGap && second.end() > first.end()
}
