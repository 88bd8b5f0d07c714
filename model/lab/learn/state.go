package learn

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/labquake/streamd/model/internal/num"
)

// A saved state is stateMagic, a byte with the format's version, and a gob of
// [state]. The exported fields of the types within it are thus part of the format.
const (
	stateMagic   = "streamd learned\n"
	stateVersion = 1
	// MaxStateSize is the most bytes that a saved state takes.
	MaxStateSize = 1 << 20
)

var (
	// ErrFormat means that a saved state is damaged, or from a later version.
	ErrFormat = errors.New("the learned state cannot be read")
	// ErrOtherInputs means that a saved state was learned from other inputs.
	ErrOtherInputs = errors.New("the state was learned from other inputs")
)

// state holds the recent cycles and errors, and no model: fitting them again gives the same one.
type state struct {
	Inputs, Targets []string
	Memory          memory
}

// Snapshot is what a learner had learned at one time. It is cheap to take and
// never changes, so another goroutine may encode it.
type Snapshot struct{ state state }

// Snapshot leaves out the cycle in progress.
func (l *Learner) Snapshot() Snapshot {
	s := state{l.config.Inputs, l.config.Targets, l.memory}
	s.Memory.Scores = slices.Clone(s.Memory.Scores)
	return Snapshot{s}
}

// MarshalBinary returns the state that [Restore] reads.
func (s Snapshot) MarshalBinary() ([]byte, error) {
	data := bytes.NewBuffer(append([]byte(stateMagic), stateVersion))
	err := gob.NewEncoder(data).Encode(s.state)
	return data.Bytes(), err
}

// Columns returns the inputs and targets that a saved state was learned from.
func Columns(data []byte) (inputs, targets []string, err error) {
	s, err := decode(data)
	return s.Inputs, s.Targets, err
}

// Restore returns a learner with a saved state, at the start of a new run. It
// begins one fit, which is due at the first row. The inputs must be those of the state. A target that the state
// lacks is learned from the cycles to come.
func Restore(config Config, data []byte) (*Learner, error) {
	l, err := New(config)
	if err != nil {
		return nil, err
	}
	s, err := decode(data)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(s.Inputs, config.Inputs) {
		return nil, fmt.Errorf("%w: %q", ErrOtherInputs, s.Inputs)
	}
	if l.memory = s.Memory; len(s.Memory.Cycles) == 0 {
		return l, nil
	}
	for _, c := range l.memory.Cycles {
		c.selectTargets(l.layout, s.Targets, config.Targets)
	}
	l.clock = newClock(l.memory.Cycles, l.memory.regime())
	l.beginJob()
	l.job.due, l.job.restores = math.Inf(-1), true
	return l, nil
}

// selectTargets rearranges a cycle that was saved with one list of targets for another.
func (c *cycle) selectTargets(columns layout, saved, wanted []string) {
	first := columns.target(0)
	for i := range c.Samples {
		old := c.Samples[i].Values
		values := slices.Clone(old[:first])
		for _, name := range wanted {
			value := missing
			if k := slices.Index(saved, name); k >= 0 {
				value = old[first+k]
			}
			values = append(values, value)
		}
		c.Samples[i].Values = values
	}
	measured := newCycle(c.Samples, c.Start, c.End, columns)
	c.Samples, c.Levels, c.Spreads = pack(c.Samples), measured.Levels, measured.Spreads
}

func decode(data []byte) (state, error) {
	var s state
	body, ok := bytes.CutPrefix(data, []byte(stateMagic))
	switch {
	case !ok || len(body) == 0 || len(data) > MaxStateSize:
		return s, fmt.Errorf("%w: the data is not a state that streamd saved", ErrFormat)
	case body[0] != stateVersion:
		return s, fmt.Errorf("%w: its format is %d and this streamd reads format %d", ErrFormat, body[0], stateVersion)
	}
	if err := gob.NewDecoder(bytes.NewReader(body[1:])).Decode(&s); err != nil {
		return state{}, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	columns := layout{signals: len(s.Inputs) + 1, targets: len(s.Targets)}
	damaged := func(c *cycle) bool { return !c.isValid(columns) }
	if m := &s.Memory; len(m.Cycles) > maxCycles || len(m.Scores) > scoredCycles || slices.ContainsFunc(m.Cycles, damaged) || !m.Marked.isValid() || !m.Signal.isValid() {
		return state{}, fmt.Errorf("%w: its cycles are damaged", ErrFormat)
	}
	return s, nil
}

func (c *cycle) isValid(columns layout) bool {
	last := c.Start
	for _, s := range c.Samples {
		if !(last <= s.Time && s.Time <= c.End) || len(s.Values) != columns.width() || len(s.peaks()) < columns.signals {
			return false
		}
		if slices.ContainsFunc(s.Values, func(x float32) bool { return math.IsInf(float64(x), 0) }) {
			return false
		}
		last = s.Time
	}
	return len(c.Samples) > 0 && len(c.Samples) <= maxKeptRows && c.length() > 0 && num.Finite(c.length()+c.Delay)
}

func (b *blend) isValid() bool {
	var sums []float64
	for _, stage := range b.Errors {
		for _, c := range stage {
			sums = append(sums, c.Part, c.Blend)
		}
	}
	for _, band := range append(b.Interval.Bands[:], b.Interval.Announced) {
		sums = append(sums, band.Sum, band.Weight)
	}
	const largest = 1e9
	return b.Interval.Cycles >= 0 && math.Abs(b.Interval.Widening) <= maxWidening && !slices.ContainsFunc(sums, func(x float64) bool { return !(x >= 0 && x < largest) })
}
