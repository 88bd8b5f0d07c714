package model

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/flate"
)

const manifestFile = "manifest.json"

// Limits on a bundle, well above that of a rig with 64 channels.
const (
	MaxUnpackedBytes = 1 << 30
	MaxFiles         = 65_536
)

// Read unpacks a bundle of the given size.
func Read(r io.ReaderAt, size int64) (*Bundle, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("not a bundle, or a cut-off one: %w", err)
	}
	if err := checkLimits(archive); err != nil {
		return nil, err
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // it is faster than the standard one
	files := make(map[string][]byte, len(archive.File))
	for _, file := range archive.File {
		if files[file.Name], err = unpack(file); err != nil {
			return nil, fmt.Errorf("%q is damaged: %w", file.Name, err)
		}
	}
	text, ok := files[manifestFile]
	if !ok {
		return nil, errors.New("not a bundle: the zip has no " + manifestFile)
	}
	delete(files, manifestFile)
	manifest, err := parseManifest(text)
	if err != nil {
		return nil, err
	}
	return &Bundle{Manifest: manifest, Files: files}, nil
}

// checkLimits can trust the declared sizes: archive/zip fails a file that outgrows its own.
func checkLimits(archive *zip.Reader) error {
	if len(archive.File) > MaxFiles {
		return fmt.Errorf("the bundle holds %d files; the limit is %d", len(archive.File), MaxFiles)
	}
	var room uint64 = MaxUnpackedBytes
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return fmt.Errorf("the bundle unpacks to more than the limit of %d MiB", MaxUnpackedBytes>>20)
		}
		room -= file.UncompressedSize64
	}
	return nil
}

func unpack(file *zip.File) ([]byte, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// ReadFile unpacks the bundle at path.
func ReadFile(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	bundle, err := Read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return bundle, nil
}

// Bytes packs the bundle in the current format. Equal bundles give equal bytes.
func (b *Bundle) Bytes() ([]byte, error) {
	manifest := b.Manifest
	manifest.Format = FormatVersion
	text, err := json.MarshalIndent(manifest, "", " ")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestFile, err)
	}
	files := map[string][]byte{manifestFile: text}
	maps.Copy(files, b.Files)

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}

// WriteFile replaces the file at path in one step, so that a daemon that
// reloads meanwhile sees the old bundle or the new one.
func (b *Bundle) WriteFile(path string) error {
	data, err := b.Bytes()
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".bundle-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(0o644), temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return os.Rename(temp.Name(), path)
}
