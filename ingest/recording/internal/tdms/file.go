// Package tdms reads the numeric channels of a TDMS file, as NI's "TDMS File Format Internal
// Structure" describes it.
//
// A file is a series of segments, each of which may change the list of channels, their layout and
// their properties. [Open] reads the metadata of all segments, and a [Reader] walks them again for
// the samples. Memory does not grow with the samples.
package tdms

import (
	"errors"
	"io"
	"math"
	"regexp"
	"strings"
	"time"
)

// Magic starts every segment.
const Magic = "TDSm"

// Limits on a file.
const (
	MaxObjects       = 100_000  // groups and channels
	MaxMetadataBytes = 64 << 20 // in one segment, and in the names and properties that are kept
	MaxScales        = 16       // applied in turn to one channel
	MaxCoefficients  = 32       // of a polynomial scale
	// MaxWaitingSegments is how many segments of other channels may lie before one channel's next samples.
	MaxWaitingSegments = 1 << 20
)

// File is the metadata of a whole file.
type File struct {
	Channels []*Channel // in the order of their first mention
	CutOff   bool       // the file ends inside a segment

	data io.ReaderAt
	size int64
}

// Channel is one array of a group.
type Channel struct {
	Group, Name string
	Length      int64     // values
	Interval    float64   // seconds from one value to the next (wf_increment), or 0
	Start       time.Time // of the first value (wf_start_time and wf_start_offset), or zero
	Unit        string
	IsTime      bool // the values are timestamps, which are read as Unix seconds
	// Unreadable says why the values cannot be read as numbers. It is empty if they can.
	Unreadable string

	// Stored is the type of the values, if the file holds all of them in it, before any scaling.
	Stored Type

	path    string
	scaling scaling
}

// Type is how a number is stored.
type Type struct {
	Kind      byte // 'i', 'u' or 'f', as in NumPy
	Size      int
	BigEndian bool
}

// note counts a stretch of a channel's values, and keeps their type if it is that of all before.
func (o *object) note(e extent) {
	f := o.fields[0]
	if t := (Type{f.kind, int(f.size), e.bigEndian && f.size > 1}); len(o.fields) == 1 && f.bit == 0 && (o.length == 0 || t == o.stored) {
		o.stored = t
	} else {
		o.stored = Type{}
	}
	o.length += e.count * e.chunks
}

// Open reads a file's metadata.
func Open(data io.ReaderAt, size int64) (*File, error) {
	f := &File{data: data, size: size}
	w := newWalker(f, 4<<10)
	w.properties = map[string]properties{}
	for {
		err := w.next(func(o *object, e extent) { o.note(e) })
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	f.CutOff = w.cutOff
	for _, o := range w.ordered {
		if names := splitPath(o.path); len(names) == 2 {
			f.Channels = append(f.Channels, newChannel(o, names[0], names[1], w.properties))
		}
	}
	return f, nil
}

var pathName = regexp.MustCompile(`/'((?:[^']|'')*)'`)

// splitPath returns the names in a path such as /'Group'/'Channel'.
func splitPath(path string) (names []string) {
	for _, match := range pathName.FindAllStringSubmatch(path, 3) {
		names = append(names, strings.ReplaceAll(match[1], "''", "'"))
	}
	return names
}

func newChannel(o *object, group, name string, all map[string]properties) *Channel {
	own := all[o.path]
	c := &Channel{Group: group, Name: name, Length: o.length, Unit: own.text("unit_string"), Stored: o.stored, path: o.path}
	if interval, _ := own.number("wf_increment"); interval > 0 && !math.IsInf(interval, 0) {
		c.Interval = interval
	}
	// LabVIEW leaves the start at its epoch when a waveform has no time.
	if start, ok := own["wf_start_time"].(time.Time); ok && start.Year() > 1970 && start.Year() < 9000 {
		c.Start = start
		if offset, _ := own.number("wf_start_offset"); math.Abs(offset) < 1e9 {
			c.Start = start.Add(time.Duration(offset * 1e9))
		}
	}
	c.IsTime = o.stored.Kind == 't'
	var err error
	c.scaling, err = findScaling(own, all["/'"+strings.ReplaceAll(group, "'", "''")+"'"], all["/"])
	switch {
	case o.length == 0:
		c.Unreadable = "it is empty"
	case o.notNumbers:
		c.Unreadable = "it holds text, or complex or extended numbers"
	case strings.EqualFold(own.text("wf_xunit_string"), "Hz"):
		c.Unreadable = "it holds a spectrum"
	case err != nil:
		c.Unreadable = err.Error()
	}
	return c
}
