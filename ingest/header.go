package ingest

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labquake/streamd/wire"
)

// The headers of a chunk. All are optional, and their letter case does not matter.
const (
	HeaderFormat   = "Streamd-Format"
	HeaderIndex    = "Streamd-Index"
	HeaderRun      = "Streamd-Run"
	HeaderRate     = "Streamd-Rate"
	HeaderTime     = "Streamd-Time"
	HeaderScale    = "Streamd-Scale"
	HeaderChannels = "Streamd-Channels"
	HeaderOrdered  = "Streamd-Ordered"

	headerPrefix = "Streamd-"
)

var headerNames = [...]string{HeaderIndex, HeaderRun, HeaderRate, HeaderFormat, HeaderTime, HeaderScale, HeaderChannels, HeaderOrdered}

// Limits on a chunk's headers.
const (
	MaxIndex    = 1 << 62
	MaxChannels = 256 // in one interleaved chunk

	indexRange = "a whole number from 0 to 2^62"
	rateRange  = "a number of samples a second from 1 to 1e12"
	scaleRange = "a number of size 1e-30 to 1e30"
)

func validRate(rate float64) bool   { return rate >= 1 && rate <= 1e12 }
func validScale(scale float64) bool { return math.Abs(scale) >= 1e-30 && math.Abs(scale) <= 1e30 }

// Defaults stand in for the headers that a rig leaves out.
type Defaults struct {
	Format      Format
	Rate, Scale float64
	Channels    []string
}

// ParseChunk reads a message. The chunk shares data. Errors are of type [*Error].
// Headers of other programs are ignored, but a misspelt Streamd- header is refused.
func ParseChunk(header map[string][]string, data []byte, d Defaults, received time.Time) (Chunk, error) {
	c := Chunk{Data: data, Format: d.Format, Rate: d.Rate, Scale: d.Scale, Channels: d.Channels, Received: received}
	var seen [len(headerNames)]bool
	for key, values := range header {
		if len(values) == 0 || len(key) < len(headerPrefix) || !strings.EqualFold(key[:len(headerPrefix)], headerPrefix) {
			continue
		}
		i := slices.IndexFunc(headerNames[:], func(name string) bool { return len(name) == len(key) && strings.EqualFold(name, key) })
		if i < 0 {
			return Chunk{}, refuse(CodeBadHeader, "unknown header %.40q: the headers are %s", key, strings.Join(headerNames[:], ", "))
		}
		if seen[i] || len(values) > 1 {
			return Chunk{}, refuse(CodeBadHeader, "%s is given more than once", headerNames[i])
		}
		seen[i] = true
		if err := c.setHeader(headerNames[i], strings.TrimSpace(values[0])); err != nil {
			return Chunk{}, err
		}
	}
	if err := c.Check(); err != nil {
		return Chunk{}, err
	}
	return c, nil
}

func (c *Chunk) setHeader(name, value string) error {
	var err error
	var want string
	valid := true
	switch name {
	case HeaderFormat:
		c.Format, err = ParseFormat(value)
		return err
	case HeaderChannels:
		c.Channels, err = ParseChannels(value)
		return err
	case HeaderIndex:
		c.Index, err = strconv.ParseInt(value, 10, 64)
		c.HasIndex, want = true, indexRange
	case HeaderRun:
		c.Run = value
		valid, want = wire.ValidRun(value), "printable text of at most 128 bytes"
	case HeaderRate:
		c.Rate, err = strconv.ParseFloat(value, 64)
		valid, want = validRate(c.Rate), rateRange
	case HeaderScale:
		c.Scale, err = strconv.ParseFloat(value, 64)
		valid, want = validScale(c.Scale), scaleRange
	case HeaderTime:
		c.Time, err = time.Parse(time.RFC3339Nano, value)
		want = "an RFC 3339 time with a zone, such as 2026-03-01T12:00:00.25Z"
	case HeaderOrdered:
		c.Ordered, err = strconv.ParseBool(value)
		want = "true or false"
	}
	if err != nil || !valid {
		return refuse(CodeBadHeader, "%s is %.40q: it must be %s", name, value, want)
	}
	return nil
}

// ParseChannels splits a comma-separated list of distinct channel names.
func ParseChannels(list string) ([]string, error) {
	if n := strings.Count(list, ",") + 1; n > MaxChannels {
		return nil, refuse(CodeBadHeader, "%d channels are named: the limit is %d", n, MaxChannels)
	}
	names := strings.Split(list, ",")
	seen := make(map[string]bool, len(names))
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
		if names[i] == "" || seen[names[i]] {
			return nil, refuse(CodeBadHeader, "the channel list %.80q has an empty or repeated name", list)
		}
		seen[names[i]] = true
	}
	return names, nil
}

// Header returns the headers from which [ParseChunk] gives the chunk back. The format is always
// stated, so that no default of the receiver's applies.
func (c Chunk) Header() map[string][]string {
	header := make(map[string][]string, len(headerNames))
	values := make([]string, 0, len(headerNames))
	set := func(name, value string) {
		values = append(values, value)
		header[name] = slices.Clip(values[len(values)-1:])
	}
	set(HeaderFormat, c.Format.String())
	if c.HasIndex {
		set(HeaderIndex, strconv.FormatInt(c.Index, 10))
	}
	if c.Run != "" {
		set(HeaderRun, c.Run)
	}
	if c.Rate != 0 {
		set(HeaderRate, strconv.FormatFloat(c.Rate, 'f', -1, 64))
	}
	if c.Scale != 0 {
		set(HeaderScale, strconv.FormatFloat(c.Scale, 'g', -1, 64))
	}
	if !c.Time.IsZero() {
		set(HeaderTime, c.Time.UTC().Format(time.RFC3339Nano))
	}
	if len(c.Channels) > 0 {
		set(HeaderChannels, strings.Join(c.Channels, ","))
	}
	if c.Ordered {
		set(HeaderOrdered, "true")
	}
	return header
}
