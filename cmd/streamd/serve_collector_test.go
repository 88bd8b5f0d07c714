package main

import "testing"

func TestGarbageHasAFixedRoomUntilTheHeapIsLarge(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 16 << 20: 100, 32 << 20: 50, 1 << 30: 40} {
		if got := collectorPercent(live); got != want {
			t.Errorf("with %d bytes live, GOGC is %d, want %d", live, got, want)
		}
	}
}
