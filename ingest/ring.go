package ingest

import (
	"slices"
)

// maxSpans covers a window of 150,000 samples cut by dead time every 1,200 samples.
const maxSpans = 128

// span is a stretch of the run that arrived without a gap.
type span struct {
	index, end int64 // in the run
	position   int64 // of its first sample, among all those written to the ring
}

// ring keeps the newest samples, and which indices they had, to tell a repeat from a restart.
type ring struct {
	size int
	// kept is the samples. They stay int16, at half the memory, for as long as that is
	// how they arrive, at one scale. Otherwise they are floats, decoded.
	kept    Chunk
	floats  []float32
	written int64
	spans   [maxSpans]span // the newest is at (count-1) % maxSpans
	count   int
	scratch [2][256]float32
}

// write appends frames from to to of c.
func (r *ring) write(c *Chunk, from, to int) {
	index := c.Index + int64(from)
	if r.count == 0 || r.spans[(r.count-1)%maxSpans].end != index {
		r.spans[r.count%maxSpans] = span{index: index, position: r.written}
		r.count++
	}
	r.spans[(r.count-1)%maxSpans].end = c.Index + int64(to)
	r.makeRoomFor(c)
	for from < to {
		at := int(r.written % int64(r.size))
		n := min(r.size-at, to-from)
		if r.floats != nil {
			c.Decode(r.floats[at:at+n], from)
		} else {
			c.copyInt16(r.kept.Data[2*at:2*(at+n)], from)
		}
		from += n
		r.written += int64(n)
	}
}

// makeRoomFor allocates the ring, or converts it to floats, so that it can hold c's samples.
func (r *ring) makeRoomFor(c *Chunk) {
	if r.kept.Data == nil && c.Format.Size() == 2 {
		r.kept = Chunk{Data: make([]byte, 2*r.size), Format: c.Format, Scale: c.Scale}
	}
	if r.floats != nil || r.kept.Data != nil && c.Format == r.kept.Format && c.Scale == r.kept.Scale {
		return
	}
	r.floats = make([]float32, r.size)
	if r.kept.Data != nil {
		r.kept.Decode(r.floats, 0)
	}
	data, format := Encode(r.floats)
	r.kept = Chunk{Data: data, Format: format}
}

// copyInt16 fills dst with the two-byte samples of the chunk's first channel, from frame from on.
func (c *Chunk) copyInt16(dst []byte, from int) {
	stride := c.FrameSize()
	data := c.Data[from*stride+2*c.lane:]
	if stride == 2 {
		copy(dst, data)
		return
	}
	for i := range len(dst) / 2 {
		*(*[2]byte)(dst[2*i:]) = [2]byte(data[i*stride:])
	}
}

// read fills dst, which is no longer than the ring, from a position among all those written.
func (r *ring) read(dst []float32, position int64) {
	at := int(position % int64(r.size))
	n := min(len(dst), r.size-at)
	r.kept.Decode(dst[:n], at)
	r.kept.Decode(dst[n:], 0)
}

func (r *ring) knownSpans() []span { return r.spans[:min(r.count, maxSpans)] }

// repeats reports whether some of c's indices are still in the ring, and all those have c's values.
func (r *ring) repeats(c *Chunk) bool {
	oldest := r.written - int64(r.size)
	compared := false
	for _, s := range r.knownSpans() {
		from, to := max(c.Index, s.index, s.index+oldest-s.position), min(c.end(), s.end)
		for ; from < to; from += int64(len(r.scratch[0])) {
			n := min(to-from, int64(len(r.scratch[0])))
			got, kept := r.scratch[0][:n], r.scratch[1][:n]
			c.Decode(got, int(from-c.Index))
			r.read(kept, s.position+from-s.index)
			if slices.Compare(got, kept) != 0 { // unlike Equal, it takes NaN as equal to NaN
				return false
			}
			compared = true
		}
	}
	return compared
}

// missed reports whether c lies wholly among indices that are known never to have been written.
func (r *ring) missed(c *Chunk) bool {
	known := r.count <= maxSpans
	for _, s := range r.knownSpans() {
		if s.index < c.end() && c.Index < s.end {
			return false
		}
		known = known || s.end <= c.Index
	}
	return known
}
