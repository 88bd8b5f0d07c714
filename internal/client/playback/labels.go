package playback

import (
	"cmp"
	"math"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

const (
	// lastMarkReach is how long after a recording's end a failure still ends its last cycle.
	lastMarkReach = 75 * time.Millisecond
)

// stretch is the part of a run that is about to be sent.
type stretch struct {
	run                string
	from, to           time.Time
	fromIndex, toIndex int64
}

// labeller sends the marks and the stress that go with one stream of samples or rows.
type labeller struct {
	sink    Sink
	marks   []wire.Failure // those of the logs that are still to come
	stress  []wire.StressSample
	reached stretch

	// The newest label: a cycle starts where the time to failure rises.
	labelled recording.Row
}

func (p *player) newLabeller() labeller {
	return labeller{sink: p.sink, marks: p.Marks, stress: p.Stress, labelled: recording.Row{Label: math.Inf(1)}}
}

// sendLogs sends what the logs hold up to the end of a stretch. What precedes the recording is passed over.
func (l *labeller) sendLogs(s stretch) (err error) {
	isFirst := l.reached.to.IsZero()
	l.reached = s
	for ; len(l.stress) > 0 && !l.stress[0].Time.After(s.to); l.stress = l.stress[1:] {
		if !isFirst || !l.stress[0].Time.Before(s.from) {
			err = cmp.Or(err, l.sink.Stress(l.stress[0]))
		}
	}
	var otherRuns []wire.Failure
	for ; len(l.marks) > 0 && s.passes(l.marks[0]); l.marks = l.marks[1:] {
		switch mark := l.marks[0]; {
		case mark.Run != "" && mark.Run != s.run && mark.HasIndex:
			otherRuns = append(otherRuns, mark)
		case !isFirst || !s.follows(mark):
			mark.Run = s.run
			err = cmp.Or(err, l.sink.Mark(mark))
		}
	}
	if otherRuns != nil {
		l.marks = append(otherRuns, l.marks...)
	}
	return err
}

func (s stretch) follows(mark wire.Failure) bool {
	if mark.HasIndex {
		return mark.Index < s.fromIndex
	}
	return mark.Time.Before(s.from)
}

func (s stretch) passes(mark wire.Failure) bool {
	if mark.HasIndex {
		return mark.Index <= s.toIndex
	}
	return !mark.Time.After(s.to)
}

// sendLastMark sends a failure that comes just after the end of the recording.
func (l *labeller) sendLastMark() error {
	s := l.reached
	if s.to.IsZero() {
		return nil
	}
	s.to, l.stress = s.to.Add(lastMarkReach), nil
	if s.from != l.reached.to { // samples, and not a row
		s.toIndex += 2 * ingest.DefaultWindow
	}
	return l.sendLogs(s)
}

func (l *labeller) sendLabelColumn(c ingest.Chunk, labels []float64) (err error) {
	if c.Run != l.labelled.Run {
		l.labelled = recording.Row{Run: c.Run, Label: math.Inf(1)}
	}
	for i, label := range labels {
		if label > l.labelled.Label {
			err = cmp.Or(err, l.sink.Mark(wire.Failure{Run: c.Run, Index: c.Index + int64(i), HasIndex: true}))
		}
		if !math.IsNaN(label) {
			l.labelled.Label = label
		}
	}
	return err
}

// sendRowLabel marks a failure if a row's label has risen. It lies where the row before said, but
// before this row: labels may count time that the indices leave out.
func (l *labeller) sendRowLabel(row *recording.Row, byTime bool) error {
	last := l.labelled
	if math.IsNaN(row.Label) {
		return nil
	}
	if l.labelled = *row; row.Run != last.Run || row.Index <= last.Index || row.Label <= last.Label {
		return nil
	}
	if byTime {
		ahead := min(time.Duration(last.Label*1e9), row.Time.Sub(last.Time)-1)
		return l.sink.Mark(wire.Failure{Run: row.Run, Time: last.Time.Add(ahead)})
	}
	return l.sink.Mark(wire.Failure{Run: row.Run, Index: min(last.Index+int64(last.Label*row.Rate), row.Index-1), HasIndex: true})
}

// sendStressColumn sends the first value in each millisecond. A slow logger leaves most cells empty.
func (l *labeller) sendStressColumn(c ingest.Chunk, stress []float64) error {
	step := max(1, int(c.Rate*recording.StressInterval.Seconds()))
	for i := 0; i < len(stress); i++ {
		if math.IsNaN(stress[i]) || math.IsInf(stress[i], 0) {
			continue
		}
		if err := l.sink.Stress(wire.StressSample{Time: c.Time.Add(ingest.Duration(int64(i), c.Rate)), Value: stress[i]}); err != nil {
			return err
		}
		i += step - 1 - int((c.Index+int64(i))%int64(step))
	}
	return nil
}
