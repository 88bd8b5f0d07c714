package ingest

import "testing"

func TestAGapCostsNoMemoryForGood(t *testing.T) {
	s, err := NewStream(StreamConfig{})
	if err != nil {
		t.Fatal(err)
	}
	const frames = 50_000
	data, format := Encode(make([]int16, frames))
	most := 0
	for n := range int64(100) {
		if n >= 10 && n < 30 {
			continue
		}
		if err := s.Push(Chunk{Data: data, Format: format, Index: n * frames, HasIndex: true}, func(Window) {}); err != nil {
			t.Fatal(err)
		}
		most = max(most, s.spare.total)
	}
	if most == 0 || len(s.spare.free) > 0 {
		t.Errorf("%d samples were spare after the gap, and %d still are", most, s.spare.total)
	}
}
