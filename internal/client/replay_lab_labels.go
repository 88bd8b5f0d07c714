package client

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/internal/delimited"
	"github.com/labquake/streamd/wire"
)

// replayedStressRate is how many readings a second are sent of a stress column.
const replayedStressRate = 1000

// replayDates gives a replay its times. Real dates are kept. Others, such as seconds from the
// start of a file, are moved together so that the first is the start of the replay.
type replayDates struct {
	start, end time.Time
	origin     time.Time // the first time that was moved

	// Where a recording has no times at all, its runs follow one another.
	run             string
	runStart, clock time.Time
}

func (d *replayDates) of(t time.Time) time.Time {
	if t.Year() > recording.Epoch.Year() && t.Sub(d.start) < time.Hour {
		return t
	}
	if d.origin.IsZero() {
		d.origin = t
	}
	d.end = d.start.Add(t.Sub(d.origin))
	return d.end
}

func (d *replayDates) ofChunk(c ingest.Chunk) time.Time {
	length := ingest.Duration(int64(c.Frames()), c.Rate)
	t := cmp.Or(c.Time, c.Received)
	if t.IsZero() {
		if c.Run != d.run {
			d.run, d.runStart = c.Run, cmp.Or(d.clock, recording.Epoch)
		}
		t = d.runStart.Add(ingest.Duration(c.Index, c.Rate))
		d.clock = t.Add(length)
	}
	start := d.of(t)
	d.of(t.Add(length))
	return start
}

// labelRises finds the failures in a column of times to failure: a cycle starts where it rises.
type labelRises struct {
	run  string
	last float64
}

func (l *labelRises) appendMarks(marks []wire.Failure, c ingest.Chunk, labels []float64) []wire.Failure {
	if c.Run != l.run {
		l.run, l.last = c.Run, math.Inf(1)
	}
	for i, label := range labels {
		if label > l.last {
			marks = append(marks, wire.Failure{Index: c.Index + int64(i), HasIndex: true})
		}
		if !math.IsNaN(label) {
			l.last = label
		}
	}
	return marks
}

// annotate sends the failures and the stress of a block, whose chunk was sent as c.
func (r *labReplayer) annotate(ctx context.Context, block *recording.Block, c ingest.Chunk) error {
	var err error
	marks := block.Marks
	if block.Labels != nil {
		marks = r.labels.appendMarks(nil, c, block.Labels)
	}
	if len(marks) > 0 { // a mark must not overtake the samples before it
		err = cmp.Or(r.sendPending(ctx), r.publisher.Flush(ctx))
	}
	for _, mark := range marks {
		if mark.HasIndex {
			err = cmp.Or(err, r.publisher.MarkIndex(mark.Index))
		} else {
			err = cmp.Or(err, r.publisher.MarkTime(r.dates.of(mark.Time)))
		}
	}
	for _, reading := range block.Readings {
		err = cmp.Or(err, r.publisher.Stress(r.dates.of(reading.Time), reading.Value))
	}
	return cmp.Or(err, r.sendStressColumn(c, block.Stress))
}

// sendStressColumn sends the first value in each millisecond. A slow logger leaves most cells empty.
func (r *labReplayer) sendStressColumn(c ingest.Chunk, stress []float64) error {
	step := max(1, int(c.Rate/replayedStressRate))
	for i := 0; i < len(stress); i++ {
		if !delimited.Finite(stress[i]) {
			continue
		}
		if err := r.publisher.Stress(c.Time.Add(ingest.Duration(int64(i), c.Rate)), stress[i]); err != nil {
			return err
		}
		i += step - 1 - int((c.Index+int64(i))%int64(step))
	}
	return nil
}
