package ingest

import "slices"

// fingerprints records the indices and first samples of a run's latest chunks, to recognise one
// that is sent again after it has left the ring.
type fingerprints struct {
	latest  [64]fingerprint
	count   int
	scratch fingerprint
}

type fingerprint struct {
	index, end int64
	head       [16]float32
}

func (f *fingerprint) take(c *Chunk) {
	*f = fingerprint{index: c.Index, end: c.end()}
	c.Decode(f.head[:min(len(f.head), c.Frames())], 0)
}

func (f *fingerprints) add(c *Chunk) {
	f.latest[f.count%len(f.latest)].take(c)
	f.count++
}

func (f *fingerprints) has(c *Chunk) bool {
	f.scratch.take(c)
	return slices.Contains(f.latest[:], f.scratch)
}
