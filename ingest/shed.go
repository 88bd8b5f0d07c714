package ingest

// HeldBytes returns the memory of the chunks that [Stream.Held] counts.
func (s *Stream) HeldBytes() (bytes int64) {
	for _, held := range [...]queue{s.ahead, s.behind} {
		for i := range held {
			bytes += int64(len(held[i].Data))
		}
	}
	return bytes
}

// Shed is [Stream.Flush] for a program that is short of memory. It also rejects the chunks that
// would go on waiting, except for the newest one behind, which may be the start of a new run.
func (s *Stream) Shed(emit func(Window)) {
	s.Flush(emit)
	s.endRun(emit)
	for len(s.behind) > 1 {
		s.discardBehind(s.behind.oldest())
	}
}
