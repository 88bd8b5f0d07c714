// Package filestore checks and repairs the files of JetStream streams before a server opens them.
//
// A server that finds a damaged message cuts its block file there, which drops up to 8 MB of
// intact messages, and it may say nothing. This package cuts out only what is damaged. It knows
// the file format of the nats-server version in go.mod, and its tests use files that server wrote.
package filestore

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// Stream is the directory of one stream.
type Stream string

// Name returns the stream's name.
func (s Stream) Name() string { return filepath.Base(string(s)) }

func (s Stream) file(path ...string) string { return filepath.Join(string(s), filepath.Join(path...)) }

func (s Stream) blockFile(number int) string { return s.file("msgs", fmt.Sprint(number, ".blk")) }

func (s Stream) indexFile() string { return s.file("msgs", "index.db") }

// readIfPresent returns nil for a file that does not exist.
func readIfPresent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Config returns the stream's settings, or nil if they are missing or damaged.
func (s Stream) Config() (*jetstream.StreamConfig, error) {
	text, textErr := readIfPresent(s.file(server.JetStreamMetaFile))
	sum, sumErr := readIfPresent(s.file(server.JetStreamMetaFileSum))
	if err := errors.Join(textErr, sumErr); err != nil || !bytes.Equal(sum, s.configChecksum(text)) {
		return nil, err
	}
	var config jetstream.StreamConfig
	return &config, json.Unmarshal(text, &config)
}

// SetConfig replaces the stream's settings.
func (s Stream) SetConfig(config jetstream.StreamConfig) error {
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	if err := WriteFile(s.file(server.JetStreamMetaFile), text); err != nil {
		return err
	}
	return WriteFile(s.file(server.JetStreamMetaFileSum), s.configChecksum(text))
}

func (s Stream) configChecksum(text []byte) []byte {
	return hex.AppendEncode(nil, checksum(newHash(s.Name()), text))
}

// blocks returns the numbers of the block files, in order, and their total size.
func (s Stream) blocks() (numbers []int, size int64, err error) {
	entries, err := os.ReadDir(s.file("msgs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for _, entry := range entries {
		digits, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		if number, notNumber := strconv.Atoi(digits); isBlock && notNumber == nil {
			info, err := entry.Info()
			if err != nil {
				return nil, 0, err
			}
			numbers, size = append(numbers, number), size+info.Size()
		}
	}
	slices.Sort(numbers)
	return numbers, size, err
}

// Size returns the bytes in the stream's block files.
func (s Stream) Size() (int64, error) {
	_, size, err := s.blocks()
	return size, err
}

// Damage is one finding of [Stream.Repair].
type Damage struct {
	Description string
	// Bytes are what cannot be read, or nil if messages are simply missing.
	Bytes []byte
}

// Repair reads each block file once, and rewrites those that are damaged, which takes the free
// space of one block. It calls report before each change, and stops if that returns an error.
func (s Stream) Repair(report func(Damage) error) error {
	numbers, _, err := s.blocks()
	if err != nil {
		return err
	}
	index, err := readIfPresent(s.indexFile())
	if err != nil {
		return err
	}
	var buffer bytes.Buffer
	var last uint64
	for i, number := range numbers {
		path := s.blockFile(number)
		if err := readInto(&buffer, path); err != nil {
			return err
		}
		b := readBlock(newHash(fmt.Sprint(s.Name(), "-", number)), buffer.Bytes(), i == len(numbers)-1)
		last = max(last, b.lastSequence)
		if err := s.rewrite(path, b, buffer.Len(), report); err != nil {
			return err
		}
	}
	if indexed := indexedSequence(newHash(s.Name()), index); indexed > last {
		if err := report(Damage{Description: fmt.Sprintf("its messages %d to %d are missing", last+1, indexed)}); err != nil {
			return err
		}
		return os.RemoveAll(s.indexFile())
	}
	return nil
}

func readInto(buffer *bytes.Buffer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer.Reset()
	_, err = buffer.ReadFrom(file)
	return err
}

// rewrite leaves only the intact records in a block file of the given size.
func (s Stream) rewrite(path string, b block, size int, report func(Damage) error) error {
	if len(b.damaged) == 0 {
		if size > 0 && len(b.whole[0]) < size { // the last write was not finished
			return os.Truncate(path, int64(len(b.whole[0])))
		}
		return nil
	}
	unreadable := slices.Concat(b.damaged...)
	description := fmt.Sprintf("%d bytes of its file %s cannot be read", len(unreadable), filepath.Base(path))
	if err := report(Damage{description, unreadable}); err != nil {
		return err
	}
	// Without an index, the server makes a new one from the blocks.
	if err := os.RemoveAll(s.indexFile()); err != nil {
		return err
	}
	return WriteFile(path, slices.Concat(b.whole...))
}

// WriteFile replaces a file so that a crash leaves either the old one or the new one.
func WriteFile(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // it is still there only after a failure
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
