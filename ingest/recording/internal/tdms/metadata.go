package tdms

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"
)

// object is the file itself, a group or a channel, as the segments so far have described it.
type object struct {
	path   string
	inList int // the number of the last list of objects that it was in

	hasData   bool
	count     int64   // values in a chunk
	fields    []field // one, or for DAQmx data one for each scaler
	widths    []int64 // of the rows of each DAQmx buffer; nil for other data
	textBytes int64   // in a chunk, if the values are strings

	buffer int   // of the present segment
	offset int64 // of an interleaved channel in its buffer's rows

	length     int64 // values so far
	stored     Type  // of all of those, or zero
	notNumbers bool
}

// field is how a value is stored in a row.
type field struct {
	kind    byte // 'i', 'u' or 'f', as in NumPy; 't' for a timestamp; 0 for other types
	size    int64
	offset  int64
	buffer  int
	bit     int // of a digital line, from 1; otherwise 0
	scaleID uint32
}

// The data types that are not plain numbers.
const (
	typeString    = 0x20
	typeTimestamp = 0x44
)

// dataTypes are the tdsDataType values of a fixed size.
var dataTypes = map[uint32]field{
	0: {}, 1: {kind: 'i', size: 1}, 2: {kind: 'i', size: 2}, 3: {kind: 'i', size: 4}, 4: {kind: 'i', size: 8},
	5: {kind: 'u', size: 1}, 6: {kind: 'u', size: 2}, 7: {kind: 'u', size: 4}, 8: {kind: 'u', size: 8},
	9: {kind: 'f', size: 4}, 10: {kind: 'f', size: 8}, 11: {size: 16},
	0x19: {kind: 'f', size: 4}, 0x1a: {kind: 'f', size: 8}, 0x1b: {size: 16}, // with a unit
	0x21: {kind: 'u', size: 1}, typeTimestamp: {kind: 't', size: 16}, 0x08000c: {size: 8}, 0x10000d: {size: 16},
}

// daqmxTypes gives the tdsDataType of each DAQmx data type. NI's description does not list these;
// they are as the npTDMS project has found them.
var daqmxTypes = map[uint32]uint32{0: 5, 1: 1, 2: 6, 3: 2, 4: 7, 5: 3, 6: 8, 7: 4, 8: 9, 9: 10, math.MaxUint32: typeTimestamp}

// What may stand in place of the length of a raw data index.
const (
	noData         = math.MaxUint32
	sameIndex      = 0
	formatChanging = 0x1269
	digitalLine    = 0x126a // in real files
	digitalLineDoc = 0x1369 // in NI's description
)

func (w *walker) readMetadata(d *decoder, newList bool) error {
	if newList {
		w.list, w.lists = w.list[:0], w.lists+1
	}
	for n := d.uint32(); n > 0 && d.err == nil; n-- {
		path := d.text()
		o := w.objects[string(path)]
		if o == nil {
			o = &object{path: string(path)}
			w.objects[o.path], w.ordered = o, append(w.ordered, o)
			w.keptBytes += len(path)
		}
		if o.inList != w.lists {
			o.inList, w.list = w.lists, append(w.list, o)
		}
		o.readIndex(d)
		w.readProperties(d, o.path)
		if len(w.objects) > MaxObjects || w.keptBytes > MaxMetadataBytes {
			return fmt.Errorf("the file is over the limit of %d groups and channels, or of %d MiB of names and properties", MaxObjects, MaxMetadataBytes>>20)
		}
	}
	return d.err
}

func (o *object) readIndex(d *decoder) {
	kind := d.uint32()
	if o.hasData = kind != noData; kind == noData || kind == sameIndex {
		return
	}
	dataType, dimension, count := d.uint32(), d.uint32(), d.uint64()
	if dimension != 1 || count > math.MaxInt64 {
		d.fail("a channel has %d dimensions and %d values", dimension, count)
	}
	o.count, o.fields, o.widths, o.textBytes = int64(count), o.fields[:0], o.widths[:0:0], 0
	switch f, known := dataTypes[dataType]; {
	case kind == formatChanging || kind == digitalLine || kind == digitalLineDoc:
		o.readScalers(d, kind != formatChanging)
	case dataType == typeString:
		o.fields, o.widths, o.textBytes = append(o.fields, field{}), nil, int64(min(d.uint64(), math.MaxInt64))
		o.count = min(o.count, o.textBytes)
	case known && (f.size > 0 || count == 0):
		o.fields, o.widths = append(o.fields, f), nil
	default:
		d.fail("a channel has the data type %#x, whose size is not known", dataType)
	}
	o.notNumbers = o.notNumbers || count > 0 && slices.ContainsFunc(o.fields, func(f field) bool { return f.kind == 0 })
}

