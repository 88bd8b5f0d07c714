package recording

import (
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
	maxColumns  = 2 * ingest.MaxChannels // each channel may have a column of times
)

// columnSource gives the numbers of a file with named columns, a batch of rows at a time.
type columnSource interface {
	batch() [][]float64          // the memory into which each column is read
	read() (rows int, err error) // err applies after the rows
	skip(column int)             // says that a column is not needed
	origin() time.Time           // what a column of times counts from
}

// interleaver is a source that can give frames faster than columns.
type interleaver interface {
	// interleave asks that later batches give these columns as frames. It returns nil if they cannot.
	interleave(columns []int) batchFrames
}

// batchFrames returns the frames of the batch that was read last.
type batchFrames func() ([]byte, ingest.Format)

// frameReader streams a recording with a row for each frame. The source gives the numbers, and
// the table their headings.
type frameReader struct {
	r       *Reader
	table   *table
	source  columnSource
	columns [][]float64
	rows    int   // in the batch
	err     error // to be returned after the batch

	channels      []int       // columns
	extra         []int       // likewise
	label, stress int         // columns, or -1
	order         int         // the column of times or of sample numbers, or -1
	times         *timeColumn // nil unless order gives the time of each row
	start         time.Time   // of each run, if times is nil; zero if it is unknown
	clock         *clock      // nil if order is -1

	cuts      []cut // in the rest of the batch
	delivered int   // rows of the batch
	index     int64
	run       string
	runs      int
	samples   []float32
	frames    batchFrames // nil unless the source gives them

	interleaver interleaver // the source, until it has been asked after the first batch
}

// startTable reads a source as the options ask: as rows of inputs, or as samples.
func (r *Reader) startTable(t *table, source columnSource) error {
	if r.wantsRows() {
		return r.startInputs(t, source)
	}
	return r.startFrames(t, source)
}

func (r *Reader) startFrames(t *table, source columnSource) error {
	c := &frameReader{r: r, table: t, source: source, columns: source.batch(), run: r.run, start: t.start}
	c.interleaver, _ = source.(interleaver)
	candidates, err := c.assignByHeadings()
	if err != nil {
		return err
	}
	if c.rows, c.err = source.read(); c.rows == 0 {
		return c.err
	}
	if err := c.assignByValues(candidates); err != nil {
		return err
	}
	if err := c.findRate(); err != nil {
		return err
	}
	c.follow()
	r.info.Columns = t.uses("")
	r.info.HasLabels, r.info.HasStress = c.label >= 0, c.stress >= 0 || t.slowStress != nil
	r.fill = c.fill
	return nil
}

// findRate takes the rate from the file's settings or its times, and starts the clock.
func (c *frameReader) findRate() (err error) {
	t, info := c.table, &c.r.info
	if t.interval > 0 {
		info.Rate, info.RateSource = rateOf(t.interval), "stated as "+t.setting
	}
	if c.order >= 0 {
		if c.clock, err = newClock(c.columns[c.order][:c.rows]); err != nil {
			return err
		}
	}
	if c.times != nil && c.clock.step == 1 && !c.times.stated && !c.times.text {
		c.times = nil
		t.assign(c.order, roleIndex, "it counts up by one, and has no unit")
	}
	if c.times != nil {
		return c.compareTimes()
	}
	if t.interval > 0 && info.Rate == 0 && c.r.options.Rate == 0 {
		return fmt.Errorf("%w: %s is %g s", ErrUnknownRate, t.setting, t.interval)
	}
	return nil
}

// compareTimes checks a stated rate against the column of times. The times win where they are
// precise enough to contradict it: instruments state their own rate even in a thinned export.
func (c *frameReader) compareTimes() error {
	t, info, given := c.table, &c.r.info, c.r.options.Rate
	step := c.clock.step * c.times.unit
	difference := math.Abs(math.Log(step / t.interval))
	agree := t.interval > 0 && (step == 0 || difference < max(1e-4, 2.5/float64(c.clock.rises)))
	if step > 0 && !agree {
		if t.interval > 0 && difference > 0.01 {
			c.r.note("%s gives a sample every %g s, but the times give one every %.6g s, and are followed", t.setting, t.interval, step)
		}
		info.Rate, info.RateSource = measuredRate(step), "from "+t.describe(c.order)
		if !c.times.stated && !c.times.text {
			info.RateSource += ", taken to be in " + unitNames[c.times.unit]
		}
	}
	if info.Rate == 0 && given == 0 && step > 0 {
		return fmt.Errorf("%w: %s has a row every %.6g s", ErrUnknownRate, t.describe(c.order), step)
	}
	rounded := agree && 2*c.clock.rises < c.rows
	if rounded || given != 0 && step > 0 && !ingest.SameRate(given, 1/step) {
		// Only the first time can be trusted.
		c.start, c.times = c.timeAt(0), nil
	}
	if rounded {
		c.clock = nil
	}
	return nil
}

func (c *frameReader) follow() {
	if c.clock != nil {
		c.cuts = c.clock.follow(c.cuts[:0], c.columns[c.order][:c.rows])
	}
}

// timeAt returns the time of the next row to be delivered, or zero if it is unknown.
func (c *frameReader) timeAt(row int) (t time.Time) {
	switch rate := c.r.info.Rate; {
	case c.times != nil:
		t, _ = addSeconds(c.source.origin(), c.columns[c.order][row]*c.times.unit) // zero if it is missing
	case !c.start.IsZero() && rate > 0:
		t = c.start.Add(ingest.Duration(c.index, rate))
	}
	return t
}

func (c *frameReader) fill(b *Block) (err error) {
	if c.delivered == c.rows {
		if c.err != nil {
			return c.err
		}
		if c.interleaver != nil {
			c.frames, c.interleaver = c.interleaver.interleave(c.channels), nil
		}
		c.delivered = 0
		if c.rows, c.err = c.source.read(); c.rows == 0 {
			return c.err
		}
		c.follow()
	}
	from, to := c.delivered, c.passCut()
	b.Chunk = ingest.Chunk{Channels: c.r.info.Channels, Index: c.index, HasIndex: true, Ordered: true, Run: c.run, Rate: c.r.info.Rate}
	b.Chunk.Data, b.Chunk.Format = c.interleave(from, to)
	b.Chunk.Time = c.timeAt(from)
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
	} else if slow := c.table.slowStress; slow != nil {
		b.Stress, err = slow.spread(&b.Chunk, c.r.Rate())
	}
	for _, column := range c.extra {
		b.Extra = append(b.Extra, c.columns[column][from:to])
	}
	c.delivered, c.index = to, c.index+int64(to-from)
	return err
}

// passCut applies any break before the next row, and returns the row of the break after that.
func (c *frameReader) passCut() int {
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
	return c.rows
}

func (c *frameReader) interleave(from, to int) ([]byte, ingest.Format) {
	step := len(c.channels)
	if c.frames != nil {
		frames, format := c.frames()
		return frames[from*step*format.Size() : to*step*format.Size()], format
	}
	c.samples = slices.Grow(c.samples[:0], (to-from)*step)[:(to-from)*step]
	for lane, column := range c.channels {
		samples := c.samples[lane:]
		for i, v := range c.columns[column][from:to] {
			samples[i*step] = float32(v)
		}
	}
	return ingest.Encode(c.samples)
}
