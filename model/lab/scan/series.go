package scan

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sort"

	"github.com/labquake/streamd/wire"
)

// Series is all of one channel's windows, without their samples: about half a
// kilobyte each.
type Series struct {
	Channel string
	Windows []Window
	// Extra names the values of each [Window.Extra].
	Extra []string
	// Example is the samples of one healthy window, or nil for a table.
	Example []float32

	exampleIsActive bool
}

// minActivityRatio is the ratio of amplitude to noise floor at which a window shows some events.
const minActivityRatio = 2.5

// Load reads and labels the files, and calls progress after each window.
func Load(ctx context.Context, paths []string, c Config, labels Labels, progress func()) ([]*Series, error) {
	logs, err := labels.Read(len(paths), c.Note)
	if err != nil {
		return nil, err
	}
	var all []*Series
	s := newScanner(c, func(w *Window) error {
		i := slices.IndexFunc(all, func(s *Series) bool { return s.Channel == w.Channel })
		if i < 0 {
			i, all = len(all), append(all, &Series{Channel: w.Channel, Extra: c.Options.Extra})
		}
		all[i].add(w)
		progress()
		return nil
	})
	var marks, stress *failureLog // as given
	for number, path := range paths {
		if number < len(labels.Failures) {
			marks = &failureLog{name: labels.Failures[number], shared: len(labels.Failures) < len(paths), marks: logs[number].Marks}
		}
		if number < len(labels.Stress) {
			stress = &failureLog{name: labels.Stress[number], shared: len(labels.Stress) < len(paths), readings: logs[number].Stress}
		}
		own, err := s.scan(ctx, number, path)
		if err != nil {
			return nil, err
		}
		// Marks that were given define the cycles, and any stress is then only a target.
		log, stressLog := cmp.Or(marks, stress, own), cmp.Or(stress, own)
		runs := runsOfFile(all, number)
		if err := log.label(runs, log != own, c.Note); err != nil {
			return nil, err
		}
		for _, run := range runs {
			stressLog.labelStress(run)
		}
	}
	return all, nil
}

func (s *Series) add(w *Window) {
	r := &w.Result
	isActive := r.Amplitude > minActivityRatio*r.Floor
	if w.Samples != nil && r.Status == wire.OK && (s.Example == nil || isActive && !s.exampleIsActive) {
		s.Example, s.exampleIsActive = append(s.Example[:0], w.Samples...), isActive
	}
	kept := *w
	kept.Samples, kept.Result.Features = nil, slices.Clone(r.Features)
	s.Windows = append(s.Windows, kept)
}

// Runs yields the windows of each run in turn.
func (s *Series) Runs() iter.Seq[[]Window] {
	return func(yield func([]Window) bool) {
		start := 0
		for i := 1; i <= len(s.Windows); i++ {
			if i == len(s.Windows) || s.Windows[i].NewRun {
				if !yield(s.Windows[start:i]) {
					return
				}
				start = i
			}
		}
	}
}

// runsOfFile takes the number of the last file that was read.
func runsOfFile(all []*Series, number int) (runs [][]Window) {
	for _, s := range all {
		first := sort.Search(len(s.Windows), func(i int) bool { return s.Windows[i].File >= number })
		runs = slices.AppendSeq(runs, (&Series{Windows: s.Windows[first:]}).Runs())
	}
	return runs
}
