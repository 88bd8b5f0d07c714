package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 64 << 10
	maxElements  = 1 << 56
)

// The header is a Python dictionary with these three keys, in any order.
var (
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([iuf])(\d)['"]`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\dL,\s]*)\)`)
)

type npyHeader struct {
	element
	fortran bool
	shape   []int64
	size    int64 // of the header, in bytes
}

func (r *Reader) openNPY() error {
	h, err := readNPYHeader(r.in)
	if err != nil {
		return err
	}
	shape := slices.DeleteFunc(slices.Clone(h.shape), func(n int64) bool { return n == 1 })
	switch {
	case slices.Contains(shape, 0):
		return errors.New("the array is empty")
	case len(shape) <= 1:
		_, err = r.startArray(h.element, 1, append(shape, 1)[0])
		return err
	case len(shape) == 2 && shape[1] == ingest.DefaultWindow:
		return r.startWindows(h, shape[0])
	case len(shape) == 2 && slices.Min(shape) <= ingest.MaxChannels:
		return r.startChannels(h, shape[0], shape[1])
	}
	return fmt.Errorf("the array has shape %v: it must be (samples,), (samples, channels) or (channels, samples) with up to %d channels, or (windows, %d)",
		h.shape, ingest.MaxChannels, ingest.DefaultWindow)
}

// startWindows reads each row as a run of its own.
func (r *Reader) startWindows(h npyHeader, windows int64) error {
	a, err := r.startArray(h.element, 1, ingest.DefaultWindow)
	if err != nil {
		return err
	}
	a.runs, r.info.Unrelated = windows, true
	if h.fortran {
		a.read = a.readColumns(h.size)
		return r.in.checkSeekable()
	}
	return nil
}

// startChannels takes the longer axis as time.
func (r *Reader) startChannels(h npyHeader, rows, columns int64) error {
	a, err := r.startArray(h.element, int(min(rows, columns)), max(rows, columns))
	if timeFirst := rows >= columns; err == nil && timeFirst == h.fortran {
		a.read = a.readPlanes(h.size)
		return r.in.checkSeekable()
	}
	return err
}

// readNPYHeader does not use npyio, which refuses version 3, panics on a damaged header, and drops
// the last axis of a shape that is not followed by ", }", which the format does not require.
func readNPYHeader(in *input) (npyHeader, error) {
	start, _ := in.Peek(len(npyMagic) + 6) // the version's two bytes, then the header's length
	if len(start) < len(npyMagic)+6 {
		return npyHeader{}, errCutOff
	}
	offset, size := len(start), binary.LittleEndian.Uint32(start[len(npyMagic)+2:])
	if major := start[len(npyMagic)]; major == 1 {
		offset, size = offset-2, size&math.MaxUint16
	} else if major != 2 && major != 3 {
		return npyHeader{}, fmt.Errorf("the file has .npy version %d: versions 1 to 3 are read", major)
	}
	if size > maxNPYHeader {
		return npyHeader{}, fmt.Errorf("the header has %d bytes: the limit is %d", size, maxNPYHeader)
	}
	text := make([]byte, offset+int(size))
	if err := readFull(in, text); err != nil {
		return npyHeader{}, err
	}
	h, err := parseNPYHeader(string(text[offset:]))
	h.size = int64(len(text))
	return h, err
}

func parseNPYHeader(text string) (npyHeader, error) {
	var h npyHeader
	dtype, order, shape := npyType.FindStringSubmatch(text), npyOrder.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if dtype != nil {
		h.element = element{kind: dtype[2][0], size: int(dtype[3][0] - '0'), bigEndian: dtype[1] == ">"}
	}
	if !h.valid() || order == nil || shape == nil {
		return h, fmt.Errorf("the header is %q: save a plain array of integers or floats", delimited.Excerpt(strings.TrimSpace(text)))
	}
	h.fortran = order[1] == "True"
	elements := int64(1)
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil || n > maxElements/elements {
			return h, fmt.Errorf("the shape (%s) is too large for any file", delimited.Excerpt(shape[1]))
		}
		h.shape, elements = append(h.shape, n), elements*max(n, 1)
	}
	return h, nil
}
