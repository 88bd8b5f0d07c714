package daemon_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

var soakCycles = flag.Int("cycles", 0, "run TestLearningSoak for this many cycles")

// A simulated rig sends rows with their stress, in which the failures are found. Every 200 cycles its
// gain and its cycles' length change. It measures the whole process, so it must run alone.
func TestLearningSoak(t *testing.T) {
	if *soakCycles == 0 {
		t.Skip("skipped: give -run LearningSoak -cycles 3000")
	}
	const readings = 10
	dir := t.TempDir()
	conn := startIn(t, dir, labOnly).connect()
	random, row := rand.New(rand.NewPCG(1, 1)), 0
	var heap, goroutines, disk []float64
	for cycle := range *soakCycles {
		stage := float64(cycle / 200 % 3)
		rows := make([]string, int((50+20*stage)*math.Exp(0.1*random.NormFloat64())))
		for i := range rows {
			level := (1 + stage) * math.Exp(float64(i-len(rows))/30+0.1*random.NormFloat64())
			stress := 2 + float64(i)/float64(len(rows)) + 0.002*random.NormFloat64()
			row++
			rows[i] = fmt.Sprintf(`{"time":%g,"level":%g,"shear_stress":%g}`, float64(row)/10, level, stress)
		}
		send(t, conn, "streamd.inputs.r.c", []byte("["+strings.Join(rows, ",")+"]"))
		if (cycle+1)%(*soakCycles/readings) == 0 {
			heap, goroutines, disk = append(heap, liveMB()), append(goroutines, float64(runtime.NumGoroutine())), append(disk, sizeMB(dir))
		}
	}

	s := natstest.Ask[wire.Streams](t, conn, "streamd.api.streams", nil).Lab[0]
	t.Logf("%d cycles learned in %.1f simulated hours; recent error %.2f s, the clock's %.2f s\nheap MB: %.1f\ngoroutines: %.0f\ndisk MB: %.1f",
		s.Cycles, float64(row)/36_000, wire.Value(s.RecentError), wire.Value(s.ClockError), heap, goroutines, disk)
	if s.Cycles < *soakCycles*9/10 || !(wire.Value(s.RecentError) < wire.Value(s.ClockError)) {
		t.Error("the rig has stopped learning")
	}
	for name, values := range map[string][]float64{"heap": heap, "goroutines": goroutines, "disk": disk} {
		if before, after := slices.Max(values[:readings/2]), slices.Min(values[readings*3/4:]); after > 1.1*before {
			t.Errorf("%s grew from %.1f to %.1f", name, before, after)
		}
	}
}

func liveMB() float64 {
	runtime.GC()
	runtime.GC() // a pool outlives one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func sizeMB(dir string) (size float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // the server removes files meanwhile
			size += float64(info.Size()) / 1e6
		}
		return nil
	})
	return size
}
