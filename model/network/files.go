package network

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gorgonia.org/tensor"
)

const (
	descriptionFile = "network.json"
	formatVersion   = 1

	// maxWeight is far above any trained weight, and low enough that no activation can overflow.
	maxWeight = 1e4
)

// description is everything about a network but its weights.
type description struct {
	Version int `json:"version"`
	shape
	scaling
}

// Files returns the network as files by name: network.json, and a float32 .npy file for each
// layer's kernel (inputs by outputs) and bias. No name has a directory.
func (n *Network) Files() (map[string][]byte, error) {
	text, err := json.MarshalIndent(description{formatVersion, n.shape, n.scaling}, "", " ")
	if err != nil {
		return nil, fmt.Errorf("network: %s: %w", descriptionFile, err)
	}
	files := map[string][]byte{descriptionFile: text}
	for name, t := range n.weights.tensors {
		var file bytes.Buffer
		if err := t.WriteNpy(&file); err != nil {
			return nil, fmt.Errorf("network: %s: %w", name, err)
		}
		files[name] = file.Bytes()
	}
	return files, nil
}

// Load reads what Files wrote, and ignores other files. A network that it accepts always predicts finite numbers.
func Load(files map[string][]byte) (*Network, error) {
	d, err := parseDescription(files[descriptionFile])
	if err != nil {
		return nil, fmt.Errorf("network: %s: %w", descriptionFile, err)
	}
	w := newWeights(d.shape)
	for _, name := range slices.Sorted(maps.Keys(w.tensors)) {
		if err := readTensor(w.tensors[name], files[name]); err != nil {
			return nil, fmt.Errorf("network: %s: %w", name, err)
		}
	}
	if err := w.check(); err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	return &Network{d.shape, d.scaling, w}, nil
}

var errMissing = errors.New("the file is missing or empty")

func parseDescription(text []byte) (description, error) {
	var d description
	if len(text) == 0 {
		return d, errMissing
	}
	if err := json.Unmarshal(text, &d); err != nil {
		return d, err
	}
	if d.Version != formatVersion {
		return d, fmt.Errorf("format version is %d: this build reads %d", d.Version, formatVersion)
	}
	if err := d.shape.check(); err != nil {
		return d, err
	}
	return d, d.scaling.check(d.Inputs)
}

func (w *weights) check() error {
	for _, name := range slices.Sorted(maps.Keys(w.tensors)) {
		for i, value := range w.tensors[name].Float32s() {
			if !(math.Abs(float64(value)) <= maxWeight) {
				return fmt.Errorf("%s: weight %d is %v: its absolute value must be at most %v", name, i, value, maxWeight)
			}
		}
	}
	return nil
}

// readTensor accepts only the expected array. The tensor package's reader trusts a header: it
// allocates whatever size is claimed, panics on a negative one, and misreads big-endian data.
func readTensor(dst *tensor.Dense, file []byte) error {
	if len(file) == 0 {
		return errMissing
	}
	rest, ok := bytes.CutPrefix(file, []byte(npyMagic))
	if !ok || len(rest) < 2 || int(binary.LittleEndian.Uint16(rest)) > len(rest)-2 {
		return errors.New("the data is not a whole .npy file of version 1.0")
	}
	headerSize := int(binary.LittleEndian.Uint16(rest))
	header, data := rest[2:][:headerSize], rest[2+headerSize:]
	dims := strings.Trim(fmt.Sprint(dst.Shape()), "()")
	if match := npyHeader.FindSubmatch(header); match == nil || strings.TrimSuffix(string(match[1]), ",") != dims {
		return fmt.Errorf("the header is %.100q: want little-endian float32 in C order, of shape (%s)", bytes.TrimSpace(header), dims)
	}
	if size := 4 * dst.Size(); len(data) != size {
		return fmt.Errorf("%d bytes of weights: want %d", len(data), size)
	}
	_, err := binary.Decode(data, binary.LittleEndian, dst.Float32s())
	return err
}

const npyMagic = "\x93NUMPY\x01\x00"

var npyHeader = regexp.MustCompile(`^\{'descr': '<f4', 'fortran_order': False, 'shape': \(([0-9, ]*)\)(?:, )?\}\s*$`)
