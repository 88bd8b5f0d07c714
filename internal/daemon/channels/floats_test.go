package channels

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
)

func TestFloatsAreToldFromIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	counts := func() float64 { return math.Round(4 + 5*random.NormFloat64()) }
	volts := func() float64 { return 0.05 * random.NormFloat64() }
	integer := func(mean, deviation float64) func() any {
		return func() any { return int16(max(min(mean+deviation*random.NormFloat64(), math.MaxInt16), math.MinInt16)) }
	}
	for name, c := range map[string]struct {
		sample func() any
		want   string
	}{
		"counts as float32": {func() any { return float32(counts()) }, "float32le"},
		"volts as float32":  {func() any { return float32(volts()) }, "float32le"},
		"counts as float64": {func() any { return counts() }, "float64le"},
		"volts as float64":  {func() any { return volts() }, "float64le"},
		"quiet":             {integer(4, 5), ""},
		"saturated":         {integer(0, 40_000), ""},
		"at half scale":     {integer(16_000, 300), ""},
		"zeros":             {integer(0, 0), ""},
	} {
		var data []byte
		for range 2000 {
			data, _ = binary.Append(data, binary.LittleEndian, c.sample())
		}
		if got := floatFormat(data); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
