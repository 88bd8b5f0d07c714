package recording

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/labquake/streamd/ingest"
)

// csvWriter writes a row for each frame.
type csvWriter struct {
	header   []string
	channels [][]float32
	text     []byte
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

func (w *csvWriter) write(out io.Writer, b *Block) error {
	frames := b.Chunk.Frames()
	if frames == 0 {
		return nil
	}
	w.text = w.text[:0]
	switch header := csvHeader(b); {
	case w.header == nil:
		w.header, w.channels = header, make([][]float32, max(1, len(b.Chunk.Channels)))
		w.text = append(w.text, strings.Join(header, ",")+"\n"...)
	case !slices.Equal(header, w.header):
		return errors.New("the blocks of a CSV recording must all have the same columns")
	}
	for i := range w.channels {
		w.channels[i] = slices.Grow(w.channels[i][:0], frames)[:frames]
		b.Chunk.Lane(i).Decode(w.channels[i], 0)
	}
	for i := range frames {
		w.text = w.appendRow(w.text, b, i)
	}
	_, err := out.Write(w.text)
	return err
}

func (w *csvWriter) appendRow(text []byte, b *Block, i int) []byte {
	if hasTimeColumn(&b.Chunk) {
		text = append(appendNanos(text, float64(b.Chunk.Index+int64(i))/b.Chunk.Rate), ',')
	}
	for _, samples := range w.channels {
		if v := samples[i]; v == float32(int32(v)) {
			text = strconv.AppendInt(text, int64(v), 10)
		} else {
			text = strconv.AppendFloat(text, float64(v), 'g', -1, 32)
		}
		text = append(text, ',')
	}
	if b.Labels != nil {
		text = append(appendNanos(text, b.Labels[i]), ',')
	}
	if b.Stress != nil {
		text = append(strconv.AppendFloat(text, b.Stress[i], 'g', -1, 32), ',')
	}
	text[len(text)-1] = '\n'
	return text
}

func appendNanos(text []byte, seconds float64) []byte {
	return strconv.AppendFloat(text, seconds, 'f', 9, 64)
}
