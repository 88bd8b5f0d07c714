package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// Format tags of a WAV file.
const (
	wavInteger    = 1
	wavFloat      = 3
	wavExtensible = 0xfffe // the real tag starts the sub-format
)

func isWAV(_ *Reader, head []byte) bool {
	return len(head) >= 12 && string(head[8:12]) == "WAVE" &&
		slices.Contains([]string{"RIFF", "RIFX", "RF64", "BW64"}, string(head[:4]))
}

type wavHeader struct {
	element
	order    binary.ByteOrder
	channels int
	rate     uint32
	dataSize int64 // from an RF64 file's ds64 chunk
}

// openWAV reads the chunks up to the samples. They keep their stored values, with no scaling to ±1.
func (r *Reader) openWAV() error {
	var head [12]byte
	if err := readFull(r.in, head[:]); err != nil {
		return err
	}
	h := wavHeader{order: binary.LittleEndian}
	if string(head[:4]) == "RIFX" {
		h.order, h.bigEndian = binary.BigEndian, true
	}
	for {
		if err := readFull(r.in, head[:8]); err != nil {
			return err
		}
		name, size := string(head[:4]), int64(h.order.Uint32(head[4:]))
		if name == "data" {
			return r.openWAVData(h, size)
		}
		var buffer [40]byte // as much as is needed of any chunk
		body := buffer[:min(size, int64(len(buffer)))]
		if err := readFull(r.in, body); err != nil {
			return err
		}
		if err := h.readChunk(name, body); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, r.in, size+size%2-int64(len(body))); err != nil {
			return err
		}
	}
}

func (h *wavHeader) readChunk(name string, body []byte) error {
	switch {
	case name != "ds64" && name != "fmt ":
		return nil
	case len(body) < 16:
		return fmt.Errorf("the %q chunk has only %d bytes", name, len(body))
	case name == "ds64":
		h.dataSize = int64(min(h.order.Uint64(body[8:]), math.MaxInt64))
		return nil
	}
	tag := uint32(h.order.Uint16(body))
	if tag == wavExtensible && len(body) >= 28 {
		tag = h.order.Uint32(body[24:])
	}
	h.channels, h.rate = int(h.order.Uint16(body[2:])), h.order.Uint32(body[4:])
	frameSize := int(h.order.Uint16(body[12:]))
	h.size = frameSize / max(h.channels, 1)
	switch {
	case tag == wavFloat:
		h.kind = 'f'
	case tag == wavInteger && h.size == 1:
		h.kind = 'u'
	case tag == wavInteger:
		h.kind = 'i'
	default:
		return fmt.Errorf("the samples are compressed (WAV format %#x): save them as integers or floats", tag)
	}
	if !h.valid() || h.size*h.channels != frameSize {
		return fmt.Errorf("the header gives %d channels in frames of %d bytes, which fits no sample format", h.channels, frameSize)
	}
	return nil
}

func (r *Reader) openWAVData(h wavHeader, size int64) error {
	if h.channels == 0 {
		return errors.New("the samples come before the chunk that gives their format")
	}
	if size == math.MaxUint32 {
		size = h.dataSize
	}
	// A recorder that writes to a pipe, or is killed, never fills in the size. It leaves 0, or a
	// size just under 2 GiB: SoX's is 0x7ffff000, rounded down to whole frames.
	frames, frameSize := int64(unknownLength), int64(h.channels*h.size)
	if placeholder := size > 0x7ffff000-frameSize && size <= 1<<31; size > 0 && !placeholder {
		frames = max(1, size/frameSize)
	}
	r.info.Rate, r.info.RateSource = float64(h.rate), "stated in the header"
	_, err := r.startArray(h.element, h.channels, frames)
	return err
}
