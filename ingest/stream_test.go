package ingest

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestDeadTimeIsJoined(t *testing.T) {
	var chunks []Chunk
	for i := range int64(120) {
		chunks = append(chunks, samples(i*4144, i*4144+4096))
	}
	config := StreamConfig{Window: 150_000, Hop: 150_000, JoinGap: 256}
	h := newHarness(config).push(chunks...)
	sameWindows(t, h.windows, expected(config, chunks))
	h.wantStates(t, Warming, Complete, Complete)
	h.wantCounters(t, Counters{Samples: 120 * 4096, Lost: 119 * 48, Joined: 119 * 48})
	if h.Held() != 0 {
		t.Errorf("%d chunks wait for dead time that never comes", h.Held())
	}

	uncounted := newHarness(config).push(with(chunks, func(c *Chunk) { c.HasIndex = false })...)
	uncounted.wantStates(t, Complete, Complete, Complete)
}

func TestJoinGapIsALimit(t *testing.T) {
	for _, c := range []struct {
		joinGap int
		gap     int64
		want    State
	}{{0, 256, Complete}, {0, 257, Gap}, {-1, 1, Gap}, {400, 400, Complete}} {
		h := newHarness(StreamConfig{Window: 1000, JoinGap: c.joinGap}).push(samples(0, 1500), samples(1500+c.gap, 2000)).flush()
		h.wantStates(t, Complete, c.want)
	}
}

func TestLossEmptiesTheWindow(t *testing.T) {
	config := StreamConfig{Window: 150_000, Hop: 150_000, JoinGap: 256}
	chunks := append(blocks(0, 200_000, 10_000), blocks(240_000, 450_000, 10_000)...)
	h := newHarness(config).push(chunks...)
	sameWindows(t, h.windows, expected(config, chunks))
	h.wantStates(t, Complete, Gap, Complete)
	h.wantCounters(t, Counters{Samples: 410_000, Lost: 40_000})
}

func TestOverlapsAndHolesAreCountedExactly(t *testing.T) {
	play([]Chunk{samples(0, 1500), samples(1499, 3000)}).wantCounters(t, Counters{Samples: 3000, Duplicates: 1})
	play([]Chunk{samples(0, 1500), shifted(1499, 3000, 7)}).wantCounters(t, Counters{Samples: 3000, Duplicates: 1})
	play([]Chunk{samples(0, 1500), samples(1501, 3000)}).wantCounters(t, Counters{Samples: 2999, Lost: 1, Joined: 1})
	for _, inner := range []Chunk{samples(200, 300), shifted(200, 300, 7)} {
		h := play([]Chunk{samples(0, 1000), inner, samples(1000, 2000)})
		h.wantCounters(t, Counters{Samples: 2000, Duplicates: 100})
		sameWindows(t, h.windows, play(blocks(0, 2000, 1000)).windows)
	}
}

func TestReorderingWithinTheBound(t *testing.T) {
	for _, size := range []int64{10, 256, 700, 5000} {
		for late := 1; late <= ReorderChunks; late++ {
			for _, position := range []int{0, 1, 5} {
				chunks := blocks(0, 20*size+2000, size)
				want := play(chunks).windows
				moved := chunks[position]
				h := play(slices.Insert(slices.Delete(chunks, position, position+1), position+late, moved))
				sameWindows(t, h.windows, want)
				h.wantCounters(t, Counters{Samples: 20*size + 2000})
			}
		}
	}
}

func TestChunksPastTheBoundAreLostAndNotARestart(t *testing.T) {
	h := play(blocks(0, 500, 500), blocks(1500, 9000, 500), blocks(500, 1500, 500), blocks(9000, 10_000, 500))
	h.wantCounters(t, Counters{Samples: 9000, Lost: 1000, Rejected: 2})
}

func TestOldChunksSentAgainAreNotARestart(t *testing.T) {
	h := play(blocks(0, 5000, 500), blocks(2000, 7000, 500))
	h.wantCounters(t, Counters{Samples: 7000, Duplicates: 3000})
	sameWindows(t, h.windows, play(blocks(0, 7000, 500)).windows)
}

