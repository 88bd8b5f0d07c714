package recording

import (
	"errors"
	"slices"
	"strings"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/internal/delimited"
)

// csvWriter writes a row for each frame.
type csvWriter struct {
	header   []string
	channels [][]float32
	out      *delimited.Writer
}

func hasTimeColumn(c *ingest.Chunk) bool { return c.Rate != 0 && c.Rate != ingest.DefaultRate }

func csvHeader(b *Block) []string {
	var header []string
	if hasTimeColumn(&b.Chunk) {
		header = append(header, "time")
	}
	if len(b.Chunk.Channels) == 0 {
		header = append(header, "acoustic_data")
	}
	for i, name := range b.Chunk.Channels {
		// A spreadsheet would take a leading minus for a formula.
		header = append(header, token(strings.TrimLeft(token(name, ""), "-"), numberedChannel(i)))
	}
	if b.Labels != nil {
		header = append(header, "time_to_failure")
	}
	if b.Stress != nil {
		header = append(header, "shear_stress")
	}
	return header
}

func (w *csvWriter) write(b *Block) error {
	frames := b.Chunk.Frames()
	if frames == 0 {
		return nil
	}
	switch header := csvHeader(b); {
	case w.header == nil:
		w.header, w.channels = header, make([][]float32, max(1, len(b.Chunk.Channels)))
		w.out.Text(header...).EndRow()
	case !slices.Equal(header, w.header):
		return errors.New("the blocks of a CSV recording must all have the same columns")
	}
	for i := range w.channels {
		w.channels[i] = slices.Grow(w.channels[i][:0], frames)[:frames]
		b.Chunk.Lane(i).Decode(w.channels[i], 0)
	}
	for i := range frames {
		w.writeRow(b, i)
	}
	return w.out.Flush()
}

func (w *csvWriter) writeRow(b *Block, i int) {
	const nanoseconds = 9 // decimals
	if hasTimeColumn(&b.Chunk) {
		w.out.Formatted(float64(b.Chunk.Index+int64(i))/b.Chunk.Rate, 'f', nanoseconds, 64)
	}
	for _, samples := range w.channels {
		if v := samples[i]; v == float32(int32(v)) {
			w.out.Int(int64(v))
		} else {
			w.out.Formatted(float64(v), 'g', -1, 32)
		}
	}
	if b.Labels != nil {
		w.out.Formatted(b.Labels[i], 'f', nanoseconds, 64)
	}
	if b.Stress != nil {
		w.out.Formatted(b.Stress[i], 'g', -1, 32)
	}
	w.out.EndRow()
}
