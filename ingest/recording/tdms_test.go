package recording

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/labquake/streamd/internal/testenv"
)

// The values are those that npTDMS reads from these files, which LabVIEW wrote.
func TestRealTDMS(t *testing.T) {
	sum := func(samples []float32) (sum float64) {
		for _, v := range samples {
			sum += float64(v)
		}
		return sum
	}
	raw := mustRead(t, testenv.Shared(t, "data/tdms/raw1.tdms"), Options{})
	if first, last := sum(raw.lane(0)), sum(raw.lane(6)); len(raw.samples) != 7*2000 || raw.Rate != 50e3 || math.Abs(first-129.416486) > 1e-5 || math.Abs(last-9808.326060) > 1e-3 {
		t.Errorf("got %+v, with %d samples and the sums %v and %v", raw.Info, len(raw.samples), first, last)
	}
	digital := mustRead(t, testenv.Shared(t, "data/tdms/Digital_Input.tdms"), Options{})
	if len(digital.Groups) != 3 || len(digital.samples) != 20_000 || digital.Rate != 2000 || sum(digital.samples) != 10_000 {
		t.Errorf("got %+v, with %d samples", digital.Info, len(digital.samples))
	}
	sine := mustRead(t, testenv.Shared(t, "data/tdms/raw_timestamps.tdms"), Options{})
	if len(sine.samples) != 128 || sine.Rate != 1000 || sine.samples[0] != 0 || math.Abs(float64(sine.samples[1])-0.04906767) > 1e-8 {
		t.Errorf("got %+v, with %v", sine.Info, sine.samples)
	}
}

const (
	tocMetadata, tocNewList, tocRaw, tocInterleaved, tocBigEndian, tocDAQmx = 2, 4, 8, 32, 64, 128
	tocWhole                                                                = tocMetadata | tocNewList | tocRaw
)

// tdmsBytes encodes strings with their length, ints as uint32, and anything else as it is.
func tdmsBytes(order binary.ByteOrder, values ...any) (data []byte) {
	for _, v := range values {
		switch v := v.(type) {
		case []any:
			data = append(data, tdmsBytes(order, v...)...)
		case string:
			data = append(append(data, tdmsBytes(order, len(v))...), v...)
		case int:
			data, _ = binary.Append(data, order, uint32(v))
		default:
			data, _ = binary.Append(data, order, v)
		}
	}
	return data
}

func tdmsSegment(toc int, objects []any, raw ...any) []byte {
	var order binary.ByteOrder = binary.LittleEndian
	if toc&tocBigEndian != 0 {
		order = binary.BigEndian
	}
	var metadata []byte
	if toc&tocMetadata != 0 {
		metadata = tdmsBytes(order, len(objects), objects)
	}
	data := tdmsBytes(order, raw...)
	return slices.Concat([]byte("TDSm"), tdmsBytes(binary.LittleEndian, toc), tdmsBytes(order, 4713, uint64(len(metadata)+len(data)), uint64(len(metadata))), metadata, data)
}

// tdmsObject takes each property as a name and a float64, a string or a list of type and value.
func tdmsObject(path string, index any, properties ...any) any {
	object := []any{path, index, len(properties) / 2}
	for pair := range slices.Chunk(properties, 2) {
		switch pair[1].(type) {
		case float64:
			object = append(object, pair[0], 10, pair[1])
		case string:
			object = append(object, pair[0], 0x20, pair[1])
		default:
			object = append(object, pair...)
		}
	}
	return object
}

func tdmsIndex(dataType, count int) any { return []any{20, dataType, 1, uint64(count)} }

// daqmxIndex describes one int16 in the rows of a buffer.
func daqmxIndex(count, buffer, offset int, widths ...any) any {
	return []any{0x1269, -1, 1, uint64(count), 1, 3, buffer, offset, 0, 0, len(widths), widths}
}

