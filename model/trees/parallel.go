package trees

import (
	"runtime"
	"sync"
)

// minRowsPerThread is the least number of rows that is worth starting a thread for.
const minRowsPerThread = 8192

// threadCount is the number of threads that share a job.
type threadCount int

func newThreadCount(threads int) threadCount {
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	return threadCount(threads)
}

// parts returns how many threads to use on n items, if each needs minItems or more.
func (t threadCount) parts(n, minItems int) int { return max(1, min(int(t), n/minItems)) }

// span returns the items of one part.
func span(n, parts, part int) (lo, hi int) { return n * part / parts, n * (part + 1) / parts }

// forEachSpan runs work on consecutive spans of n items, in parallel.
func (t threadCount) forEachSpan(n, minItems int, work func(part, lo, hi int)) {
	parts := t.parts(n, minItems)
	if parts == 1 {
		work(0, 0, n)
		return
	}
	// The caller only waits: a goroutine queued behind a busy one starts late.
	var running sync.WaitGroup
	for part := range parts {
		lo, hi := span(n, parts, part)
		running.Go(func() { work(part, lo, hi) })
	}
	running.Wait()
}

// sum adds up two figures over n rows. Its blocks do not depend on the number
// of threads, so neither does its rounding.
func (t threadCount) sum(n int, work func(lo, hi int) (a, b float64)) (a, b float64) {
	const block = 1024
	sums := make([][2]float64, (n+block-1)/block)
	t.forEachSpan(len(sums), minRowsPerThread/block, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			sums[i][0], sums[i][1] = work(i*block, min((i+1)*block, n))
		}
	})
	for _, s := range sums {
		a, b = a+s[0], b+s[1]
	}
	return a, b
}

// mix is the SplitMix64 generator's output at a given step. Drawing by position
// keeps a random choice the same however the work is shared out.
func mix(step uint64) uint64 {
	z := (step + 1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
