package collector

import (
	"testing"
	"time"
)

func TestGarbageHasAFixedRoomUntilTheHeapIsLarge(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 16 << 20: 100, 32 << 20: 50, 1 << 30: 40} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d bytes live, GOGC is %d, want %d", live, got, want)
		}
	}
}

func TestLullIsUsedOnlyWhenTheRoomIsNearlyFullAndFillsSlowly(t *testing.T) {
	for _, c := range []struct {
		liveMiB, garbageMiB uint64
		since               time.Duration
		want                bool
	}{
		{16, 12, time.Second, true},
		{16, 8, time.Second, false},
		{16, 12, 30 * time.Millisecond, false},
		{1000, 12, time.Second, false},
	} {
		before := collection{time.Unix(0, 0), c.liveMiB << 20, 1 << 40}
		if got := before.isNextNearlyDue(before.time.Add(c.since), before.allocated+c.garbageMiB<<20); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
