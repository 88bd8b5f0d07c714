package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// stressNames are the headings of the shear stress, best first. A load rises and falls with it.
var stressNames = []string{"shear_stress", "shear_stress_mpa", "shr_stress", "stress", "stress_mpa", "shear", "tau", "friction", "shear_load", "shear_force"}

// findStress returns the column of shear stress: the one that the user has named, or else one with
// its heading. It is -1 if there is none, or if the stress has a rate of its own.
func (t *table) findStress(name string) (int, error) {
	if t.slowStress != nil {
		return -1, nil
	}
	if name != "" {
		return t.usableColumn(name, ErrStressChoice)
	}
	if column := t.Column(stressNames...); t.roles[column].Role != LeftOut {
		return column, nil
	}
	return -1, nil
}

// stressByName returns the column that the user has named, or else one with the stress's heading, or -1.
func (t *table) stressByName(name string) int {
	if name != "" {
		return t.namedColumn(name)
	}
	return t.Column(stressNames...)
}

func everyNote(interval float64) string { return fmt.Sprintf("it has a sample every %g s", interval) }

// findLoggedStress is findStress for a log, which must have the stress, and may hold nothing else.
func (t *table) findLoggedStress(name string) (int, error) {
	if column, err := t.findStress(name); column >= 0 || err != nil || t.slowStress != nil {
		return column, err
	}
	if column := t.Column("value"); column >= 0 {
		return column, nil
	}
	others := slices.Concat(otherNames, indexNames, []string{"normal_stress", "displacement"})
	if times := t.findTime(); t.width == 2 && times != nil && !t.isNamed(1-times.column, others...) {
		return 1 - times.column, nil
	}
	return -1, noStress(name, t.Header)
}

func noStress(name string, names []string) error {
	return fmt.Errorf("%w: there is no column %q among %s", ErrStressChoice, cmp.Or(name, stressNames[0]), listNames(names))
}

// slowStress is a shear stress that a file stores beside its samples, at a rate of its own.
type slowStress struct {
	column int    // of the samples' source that has to be read for it, or -1
	use    Column // what to say of it, if it is not among the samples' columns
	// more returns the next readings. It returns none, or io.EOF, if there are none yet.
	more func() ([]wire.StressSample, error)

	pending []wire.StressSample
	started bool
	from    time.Time // a time on the readings' clock
	to      time.Time // the same instant on the samples' clock
	frames  []float64
	filled  []int // the frames that are not NaN
}

// reads reports whether the stress comes from one of the table's columns, which must then be read.
func (s *slowStress) reads(column int) bool { return s != nil && s.column == column }

// take visits the readings before end. If only one of the two clocks has dates, the readings are
// taken to begin with the samples, at the first start that is given.
func (s *slowStress) take(start, end time.Time, visit func(wire.StressSample)) error {
	for ; ; s.pending = s.pending[1:] {
		if len(s.pending) == 0 {
			var err error
			if s.pending, err = s.more(); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errCutOff) {
				return fmt.Errorf("the shear stress: %w", err)
			} else if len(s.pending) == 0 {
				return nil
			}
		}
		reading := s.pending[0]
		if !s.started && IsPlain(reading.Time) != IsPlain(start) {
			s.from, s.to = reading.Time, start
		}
		if s.started = true; !s.from.IsZero() {
			reading.Time = s.to.Add(reading.Time.Sub(s.from))
		}
		if !reading.Time.Before(end) {
			return nil
		}
		visit(reading)
	}
}

// spread returns a column for a chunk, with each reading at its frame and NaN between them.
func (s *slowStress) spread(c *ingest.Chunk, rate float64) ([]float64, error) {
	for _, frame := range s.filled {
		s.frames[frame] = math.NaN()
	}
	s.filled = s.filled[:0]
	for n := c.Frames(); len(s.frames) < n; {
		s.frames = append(s.frames, math.NaN())
	}
	start := cmp.Or(c.Time, Epoch.Add(ingest.Duration(c.Index, rate)))
	err := s.take(start, start.Add(ingest.Duration(int64(c.Frames()), rate)), func(reading wire.StressSample) {
		if frame := math.Round(reading.Time.Sub(start).Seconds() * rate); frame >= 0 {
			s.filled = append(s.filled, min(int(frame), c.Frames()-1))
			s.frames[s.filled[len(s.filled)-1]] = reading.Value
		}
	})
	return s.frames[:c.Frames()], err
}