func TestRestartWithNoNewRun(t *testing.T) {
	other := func(from, to int64) (chunks []Chunk) {
		for ; from < to; from += 250 {
			chunks = append(chunks, shifted(from, from+250, 99))
		}
		return chunks
	}
	swapped := other(0, 3000)
	swapped[0], swapped[1] = swapped[1], swapped[0]
	for name, c := range map[string]struct{ before, after []Chunk }{
		"after a long run":        {blocks(0, 10_000, 250), other(0, 3000)},
		"with the same samples":   {blocks(0, 10_000, 250), blocks(0, 3000, 250)},
		"within the first window": {blocks(0, 750, 250), other(0, 3000)},
		"after one chunk":         {blocks(0, 250, 250), other(0, 3000)},
		"reordered":               {blocks(0, 10_000, 250), swapped},
		"its start lost":          {blocks(0, 10_000, 250), other(500, 3000)},
		"its start lost, short":   {blocks(0, 10_000, 250), other(1000, 2000)},
	} {
		t.Run(name, func(t *testing.T) {
			want := play(with(c.before, func(c *Chunk) { c.Run = "a" }), with(c.after, func(c *Chunk) { c.Run = "restart-1" }))
			for i := range want.windows {
				if want.windows[i].Run == "a" {
					want.windows[i].Run = ""
				}
			}
			h := play(c.before, c.after)
			sameWindows(t, h.windows, want.windows)
			h.wantCounters(t, Counters{Samples: want.Counters().Samples, Restarts: 1})
		})
	}
}

func TestAShortRunRestartsAfterALongOne(t *testing.T) {
	long := with(blocks(0, 5000, 500), func(c *Chunk) { c.Run = "a" })
	short := with([]Chunk{shifted(0, 500, 99)}, func(c *Chunk) { c.Run = "b" })
	h := play(long, short, blocks(0, 1000, 500))
	h.wantCounters(t, Counters{Samples: 6500, Restarts: 1})
}

func TestRestartSurvivesAPauseAndKeepsTheRunsName(t *testing.T) {
	named := func(c *Chunk) { c.Run = "a" }
	h := play(with(blocks(0, 5000, 1000), named), with(blocks(0, 1000, 1000), named))
	h.push(with(blocks(1000, 2000, 1000), named)...)
	if w := h.windows[5]; len(h.windows) != 7 || w.Run != "a.restart-1" || !w.NewRun || w.Index != 1000 {
		t.Fatalf("got %d windows, the sixth at %d of run %q", len(h.windows), w.Index, w.Run)
	}
}

func TestNewRunDropsStragglersOfTheOld(t *testing.T) {
	a := with(blocks(0, 2000, 500), func(c *Chunk) { c.Run = "a" })
	b := with(blocks(0, 1000, 500), func(c *Chunk) { c.Run = "b" })
	h := play(a[:3], b[:1], a[3:], b[1:], a)
	h.wantCounters(t, Counters{Samples: 4500, Rejected: 1})
	var runs []string
	for _, w := range h.windows {
		runs = append(runs, w.Run)
	}
	if want := []string{"a", "b", "a", "a"}; !slices.Equal(runs, want) {
		t.Fatalf("runs are %q, want %q", runs, want)
	}
}

func TestWildIndexIsSetAside(t *testing.T) {
	const start = 100_000
	clean := blocks(start, start+20_000, 250)
	want := play(clean).windows
	for _, index := range []int64{0, 5, start + 9000, 1e7, 1e15, MaxIndex} {
		for _, position := range []int{0, 1, 12} {
			if index < start && position < ReorderChunks {
				continue // it cannot be told from a start followed by a gap
			}
			for _, pause := range []bool{false, true} {
				if pause && (position < ReorderChunks || index == start+9000) {
					continue // with nothing to go by, a quiet stream believes what it has
				}
				wild := shifted(0, 250, 3)
				wild.Index = index
				h := newHarness(StreamConfig{Window: 1000}).push(clean[:position]...).push(wild)
				if pause {
					h.flush()
				}
				h.push(clean[position:]...).flush()
				sameWindows(t, h.windows, want)
				h.wantCounters(t, Counters{Samples: 20_000, Rejected: 1})
			}
		}
	}
}

func TestStreamRecoversFromBelievingAWildStart(t *testing.T) {
	h := play(blocks(1e12, 1e12+500, 500)).push(blocks(5000, 15_000, 500)...)
	if len(h.windows) != 10 || h.windows[9].Index != 15_000 || h.windows[9].State != Complete {
		t.Fatalf("got %d windows, want all 10 of the true stream", len(h.windows))
	}
}

