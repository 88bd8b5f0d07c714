// Package collector paces Go's garbage collector for a process that serves samples.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// garbageRoom is the bytes of garbage that may build up between collections. Each chunk is garbage
	// twice, in the broker and in the client. A collection's work is the daemon's own structures, as
	// samples need no scanning, so more channels need no more room.
	garbageRoom = 16 << 20
	// lullAfter gives the last prediction the time to leave.
	lullAfter = 2 * time.Millisecond
	// Collections that come closer together than shortestInterval cannot all be fitted between windows.
	shortestInterval = 100 * time.Millisecond
)

var (
	last atomic.Pointer[collection] // nil until Pace has taken charge
	lull *time.Timer
)

// collection is the state of the heap just after one.
type collection struct {
	time            time.Time
	live, allocated uint64 // bytes; allocated counts from the start of the process
}

// Pace sets the collector's pace for the rest of the process, unless the user has.
var Pace = sync.OnceFunc(func() {
	debug.FreeOSMemory() // loading leaves garbage several times the size of an idle daemon
	if os.Getenv("GOGC") == "" {
		lull = time.AfterFunc(time.Hour, collectEarly)
		adjustPace(0)
	}
})

// Idle says that no window waits to be predicted. A collection that is nearly due then runs before the
// next one comes. Left alone, it would be set off by a chunk, and treble the delay of one window in 70.
func Idle() {
	if last.Load() != nil {
		lull.Reset(lullAfter)
	}
}

func collectEarly() {
	if last.Load().isNextNearlyDue(time.Now(), readMetric("/gc/heap/allocs:bytes")) {
		runtime.GC()
	}
}

func (c *collection) isNextNearlyDue(now time.Time, allocated uint64) bool {
	room := c.live * uint64(percentFor(c.live)) / 100
	return now.Sub(c.time) > shortestInterval && allocated-c.allocated > room*2/3
}

// adjustPace replaces the present GOGC, now and after each collection.
func adjustPace(percent int) {
	c := &collection{time.Now(), readMetric("/gc/heap/live:bytes"), readMetric("/gc/heap/allocs:bytes")}
	last.Store(c)
	// A change stops the world, so a small one is not worth making.
	if wanted := percentFor(c.live); 10*max(wanted-percent, percent-wanted) > wanted {
		percent = wanted
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), adjustPace, percent)
}

// percentFor leaves garbageRoom, or two fifths of a large heap, which may be events that do need scanning.
func percentFor(live uint64) int {
	const leastHeap = 4 << 20 // the runtime collects no smaller one
	return int(max(100*garbageRoom/max(live, leastHeap), 40))
}

func readMetric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
