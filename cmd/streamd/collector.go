package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// delayCollector puts the first collection off until the heap has 40 MB, unless the user has set
// the pace. The events stay in use, so earlier ones would free little and take a tenth of the time.
var delayCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new(*int), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(1000))
	}
})

// hurryCollector keeps the heap of a long catalogue near what is in use, unless the user has set the pace.
func hurryCollector(events int) {
	const longCatalogue, percent = 250_000, 50
	if events > longCatalogue && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
