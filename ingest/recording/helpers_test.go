package recording

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// contents is all that a reader gave.
type contents struct {
	Info
	samples        []float32 // interleaved
	chunks         []ingest.Chunk
	labels, stress []float64
	extra          []float64 // the first column
	rows           []Row
	marks          []wire.Failure
	readings       []wire.StressSample
	runs           []string
	notes          string
}

func readAll(path string, options Options) (*contents, error) {
	r, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	c := &contents{Info: r.Info()}
	for {
		b, err := r.Next()
		if c.notes = strings.Join(r.Notes(), "\n"); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, err
		}
		c.labels, c.stress = append(c.labels, b.Labels...), append(c.stress, b.Stress...)
		c.rows, c.marks, c.readings = append(c.rows, b.Rows...), append(c.marks, b.Marks...), append(c.readings, b.Readings...)
		if len(b.Extra) > 0 {
			c.extra = append(c.extra, b.Extra[0]...)
		}
		if len(b.Chunk.Data) > 0 {
			c.addChunk(b.Chunk)
		}
	}
}

func (c *contents) addChunk(chunk ingest.Chunk) {
	start, width := len(c.samples), len(chunk.Channels)
	c.samples = append(c.samples, make([]float32, chunk.Frames()*width)...)
	lane := make([]float32, chunk.Frames())
	for i := range width {
		chunk.Lane(i).Decode(lane, 0)
		for j, v := range lane {
			c.samples[start+j*width+i] = v
		}
	}
	if !slices.Contains(c.runs, chunk.Run) {
		c.runs = append(c.runs, chunk.Run)
	}
	chunk.Data = slices.Clone(chunk.Data)
	c.chunks = append(c.chunks, chunk)
}

func mustRead(t *testing.T, path string, options Options) *contents {
	t.Helper()
	c, err := readAll(path, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func save[T string | []byte](t testing.TB, name string, data T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func (c *contents) wantSamples(t *testing.T, want ...float32) {
	t.Helper()
	if !slices.Equal(c.samples, want) {
		t.Errorf("got %d samples %v, want %d: %v", len(c.samples), c.samples[:min(12, len(c.samples))], len(want), want[:min(12, len(want))])
	}
}

func (c *contents) cutOff() bool { return strings.Contains(c.notes, "cut off") }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