// incrementalExample is the example in NI's "TDMS File Format Internal Structure": five segments,
// each of which states only what has changed.
func incrementalExample(t testing.TB) []byte {
	const (
		channel1, channel2 = "13000000 2f2767726f7570272f276368616e6e656c3127", "13000000 2f2767726f7570272f276368616e6e656c3227"
		voltage            = "12000000 2f2767726f7570272f27766f6c7461676527"
		index              = "14000000 03000000 01000000"
	)
	values := func(from, to int) (text string) {
		for v := from; v <= to; v++ {
			text += fmt.Sprintf("%02x000000", v)
		}
		return text
	}
	data, err := hex.DecodeString(strings.ReplaceAll(
		"5444536d 0e000000 69120000 a700000000000000 7700000000000000 02000000"+
			channel1+index+"0300000000000000 01000000 04000000 70726f70 20000000 05000000 76616c6964"+
			channel2+index+"0300000000000000 00000000"+values(1, 6)+values(1, 6)+
			"5444536d 0a000000 69120000 5000000000000000 3800000000000000 01000000"+
			channel1+"00000000 01000000 04000000 70726f70 20000000 05000000 6572726f72"+values(1, 6)+
			"5444536d 0a000000 69120000 5e00000000000000 3200000000000000 01000000"+
			voltage+index+"0500000000000000 00000000"+values(1, 11)+
			"5444536d 0a000000 69120000 bf00000000000000 3300000000000000 01000000"+
			channel2+index+"1b00000000000000 00000000"+values(1, 3)+values(1, 27)+values(7, 11)+
			"5444536d 0e000000 69120000 6100000000000000 4100000000000000 02000000"+
			channel1+"00000000 00000000"+voltage+"00000000 00000000"+values(1, 3)+values(7, 11), " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTDMSIncrementalExample(t *testing.T) {
	path := save(t, "x.tdms", incrementalExample(t))
	channel2 := slices.Repeat([]float32{4, 5, 6}, 4)
	for v := range 27 {
		channel2 = append(channel2, float32(v+1))
	}
	for name, want := range map[string][]float32{
		"channel1": slices.Repeat([]float32{1, 2, 3}, 6), "channel2": channel2, "voltage": slices.Repeat([]float32{7, 8, 9, 10, 11}, 3),
	} {
		mustRead(t, path, Options{Channels: []string{name}}).wantSamples(t, want...)
	}
	if got := mustRead(t, path, Options{Channels: []string{"channel1", "voltage"}}); len(got.samples) != 30 || !strings.Contains(got.notes, `"channel1" has 18`) {
		t.Errorf("%d samples, and the notes %q", len(got.samples), got.notes)
	}
}

// However a writer lays out two channels, they read back the same, and a file that is cut off
// gives their start.
func TestTDMSLayoutsGiveTheSameSamples(t *testing.T) {
	types := map[int]func(int) any{
		1: func(v int) any { return int8(v) }, 2: func(v int) any { return int16(v) }, 3: func(v int) any { return int32(v) },
		4: func(v int) any { return int64(v) }, 9: func(v int) any { return float32(v) }, 10: func(v int) any { return float64(v) },
	}
	rapid.Check(t, func(rt *rapid.T) {
		order := rapid.SampledFrom([]int{0, tocBigEndian}).Draw(rt, "order")
		kinds := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 4, 9, 10}), 2, 2).Draw(rt, "types")
		var file []byte
		var want []float32
		count, n := 0, 0
		for segment := range rapid.IntRange(1, 6).Draw(rt, "segments") {
			toc, objects := order|tocRaw|rapid.SampledFrom([]int{0, tocInterleaved}).Draw(rt, "layout"), []any(nil)
			if segment == 0 || rapid.Bool().Draw(rt, "new index") {
				count = rapid.IntRange(1, 40).Draw(rt, "count")
				toc |= tocMetadata | rapid.SampledFrom([]int{0, tocNewList}).Draw(rt, "list")
				objects = []any{tdmsObject("/'g'/'a'", tdmsIndex(kinds[0], count)), tdmsObject("/'g'/'b'", tdmsIndex(kinds[1], count))}
			}
			var raw []any
			for range rapid.IntRange(1, 3).Draw(rt, "chunks") {
				var second []any
				for range count {
					a, b := sample(n), sample(n+5)
					n, want, raw = n+1, append(want, float32(a), float32(b)), append(raw, types[kinds[0]](a))
					if toc&tocInterleaved != 0 {
						raw = append(raw, types[kinds[1]](b))
					} else {
						second = append(second, types[kinds[1]](b))
					}
				}
				raw = append(raw, second...)
			}
			file = append(file, tdmsSegment(toc, objects, raw...)...)
		}
		both := Options{Channels: []string{"a", "b"}}
		if got, err := readAll(save(t, "x.tdms", file), both); err != nil || !slices.Equal(got.samples, want) || got.notes != "" {
			rt.Fatalf("got %+v, %v; want %v", got, err, want)
		}
		got, err := readAll(save(t, "x.tdms", file[:len(file)-1]), both)
		if n > 2 && (err != nil || !slices.Equal(got.samples, want[:len(want)-2]) || !got.cutOff()) {
			rt.Fatalf("without its last byte: %+v, %v", got, err)
		}
	})
}

