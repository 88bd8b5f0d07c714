// Package playback plays a recording in the order in which a live rig would send it. The
// daemon's replay and the offline learner both take it from here, so they see the same thing.
package playback

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

const (
	// pieceFrames bounds how far marks and stress run ahead of their samples.
	pieceFrames = 1 << 16
	// streamd's own recordings store marks and stress just after the samples around them. Chunks
	// are held back for lookAhead, within maxHeldBytes and maxHeldChunks, so that those go first.
	lookAhead     = 100 * time.Millisecond
	maxHeldBytes  = 16 << 20
	maxHeldChunks = 4096
)

// Sink takes what a rig sends. Marks and stress come just before the samples or the row that pass
// them, unless the recording stored them much later. Every chunk and row has a time
// and, but for a row of inputs, a rate. They are valid only during the call.
type Sink interface {
	Chunk(ingest.Chunk) error
	Row(*recording.Row) error
	Mark(wire.Failure) error
	Stress(wire.StressSample) error
}

// Logs are in order, and stand in for a recording's own marks and stress. With either kind, its
// own marks are not used.
type Logs struct {
	Marks  []wire.Failure
	Stress []wire.StressSample
}

type player struct {
	Logs
	rate     float64 // of a chunk or a window that states none
	inputs   bool    // the rows are the lab's own measurements, and not the features of windows
	sink     Sink
	samples  labeller
	channels map[string]*labeller // a table may list one channel after another

	holds     bool // the file may store marks and stress after their samples
	held      []ingest.Chunk
	heldBytes int
	spare     []byte

	// Where a recording has no times at all, its runs follow one another.
	run           string
	runStart, end time.Time
}

// Play gives a sink the whole of a file.
func Play(ctx context.Context, file *recording.Reader, logs Logs, sink Sink) error {
	p := &player{Logs: logs, rate: file.Rate(), inputs: file.Info().Kind == recording.KindInputs, sink: sink, channels: map[string]*labeller{}, end: file.Start()}
	p.samples, p.holds = p.newLabeller(), file.Info().AsArrived
	for ctx.Err() == nil {
		block, err := file.Next()
		if errors.Is(err, io.EOF) {
			return p.finish()
		}
		if err != nil {
			return errors.Join(err, p.finish())
		}
		if err := p.play(block); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *player) play(block *recording.Block) error {
	if err := p.playSamples(block); err != nil {
		return err
	}
	for i := range block.Rows {
		if err := p.playRow(&block.Rows[i]); err != nil {
			return err
		}
	}
	var err error
	for i := 0; p.usesOwnMarks() && i < len(block.Marks); i++ {
		mark := block.Marks[i]
		if mark.HasIndex {
			mark.Run, mark.Time = cmp.Or(mark.Run, p.run), time.Time{}
		}
		err = cmp.Or(err, p.sink.Mark(mark))
	}
	for i := 0; p.Stress == nil && i < len(block.Readings); i++ {
		err = cmp.Or(err, p.sink.Stress(block.Readings[i]))
	}
	return err
}

func (l *Logs) usesOwnMarks() bool { return l.Marks == nil && l.Stress == nil }

// date returns the time of an index in a run, if the recording gives none.
func (p *player) date(given time.Time, run string, index int64, rate float64) time.Time {
	if run != p.run || p.runStart.IsZero() {
		p.run, p.runStart = run, p.end
	}
	if given.IsZero() {
		return p.runStart.Add(ingest.Duration(index, rate))
	}
	return given
}

func (p *player) playSamples(block *recording.Block) error {
	c := block.Chunk.Compact()
	if len(c.Data) == 0 {
		return nil
	}
	c.Rate = cmp.Or(c.Rate, p.rate)
	c.Time = p.date(cmp.Or(c.Time, c.Received), c.Run, c.Index, c.Rate)
	frames := c.Frames()
	for from := 0; from < frames; {
		to := frames
		if c.Ordered { // any other chunk is kept as it arrived
			to = min(from+pieceFrames, frames)
		}
		piece := c.Slice(from, to)
		p.end = piece.Time.Add(ingest.Duration(int64(to-from), c.Rate))
		err := p.samples.sendLogs(stretch{c.Run, piece.Time, p.end, piece.Index, piece.Index + int64(to-from)})
		if block.Labels != nil && p.usesOwnMarks() {
			err = cmp.Or(err, p.samples.sendLabelColumn(piece, block.Labels[from:to]))
		}
		if block.Stress != nil && p.Stress == nil {
			err = cmp.Or(err, p.samples.sendStressColumn(piece, block.Stress[from:to]))
		}
		if err := cmp.Or(err, p.send(piece)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// send gives the sink a chunk, or holds it and gives those that are due.
func (p *player) send(c ingest.Chunk) error {
	if !p.holds {
		return p.sink.Chunk(c)
	}
	c.Data, p.spare = append(p.spare[:0], c.Data...), nil
	p.held, p.heldBytes = append(p.held, c), p.heldBytes+len(c.Data)
	for len(p.held) > 1 && (c.Time.Sub(p.held[1].Time).Abs() >= lookAhead || p.heldBytes > maxHeldBytes || len(p.held) > maxHeldChunks) {
		oldest := p.held[0]
		p.held, p.heldBytes, p.spare = p.held[1:], p.heldBytes-len(oldest.Data), oldest.Data
		if err := p.sink.Chunk(oldest); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) playRow(row *recording.Row) error {
	length := int64(1)
	if !p.inputs {
		length = ingest.DefaultWindow
		row.Rate = cmp.Or(row.Rate, p.rate)
		row.Time = p.date(row.Time, row.Run, row.Index, row.Rate)
		p.end = row.Time
	}
	l := p.channels[row.Channel]
	if l == nil {
		l = new(p.newLabeller())
		p.channels[row.Channel] = l
	}
	err := l.sendLogs(stretch{row.Run, row.Time, row.Time, row.Index - length, row.Index})
	if p.usesOwnMarks() {
		err = cmp.Or(err, l.sendRowLabel(row, p.inputs))
	}
	if wire.Number(row.Stress) != nil && p.Stress == nil {
		err = cmp.Or(err, p.sink.Stress(wire.StressSample{Time: row.Time, Value: row.Stress}))
	}
	return cmp.Or(err, p.sink.Row(row))
}

func (p *player) finish() error {
	for _, c := range p.held {
		if err := p.sink.Chunk(c); err != nil {
			return err
		}
	}
	err := p.samples.sendLastMark()
	for _, l := range p.channels {
		err = cmp.Or(err, l.sendLastMark())
	}
	return err
}
