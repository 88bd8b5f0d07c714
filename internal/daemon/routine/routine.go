// Package routine runs the daemon's long-lived goroutines.
package routine

import (
	"context"
	"sync"
	"time"
)

// Start runs a function on a goroutine of its own. stop ends its context and waits for it.
func Start(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Repeat calls attempt at once and then at each interval, until ctx ends. Each call is given at most timeout.
func Repeat(ctx context.Context, interval, timeout time.Duration, attempt func(context.Context)) {
	for tick := time.Tick(interval); ; {
		limited, cancel := context.WithTimeout(ctx, timeout)
		attempt(limited)
		cancel()
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