func TestStaleChunksDoNotHideARestart(t *testing.T) {
	h := play(blocks(1e12, 1e12+1000, 500))
	for i := range int64(ReorderChunks) {
		h.push(samples((i+1)*1e9, (i+1)*1e9+100))
	}
	h.push(blocks(5000, 15_000, 500)...)
	if c := h.Counters(); c.Restarts != 1 || c.Lost != 0 || h.Index() != 15_000 {
		t.Fatalf("at index %d with %+v", h.Index(), c)
	}
}

func TestHugeJumpEmitsFewWindows(t *testing.T) {
	h := play(blocks(0, 1000, 500), blocks(4e18, 4e18+1000, 500))
	h.wantStates(t, slices.Concat([]State{Complete}, slices.Repeat([]State{Gap}, maxGapWindows), []State{Complete})...)
	h.wantCounters(t, Counters{Samples: 2000, Lost: 4e18 - 1000})
}

func TestOrderedChunksNeverWait(t *testing.T) {
	chunks := with([]Chunk{samples(3000, 4000), samples(9000, 10_000)}, func(c *Chunk) { c.Ordered = true })
	newHarness(StreamConfig{Window: 1000}).push(chunks...).wantStates(t, Complete, Gap, Gap, Gap, Gap, Gap, Complete)

	h := newHarness(StreamConfig{Window: 1000}).push(samples(3000, 4000))
	h.wantStates(t)
	h.push(Chunk{Ordered: true}).wantStates(t, Complete)
}

func TestFutureDateIsSetAside(t *testing.T) {
	chunks := with(blocks(0, 3000, 500), func(c *Chunk) { c.Time, c.Received = noon, noon })
	h := newHarness(StreamConfig{Window: 1000}).push(chunks[:2]...)
	wild := chunks[2]
	wild.Time = time.Date(2211, 1, 1, 0, 0, 0, 0, time.UTC)
	if refusal, ok := errors.AsType[*Error](h.Push(wild, h.emit)); !ok || refusal.Code != CodeFutureTime {
		t.Fatalf("got %v, want %s", refusal, CodeFutureTime)
	}
	h.push(chunks[3:]...).flush().wantStates(t, Complete, Gap, Complete)
	h.wantCounters(t, Counters{Samples: 2500, Lost: 500, Rejected: 1})
}

func TestClockStepIsFollowed(t *testing.T) {
	h := play(with(blocks(0, 3000, 400), func(c *Chunk) {
		c.Rate, c.Time = 1000, noon.Add(time.Duration(c.Index)*time.Millisecond)
		if c.Index >= 1200 {
			c.Time = c.Time.Add(-2 * time.Second)
		}
	}))
	h.wantStates(t, Complete, Complete, Complete)
	for i, want := range []time.Duration{time.Second, 0, time.Second} {
		if got := h.windows[i].Time.Sub(noon); got != want {
			t.Errorf("window %d ends at noon + %v, want %v", i, got, want)
		}
	}
}

func TestRateChangeEmptiesTheWindow(t *testing.T) {
	chunks := blocks(0, 4000, 500)
	for i, rate := range []float64{4e6, 3999999.7, 4e6, 2e6, 2e6, 2e6, 0, 0} {
		chunks[i].Rate = rate
	}
	h := play(chunks)
	h.wantStates(t, Complete, Gap, Complete, Complete)
	for i, want := range []float64{4e6, 2e6, 2e6, 4e6} {
		if h.windows[i].Rate != want {
			t.Errorf("window %d has rate %g, want %g", i, h.windows[i].Rate, want)
		}
	}
}

func TestFormatMayChange(t *testing.T) {
	floats := with(blocks(500, 2000, 500), func(c *Chunk) {
		values := make([]float32, c.Frames())
		c.Decode(values, 0)
		c.Data, c.Format = Encode(values)
	})
	h := play(blocks(0, 1000, 500), floats)
	sameWindows(t, h.windows, play(blocks(0, 2000, 500)).windows)
	h.wantCounters(t, Counters{Samples: 2000, Duplicates: 500})
}