func daqmxExample() []byte {
	scales := []any{
		"NI_Scaling_Status", "unscaled", "NI_Number_Of_Scales", []any{7, 3},
		"NI_Scale[1]_Scale_Type", "Polynomial", "NI_Scale[1]_Polynomial_Coefficients_Size", []any{3, 3}, "NI_Scale[1]_Polynomial_Input_Source", []any{7, 0},
		"NI_Scale[1]_Polynomial_Coefficients[0]", 1.0, "NI_Scale[1]_Polynomial_Coefficients[1]", 2.0, "NI_Scale[1]_Polynomial_Coefficients[2]", 0.5,
		"NI_Scale[2]_Scale_Type", "Linear", "NI_Scale[2]_Linear_Slope", 10.0, "NI_Scale[2]_Linear_Y_Intercept", -1.0, "NI_Scale[2]_Linear_Input_Source", []any{7, 1},
	}
	line := []any{0x126a, -1, 1, uint64(2), 1, 0, 1, 17, uint8(0), 0, 2, 4, 3}
	return tdmsSegment(tocWhole|tocInterleaved|tocDAQmx, []any{
		tdmsObject("/'g'/'scaled'", daqmxIndex(2, 0, 2, 4, 3), scales...),
		tdmsObject("/'g'/'heat'", daqmxIndex(2, 0, 0, 4, 3), "NI_Scale[1]_Scale_Type", "Thermocouple"),
		tdmsObject("/'g'/'second card'", daqmxIndex(2, 1, 0, 4, 3)),
		tdmsObject("/'g'/'line'", line),
	}, []int16{9, 2, 9, -4}, int16(5), uint8(0b010), int16(6), uint8(0b101))
}

func TestTDMSRawDAQmxIsScaled(t *testing.T) {
	got := mustRead(t, save(t, "x.tdms", daqmxExample()), Options{})
	got.wantSamples(t, 10*(1+2*2+0.5*4)-1, 5, 1, 10*(1-2*4+0.5*16)-1, 6, 0)
	if heat := got.Columns[1]; heat.Role != LeftOut || !strings.Contains(heat.Note, "Thermocouple") {
		t.Errorf("got %+v", heat)
	}
}

