//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/labquake/streamd/ingest/recording"
)

const (
	// tdmsBlock is the frames in a TDMS segment: what a 4 MHz rig writes every 5 ms.
	tdmsBlock = 20_000
	// The flags of a TDMS segment.
	tdmsMetadata, tdmsRaw, tdmsInterleaved, tdmsDAQmx = 2 | 4, 8, 32, 128

	lvmHead = "LabVIEW Measurement\t\n***End_of_Header***\t\n\nChannels\t2\nDelta_X\t2.5E-7\t2.5E-7\n***End_of_Header***\nX_Value\ta\tb\tComment\n"
)

// daqmxScale is a converter's calibration, from counts to volts, lowest coefficient first.
var daqmxScale = []float64{1e-3, 3.2e-4, 2e-14, -4e-17}

// readInstruments times LabVIEW's files beside the plain ones that hold the same samples.
func (b *bench) readInstruments() {
	counts := b.samples[:len(b.samples)/(4*tdmsBlock)*4*tdmsBlock]
	volts, doubles := make([]float32, len(counts)), make([]float64, len(counts))
	for i, count := range counts {
		for _, c := range slices.Backward(daqmxScale) {
			doubles[i] = doubles[i]*float64(count) + c
		}
		volts[i] = float32(doubles[i])
	}
	versus := func(work, ours, peer, theirs string, samples int) {
		t := b.alternate(3, samples, readWhole(ours, samples), readWhole(theirs, samples))
		b.compare(work, t[0], peer, t[1])
	}
	binaryPair := func(work string, tdms func(io.Writer), npy func(io.Writer), peer string) {
		versus(work, b.write("rig.tdms", tdms), peer, b.write("rig.npy", npy), len(counts))
	}
	binaryPair("reading TDMS, a sample: one int16 channel", tdmsOf(counts, 1, 0), npyOf(counts, 1, "i2"), "our .npy")
	binaryPair("… two int16 channels", tdmsOf(counts, 2, 0), npyOf(counts, 2, "i2"), "our .npy")
	binaryPair("… two, interleaved", tdmsOf(counts, 2, tdmsInterleaved), npyOf(counts, 2, "i2"), "our .npy")
	binaryPair("… four float32 channels", tdmsOf(volts, 4, 0), npyOf(volts, 4, "f4"), "our .npy")
	binaryPair("… two float64 channels", tdmsOf(doubles, 2, 0), npyOf(doubles, 2, "f8"), "our .npy")
	binaryPair("… two DAQmx channels, scaled to volts", tdmsOf(counts, 2, tdmsInterleaved|tdmsDAQmx), npyOf(volts, 2, "f4"), "our .npy of the volts")

	rows := volts[:len(volts)/8]
	versus("reading .lvm, a sample: two channels and their times",
		b.write("rig.lvm", textOf(lvmHead, rows, true, "\t")), "our CSV", b.write("rig.csv", textOf("time\ta\tb\n", rows, true, "\t")), len(rows))
	versus("… without times",
		b.write("rig.lvm", textOf(lvmHead, rows, false, "\t")), "our CSV", b.write("rig.csv", textOf("a\tb\n", rows, false, "")), len(rows))
}

// readWhole reads a file as every command does: to float32 samples of each channel.
func readWhole(path string, samples int) side {
	decoded := make([]float32, 1<<18)
	return onThreads(1, func() {
		r := must(recording.Open(path, recording.Options{}))
		defer r.Close()
		got := 0
		for block, err := r.Next(); !errors.Is(err, io.EOF); block, err = r.Next() {
			check(err)
			for lane := range block.Chunk.Channels {
				block.Chunk.Lane(lane).Decode(decoded[:block.Chunk.Frames()], 0)
				got += block.Chunk.Frames()
			}
		}
		if got != samples {
			check(fmt.Errorf("read %d samples of %d from %s", got, samples, path))
		}
	})
}

func npyOf[T any](frames []T, channels int, dtype string) func(io.Writer) {
	return func(w io.Writer) {
		header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%d, %d), }", dtype, len(frames)/channels, channels))
		must(w.Write(littleEndian([]byte("\x93NUMPY\x01\x00"), uint16(len(header)), []byte(header), frames)))
	}
}

// textOf writes two channels. lead stands between a row's time, if it has one, and its samples.
func textOf(head string, frames []float32, timed bool, lead string) func(io.Writer) {
	return func(w io.Writer) {
		line := []byte(head)
		for i := 0; i < len(frames); i, line = i+2, line[:0] {
			if timed {
				line = strconv.AppendFloat(line, float64(i/2)/sampleRate, 'f', 8, 64)
			}
			line = strconv.AppendFloat(append(line, lead...), float64(frames[i]), 'f', 6, 64)
			line = strconv.AppendFloat(append(line, '\t'), float64(frames[i+1]), 'f', 6, 64)
			must(w.Write(append(line, '\n')))
		}
	}
}

// tdmsOf writes frames as LabVIEW streams them: only the first segment has metadata.
func tdmsOf[T any](frames []T, channels, layout int) func(io.Writer) {
	return func(w io.Writer) {
		flags, metadata := tdmsMetadata|tdmsRaw|layout, littleEndian(channels)
		for channel := range channels {
			metadata = append(metadata, tdmsChannel(binary.Size(frames[0]), channel, channels, layout&tdmsDAQmx != 0)...)
		}
		for block := range slices.Chunk(frames, tdmsBlock*channels) {
			values := slices.Clone(block)
			for i := 0; layout&tdmsInterleaved == 0 && i < len(block); i++ {
				values[i%channels*tdmsBlock+i/channels] = block[i]
			}
			must(w.Write(littleEndian([]byte("TDSm"), flags, 4713, uint64(len(metadata)+binary.Size(values)), uint64(len(metadata)), metadata, values)))
			flags, metadata = flags&^tdmsMetadata, nil
		}
	}
}

func tdmsChannel(size, channel, channels int, isDAQmx bool) []byte {
	const text, double = 0x20, 10 // the types of properties
	path, interval := fmt.Sprintf("/'rig'/'piezo%d'", channel), littleEndian("wf_increment", double, 1/sampleRate)
	if !isDAQmx {
		dataType := map[int]int{2: 2, 4: 9, 8: double}[size]
		return littleEndian(path, 20, dataType, 1, uint64(tdmsBlock), 1, interval)
	}
	const scaler, int16Type = 0x1269, 3
	object := littleEndian(path, scaler, -1, 1, uint64(tdmsBlock), 1, int16Type, 0, size*channel, 0, 0, 1, size*channels,
		2+len(daqmxScale), interval, "NI_Scale[0]_Scale_Type", text, "Polynomial")
	for i, c := range daqmxScale {
		object = append(object, littleEndian(fmt.Sprintf("NI_Scale[0]_Polynomial_Coefficients[%d]", i), double, c)...)
	}
	return object
}

// littleEndian encodes strings after their length, ints as uint32, and anything else as it is.
func littleEndian(values ...any) (data []byte) {
	for _, v := range values {
		switch v := v.(type) {
		case string:
			data = append(append(data, littleEndian(len(v))...), v...)
		case int:
			data = binary.LittleEndian.AppendUint32(data, uint32(v))
		default:
			data = must(binary.Append(data, binary.LittleEndian, v))
		}
	}
	return data
}
