package recording

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/labquake/streamd/ingest"
)

// A batch of rows is at most batchRows long, and holds at most batchValues.
const (
	batchRows   = 16_384
	batchValues = 1 << 20
)

// csvReader streams a recording with a row for each frame.
type csvReader struct {
	r     *Reader
	table *textTable
	scanner
	err error // to be returned after the batch

	channels      []int // columns
	label, stress int   // columns, or -1
	order         int   // the column of times or of row numbers, or -1
	times         *timeColumn
	base          time.Time // what the values of times count from
	clock         *clock    // nil if order is -1

	cuts      []cut // in the rest of the batch
	delivered int   // rows of the batch
	index     int64
	run       string
	runs      int
	samples   []float32
}

func (r *Reader) startCSV(t *textTable) error {
	if t.width > 2*ingest.MaxChannels {
		return fmt.Errorf("the table has %d columns: a recording has a row for each sample and a column for each of up to %d channels", t.width, ingest.MaxChannels)
	}
	if t.Column("channel") >= 0 && t.Column("value") >= 0 {
		return errors.New("the table names each row's channel: a recording has a column for each channel")
	}
	if t.Column("latitude", "lat") >= 0 && t.Column("mag", "magnitude") >= 0 {
		return ErrCatalog
	}
	c := &csvReader{r: r, table: t, run: r.run, times: t.findTime(), label: t.Column(labelNames...), stress: t.Column(stressNames...)}
	c.prepareColumns()
	if c.readBatch(); c.Row == 0 {
		return c.err
	}
	if err := c.assignRoles(); err != nil {
		return err
	}
	c.follow()
	r.info.HasLabels, r.info.HasStress = c.label >= 0, c.stress >= 0
	r.fill = c.fill
	return nil
}

// prepareColumns sets up the first batch, which reads every column that might be needed.
func (c *csvReader) prepareColumns() {
	t := c.table
	c.scanner = newScanner(t.Delimiter, t.DecimalComma, t.width, min(batchRows, batchValues/t.width))
	c.order = -1
	if c.times != nil {
		c.order = c.times.column
	}
	if c.times == nil || !c.times.text {
		c.base = Epoch
	}
	for column := range t.width {
		if column == c.order || column == c.label || column == c.stress {
			continue
		}
		wanted := c.isWanted(column)
		if !wanted && (t.isNamed(column, otherNames...) || t.isText(column) && t.width > 1) {
			c.columns[column] = nil
		}
	}
}

// isWanted reports whether the options name a column as a channel.
func (c *csvReader) isWanted(column int) bool {
	heading := []string{token(c.table.heading(column), "")}
	return slices.ContainsFunc(c.r.options.Channels, func(name string) bool { return indexOfChannel(heading, name) == 0 })
}

func (c *csvReader) readBatch() {
	c.Row, c.delivered = 0, 0
	slowOnly := c.times != nil && c.times.text
	for c.Row < c.Capacity && c.err == nil {
		if c.table.first == nil && !slowOnly {
			before := c.Row
			if size := c.scan(c.table.Buffered()); size > 0 {
				c.table.Advance(size, c.Row-before)
				continue
			}
		}
		c.err = c.table.readRow(c.parseRow)
	}
}

// parseRow takes a row that the fast scanner could not read.
func (c *csvReader) parseRow(fields []string) (err error) {
	for column, values := range c.columns {
		switch {
		case values == nil:
		case column == c.order && c.times != nil && c.times.text:
			values[c.Row], err = c.secondsAt(fields)
		default:
			values[c.Row], err = c.table.number(fields, column)
		}
		if err != nil {
			return err
		}
	}
	c.Row++
	return nil
}

func (c *csvReader) secondsAt(fields []string) (float64, error) {
	t, err := c.times.read(fields)
	if t.IsZero() {
		return math.NaN(), err
	}
	if c.base.IsZero() {
		c.base = t
	}
	return t.Sub(c.base).Seconds(), nil
}

func (c *csvReader) follow() {
	if c.clock != nil {
		c.cuts = c.clock.follow(c.cuts[:0], c.columns[c.order][:c.Row])
	}
}

func (c *csvReader) fill(b *Block) error {
	if c.delivered == c.Row {
		if c.readBatch(); c.Row == 0 {
			return c.err
		}
		c.follow()
	}
	from, to := c.delivered, c.passCut()
	b.Chunk = ingest.Chunk{Channels: c.r.info.Channels, Index: c.index, HasIndex: true, Ordered: true, Run: c.run, Rate: c.r.info.Rate}
	b.Chunk.Data, b.Chunk.Format = ingest.Encode(c.interleave(from, to))
	if c.times != nil {
		b.Chunk.Time, _ = addSeconds(c.base, c.columns[c.order][from]*c.times.unit) // zero if it is missing
	}
	if c.label >= 0 {
		b.Labels = c.columns[c.label][from:to]
		if unit, _ := c.table.seconds(c.label); unit != 1 {
			for i := range b.Labels {
				b.Labels[i] *= unit
			}
		}
	}
	if c.stress >= 0 {
		b.Stress = c.columns[c.stress][from:to]
	}
	c.delivered, c.index = to, c.index+int64(to-from)
	return nil
}

// passCut applies any break before the next row, and returns the row of the break after that.
func (c *csvReader) passCut() int {
	if len(c.cuts) > 0 && c.cuts[0].row == c.delivered {
		c.index = min(c.index+c.cuts[0].missing, ingest.MaxIndex/2)
		if c.cuts[0].newRun {
			c.runs++
			c.index, c.run = 0, c.r.run+"-"+strconv.Itoa(c.runs)
		}
		c.cuts = c.cuts[1:]
	}
	if len(c.cuts) > 0 {
		return c.cuts[0].row
	}
	return c.Row
}

func (c *csvReader) interleave(from, to int) []float32 {
	step := len(c.channels)
	c.samples = slices.Grow(c.samples[:0], (to-from)*step)[:(to-from)*step]
	for lane, column := range c.channels {
		samples := c.samples[lane:]
		for i, v := range c.columns[column][from:to] {
			samples[i*step] = float32(v)
		}
	}
	return c.samples
}