// readScalers reads where DAQmx has put a channel's raw values.
func (o *object) readScalers(d *decoder, isDigital bool) {
	const maxScalers, maxBuffers = 16, 256
	for n := d.count(maxScalers, "DAQmx scalers"); n > 0; n-- {
		dataType := d.uint32()
		f := dataTypes[daqmxTypes[dataType]]
		if f.size == 0 {
			d.fail("a channel has the DAQmx data type %d, which is not known", dataType)
		}
		f.buffer, f.offset = int(d.uint32()), int64(d.uint32())
		if isDigital {
			f.offset, f.bit = f.offset/8, int(f.offset%8)+1
			d.take(1) // the sample format bitmap
		} else {
			d.take(4)
		}
		f.scaleID = d.uint32()
		o.fields = append(o.fields, f)
	}
	for n := d.count(maxBuffers, "DAQmx buffers"); n > 0; n-- {
		o.widths = append(o.widths, int64(d.uint32()))
	}
	for _, f := range o.fields {
		if f.buffer >= len(o.widths) || f.buffer != o.fields[0].buffer || f.offset+f.size > o.widths[f.buffer] {
			d.fail("a DAQmx scaler lies outside its channel's buffer")
		}
	}
}

// properties are an object's values by name: each a float64, a string or a time.Time.
type properties map[string]any

func (p properties) number(name string) (float64, bool) {
	v, ok := p[name].(float64)
	return v, ok
}

func (p properties) text(name string) string {
	text, _ := p[name].(string)
	return text
}

// usedProperties start the names of the properties that are kept.
var usedProperties = [][]byte{[]byte("wf_"), []byte("NI_Scal"), []byte("NI_Number_Of_Scales"), []byte("unit_string")}

func (w *walker) readProperties(d *decoder, path string) {
	for n := d.uint32(); n > 0 && d.err == nil; n-- {
		name, dataType := d.text(), d.uint32()
		var value []byte
		f, known := dataTypes[dataType]
		switch {
		case dataType == typeString:
			value = d.text()
		case known:
			value = d.take(f.size)
		default:
			d.fail("a property has the data type %#x, whose size is not known", dataType)
		}
		if w.properties == nil || d.err != nil || !slices.ContainsFunc(usedProperties, func(p []byte) bool { return bytes.HasPrefix(name, p) }) {
			continue
		}
		if w.properties[path] == nil {
			w.properties[path] = properties{}
		}
		const overhead = 64 // bytes for an entry of a map
		if old, replaced := w.properties[path][string(name)]; !replaced {
			w.keptBytes += overhead + len(name) + len(value)
		} else if text, ok := old.(string); ok || dataType == typeString {
			w.keptBytes += len(value) - len(text)
		}
		w.properties[path][string(name)] = propertyValue(dataType, value, d.bigEndian)
	}
}

// Epoch is LabVIEW's, in Unix seconds: the start of 1904 in UTC.
const Epoch = -2_082_844_800

// timestamp reads one 128-bit number of 2^-64 seconds since the [Epoch].
func timestamp(data []byte, bigEndian bool) time.Time {
	d := decoder{data: data, bigEndian: bigEndian}
	fraction, seconds := d.uint64(), d.uint64()
	if bigEndian {
		fraction, seconds = seconds, fraction
	}
	nanoseconds, _ := bits.Mul64(fraction, 1e9)
	return time.Unix(int64(seconds)+Epoch, int64(nanoseconds)).UTC()
}

func propertyValue(dataType uint32, data []byte, bigEndian bool) any {
	switch f := dataTypes[dataType]; {
	case dataType == typeString:
		return string(data)
	case dataType == typeTimestamp:
		return timestamp(data, bigEndian)
	case f.kind != 0:
		var v [1]float64
		decode(v[:], data, int(f.size), f, bigEndian)
		return v[0]
	}
	return nil
}

// decoder reads metadata. After an error it gives zeros.
type decoder struct {
	data      []byte
	bigEndian bool
	err       error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.data, d.err = nil, fmt.Errorf(format, args...)
	}
}

// take returns the next bytes, or nil if there are too few.
func (d *decoder) take(n int64) []byte {
	if n > int64(len(d.data)) {
		d.fail("its metadata ends too early")
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) uint32() uint32 {
	switch data := d.take(4); {
	case data == nil:
		return 0
	case d.bigEndian:
		return binary.BigEndian.Uint32(data)
	default:
		return binary.LittleEndian.Uint32(data)
	}
}

func (d *decoder) uint64() uint64 {
	first, second := uint64(d.uint32()), uint64(d.uint32())
	if d.bigEndian {
		return first<<32 | second
	}
	return second<<32 | first
}

// count reads the length of a list that must have from 1 to limit items.
func (d *decoder) count(limit uint32, items string) uint32 {
	n := d.uint32()
	if n < 1 || n > limit {
		d.fail("a channel has %d %s, and from 1 to %d are read", n, items, limit)
		return 0
	}
	return n
}

// text returns a string without any terminating null.
func (d *decoder) text() []byte { return bytes.TrimSuffix(d.take(int64(d.uint32())), []byte{0}) }
