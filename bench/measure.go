//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/labquake/streamd/internal/testenv"
)

// A side does its work once, and returns the seconds that it took.
type side func() float64

// alternate runs the sides in turn, so that a change in the machine's speed falls on
// all alike, and returns the median of each, divided by the units of work.
func (b *bench) alternate(rounds, units int, sides ...side) []float64 {
	samples := make([][]float64, len(sides))
	for range b.sized(rounds) {
		for i, run := range sides {
			check(b.ctx.Err())
			samples[i] = append(samples[i], b.turn(run)/float64(units))
		}
	}
	medians := make([]float64, len(sides))
	for i := range medians {
		medians[i] = quantile(samples[i], 0.5)
	}
	return medians
}

// turn repeats a side for a second or more, and returns its mean. A shared host's speed
// changes from moment to moment, which a brief side would sample while a long one averages it.
func (b *bench) turn(run side) float64 {
	start, total, runs := time.Now(), run(), 1.0
	for !b.quick && !math.IsNaN(total) && time.Since(start) < time.Second {
		total, runs = total+run(), runs+1
	}
	return total / runs
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(q*float64(len(values))))-1]
}

// onThreads times work in this process: CPU time on one thread, elapsed time on more.
func onThreads(threads int, work func()) side {
	return func() float64 {
		runtime.GC()
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		start, cpu := time.Now(), cpuSeconds(os.Getpid())
		work()
		if threads > 1 {
			return time.Since(start).Seconds()
		}
		return cpuSeconds(os.Getpid()) - cpu
	}
}

// cpuSeconds reads the clock that clock_getcpuclockid(3) names.
func cpuSeconds(pid int) float64 {
	var t unix.Timespec
	check(unix.ClockGettime(int32(^pid<<3|2), &t))
	return float64(t.Nano()) / 1e9
}

// procField returns the value of a key in a file under /proc, or "".
func procField(path, key string) string {
	text, _ := os.ReadFile(path) // the process may have ended
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// peakMB returns the most resident memory that a process has had, or 0 once it has ended.
func peakMB(pid int) float64 {
	kB, _ := strconv.ParseFloat(strings.TrimSuffix(procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), " kB"), 64)
	return kB * 1024 / 1e6
}

// built returns the path of a program, which the go command makes the first time.
func (b *bench) built(name, verb string, args ...string) string {
	path := b.path(name)
	if _, err := os.Stat(path); err != nil {
		command := exec.CommandContext(b.ctx, "go", slices.Concat([]string{verb, "-o", path}, args)...)
		command.Dir, command.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=0")
		execute(command)
	}
	return path
}

func (b *bench) streamd() string { return b.built("streamd", "build", "./cmd/streamd") }

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// command prepares a program to run in the scratch directory, free of the user's settings.
func (b *bench) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir = b.dir
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "STREAMD_") })
	return command
}

// onOneCore times a whole command, from its start to its exit, in CPU seconds.
func (b *bench) onOneCore(program string, args ...string) side {
	return func() float64 {
		command := b.command(program, args...)
		command.Env = append(command.Env, "GOMAXPROCS=1")
		return execute(command).seconds
	}
}

// usage is what a job took: CPU time, unless the job says otherwise, and peak memory.
type usage struct{ seconds, megabytes float64 }

func execute(command *exec.Cmd) (u usage) {
	var log bytes.Buffer
	command.Stderr = &log
	check(command.Start())
	done := make(chan error)
	go func() { done <- command.Wait() }()
	// The peak that wait(2) gives would include the memory of this process.
	for tick := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-tick:
			u.megabytes = max(u.megabytes, peakMB(command.Process.Pid))
		case err := <-done:
			if err != nil {
				check(fmt.Errorf("%s: %w\n%s", command, err, &log))
			}
			u.seconds = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
			return u
		}
	}
}
