package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// garbageRoom is the bytes of garbage that may build up between collections. Each chunk is garbage
// twice, in the broker and in the client. A collection's work is the daemon's own structures, as
// samples need no scanning, so more channels need no more room.
const garbageRoom = 16 << 20

// paceCollector sets the collector's pace for the rest of the process, unless the user has.
var paceCollector = sync.OnceFunc(func() {
	debug.FreeOSMemory() // loading leaves garbage several times the size of an idle daemon
	if os.Getenv("GOGC") == "" {
		adjustPace(0)
	}
})

// adjustPace replaces the present GOGC, now and after each collection.
func adjustPace(percent int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// A change stops the world, so a small one is not worth making.
	if wanted := collectorPercent(live[0].Value.Uint64()); 10*max(wanted-percent, percent-wanted) > wanted {
		percent = wanted
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), adjustPace, percent)
}

// collectorPercent leaves garbageRoom, or two fifths of a large heap, which may be events that do need scanning.
func collectorPercent(live uint64) int {
	const leastHeap = 4 << 20 // the runtime collects no smaller one
	return int(max(100*garbageRoom/max(live, leastHeap), 40))
}
