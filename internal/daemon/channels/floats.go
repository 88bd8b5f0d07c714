package channels

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// probeBytes of a chunk are enough to tell floats from integers.
const probeBytes = 2048

// explainFloats gives the true cause for a window that seems saturated or strange only because
// its chunk holds floats, which were read as 16-bit integers.
func explainFloats(p *wire.LabPrediction, chunk *ingest.Chunk) {
	if chunk.Format != ingest.Int16LE || p.Status != wire.Clipped && p.Status != wire.OutOfRange {
		return
	}
	if format := floatFormat(chunk.Data); format != "" {
		p.Envelope = wire.NewEnvelope(p.Time, wire.Mismatch)
		p.Hint = fmt.Sprintf("The samples are read as int16le, but look like floats. Send the header %s: %s, or set the rig's format.", ingest.HeaderFormat, format)
	}
}

// floatFormat returns the format of little-endian floats that data seems to hold, or "". Each must be zero or of
// an everyday size. Integers that pass for that lie near ±16,000, and then so do their neighbours.
func floatFormat(data []byte) string {
	data = data[:min(len(data), probeBytes)/8*8]
	isEveryday := func(x float64) bool { return x == 0 || math.Abs(x) > 1e-9 && math.Abs(x) < 1e9 }
	single, double, lowWords, distance := true, true, false, 0.0
	for i := 0; i < len(data); i += 8 {
		bits := binary.LittleEndian.Uint64(data[i:])
		low, high := math.Float32frombits(uint32(bits)), math.Float32frombits(uint32(bits>>32))
		single = single && isEveryday(float64(low)) && isEveryday(float64(high))
		double = double && isEveryday(math.Float64frombits(bits))
		lowWords = lowWords || low != 0
		distance += math.Abs(float64(int16(bits>>48)) - float64(int16(bits>>32)))
	}
	switch {
	case distance <= 4096*float64(len(data)/8):
		return ""
	case single && lowWords:
		return "float32le"
	case double:
		return "float64le"
	}
	return ""
}
