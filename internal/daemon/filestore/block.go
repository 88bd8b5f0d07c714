package filestore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"github.com/minio/highwayhash"
)

// A block file is a series of records, as filestore.go of nats-server writes them:
//
//	length (4), sequence (8), time (8), subject length (2), subject,
//	[header length (4), header], payload, checksum (8)
//
// Numbers are little-endian. The checksum covers all but the three lengths.
const (
	fixedBytes    = 22
	checksumBytes = 8
	hasHeaderBit  = 1 << 31
	// sequenceFlags mark an erased message and a deletion.
	sequenceFlags = 3 << 62
	// maxSequence is never reached. It saves computing a checksum at most offsets of damaged bytes.
	maxSequence = 1 << 48
)

// newHash returns the server's checksum for a stream's name, or for "NAME-BLOCK".
func newHash(name string) hash.Hash {
	key := sha256.Sum256([]byte(name))
	h, _ := highwayhash.New64(key[:]) // the key has the right length
	return h
}

func checksum(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// statedLength returns the length that the record at the start of data claims to have.
func statedLength(data []byte) int { return int(binary.LittleEndian.Uint32(data) &^ hasHeaderBit) }

// intact reports whether record is one whole record, whatever its stated length, and returns its sequence.
func intact(h hash.Hash, record []byte) (sequence uint64, ok bool) {
	if len(record) < fixedBytes+checksumBytes {
		return 0, false
	}
	sequence = binary.LittleEndian.Uint64(record[4:]) &^ sequenceFlags
	body, sum := record[fixedBytes:len(record)-checksumBytes], record[len(record)-checksumBytes:]
	subjectLength := int(binary.LittleEndian.Uint16(record[20:]))
	if sequence >= maxSequence || subjectLength > len(body) {
		return 0, false
	}
	subject, rest := body[:subjectLength], body[subjectLength:]
	if binary.LittleEndian.Uint32(record)&hasHeaderBit != 0 {
		if len(rest) < 4 {
			return 0, false
		}
		headerLength := binary.LittleEndian.Uint32(rest)
		rest = rest[4:]
		// The checksum would not show a wrong header length, but a header ends at its first empty line.
		if end := bytes.Index(rest, []byte("\r\n\r\n")); end < 0 || uint32(end+4) != headerLength {
			return 0, false
		}
	}
	return sequence, bytes.Equal(sum, checksum(h, record[4:20], subject, rest))
}

// block is what a block file was found to hold.
type block struct {
	whole        [][]byte // runs of intact records
	damaged      [][]byte // the stretches between them
	lastSequence uint64
}

// readBlock splits a block file. After damage it looks for the next intact record, at every offset.
// In a stream's newest block, a last record that was never finished is left out, and is not damage.
func readBlock(h hash.Hash, data []byte, newest bool) (b block) {
	recordAt := func(offset int) (length int) {
		rest := data[offset:]
		if len(rest) < fixedBytes || statedLength(rest) > len(rest) {
			return 0
		}
		sequence, ok := intact(h, rest[:statedLength(rest)])
		if !ok {
			return 0
		}
		b.lastSequence = max(b.lastSequence, sequence)
		return statedLength(rest)
	}
	for offset := 0; offset < len(data); {
		start := offset
		for length := recordAt(offset); length > 0; length = recordAt(offset) {
			offset += length
		}
		b.whole = append(b.whole, data[start:offset])
		for start = offset; offset < len(data) && recordAt(offset) == 0; {
			offset++
		}
		if stretch := data[start:offset]; len(stretch) > 0 && (!newest || offset < len(data) || !unfinished(h, stretch)) {
			b.damaged = append(b.damaged, stretch)
		}
	}
	return b
}

// unfinished reports whether the end of a file is a write that a crash cut short, and so was never
// acknowledged. A power cut can leave zeros there.
func unfinished(h hash.Hash, tail []byte) bool {
	if _, onlyLengthIsWrong := intact(h, tail); onlyLengthIsWrong {
		return false
	}
	written := bytes.TrimRight(tail, "\x00")
	return len(written) < fixedBytes || statedLength(tail) > len(tail) || statedLength(tail) >= len(written)+checksumBytes
}

// indexedSequence returns the last sequence in a stream's index file, or 0 if that is unreadable.
// The server writes the index now and then, so the stream has reached at least that sequence.
func indexedSequence(h hash.Hash, index []byte) (sequence uint64) {
	const headerBytes = 2
	end := len(index) - checksumBytes
	if end < headerBytes || !bytes.Equal(index[end:], checksum(h, index[:end])) {
		return 0
	}
	numbers := bytes.NewReader(index[headerBytes:end])
	for range 5 { // messages, bytes, first sequence, first time, last sequence
		sequence, _ = binary.ReadUvarint(numbers) // the checksum has shown that they are there
	}
	return sequence
}
