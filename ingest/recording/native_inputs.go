package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/wire"
)

// storedInputs is what the rows of inputs in streamd's own recording have shown so far.
type storedInputs struct {
	names []string
	last  map[string]Row // of each channel
}

// takeInputs gives the block a row, if it has any of the inputs that the options name.
func (n *nativeReader) takeInputs(b *Block, channel string, stored wire.InputRow) {
	s, options, wanted := &n.inputs, &n.r.options, false
	for _, name := range stored.Names {
		isWanted := slices.Contains(options.Inputs, name)
		if wanted = wanted || isWanted; !slices.Contains(s.names, name) && (len(s.names) < maxColumns || isWanted) {
			s.names = append(s.names, name)
		}
	}
	last, seen := s.last[channel]
	if !wanted || !n.filter.keeps(channel) || !seen && len(s.last) == ingest.MaxChannels {
		return
	}
	pick := func(names []string) (values []float64) {
		for _, name := range names {
			value := math.NaN()
			if i := slices.Index(stored.Names, name); i >= 0 {
				value = stored.Values[i]
			}
			values = append(values, value)
		}
		return values
	}
	row := Row{
		Channel: channel, Run: cmp.Or(stored.Run, last.Run, n.r.run), Index: 1, Time: stored.Time,
		Label: math.NaN(), Stress: math.NaN(), Values: pick(options.Inputs), Extra: pick(options.Extra),
	}
	if row.Run == last.Run {
		row.Index += last.Index
	}
	s.last[channel], b.Rows = row, []Row{row}
}

// explainInputs turns the end of the file into an error if it lacked an input that was asked for, or
// had nothing but inputs that were not.
func (n *nativeReader) explainInputs(end error) error {
	if !errors.Is(end, io.EOF) && !errors.Is(end, errCutOff) {
		return end
	}
	names := n.inputs.names
	for _, name := range n.r.options.Inputs {
		if names == nil {
			return errors.New("the recording holds no rows of inputs")
		} else if !slices.Contains(names, name) {
			return fmt.Errorf("%w: %q was asked for, but the inputs are %s", ErrInputChoice, name, listNames(names))
		}
	}
	switch {
	case names == nil || n.r.wantsRows():
	case n.hasSignal:
		n.r.note("its rows of inputs are left out: %s", listNames(names))
	default:
		return fmt.Errorf("%w, only rows of the inputs %s", ErrNoSamples, listNames(names))
	}
	return end
}
