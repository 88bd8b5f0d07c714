package network

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/testenv"
	"github.com/labquake/streamd/model/internal/num"
)

func savedNetwork(t testing.TB, c Config, inputs int) (*Network, map[string][]byte) {
	t.Helper()
	n := mustTrainer(t, simulated(1, 8, inputs, 3), c).Network
	files, err := n.Files()
	if err != nil {
		t.Fatal(err)
	}
	return n, files
}

func TestFilesRoundTrip(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, c Config) {
		for _, size := range []int{1, 4} { // the tensor package treats dimensions of one specially
			c.Filters = size
			n, files := savedNetwork(t, c, size)
			loaded, err := Load(files)
			if err != nil {
				t.Fatal(err)
			}
			x := slices.Repeat([]float64{0.4}, loaded.Inputs())
			if got, want := loaded.Predict(new(Scratch), x), n.Predict(new(Scratch), x); got != want || loaded.Architecture() != c.Architecture {
				t.Errorf("the loaded %s predicts %+v, want %+v", loaded.Architecture(), got, want)
			}
		}
	})
}

func TestNumPyReadsAndWritesTheWeights(t *testing.T) {
	python, dir := testenv.Python(t, "numpy"), t.TempDir()
	n, files := savedNetwork(t, DefaultConfig(NN1D), 4)
	args := []string{"-c", "import sys, numpy\nfor f in sys.argv[1:]: numpy.save(f, -numpy.load(f))"}
	for name := range n.weights.tensors {
		args = append(args, filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name := range n.weights.tensors {
		files[name], _ = os.ReadFile(filepath.Join(dir, name))
	}
	negated, err := Load(files)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(negated.weights.values, n.weights.values, func(a, b float32) bool { return a == -b }) {
		t.Error("the weights did not survive NumPy")
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	_, good := savedNetwork(t, DefaultConfig(NN2D), 4)
	replace := func(from, to string) func([]byte) []byte {
		return func(file []byte) []byte { return bytes.Replace(file, []byte(from), []byte(to), 1) }
	}
	lastWeight := func(value float32) func([]byte) []byte {
		return func(file []byte) []byte {
			return binary.LittleEndian.AppendUint32(file[:len(file)-4], math.Float32bits(value))
		}
	}
	const kernel = "conv1_kernel.npy"
	for _, c := range []struct {
		file, want string
		spoil      func([]byte) []byte
	}{
		{kernel, "missing", func([]byte) []byte { return nil }},
		{kernel, "not a whole .npy", func(file []byte) []byte { return file[:20] }},
		{kernel, "65535 bytes of weights", func(file []byte) []byte { return file[:len(file)-1] }},
		{kernel, "65537 bytes of weights", func(file []byte) []byte { return append(file, 0) }},
		{kernel, "little-endian float32", replace("<f4", ">f4")},
		{kernel, "little-endian float32", replace("<f4", "<f8")},
		{kernel, "C order", replace("False", "True ")},
		{kernel, "shape (128, 128)", replace("(128, 128)", "(-28, 128)")},
		{kernel, "shape (128, 128)", replace("(128, 128)}     ", "(9999999999999)}")},
		{kernel, "is NaN", lastWeight(float32(math.NaN()))},
		{kernel, "is 1e+30", lastWeight(1e30)},
		{descriptionFile, "missing", func([]byte) []byte { return nil }},
		{descriptionFile, "unexpected end", func(file []byte) []byte { return file[:20] }},
		{descriptionFile, "version is 2", replace(`"version": 1`, `"version": 2`)},
		{descriptionFile, "4000000000 inputs", replace(`"inputs": 4`, `"inputs": 4000000000`)},
		{descriptionFile, "4 feature ranges for 5", replace(`"inputs": 4`, `"inputs": 5`)},
		{descriptionFile, "-4 filters", replace(`"filters": `, `"filters": -`)},
		{descriptionFile, "impossible statistics", replace(`"variance": `, `"variance": -`)},
	} {
		files := maps.Clone(good)
		files[c.file] = c.spoil(bytes.Clone(good[c.file]))
		if _, err := Load(files); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.file) {
			t.Errorf("got %v, want an error with %q and %q", err, c.file, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	_, good := savedNetwork(f, DefaultConfig(NN2D), 2)
	const weightFile = "conv5x5_bias.npy"
	f.Add(good[descriptionFile], good[weightFile])
	f.Fuzz(func(t *testing.T, description, weights []byte) {
		files := maps.Clone(good)
		files[descriptionFile], files[weightFile] = description, weights
		n, err := Load(files)
		if err != nil {
			return
		}
		if out := n.Predict(new(Scratch), make([]float64, n.Inputs())); !num.Finite(out.TTF + out.TSF + out.Imminent) {
			t.Errorf("an accepted network predicts %+v", out)
		}
	})
}
