//go:build linux

package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/internal/sim"
	"github.com/labquake/streamd/internal/testenv"
)

const (
	sampleRate       = 4e6
	windowsPerSecond = sampleRate / dsp.WindowSize
	inputWindows     = 96
)

type inputs struct {
	samples     []int16 // whole windows
	catalogPath string  // empty without the real data
}

// loadInputs takes the real data if it is there, and says which it took.
func (b *bench) loadInputs() string {
	b.samples = make([]int16, b.sized(inputWindows)*dsp.WindowSize)
	npy, err := os.ReadFile(sharedPath("data/lab/test_windows.npy"))
	if err != nil {
		b.simulateSamples(len(b.samples))
		return "No real data, so all input is simulated: set STREAMD_SHARED."
	}
	must(binary.Decode(npy[len(npy)-2*inputWindows*dsp.WindowSize:], binary.LittleEndian, b.samples))
	b.catalogPath = must(filepath.Abs(sharedPath("data/catalog/chile_usgs_1970_2019.csv")))
	return "Input: LANL windows and the USGS catalogue of Chile; the training rows are simulated."
}

func (b *bench) simulateSamples(n int) {
	b.samples = make([]int16, n)
	must(sim.NewRig(sim.RigConfig{Seed: 1, Start: 0.6})).Read(b.samples)
}

func (b *bench) windows() (windows [][]float32) {
	return slices.Collect(slices.Chunk(asFloats(b.samples), dsp.WindowSize))
}

func asFloats(samples []int16) []float32 {
	converted := make([]float32, len(samples))
	for i, x := range samples {
		converted[i] = float32(x)
	}
	return converted
}

// write makes a scratch file, and returns its path.
func (b *bench) write(name string, fill func(io.Writer)) string {
	file := must(os.Create(b.path(name)))
	out := bufio.NewWriterSize(file, 1<<20)
	fill(out)
	check(out.Flush()) // it returns the first error of any write
	check(file.Close())
	return file.Name()
}

// writeArrays stores slices of numbers one after another, little-endian.
func (b *bench) writeArrays(name string, arrays ...any) string {
	return b.write(name, func(w io.Writer) {
		for _, array := range arrays {
			check(binary.Write(w, binary.LittleEndian, array))
		}
	})
}

// writeSamples stores the samples as raw int16, so many times over.
func (b *bench) writeSamples(repeats int) string {
	return b.writeArrays(fmt.Sprint("samples", repeats, ".bin"), slices.Repeat([]any{b.samples}, repeats)...)
}

// writeContestCSV labels samples as the contest's training file does: the time to
// failure falls by 1.1 ns a row, and by a millisecond after each block of 4,096.
func writeContestCSV(w io.Writer, samples []int16) {
	fmt.Fprintln(w, "acoustic_data,time_to_failure")
	var line []byte
	for i, x := range samples {
		label := 11.5408 - 1.1e-9*float64(i%4096) - 4096/sampleRate*float64(i/4096)
		line = append(strconv.AppendInt(line[:0], int64(x), 10), ',')
		line = append(strconv.AppendFloat(line, label, 'g', 11, 64), '\n')
		must(w.Write(line))
	}
}

func sharedPath(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("STREAMD_SHARED"), filepath.Join(testenv.Root(), "..", "shared")), name)
}