func TestRepeatedNaNIsADuplicate(t *testing.T) {
	c := Chunk{HasIndex: true}
	c.Data, c.Format = Encode([]float64{1, math.NaN(), math.Inf(1)})
	next := c
	next.Index = 3
	play([]Chunk{c, c, next}).wantCounters(t, Counters{Samples: 6, Duplicates: 3})
}

func TestPartialSampleLeavesTheStreamAlive(t *testing.T) {
	h := newHarness(StreamConfig{Window: 1000}).push(samples(0, 500))
	if refusal, ok := errors.AsType[*Error](h.Push(Chunk{Data: make([]byte, 7)}, h.emit)); !ok || refusal.Code != CodePartialSample {
		t.Fatalf("got %v, want %s", refusal, CodePartialSample)
	}
	h.push(samples(500, 1000)).wantStates(t, Complete)
}

func TestBreakAffectsOnlyStreamsWithoutIndex(t *testing.T) {
	for hasIndex, want := range map[bool]State{true: Complete, false: Gap} {
		chunks := with(blocks(0, 2000, 500), func(c *Chunk) { c.HasIndex = hasIndex })
		h := newHarness(StreamConfig{Window: 1000}).push(chunks[0])
		h.Break()
		h.push(chunks[1:]...).wantStates(t, want, Complete)
	}
}

func TestReconfigureKeepsTheRing(t *testing.T) {
	h := newHarness(StreamConfig{Window: 1000}).push(samples(0, 1000))
	if err := h.Reconfigure(StreamConfig{Window: 1000, Hop: 100}); err != nil {
		t.Fatal(err)
	}
	h.push(samples(1000, 1200)).wantStates(t, Complete, Complete, Complete)
	if h.Reconfigure(StreamConfig{Hop: -1}) == nil || h.Reconfigure(StreamConfig{Rate: math.NaN()}) == nil {
		t.Error("a bad setting was taken")
	}
}

func TestWarmStreamDoesNotAllocate(t *testing.T) {
	s, window, c := newHarness(StreamConfig{}).Stream, make([]float32, DefaultWindow), samples(0, 4096)
	emit := func(w Window) { w.CopyTo(window) }
	var base int64
	allocations := testing.AllocsPerRun(200, func() {
		for _, i := range []int64{0, 2, 1, 1, 3} {
			c.Index = (base + i) * 4096
			_ = s.Push(c, emit)
		}
		base += 4
	})
	if allocations != 0 || s.Counters().Samples != base*4096 {
		t.Errorf("%g allocations a round, %+v", allocations, s.Counters())
	}
}

func TestChannelCostsItsRingAndLittleMore(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // a pool outlives one collection
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	chunks, streams := slices.Concat(blocks(0, 65_536, 32_768), blocks(200_000, 900_000, 32_768)), make([]*Stream, 20)
	before := heap()
	for i := range streams {
		streams[i] = newHarness(StreamConfig{}).push(chunks...).Stream
	}
	if each := (heap() - before) / int64(len(streams)); each > 1_300_000 {
		t.Errorf("a stream keeps %d bytes after a gap", each)
	}
	runtime.KeepAlive(streams)
	runtime.KeepAlive(chunks)
}

func BenchmarkPush(b *testing.B) {
	for format := range Float64BE + 1 {
		for name, channels := range map[string][]string{"alone": {"a"}, "of4": {"a", "b", "c", "d"}} {
			b.Run(format.String()+"/"+name, func(b *testing.B) {
				s := newHarness(StreamConfig{}).Stream
				c := Chunk{Data: make([]byte, 4096*format.Size()*len(channels)), Format: format, Channels: channels}.Lane(0)
				for b.Loop() {
					_ = s.Push(c, func(Window) {})
				}
			})
		}
	}
}

func TestScaleMayChangeWithinAWindow(t *testing.T) {
	doubled := with(blocks(500, 1000, 500), func(c *Chunk) { c.Scale = 2 })
	h := newHarness(StreamConfig{Window: 1000, Hop: 1000}).push(append(blocks(0, 500, 500), doubled...)...)
	if len(h.windows) != 1 || len(h.windows[0].Samples) != 1000 {
		t.Fatalf("%d windows, want one whole one", len(h.windows))
	}
	for i, got := range h.windows[0].Samples {
		if want := float32(signal(int64(i))) * float32(1+i/500); got != want {
			t.Fatalf("sample %d is %v, want %v", i, got, want)
		}
	}
}
