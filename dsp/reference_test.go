package dsp

import (
	"bufio"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"codeberg.org/sbinet/npyio"

	"github.com/labquake/streamd/dsp/internal/kernel"
	"github.com/labquake/streamd/internal/testenv"
)

// onBothPaths runs a test with the vector kernels, if this build and CPU have them, and without.
func onBothPaths(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if kernel.Vectorised() {
		t.Run("vector", test)
	}
	defer kernel.UsePortable()()
	t.Run("portable", test)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func extract(w *Workspace, names []string, s Settings, window []float32) []float64 {
	values := make([]float64, len(names))
	w.Extract(values, must(NewPlan(names, s)), window)
	return values
}

func readWindows(t testing.TB, name string) [][]float32 {
	t.Helper()
	f := must(os.Open(testenv.Shared(t, name)))
	defer f.Close()
	var counts []int16
	if err := npyio.Read(bufio.NewReader(f), &counts); err != nil {
		t.Fatal(err)
	}
	samples := make([]float32, len(counts))
	for i, count := range counts {
		samples[i] = float32(count)
	}
	return slices.Collect(slices.Chunk(samples, WindowSize))
}

// The test windows' expected values are the Python reference's. The training
// windows' are those that the contest winners published.
func TestRealWindows(t *testing.T) {
	type tolerance struct{ absolute, relative float64 }
	tolerances := map[string]tolerance{}
	_, rows := testenv.ReadCSV(t, testenv.Shared(t, "data/lab/tolerances.csv"))
	for _, row := range rows {
		tolerances[row[0]] = tolerance{must(strconv.ParseFloat(row[1], 64)), must(strconv.ParseFloat(row[2], 64))}
	}
	for file, set := range map[string]string{"test_windows": "all", "train_windows": "core"} {
		windows := readWindows(t, "data/lab/"+file+".npy")
		header, table := testenv.ReadCSV(t, testenv.Shared(t, "data/lab/"+file+".expected.csv"))
		names := must(FeatureSet(set))
		first := len(header) - len(names)
		if !slices.Equal(header[first:], names) || len(table) != len(windows) {
			t.Fatalf("%s: %d windows, but %d rows of %v", file, len(windows), len(table), header)
		}
		stride := 1
		if testing.Short() {
			stride = 32
		}
		t.Run(file, func(t *testing.T) {
			onBothPaths(t, func(t *testing.T) {
				w, worst := NewWorkspace(), make([]float64, len(names))
				for i := 0; i < len(windows); i += stride {
					for j, got := range extract(w, names, Settings{}, windows[i]) {
						want, allowed := must(strconv.ParseFloat(table[i][first+j], 64)), tolerances[names[j]]
						used := math.Abs(got-want) / (allowed.absolute + allowed.relative*math.Abs(want))
						if !(used <= 1) {
							t.Errorf("window %d: %s = %v, want %v", i, names[j], got, want)
						}
						worst[j] = max(worst[j], used)
					}
				}
				for j, name := range names {
					t.Logf("%s uses %.3f of its tolerance", name, worst[j])
				}
			})
		})
	}
}
