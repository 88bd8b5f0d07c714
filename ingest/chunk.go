package ingest

import (
	"math"
	"time"
)

// Chunk is a stretch of consecutive frames, a frame being one sample of each channel.
type Chunk struct {
	Data     []byte
	Format   Format
	Channels []string // the interleaved channels; empty for a single unnamed one

	Index    int64 // position of the first frame in the run, if HasIndex
	HasIndex bool  // false: the chunk follows the last one
	Run      string

	// Ordered promises that no earlier chunk is still on its way and that Index is right, so a
	// jump is accepted at once. An empty ordered chunk releases the chunks that are waiting.
	Ordered bool

	Rate     float64   // frames a second; 0: the stream's default
	Scale    float64   // multiplier to the model's unit; 0 means 1
	Time     time.Time // of the first frame; zero: Received
	Received time.Time

	lane, lanes int // set by Lane: Data holds lanes channels, of which this is one
}

// FrameSize returns the bytes of Data that one frame takes.
func (c Chunk) FrameSize() int {
	return c.Format.Size() * max(1, c.lanes, len(c.Channels))
}

// Frames returns the number of samples of each channel.
func (c Chunk) Frames() int { return len(c.Data) / c.FrameSize() }

// Lane returns channel i of an interleaved chunk. It shares c's data.
func (c Chunk) Lane(i int) Chunk {
	if len(c.Channels) > 1 {
		c.lane, c.lanes = i, len(c.Channels)
		c.Channels = c.Channels[i : i+1]
	}
	return c
}

// Compact returns a chunk whose Data holds its own channels only: for a [Chunk.Lane], a copy.
func (c Chunk) Compact() Chunk {
	if c.lanes == 0 {
		return c
	}
	size, stride := c.Format.Size(), c.FrameSize()
	data := make([]byte, 0, c.Frames()*size)
	for at := c.lane * size; at < len(c.Data); at += stride {
		data = append(data, c.Data[at:at+size]...)
	}
	c.Data, c.lane, c.lanes = data, 0, 0
	return c
}

// Slice returns frames from to to (exclusive), with their own index and time. It shares c's data.
func (c Chunk) Slice(from, to int) Chunk {
	size := c.FrameSize()
	c.Data = c.Data[from*size : to*size]
	c.Index += int64(from)
	if !c.Time.IsZero() && c.Rate > 0 {
		c.Time = c.Time.Add(Duration(int64(from), c.Rate))
	}
	return c
}

// Duration returns the time that n frames take at a rate, to the nearest nanosecond and at most
// about 146 years either way.
func Duration(n int64, rate float64) time.Duration {
	const longest = 1 << 62
	return time.Duration(max(-longest, min(longest, math.Round(float64(n)*1e9/rate))))
}

// SameRate reports whether two sample rates agree to 0.1%, as a nominal and a measured one do.
func SameRate(a, b float64) bool { return math.Abs(a-b) <= 1e-3*max(a, b) }

func (c Chunk) end() int64 { return c.Index + int64(c.Frames()) }

// Check returns an [*Error] unless the data is whole frames and every field is within its limits.
func (c Chunk) Check() error {
	switch size := c.FrameSize(); {
	case len(c.Data)%size != 0:
		return refuse(CodePartialSample, "%d bytes is not a whole number of %d-byte frames (%d × %s): send whole samples, or correct %s",
			len(c.Data), size, size/c.Format.Size(), c.Format, HeaderFormat)
	case c.Index < 0 || c.Index > MaxIndex:
		return refuse(CodeBadHeader, "%s is %d: it must be %s", HeaderIndex, c.Index, indexRange)
	case c.Rate != 0 && !validRate(c.Rate):
		return refuse(CodeBadHeader, "%s is %g: it must be %s", HeaderRate, c.Rate, rateRange)
	case c.Scale != 0 && !validScale(c.Scale):
		return refuse(CodeBadHeader, "%s is %g: it must be %s", HeaderScale, c.Scale, scaleRange)
	}
	return nil
}
