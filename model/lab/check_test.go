package lab_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/labquake/streamd/wire"
)

func TestBadWindowGetsNoNumberAndTheChannelRecovers(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	good := e.windows[1]
	replace := func(from, to int, value float32) []float32 {
		return mapped(good, func(i int, x float32) float32 {
			if from <= i && i < to {
				return value
			}
			return x
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name    string
		samples []float32
		status  wire.Status
		hint    string
	}{
		{"one NaN", replace(70_000, 70_001, float32(math.NaN())), wire.Gap, "NaN"},
		{"one infinity", replace(size-1, size, float32(math.Inf(-1))), wire.Gap, "infinite"},
		{"all zeros", replace(0, size, 0), wire.Flat, "stuck"},
		{"a stuck value", replace(0, size, 517), wire.Flat, "stuck"},
		{"zeros for 3%", replace(9000, 13_500, 0), wire.Flat, "stuck"},
		{"stuck at the converter's limit", replace(0, size, math.MaxInt16), wire.Clipped, "saturated"},
		{"at the limit for a while", replace(9000, 30_000, math.MaxInt16), wire.Clipped, "saturated"},
		{"a saturated converter", amplified(good, 5000, math.MaxInt16), wire.Clipped, "saturated"},
		{"a narrow converter", amplified(good, 1, 12), wire.Clipped, "saturated"},
		{"volts", amplified(good, 10.0/32768, 10), wire.OutOfRange, "Streamd-Scale"},
		{"half the gain", amplified(good, 0.5, 1e9), wire.OutOfRange, "gain"},
		{"20 times the gain", amplified(good, 20, 1e9), wire.OutOfRange, "streamd train lab"},
		{"absurd values", amplified(good, 1e30, math.MaxFloat32), wire.OutOfRange, "Streamd-Format"},
		{"swapped bytes", mapped(good, func(_ int, x float32) float32 {
			return float32(int16(bits.ReverseBytes16(uint16(int16(x)))))
		}), wire.OutOfRange, "byte order"},
		{"volts as floats with swapped bytes", mapped(good, func(_ int, x float32) float32 {
			return math.Float32frombits(bits.ReverseBytes32(math.Float32bits(x * 10 / 32768)))
		}), wire.Clipped, "byte order"},
		{"noise of half a count", mapped(good, func(int, float32) float32 {
			return float32(math.Round(0.5 * random.NormFloat64()))
		}), wire.OutOfRange, "gain"},
		{"white noise of the right size", mapped(good, func(int, float32) float32 {
			return float32(math.Round(4 + 3*random.NormFloat64()))
		}), wire.OutOfRange, "streamd train lab"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t, m, 0)
			before := b.send(e.windows[0])
			for range 2 {
				p := b.send(c.samples)
				if p.Status != c.status || !strings.Contains(p.Hint, c.hint) || b.Status().Status != c.status {
					t.Errorf("status %v with hint %q, want %v with %q", p.Status, p.Hint, c.status, c.hint)
				}
				if p.TTF != nil || p.WindowTTF != nil || p.TreesTTF != nil || p.Imminent != nil {
					t.Errorf("a number was published: %+v", p)
				}
			}
			after := b.send(good)
			if after.Status != wire.OK || after.Hint != "" || math.Abs(*after.TTF-*before.TTF) > 1.5 {
				t.Errorf("%v with %v s after the bad windows, and %v s before it", after.Status, wire.Value(after.TTF), *before.TTF)
			}
		})
	}
}

func TestVoltsWithTheirScaleAreCounts(t *testing.T) {
	m, window := loadModel(t, "lanl"), simulated().windows[0]
	b := newBench(t, m, 0)
	chunk := b.chunk(amplified(window, 1.0/4096, 10))
	chunk.Scale = 4096
	if got, want := wire.Value(b.push(chunk).TTF), *newBench(t, m, 0).send(window).TTF; got != want {
		t.Errorf("%v s, want %v", got, want)
	}
}

func TestSaturatingBurstStillStartsTheCountdown(t *testing.T) {
	m, e := loadModel(t, "lanl"), simulated()
	for name, burst := range map[string][]float32{
		"not clipped":         e.windows[e.burst],
		"12 bits":             amplified(e.windows[e.burst], 1, 2047),
		"8 bits":              amplified(e.windows[e.burst], 1, 127),
		"far beyond training": amplified(e.windows[e.burst], 100, math.MaxInt16),
	} {
		b := newBench(t, m, 0)
		b.send(e.windows[e.burst-2 : e.burst]...)
		first := b.send(burst)
		later := b.send(e.windows[e.burst+1 : e.burst+3]...)
		if got := wire.Value(first.TTF); first.Status != wire.OK || math.Abs(got-0.3) > 0.05 || *first.Imminent < 0.9 {
			t.Fatalf("%s: %v with %v s at the burst", name, first.Status, got)
		}
		if got, want := wire.Value(later.TTF), *first.TTF-0.075; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: %v s two windows later, want %v", name, got, want)
		}
	}
}

func TestAnotherRateIsAMismatch(t *testing.T) {
	b, e := newBench(t, loadModel(t, "lanl"), 0), simulated()
	for i, c := range []struct {
		rate float64
		want wire.Status
	}{{4e6, wire.OK}, {3999999.7, wire.OK}, {2e6, wire.Mismatch}, {2e6, wire.Mismatch}, {4e6, wire.OK}} {
		chunk := b.chunk(e.windows[i])
		chunk.Rate = c.rate
		p := b.push(chunk)
		if p.Status != c.want || (p.TTF == nil) != (c.want == wire.Mismatch) || c.want == wire.Mismatch && !strings.Contains(p.Hint, "2000000") {
			t.Errorf("at %v: %+v, want %v", c.rate, p, c.want)
		}
	}
}
