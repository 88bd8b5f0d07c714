package ingest

import "slices"

// held is a decoded copy of a chunk that is out of order.
type held struct {
	Chunk
	samples []float32 // behind Data
	arrival int64
}

// queue is a few held chunks, in order of index.
type queue []held

func (q *queue) insert(h held) {
	i := len(*q)
	for i > 0 && (*q)[i-1].Index > h.Index {
		i--
	}
	*q = slices.Insert(*q, i, h)
}

// remove takes out the i-th chunk and returns its buffer.
func (q *queue) remove(i int) []float32 {
	samples := (*q)[i].samples
	*q = slices.Delete(*q, i, i+1)
	return samples
}

// covers reports whether one held chunk has all of c's indices.
func (q queue) covers(c *Chunk) bool {
	for i := range q {
		if q[i].Index <= c.Index && c.end() <= q[i].end() {
			return true
		}
	}
	return false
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
		total += len(q[i].samples)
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

// maxSpareSamples bounds the memory that a stream keeps for held chunks while it holds none.
const maxSpareSamples = 160_000

// buffers recycles the memory of held chunks.
type buffers struct {
	free  [][]float32
	total int
	idle  int // samples that have come since a chunk was last held
}

func (b *buffers) hold(c *Chunk, arrival int64) held {
	b.idle = 0
	h := held{samples: b.get(c.Frames()), arrival: arrival}
	c.Decode(h.samples, 0)
	h.Chunk = Chunk{Index: c.Index, Rate: c.Rate, Time: c.Time, Received: c.Received}
	h.Data, h.Format = Encode(h.samples)
	return h
}

// age frees the memory once a stream is in order again. One gap would otherwise triple a channel's size for good.
func (b *buffers) age(samples int) {
	if b.idle += samples; b.idle > ReorderSamples {
		*b = buffers{}
	}
}

func (b *buffers) get(n int) []float32 {
	var buffer []float32
	if last := len(b.free) - 1; last >= 0 {
		buffer = b.free[last]
		b.free = slices.Delete(b.free, last, last+1)
		b.total -= cap(buffer)
	}
	return slices.Grow(buffer[:0], n)[:n]
}

func (b *buffers) put(buffer []float32) {
	if b.total+cap(buffer) <= maxSpareSamples {
		b.free = append(b.free, buffer)
		b.total += cap(buffer)
	}
}