func rigExample(order int) []byte {
	start := []any{uint64(1 << 63), int64(3_855_211_200)} // 2026-03-01T12:00:00.5Z
	if order != 0 {
		slices.Reverse(start)
	}
	return tdmsSegment(tocWhole|order, []any{
		tdmsObject("/", -1, "name", "rig"),
		tdmsObject("/'Dr. T''s log'/'level'", tdmsIndex(10, 1), "wf_increment", 0.1),
		tdmsObject("/'AE'/'remarks'", []any{28, 0x20, 1, uint64(1), uint64(6)}),
		tdmsObject("/'AE'/'PZT 1'", tdmsIndex(2, 3), "wf_increment", 5e-7, "wf_start_time", []any{0x44, start}),
		tdmsObject("/'AE'/'Shear Stress'", tdmsIndex(9, 3), "wf_increment", 5e-7),
		tdmsObject("/'AE'/'LPDisp'", tdmsIndex(9, 3), "wf_increment", 5e-7),
		tdmsObject("/'AE'/'slow'", tdmsIndex(2, 2), "wf_increment", 1e-3),
	}, 7.5, "hi", []int16{4, -2, 7}, []float32{2.5, 2.25, 2}, []float32{0, 0, 0}, []int16{8, 3})
}

func TestTDMSGroupsAndRoles(t *testing.T) {
	for _, order := range []int{0, tocBigEndian} {
		data := rigExample(order)
		path := save(t, "x.tdms", data)
		for _, got := range []*contents{mustRead(t, path, Options{}), mustRead(t, "-", Options{Stdin: bytes.NewReader(pack(data))})} {
			if text := fmt.Sprint(got.Group, got.Channels, got.samples, got.stress, got.Rate); text != "AE[PZT_1] [4 -2 7] [2.5 2.25 2] 2e+06" {
				t.Error(text)
			}
			if at := got.chunks[0].Time; !at.Equal(time.Date(2026, 3, 1, 12, 0, 0, 5e8, time.UTC)) {
				t.Errorf("it starts at %v", at)
			}
		}
		for _, group := range []string{"Dr. T's log", "1"} {
			mustRead(t, path, Options{Group: group}).wantSamples(t, 7.5)
		}
		if slow := mustRead(t, path, Options{Channels: []string{"slow"}}); slow.Rate != 1000 || len(slow.samples) != 2 {
			t.Errorf("got %+v", slow)
		}
		if _, err := readAll(path, Options{Group: "3"}); !errors.Is(err, ErrGroupChoice) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTDMSAfterACrash(t *testing.T) {
	whole := tdmsSegment(tocWhole, []any{tdmsObject("/'g'/'a'", tdmsIndex(2, 2))}, []int16{4, -2})
	unfinished := tdmsSegment(tocRaw, nil, []int16{7, 1, 3})
	copy(unfinished[12:], bytes.Repeat([]byte{0xff}, 8))
	for tail, want := range map[string][]float32{string(unfinished): {4, -2, 7, 1, 3}, string(whole[:40]): {4, -2}, "TD": {4, -2}, string(make([]byte, 99)): {4, -2}} {
		got := mustRead(t, save(t, "x.tdms", string(whole)+tail), Options{})
		if got.wantSamples(t, want...); !got.cutOff() {
			t.Errorf("with the tail %q, the notes are %q", tail, got.notes)
		}
	}
}

func TestBadTDMSNamesTheCause(t *testing.T) {
	channel := func(index any, properties ...any) []byte {
		return tdmsSegment(tocWhole, []any{tdmsObject("/'g'/'a'", index, properties...)}, []int16{1, 2})
	}
	var many []any
	for i := range 100_001 {
		many = append(many, tdmsObject(fmt.Sprintf("/'%d'", i), -1))
	}
	one := tdmsSegment(tocWhole, append(many[:20_000:20_000], tdmsObject("/'g'/'a'", tdmsIndex(1, 1))), int8(1))
	for cause, data := range map[string][]byte{
		"head -c 72":        append(channel(tdmsIndex(2, 2)), strings.Repeat("?", 30)...),
		"data type 0x4f":    channel(tdmsIndex(0x4f, 2)),
		"no possible size":  channel(tdmsIndex(10, math.MaxInt64/2)),
		"ends too early":    tdmsSegment(tocWhole, []any{"/"}),
		"outside its":       channel(daqmxIndex(1, 0, 3, 4)),
		"form a loop":       channel(tdmsIndex(2, 2), "NI_Scale[0]_Scale_Type", "Linear", "NI_Scale[0]_Linear_Slope", 1.0, "NI_Scale[0]_Linear_Y_Intercept", 0.0, "NI_Scale[0]_Linear_Input_Source", 0.0),
		"100000 groups":     tdmsSegment(tocMetadata, many),
		"far more channels": append(one, bytes.Repeat(tdmsSegment(tocRaw, nil, int8(1)), 1000)...),
	} {
		_, err := readAll(save(t, "x.tdms", data), Options{})
		wantError(t, err, "x.tdms", cause)
	}
}

func FuzzTDMS(f *testing.F) {
	for _, data := range [][]byte{incrementalExample(f), daqmxExample(), rigExample(0), rigExample(tocBigEndian), biaxExample("Mech", 6, nil, nil)} {
		f.Add(data)
	}
	f.Fuzz(checkBytes)
}

// After the first batch, samples take other paths: as they are stored, or straight to float32.
func TestLongTDMS(t *testing.T) {
	const count, chunks, inFirst = 15_000, 10, 6
	for _, layout := range []int{0, tocInterleaved, tocBigEndian, tocInterleaved | tocBigEndian} {
		var raw []any
		for chunk := range chunks {
			values := make([]int16, 3*count)
			for i := range values {
				row, channel := i%count, i/count
				if layout&tocInterleaved != 0 {
					row, channel = i/3, i%3
				}
				values[i] = int16(sample(chunk*count + row + channel))
			}
			raw = append(raw, values)
		}
		for _, slope := range []float64{1, 0.5} {
			// A long segment is read in parts, and the short ones after it are read ahead.
			file := tdmsSegment(tocWhole|layout, []any{
				tdmsObject("/'g'", -1, "NI_Scale[0]_Scale_Type", "Linear", "NI_Scale[0]_Linear_Slope", slope, "NI_Scale[0]_Linear_Y_Intercept", 0.0),
				tdmsObject("/'g'/'a'", tdmsIndex(2, count)), tdmsObject("/'g'/'b'", tdmsIndex(2, count)), tdmsObject("/'g'/'c'", tdmsIndex(2, count)),
			}, raw[:inFirst]...)
			for _, chunk := range raw[inFirst:] {
				file = append(file, tdmsSegment(tocRaw|layout, nil, chunk)...)
			}
			path := save(t, "x.tdms", file)
			for _, pick := range []string{"abc", "ca", "b", "bac"} {
				var want []float32
				for row := range count * chunks {
					for _, name := range pick {
						want = append(want, float32(slope*float64(sample(row+int(name-'a')))))
					}
				}
				mustRead(t, path, Options{Channels: strings.Split(pick, "")}).wantSamples(t, want...)
			}
		}
	}
}

func TestTDMSTimestampsGiveTheRate(t *testing.T) {
	var stamps []uint64
	for i := range uint64(4) {
		stamps = append(stamps, i<<62, 3_855_211_200)
	}
	for name, index := range map[string]any{"When": tdmsIndex(0x44, 4), "Time": tdmsIndex(0x10000d, 4)} {
		got := mustRead(t, save(t, "x.tdms", tdmsSegment(tocWhole, []any{tdmsObject("/'g'/'"+name+"'", index), tdmsObject("/'g'/'a'", tdmsIndex(1, 4))}, stamps, []int8{4, -2, 7, 1})), Options{})
		want := map[string]string{"When": "[a] 4 2026-03-01 12:00:00 +0000 UTC", "Time": "[a] 0 0001-01-01 00:00:00 +0000 UTC"}[name] // complex numbers are no times
		if text := fmt.Sprint(got.Channels, got.Rate, got.chunks[0].Time); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
}
