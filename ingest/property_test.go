package ingest

import (
	"cmp"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/labquake/streamd/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	if err := flag.Set("rapid.checks", "500"); err != nil {
		panic(err)
	}
	m.Run()
}

func drawConfig(t *rapid.T) StreamConfig {
	return StreamConfig{Window: rapid.IntRange(50, 400).Draw(t, "window"), Hop: rapid.IntRange(20, 500).Draw(t, "hop"), JoinGap: 8}
}

// drawChunks cuts a stream at random. With gaps, some are short enough to join and some are not.
func drawChunks(t *rapid.T, gaps bool) []Chunk {
	var chunks []Chunk
	index := rapid.SampledFrom([]int64{0, 0, 777, 5e9}).Draw(t, "start")
	for _, size := range rapid.SliceOfN(rapid.Int64Range(1, 300), 2, 60).Draw(t, "sizes") {
		if gaps && rapid.IntRange(0, 5).Draw(t, "lose") == 5 {
			index += rapid.SampledFrom([]int64{3, 8, 9, 150}).Draw(t, "gap")
		}
		if gaps {
			size += 8 // a chunk that is exactly as long as the rig's dead time cannot be told from it
		}
		chunks = append(chunks, samples(index, index+size))
		index += size
	}
	return chunks
}

// shuffle moves each chunk by at most half of ReorderChunks places.
func shuffle(t *rapid.T, chunks []Chunk) []Chunk {
	keys := map[int64]int{}
	for i, c := range chunks {
		keys[c.Index] = i + rapid.IntRange(0, ReorderChunks/2).Draw(t, "delay")
	}
	return slices.SortedStableFunc(slices.Values(chunks), func(a, b Chunk) int { return cmp.Compare(keys[a.Index], keys[b.Index]) })
}

// repeat sends some chunks again, up to four chunks later. One at index 0 is repeated only
// at once: later, and continued, it would be a restart.
func repeat(t *rapid.T, chunks []Chunk) (all []Chunk, repeated int64) {
	for i, c := range chunks {
		all = append(all, c)
		if back := rapid.IntRange(0, 12).Draw(t, "again"); back <= min(i, 4) && (chunks[i-back].Index > 0 || back == 0 && i == 0) {
			all = append(all, chunks[i-back])
			repeated += int64(chunks[i-back].Frames())
		}
	}
	return all, repeated
}

func TestAnyChunkingGivesTheSpecifiedWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config, chunks := drawConfig(t), drawChunks(t, true)
		sameWindows(t, newHarness(config).push(chunks...).flush().windows, expected(config, chunks))
	})
}

func TestReorderingAndDuplicationChangeNoWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config, chunks := drawConfig(t), drawChunks(t, rapid.Bool().Draw(t, "gaps"))
		sent, repeated := repeat(t, shuffle(t, chunks))
		for _, c := range sent {
			t.Logf("sent [%d, %d)", c.Index, c.end())
		}
		h := newHarness(config).push(sent...).flush()
		sameWindows(t, h.windows, expected(config, chunks))
		if c := h.Counters(); c.Duplicates != repeated || c.Rejected != 0 || c.Samples+c.Lost != chunks[len(chunks)-1].end()-chunks[0].Index {
			t.Fatalf("counters are %+v, with %d repeated", c, repeated)
		}
	})
}

// pushAsPreviewed checks both of Preview's promises, and reports whether it made the second.
func pushAsPreviewed(t failer, h *harness, c Chunk) bool {
	inOrder, endsWindow := h.Preview(c)
	windows := len(h.windows)
	if h.push(c); inOrder && (h.Held() > 0 || endsWindow != (len(h.windows) > windows)) || !inOrder && !endsWindow {
		t.Fatalf("the preview was %t, %t; then %d chunks were held and %d windows emitted", inOrder, endsWindow, h.Held(), len(h.windows)-windows)
	}
	return !endsWindow
}

func TestPreviewSaysWhatPushDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHarness(drawConfig(t))
		sent, _ := repeat(t, shuffle(t, drawChunks(t, true)))
		for _, c := range sent {
			pushAsPreviewed(t, h, c)
		}
	})
	h, quick := newHarness(StreamConfig{Window: 1000}), 0
	for _, c := range blocks(0, 2000, 200) {
		if pushAsPreviewed(t, h, c) {
			quick++
		}
	}
	if quick != 7 {
		t.Errorf("%d chunks were said to end no window, want all but the first and the two that do", quick)
	}
}

// FuzzStream sends chunks at arbitrary places. Whatever they are, the stream must stay within its
// bounds, emit rising indices within a run, and follow a well-behaved sender afterwards.
func FuzzStream(f *testing.F) {
	f.Add([]byte{0, 0, 10, 0, 20, 10, 0, 10, 10, 1, 0, 10, 6, 200, 30})
	f.Fuzz(func(t *testing.T, script []byte) {
		h := newHarness(StreamConfig{Window: 64, Hop: 16, JoinGap: 4})
		for ; len(script) >= 3; script = script[3:] {
			flags, index := script[0], int64(script[1])<<(script[0]&4*10)
			c := shifted(index, index+int64(script[2]), int64(flags&1))
			c.HasIndex, c.Ordered, c.Run = flags&8 == 0, flags&16 != 0, []string{"", "", "a", "b"}[flags>>6]
			if pushAsPreviewed(t, h, c); flags&2 != 0 {
				h.flush()
			}
			if h.Held() > 2*ReorderChunks+1 {
				t.Fatalf("%d chunks are held", h.Held())
			}
		}
		h.push(blocks(3200, 4800, 16)...)
		for i, w := range h.windows[1:] {
			if before := h.windows[i]; !w.NewRun && (w.Index <= before.Index || w.Run != before.Run) {
				t.Fatalf("window %d of %q follows %d of %q", w.Index, w.Run, before.Index, before.Run)
			}
		}
		if last := h.windows[len(h.windows)-1]; h.Index() < 1e6 && h.Index() > 4800 {
			return // the script's chunks without an index ran past these
		} else if last.Index != 4800 || last.State != Complete {
			t.Fatalf("the last window is %d, %v", last.Index, last.State)
		}
	})
}
